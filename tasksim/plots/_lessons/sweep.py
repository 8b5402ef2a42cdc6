"""Sweeps over repeated draws, as the lessons run them and as they print them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from tasksim._utils.progress import stages
from tasksim._utils.types import Progress
from tasksim.distributions import Distribution
from tasksim.experiments import sweep_rules
from tasksim.rules import RULES, rule_text

#: How many times the samples are drawn, unless a lesson is told otherwise.
DRAWS = 10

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
        """Return the tables of ``sweep_rules`` together, with a column ``rows`` of target rows."""
        tables: list[pd.DataFrame] = []
        parts = stages(progress, *[1] * len(self.rows))
        for (target_rows, source_rows), part in zip(self.rows, parts, strict=True):
            table = sweep_rules(
                self.target,
                self.source,
                self.rules,
                target_rows=target_rows,
                source_rows=source_rows,
                draws=self.draws,
                seed=self.seed,
                progress=part,
            )
            tables.append(table.assign(rows=target_rows))
        return pd.concat(tables, ignore_index=True)

    def call(self, rules: str, target_rows: object, source_rows: object) -> str:
        """Return the Python of one call, given the expressions for its rules and rows."""
        return (
            f"tasksim.experiments.sweep_rules(target, source, {rules}, target_rows={target_rows}, "
            f"source_rows={source_rows}, draws={self.draws}, seed={self.seed})"
        )


@dataclass(frozen=True)
class RuleSizes:
    """One kind of rule at each of its sizes, from coarse to fine."""

    rules: tuple[str, ...]
    ticks: tuple[str, ...]
    title: str

    @classmethod
    def of(cls, rule: str) -> RuleSizes:
        """Return the sizes of this rule's kind."""
        key = rule.partition(":")[0]
        kind = RULES[key]
        return cls(
            tuple(rule_text(key, size) for size in kind.sizes),
            tuple(f"{size:g}" for size in kind.sizes),
            f"{kind.size_title}, coarse to fine",
        )


def trivial_remark(table: pd.DataFrame) -> str:
    """Return a sentence if the target's own rule predicted one class in any of these draws."""
    if not (count := int(table["trivial"].sum())):
        return ""
    return f" In {count} of {len(table)} draws the target's rule names one class, inflating ETS."
