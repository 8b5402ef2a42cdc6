"""High ETS is not good transfer: the error with few target rows as the source overpartitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tasksim import distributions as d
from tasksim._lessons._lesson import Chart, Size, Slide, classes_of, picture
from tasksim._lessons._sweep import RuleLesson, Sweep, trivial_remark
from tasksim.experiments import Draw
from tasksim.plots import ACCENT, CONTRAST, NEUTRAL, common_bounds, learned_panel
from tasksim.rules import as_rule, rule_text, rule_title

_SOURCE_ROWS = 1500
_LINES = {
    "ets": ("ETS", ACCENT),
    "error_with": ("Error with the source", CONTRAST),
    "error_alone": ("Error alone", NEUTRAL),
}
_DEEP_TREE = rule_text("tree", 16)
_TARGET = d.xor()
_SOURCE = d.quads().with_label_noise(0.2)


@dataclass(frozen=True)
class Transfer(RuleLesson):
    """ETS beside the error on new rows, at each size of a rule."""

    key = "transfer"
    tab = "Transfer"
    title = "High ETS is not good transfer"
    lead = (
        "Tiny cells lift the empirical task similarity (ETS) to 1, but most get no target row's "
        "vote, so new rows in them are guessed."
    )
    try_this = "Slide the depth down to 2 and up to 24. Does a high ETS tell you the error?"
    formula = r"""ETS is measured on the very rows that voted, and the error on new ones. If the
target has mass $p_A$ in the source's cell $A$, and $n$ target rows vote, a new row falls in a cell
without a vote with probability

$$
\sum_A p_A (1 - p_A)^n
$$

which nears 1 once the cells far outnumber the rows. Such a row gets the commonest class. Lines are
means over the repeated draws, and bands hold the middle 90%."""
    ROWS = (10, 20, 40, 100, 200, 400, 750)

    target: d.Distribution = _TARGET
    source: d.Distribution = _SOURCE
    rule: str = _DEEP_TREE
    rows: int = 40

    def jobs(self) -> Sequence[Sweep]:
        rules, rows = self.rules, ((self.rows, _SOURCE_ROWS),)
        return [Sweep(self.target, self.source, rules, rows, self.draws, self.seed)]

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        (table,), rule = results, rule_title(self.rule)
        position, means = self.rules.index(self.rule), table.groupby("rule")[list(_LINES)].mean()
        best = int(means["error_with"].to_numpy().argmin())
        here, least = means.iloc[position], means.iloc[best]
        reading = (
            f"Here ({rule}) ETS averages **{here['ets']:.2f}**, and the source's cells get "
            f"**{here['error_with']:.0%}** of new rows wrong, against {here['error_alone']:.0%} "
            "alone."
        )
        if best != position:
            reading += (
                f" The least error, {least['error_with']:.0%}, comes at "
                f"{self.size_title.lower()} = {list(self.sizes)[best]}, where ETS is "
                f"{least['ets']:.2f}."
            )

        first = Draw.of(self.target, self.source, (self.rows, _SOURCE_ROWS), self.seed)
        cells = first.fit(as_rule(self.rule)).source_transformer
        bounds = common_bounds(self.target, self.source)
        panel = learned_panel("Target votes in source cells", cells, first.target, bounds)
        numbers = {
            f"ETS ({rule})": f"{here['ets']:.2f}",
            "Error with the source": f"{here['error_with']:.0%}",
            "Error alone": f"{here['error_alone']:.0%}",
        }
        charts = [
            Chart(
                "transfer",
                picture(panel, size),
                "The source's learned cells, labelled by the target",
                f"The source's cells ({rule}), coloured by the votes of {self.rows} target rows.",
                numbers,
                width=2,
                classes=classes_of(self.target),
            ),
            Chart(
                "transfer_curve",
                self.size_figure(table, _LINES, "Share of target rows", size),
                "ETS and error against the size of the rule",
                "ETS and the errors at each size of the rule. " + reading.replace("*", ""),
                numbers,
                width=3,
            ),
        ]
        return Slide(charts, reading + trivial_remark(table[table["rule"] == position]))

    def _script(self) -> str:
        (sweep,) = self.jobs()
        return f"""
rules = {list(sweep.rules)}
table = {sweep.call("rules", self.rows, _SOURCE_ROWS)}
for position, mean in table.groupby("rule").mean().iterrows():
    errors = f"error {{mean.error_with:.0%}} with the source, {{mean.error_alone:.0%}} alone"
    print(rules[position], f"ETS {{mean.ets:.2f}},", errors)"""
