"""Sweeps over repeated draws, as the lessons run them and as they print them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import pandas as pd
import plotly.graph_objects as go

from tasksim._base import Progress
from tasksim._lessons._lesson import Lesson, Size
from tasksim.distributions import Distribution
from tasksim.experiments import sweep_rules
from tasksim.plots import band_figure
from tasksim.rules import RULES, rule_text

#: How many times the samples are drawn, unless a lesson is told otherwise.
DRAWS = 10

#: The measured cost of fitting a tree to one pair of samples.
_SECONDS_A_DRAW = 0.015


@dataclass(frozen=True)
class Sweep:
    """The arguments of ``sweep_rules``, for each of some pairs of target and source rows."""

    target: Distribution
    source: Distribution
    rules: tuple[str, ...]
    rows: tuple[tuple[int, int], ...]
    draws: int
    seed: int
    keep: ClassVar[int] = 64

    @property
    def seconds(self) -> float:
        """A rough cost, if the rules are trees."""
        return _SECONDS_A_DRAW * self.draws * len(self.rows) * len(self.rules)

    def run(self, progress: Progress) -> pd.DataFrame:
        """Return the table of ``sweep_rules``, with a column ``rows`` of target rows."""
        target_rows, source_rows = zip(*self.rows, strict=True)
        table = sweep_rules(
            self.target,
            self.source,
            self.rules,
            target_rows=target_rows,
            source_rows=source_rows,
            draws=self.draws,
            seed=self.seed,
            progress=progress,
        )
        return table.reset_index(drop=True).rename(columns={"target_rows": "rows"})

    def call(self, rules: str, target_rows: object, source_rows: object) -> str:
        """Return the Python of one call, given the expressions for its rules and rows."""
        return (
            f"tasksim.experiments.sweep_rules(target, source, {rules}, target_rows={target_rows}, "
            f"source_rows={source_rows}, draws={self.draws}, seed={self.seed})"
        )


@dataclass(frozen=True)
class RuleLesson(Lesson):
    """A lesson whose main control takes one kind of ``rule`` from coarse to fine."""

    rule: str = rule_text("pruned")
    draws: int = DRAWS

    @property
    def sizes(self) -> dict[str, str]:
        """The rule at each of its sizes, by the size as an axis shows it."""
        return {f"{size:g}": rule_text(self._kind, size) for size in RULES[self._kind].sizes}

    @property
    def rules(self) -> tuple[str, ...]:
        """The rule at each of its sizes."""
        return tuple(self.sizes.values())

    @property
    def size_title(self) -> str:
        """What the rule's size is called."""
        return RULES[self._kind].size_title

    @property
    def control(self) -> str:
        return f"{self.size_title}, coarse to fine"

    def stops(self) -> Mapping[str, Self]:
        return {size: replace(self, rule=rule) for size, rule in self.sizes.items()}

    def size_figure(
        self,
        table: pd.DataFrame,
        lines: Mapping[str, tuple[str, str]],
        measure: str,
        size: Size,
        exact: float | None = None,
    ) -> go.Figure:
        """Draw the ``lines`` of a sweep against the rule's size, and mark the chosen one."""
        titles, chosen = (self.control, measure), self.rules.index(self.rule)
        return band_figure(
            table,
            "rule",
            list(self.sizes),
            lines,
            titles=titles,
            chosen=chosen,
            exact=exact,
            **size,
        )

    @property
    def _kind(self) -> str:
        return self.rule.partition(":")[0]


def trivial_remark(table: pd.DataFrame) -> str:
    """Return a sentence if the target's own rule predicted one class in any of these draws."""
    count = int(table["trivial"].sum())
    if not count:
        return ""
    return f" In {count} of {len(table)} draws the target's rule names one class, inflating ETS."
