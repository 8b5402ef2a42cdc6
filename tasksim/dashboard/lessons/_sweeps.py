"""Sweeps over repeated draws, as the lessons run them and as they print them."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from tasksim._utils.types import Progress
from tasksim.dashboard.lessons._cache import cached, keep, peek
from tasksim.dashboard.shared.link import Choice, Link
from tasksim.dashboard.shared.toys.sampling import rule_text
from tasksim.distributions import Distribution
from tasksim.experiments import sweep_rules
from tasksim.rules import RULES

DRAWS = Choice(10, (5, 10, 20, 50))

_SLOW_RULES = ("forest", "knn", "network")


@dataclass(frozen=True)
class Sweep:
    """The arguments of ``sweep_rules``, for each of some pairs of target and source rows."""

    target: Distribution
    source: Distribution
    rules: tuple[str, ...]
    rows: tuple[tuple[int, int], ...]
    draws: int
    seed: int

    def run(self, progress: Progress) -> pd.DataFrame:
        """Return the tables of ``sweep_rules`` together, with a column ``rows`` of target rows."""
        tables: list[pd.DataFrame] = []
        for target_rows, source_rows in self.rows:
            table = sweep_rules(
                self.target,
                self.source,
                self.rules,
                target_rows=target_rows,
                source_rows=source_rows,
                draws=self.draws,
                seed=self.seed,
                progress=lambda done, n: progress(len(tables) * n + done, len(self.rows) * n),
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
    tables = [peek(sweep) for sweep in sweeps]

    def run(progress: Progress) -> list[pd.DataFrame]:
        def part(i: int) -> Progress:
            return lambda done, n: progress(i * n + done, len(sweeps) * n)

        return [
            keep(sweep, sweep.run(part(i))) if table is None else table
            for i, (sweep, table) in enumerate(zip(sweeps, tables, strict=True))
        ]

    first = sweeps[0]
    slow = first.rules[0].startswith(_SLOW_RULES) or first.draws > DRAWS.default
    return cached(sweeps, "Drawing and learning", run, slow=slow)


def all_sizes(rule: str) -> tuple[str, ...]:
    """Return this kind of rule at each of its sizes, from coarse to fine."""
    kind = rule.partition(":")[0]
    return tuple(rule_text(kind, size) for size in RULES[kind].sizes)


def size_axis(rule: str) -> tuple[str, list[str]]:
    """Return the title and ticks of an axis of :func:`all_sizes`."""
    kind = RULES[rule.partition(":")[0]]
    return f"{kind.size_title}, coarse to fine", [f"{size:g}" for size in kind.sizes]


def pick_draws(link: Link, name: str) -> None:
    """Show the control of a ``DRAWS`` field."""
    st.select_slider("Repeated draws", list(DRAWS.options), **link.bind(name))


def trivial_remark(table: pd.DataFrame) -> str:
    """Return a sentence if the target's own rule predicted one class in any of these draws."""
    if not (count := int(table["trivial"].sum())):
        return ""
    return (
        f" In {count} of these {len(table)} draws the target's own rule predicts one class, "
        "which makes ETS trivially high."
    )
