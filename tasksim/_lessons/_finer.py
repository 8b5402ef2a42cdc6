"""Finer partitions never lower TS, and drive it to 1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from tasksim import distributions as d
from tasksim._base import Progress, tracked
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, exact, picture
from tasksim.plots import overlay_panel, refinement_curve

_SIDES = (1, 2, 3, 4, 5, 6, 8, 12, 16, 32)
_TARGET = d.wedges(6)


@dataclass(frozen=True)
class _Boards:
    """The TS of every checkerboard."""

    target: d.Distribution
    seconds = 0.4
    keep: ClassVar[int] = 32

    def run(self, progress: Progress) -> dict[int, float]:
        return {k: exact(self.target, d.checkerboard(k)).ts for k in tracked(_SIDES, progress)}


@dataclass(frozen=True)
class Finer(Lesson):
    """TS of ever finer checkerboards, of which the one with ``side`` squares a side is drawn."""

    key = "finer"
    tab = "Finer"
    title = "Finer cells never lower TS"
    lead = (
        "The parts of a split cell can keep its label or choose better ones, so task similarity "
        "(TS) tends to 1 as any source's cells shrink."
    )
    try_this = "Go from 4 squares a side to 8, then from 4 to 5. Why may TS fall the second time?"
    formula = r"""If a cell $A$ is split into parts $B$, with $m(\cdot, k)$ the target's mass of
class $k$, then

$$
\max_k \, m(A, k) = \max_k \sum_B m(B, k) \;\le\; \sum_B \max_k \, m(B, k)
$$

so splitting never lowers TS (Theorem 4.2). More cells are not enough: a board of 5 does not split
a board of 4. TS tends to 1 whenever the best labelling of the cells approaches the target's least
possible error (Theorem 4.3), as it does when all the cells shrink to points (Theorem 4.4)."""
    control = "Squares a side"
    SIDES = _SIDES

    target: d.Distribution = _TARGET
    side: int = 4

    def stops(self) -> Mapping[str, Self]:
        return {str(side): replace(self, side=side) for side in _SIDES}

    def jobs(self) -> Sequence[_Boards]:
        return [_Boards(self.target)]

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        (ts,), target, side = results, self.target, self.side
        result, board = exact(target, d.checkerboard(side)), f"{side} × {side}"
        panel = overlay_panel(
            f"{board} cells", target, result.source, result, task=self.dots(target)
        )
        numbers = {f"TS of the {board} board": f"{ts[side]:.3f}"}
        charts = [
            Chart(
                "finer",
                picture(replace(panel, labels=()), size),
                "A checkerboard's cells over the target",
                f"A {board} checkerboard over {target.name} gets {ts[side]:.3f} of it right.",
                numbers,
                width=2,
                classes=classes_of(target),
                ties=bool(result.cells.tied.any()),
            ),
            Chart(
                "finer_curve",
                refinement_curve(ts, side, **size),
                "TS of ever finer checkerboards",
                "TS by squares a side: " + "; ".join(f"{k}, {ts[k]:.3f}" for k in ts) + ".",
                numbers,
                width=3,
            ),
        ]
        reading = f"The {board} checkerboard gets **{ts[side]:.3f}** of the target right."
        if 2 * side in ts:
            reading += f" Split every square in four, and it gets **{ts[2 * side]:.3f}**."
        if target.bounds != result.source.bounds:
            reading += " This target spills over the board, whose outer cells never shrink."
        return Slide(charts, reading)

    def _script(self) -> str:
        return f"""
for k in {_SIDES}:
    ts = tasksim.exact_similarity(target, d.checkerboard(k)).ts
    print(f"{{k}} a side: TS {{ts:.3f}}")"""
