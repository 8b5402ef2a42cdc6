"""ETS depends on the rule: its size and the sample size, against the exact value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tasksim import distributions as d
from tasksim._lessons._lesson import Chart, Size, Slide, exact
from tasksim._lessons._sweep import RuleLesson, Sweep, trivial_remark
from tasksim.plots import ACCENT, band_figure
from tasksim.rules import rule_title

_LINES = {"ets": ("Mean ETS, 90% band", ACCENT)}
_TARGET = d.xor()
_SOURCE = d.rotated_xor().with_label_noise(0.1)


@dataclass(frozen=True)
class Rules(RuleLesson):
    """ETS at each size of a rule, and at each number of rows."""

    key = "rules"
    tab = "ETS"
    title = "ETS depends on the rule"
    lead = (
        "**Empirical** task similarity (ETS) uses cells learned from samples, so a finer rule "
        "lifts it past the exact task similarity (TS)."
    )
    try_this = "Slide from the coarsest rule to the finest. The tasks stay the same; does ETS?"
    formula = r"""Learn a rule $h$ from the $n$ target rows. Learn cells from the source, and let
the target rows vote in them to make a second rule $g$. Then

$$
\mathrm{ETS} = \frac{1}{n} \sum_{i=1}^n \mathbf{1}\{h(x_i) = g(x_i)\}
$$

ETS estimates the TS of the cells that were *learned*, which are seldom the source's true ones.
Each band runs from the 5th to the 95th percentile of the repeated draws."""
    ROWS = (20, 40, 100, 200, 400, 750, 1500)

    target: d.Distribution = _TARGET
    source: d.Distribution = _SOURCE
    rows: int = 400

    def jobs(self) -> Sequence[Sweep]:
        tasks, repeats = (self.target, self.source), (self.draws, self.seed)
        return [
            Sweep(*tasks, self.rules, ((self.rows, self.rows),), *repeats),
            Sweep(*tasks, (self.rule,), tuple((rows, rows) for rows in self.ROWS), *repeats),
        ]

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        by_size, by_rows = results
        ts = exact(self.target, self.source).ts
        position, rule = self.rules.index(self.rule), rule_title(self.rule)
        means = by_size.groupby("rule")["ets"].mean()
        growing = by_rows.groupby("rows")["ets"].mean()
        numbers = {
            "Exact TS": f"{ts:.3f}",
            f"Mean ETS ({rule}, {self.rows:,} rows)": f"{means[position]:.3f}",
        }
        charts = [
            Chart(
                "rule_sizes",
                self.size_figure(by_size, _LINES, "Similarity", size, ts),
                "ETS against the size of the rule",
                f"From the coarsest rule to the finest, mean ETS goes from {means.iloc[0]:.3f} to "
                f"{means.iloc[-1]:.3f}. The exact TS is {ts:.3f}.",
                numbers,
            ),
            Chart(
                "rule_rows",
                band_figure(
                    by_rows,
                    "rows",
                    [f"{rows:,}" for rows in self.ROWS],
                    _LINES,
                    titles=("Rows of each task", "Similarity"),
                    chosen=self.ROWS.index(self.rows),
                    exact=ts,
                    **size,
                ),
                "ETS against the number of rows",
                f"From {self.ROWS[0]} rows to {self.ROWS[-1]:,}, mean ETS goes from "
                f"{growing.iloc[0]:.3f} to {growing.iloc[-1]:.3f}. The exact TS is {ts:.3f}.",
                numbers,
            ),
        ]
        return Slide(
            charts,
            f"The exact TS is **{ts:.3f}**. At the dotted lines ({rule}, {self.rows:,} rows) ETS "
            f"averages **{means[position]:.3f}**; across the rule's sizes it runs from "
            f"{means.min():.3f} to {means.max():.3f}."
            + trivial_remark(by_size[by_size["rule"] == position]),
        )

    def _script(self) -> str:
        by_size, by_rows = self.jobs()
        return f"""print(f"Exact TS {{tasksim.exact_similarity(target, source).ts:.3f}}")

rules = {list(by_size.rules)}
table = {by_size.call("rules", self.rows, self.rows)}
for position, ets in table.groupby("rule").ets:
    print(rules[position], f"ETS {{ets.mean():.3f}}", ets.quantile([0.05, 0.95]).round(2).tolist())

for rows in {self.ROWS}:
    ets = {by_rows.call(repr([self.rule]), "rows", "rows")}.ets
    print(rows, f"rows: ETS {{ets.mean():.3f}}", ets.quantile([0.05, 0.95]).round(2).tolist())"""
