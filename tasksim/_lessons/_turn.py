"""Turn a task against itself: TS falls smoothly, while ATS drops to 0 at one angle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from tasksim import distributions as d
from tasksim._base import Progress, stages, tracked
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, exact
from tasksim.plots import Turning, draw_turning, turning_figure
from tasksim.similarity import exact_similarity

_ANGLES = range(91)
#: The measured cost of all the angles: the least, more a cell, and more if borders are curved.
_SECONDS = 0.8
_SECONDS_A_CELL = 0.05
_SECONDS_IF_CURVED = 5.0
_TARGET = d.xor()


@dataclass(frozen=True)
class _Frames:
    """The similarity and the picture at every angle."""

    target: d.Distribution
    keep: ClassVar[int] = 8

    @property
    def seconds(self) -> float:
        curved = exact(self.target, self.target).error > 0
        return (
            _SECONDS + _SECONDS_A_CELL * self.target.n_cells + (_SECONDS_IF_CURVED if curved else 0)
        )

    def run(self, progress: Progress) -> Turning:
        measuring, drawing = stages(progress, 1, 1)
        turned = (self.target.rotate(angle) for angle in tracked(_ANGLES, measuring))
        return draw_turning([exact_similarity(self.target, source) for source in turned], drawing)


@dataclass(frozen=True)
class Turn(Lesson):
    """TS and ATS at every angle. The figure holds its own slider, which opens at ``angle``."""

    key = "turn"
    tab = "Turn"
    title = "Turn the source"
    lead = (
        "As the source turns, task similarity (TS) changes smoothly, but adjusted task similarity "
        "(ATS) drops at an exact tie."
    )
    try_this = "Drag the slider slowly through 44°, 45° and 46°, or press **Play**."
    formula = r"""Turn XOR by $\theta \le 45^\circ$. Each turned quadrant gives up one triangle to
the other class, and the four triangles make up $\tfrac{1}{2} \tan\theta$ of the square, so

$$
\mathrm{TS} = 1 - \tfrac{1}{2} \tan\theta
$$

Past 45° the cells swap labels and TS climbs back. ATS is the same, except at 45° itself, where it
is 0. That jump is why ATS is so hard to estimate from samples."""
    ANGLES = _ANGLES

    target: d.Distribution = _TARGET
    angle: int = 20

    def jobs(self) -> Sequence[_Frames]:
        return [_Frames(self.target)]

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        turning: Turning = results[0]
        lowest = min(_ANGLES, key=lambda angle: round(turning.results[angle].ts, 9))
        least = f"{turning.results[lowest].ts:.3f}"
        zeros = ", ".join(f"{angle}°" for angle in _ANGLES if turning.results[angle].adversarial)
        reading = f"TS is lowest at {lowest}°, where **{least}** of the target is right. " + (
            f"ATS is **0** at {zeros}, where every cell is tied."
            if zeros
            else "ATS is never 0 at a whole degree: some cell always has a clear winner."
        )
        figure = turning_figure(turning, self.dots(self.target), self.angle, **size)
        chart = Chart(
            "turn",
            figure,
            f"{self.target.name} against itself, turned",
            "The turned cells over the target, beside TS and ATS at every angle. "
            + reading.replace("*", ""),
            {"Lowest TS": f"{least} at {lowest}°"},
            classes=classes_of(self.target),
            ties=bool(zeros),
        )
        return Slide([chart], reading)

    def _script(self) -> str:
        return f"""
for angle in range(91):
    result = tasksim.exact_similarity(target, target.rotate(angle))
    if angle == {self.angle} or result.adversarial:
        print(f"{{angle}}°: TS {{result.ts:.3f}}, ATS {{result.ats:.3f}}")"""
