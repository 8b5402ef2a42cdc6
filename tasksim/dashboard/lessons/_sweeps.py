"""Sweeps over repeated draws, as the lessons run them and as they print them."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from tasksim._utils.progress import stages
from tasksim._utils.types import Progress
from tasksim.dashboard.shared.computing import Computation, run_all
from tasksim.dashboard.shared.controls import rule_cost, rule_text
from tasksim.dashboard.shared.link import OneOf
from tasksim.distributions import Distribution
from tasksim.experiments import sweep_rules
from tasksim.rules import RULES

DRAWS = OneOf(10, (5, 10, 20, 50))

#: Roughly how long a tree takes on one draw.
_SECONDS_A_FIT = 0.02
_KEPT = 48


@dataclass(frozen=True)
class Sweep:
    """The arguments of ``sweep_rules``, for each of some pairs of target and source rows."""

    target: Distribution
    source: Distribution
    rules: tuple[str, ...]
    rows: tuple[tuple[int, int], ...]
    draws: int
    seed: int

    @property
    def seconds(self) -> float:
        """A rough cost."""
        return _SECONDS_A_FIT * self.draws * len(self.rows) * sum(map(rule_cost, self.rules))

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


def measure(*sweeps: Sweep) -> list[pd.DataFrame] | None:
    """Return the sweeps' tables, or None while slow ones wait for their button."""
    label = "Drawing and learning"
    parts = [
        Computation(
            "sweep", one, one.run, label=label, seconds=one.seconds, shared=True, keep=_KEPT
        )
        for one in sweeps
    ]
    return [part.get() for part in parts] if run_all("sweep", parts, label=label) else None


def all_sizes(rule: str) -> tuple[str, ...]:
    """Return this kind of rule at each of its sizes, from coarse to fine."""
    kind = rule.partition(":")[0]
    return tuple(rule_text(kind, size) for size in RULES[kind].sizes)


def size_axis(rule: str) -> tuple[str, list[str]]:
    """Return the title and ticks of an axis of :func:`all_sizes`."""
    kind = RULES[rule.partition(":")[0]]
    return f"{kind.size_title}, coarse to fine", [f"{size:g}" for size in kind.sizes]


def trivial_remark(table: pd.DataFrame) -> str:
    """Return a sentence if the target's own rule predicted one class in any of these draws."""
    if not (count := int(table["trivial"].sum())):
        return ""
    return (
        f" In {count} of these {len(table)} draws the target's own rule predicts one class, "
        "which makes ETS trivially high."
    )
