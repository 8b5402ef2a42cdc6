"""Finer partitions never lower TS, and drive it to 1."""

from __future__ import annotations

import streamlit as st

from tasksim._utils.progress import tracked
from tasksim._utils.types import Progress
from tasksim.dashboard.lessons._lesson import Lesson, dots, draw, exact, script, size
from tasksim.dashboard.shared.computing import Computation
from tasksim.dashboard.shared.controls import pick_size
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.toys.spec import DistributionField
from tasksim.distributions import checkerboard
from tasksim.plots import Panel, overlay_panel, partition_figure, refinement_curve

_SIDES = (1, 2, 3, 4, 5, 6, 8, 12, 16, 32)


def _controls(link: Link) -> None:
    pick_size(link, "finer.side", "Squares a side")


def _show(link: Link) -> None:
    target, side = link["finer.target"].build(), link["finer.side"]

    def compute(progress: Progress) -> dict[int, float]:
        return {k: exact(target, checkerboard(k)).ts for k in tracked(_SIDES, progress)}

    ts = Computation("finer", target, compute, label="Cutting", shared=True, keep=32).run_now()
    result = exact(target, checkerboard(side))
    panel = overlay_panel("", target, result.source, result, task=dots(link, target))
    left, right = st.columns([2, 3])
    with left:
        figure = partition_figure([Panel(f"{side} × {side} cells", panel.layers)], **size(link))
        draw(figure, "finer", "A checkerboard's cells over the target")
    with right:
        draw(refinement_curve(ts, side, **size(link)), "finer_curve", "TS of finer checkerboards")
    text = f"The {side} × {side} checkerboard gets **{ts[side]:.3f}** of the target right."
    if 2 * side in ts:
        text += f" Split every square in four, and it gets **{ts[2 * side]:.3f}**."
    if target.bounds != result.source.bounds:
        text += " This target spills over the board, whose outer cells never shrink."
    st.markdown(text)


def _code(link: Link) -> str:
    body = f"""
for k in {_SIDES}:
    ts = tasksim.exact_similarity(target, d.checkerboard(k)).ts
    print(f"{{k}} a side: TS {{ts:.3f}}")"""
    return script(body, target=link["finer.target"].build())


LESSON = Lesson(
    key="finer",
    tab="Finer",
    title="Finer cells never lower TS",
    lead="Split a cell, and its parts can keep its label or choose better ones. So TS can only "
    "rise, and it tends to 1 as cells shrink, even for a source that knows nothing of the target.",
    try_this="Go from 4 squares a side to 8, then from 4 to 5. Why may TS fall the second time?",
    formula=r"""If a cell $A$ is split into parts $B$, with $m(\cdot, k)$ the target's mass of class
$k$, then

$$
\max_k \, m(A, k) = \max_k \sum_B m(B, k) \;\le\; \sum_B \max_k \, m(B, k)
$$

so splitting never lowers TS (Theorem 4.2). More cells are not enough: a board of 5 does not split
a board of 4. TS tends to 1 whenever the best labelling of the cells approaches the target's least
possible error (Theorem 4.3), as it does when all the cells shrink to points (Theorem 4.4).""",
    fields={"finer.target": DistributionField("wedges"), "finer.side": OneOf(4, _SIDES)},
    controls=_controls,
    show=_show,
    code=_code,
)
