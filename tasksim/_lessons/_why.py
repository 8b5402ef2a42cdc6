"""Why transfer: a few rows learned alone, and with a source's cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from tasksim import distributions as d
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, picture
from tasksim._lessons._sweep import DRAWS, Sweep
from tasksim.experiments import Draw
from tasksim.plots import common_bounds, learned_panel
from tasksim.rules import as_rule, rule_text

_RULE = rule_text("pruned")
_SOURCE_ROWS = 750
_TARGET = d.xor()
_SOURCE = d.quads()


@dataclass(frozen=True)
class Why(Lesson):
    """The error of a tree on a few target rows, with its own cells and with the source's."""

    key = "why"
    tab = "Why"
    title = "Why transfer?"
    lead = (
        "A few rows of a **target** task cannot show its borders. A **source** task with many rows "
        "can lend its cells, although its labels differ."
    )
    try_this = (
        "Cut the target rows to 10, then raise them to 400. When does the source stop mattering?"
    )
    formula = r"""A learned rule first sends a point to a **cell**, then gives it the label that the
training rows in that cell vote for. To transfer, take the cells from the source and the votes
from the target. The gain is summed up by

$$
\text{transfer efficiency} = \frac{\text{error with the source}}{\text{error alone}}
$$

which is below 1 when the source helps. Errors here are measured on 2,000 new target rows."""
    control = "Target rows"
    ROWS = (10, 20, 40, 100, 200, 400)

    target: d.Distribution = _TARGET
    source: d.Distribution = _SOURCE
    rows: int = 40

    def stops(self) -> Mapping[str, Self]:
        return {str(rows): replace(self, rows=rows) for rows in self.ROWS}

    def jobs(self) -> Sequence[Sweep]:
        rows = ((self.rows, _SOURCE_ROWS),)
        return [Sweep(self.target, self.source, (_RULE,), rows, DRAWS, self.seed)]

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        first = Draw.of(self.target, self.source, (self.rows, _SOURCE_ROWS), self.seed)
        fitted, bounds = first.fit(as_rule(_RULE)), common_bounds(self.target, self.source)
        own, borrowed = fitted.target_transformer, fitted.source_transformer
        alone, helped = results[0]["error_alone"], results[0]["error_with"]
        charts = [
            Chart(
                "alone",
                picture(
                    learned_panel(f"Alone: <b>{alone[0]:.0%}</b> error", own, first.target, bounds),
                    size,
                ),
                "Cells learned from the target alone",
                f"Cells learned from {self.rows} target rows get {alone[0]:.0%} of new rows wrong.",
                {"Target rows": str(self.rows), "Mean error alone": f"{alone.mean():.0%}"},
                width=2,
                classes=classes_of(self.target),
            ),
            Chart(
                "source",
                picture(learned_panel("The source's cells", borrowed, first.source, bounds), size),
                "Cells learned from the source",
                f"The cells learned from {_SOURCE_ROWS} rows of {self.source.name}.",
                classes=classes_of(self.source),
            ),
            Chart(
                "borrowed",
                picture(
                    learned_panel(
                        f"With them: <b>{helped[0]:.0%}</b> error", borrowed, first.target, bounds
                    ),
                    size,
                ),
                "The source's cells, labelled by the target",
                f"Labelled by the target's rows, the source's cells get {helped[0]:.0%} wrong.",
                {"Mean error with the source": f"{helped.mean():.0%}"},
                width=2,
                classes=classes_of(self.target),
            ),
        ]
        return Slide(
            charts,
            f"Over {DRAWS} such draws, a tree on {self.rows} target rows gets "
            f"**{alone.mean():.0%}** of new rows wrong. With the cells of {_SOURCE_ROWS} source "
            f"rows, it gets **{helped.mean():.0%}** wrong.",
        )

    def _script(self) -> str:
        return f"""
table = {self.jobs()[0].call(repr([_RULE]), self.rows, _SOURCE_ROWS)}
print(f"Error alone: {{table.error_alone.mean():.0%}}")
print(f"Error with the source: {{table.error_with.mean():.0%}}")"""
