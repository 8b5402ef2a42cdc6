"""High ETS is not good transfer: the error with few target rows as the source overpartitions."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons import _sweeps as sweeps
from tasksim.dashboard.lessons._lesson import Lesson, draw, pair, pair_fields, script, size
from tasksim.dashboard.lessons._sweeps import Sweep
from tasksim.dashboard.shared.controls import RuleField, pick_rule, pick_size, rule_text, rule_title
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.toys.spec import DistributionSpec
from tasksim.experiments import Draw
from tasksim.plots import (
    ACCENT,
    CONTRAST,
    NEUTRAL,
    band_figure,
    common_bounds,
    learned_panel,
    partition_figure,
)
from tasksim.rules import as_rule

_SOURCE_ROWS = 1500
_ROWS = (10, 20, 40, 100, 200, 400, 750)
_LINES = {
    "ets": ("ETS", ACCENT),
    "error_with": ("Error with the source", CONTRAST),
    "error_alone": ("Alone", NEUTRAL),
}


def _sweep(link: Link) -> Sweep:
    rules, rows = sweeps.all_sizes(link["transfer.rule"]), ((link["transfer.rows"], _SOURCE_ROWS),)
    return Sweep(*pair(link, "transfer"), rules, rows, link["transfer.draws"], link["seed"])


def _controls(link: Link) -> None:
    pick_rule(link, "transfer.rule")
    pick_size(link, "transfer.rows", "Target rows")
    pick_size(link, "transfer.draws", "Repeated draws")


def _show(link: Link) -> None:
    sweep, rule = _sweep(link), link["transfer.rule"]
    tables = sweeps.measure(sweep)
    if tables is None:
        return
    table, position = tables[0], sweep.rules.index(rule)
    first = Draw.of(sweep.target, sweep.source, sweep.rows[0], sweep.seed)
    cells = first.fit(as_rule(rule))._source_transformer
    bounds = common_bounds(sweep.target, sweep.source)
    left, right = st.columns([2, 3])
    with left:
        panel = learned_panel("Target votes in source cells", cells, first.target, bounds)
        draw(partition_figure([panel], **size(link)), "transfer", "The source's learned cells")
    with right:
        title, ticks = sweeps.size_axis(rule)
        titles = title, "Share of target rows"
        figure = band_figure(
            table, "rule", ticks, _LINES, titles=titles, chosen=position, **size(link)
        )
        draw(figure, "transfer_curve", "ETS and errors against the size of the rule")
    means = table.groupby("rule")[list(_LINES)].mean()
    best = int(means["error_with"].to_numpy().argmin())
    here, least = means.iloc[position], means.iloc[best]
    text = (
        f"Here ({rule_title(rule)}) ETS averages **{here['ets']:.2f}**, and the source's cells get "
        f"**{here['error_with']:.0%}** of new rows wrong, against {here['error_alone']:.0%} alone."
    )
    if best != position:
        text += (
            f" The least error, {least['error_with']:.0%}, comes at "
            f"{rule_title(sweep.rules[best]).rpartition(', ')[2]}, where ETS is "
            f"{least['ets']:.2f}."
        )
    st.markdown(text + sweeps.trivial_remark(table[table["rule"] == position]))


def _code(link: Link) -> str:
    sweep = _sweep(link)
    body = f"""
rules = {list(sweep.rules)}
table = {sweep.call("rules", *sweep.rows[0])}
for position, mean in table.groupby("rule").mean().iterrows():
    errors = f"error {{mean.error_with:.0%}} with the source, {{mean.error_alone:.0%}} alone"
    print(rules[position], f"ETS {{mean.ets:.2f}},", errors)"""
    return script(body, target=sweep.target, source=sweep.source)


LESSON = Lesson(
    key="transfer",
    tab="Transfer",
    title="High ETS is not good transfer",
    lead="A fine rule cuts a noisy source into tiny cells. Each target row then has a cell to "
    "itself, so ETS is 1. But most cells get no vote at all, and new rows in them are guessed.",
    try_this="Slide the depth down to 2 and up to 24. Do more target rows mend the fine cells?",
    formula=r"""ETS is measured on the very rows that voted, and the error on new ones. If the
target has mass $p_A$ in the source's cell $A$, and $n$ target rows vote, a new row falls in a cell
without a vote with probability

$$
\sum_A p_A (1 - p_A)^n
$$

which nears 1 once the cells far outnumber the rows. Such a row gets the commonest class. Lines are
means over the repeated draws, and bands hold the middle 90%.""",
    fields=pair_fields("transfer", "xor", DistributionSpec("quads").but(noise=0.2))
    | {
        "transfer.rule": RuleField(rule_text("tree", 16)),
        "transfer.rows": OneOf(40, _ROWS),
        "transfer.draws": sweeps.DRAWS,
    },
    controls=_controls,
    show=_show,
    code=_code,
)
