"""ETS depends on the rule: its size and the sample size, against the exact value."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons import _sweeps as sweeps
from tasksim.dashboard.lessons._lesson import Lesson, draw, exact, pair, pair_fields, script, size
from tasksim.dashboard.lessons._sweeps import Sweep
from tasksim.dashboard.shared.controls import RuleField, pick_rule, pick_size, rule_text, rule_title
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.toys.spec import DistributionSpec
from tasksim.plots import ACCENT, band_figure

_ROWS = (20, 40, 100, 200, 400, 750, 1500)


def _sweeps(link: Link) -> tuple[Sweep, Sweep]:
    """Return the sweep over the rule's sizes, and the one over sample sizes."""
    both, rule, rows = pair(link, "rules"), link["rules.rule"], link["rules.rows"]
    repeats = link["rules.draws"], link["seed"]
    return (
        Sweep(*both, sweeps.all_sizes(rule), ((rows, rows),), *repeats),
        Sweep(*both, (rule,), tuple((n, n) for n in _ROWS), *repeats),
    )


def _controls(link: Link) -> None:
    pick_rule(link, "rules.rule")
    pick_size(link, "rules.rows", "Rows of each task")
    pick_size(link, "rules.draws", "Repeated draws")


def _show(link: Link) -> None:
    tables = sweeps.measure(*_sweeps(link))
    if tables is None:
        return
    by_size, by_rows = tables
    rule, rows, ts = link["rules.rule"], link["rules.rows"], exact(*pair(link, "rules")).ts
    (title, ticks), position = sweeps.size_axis(rule), sweeps.all_sizes(rule).index(rule)
    lines = {"ets": ("Mean ETS, 90% band", ACCENT)}
    common = {"exact": ts, **size(link)}
    left, right = st.columns(2)
    with left:
        titles = title, "Similarity"
        figure = band_figure(
            by_size, "rule", ticks, lines, titles=titles, chosen=position, **common
        )
        draw(figure, "rule_sizes", "ETS against the size of the rule")
    with right:
        titles, ticks = ("Rows of each task", ""), [str(n) for n in _ROWS]
        chosen = _ROWS.index(rows)
        figure = band_figure(by_rows, "rows", ticks, lines, titles=titles, chosen=chosen, **common)
        draw(figure, "rule_rows", "ETS against the number of rows")
    means, here = by_size.groupby("rule")["ets"].mean(), by_size[by_size["rule"] == position]
    st.markdown(
        f"The exact TS is **{ts:.3f}**. At the dotted lines ({rule_title(rule)}, {rows:,} rows) "
        f"ETS averages **{means[position]:.3f}**; across the rule's sizes it runs from "
        f"{means.min():.3f} to {means.max():.3f}.{sweeps.trivial_remark(here)}"
    )


def _code(link: Link) -> str:
    by_size, by_rows = _sweeps(link)
    body = f"""print(f"Exact TS {{tasksim.exact_similarity(target, source).ts:.3f}}")

rules = {list(by_size.rules)}
table = {by_size.call("rules", *by_size.rows[0])}
for position, ets in table.groupby("rule").ets:
    print(rules[position], f"ETS {{ets.mean():.3f}}", ets.quantile([0.05, 0.95]).round(2).tolist())

for rows in {_ROWS}:
    ets = {by_rows.call(repr(list(by_rows.rules)), "rows", "rows")}.ets
    print(rows, f"rows: ETS {{ets.mean():.3f}}", ets.quantile([0.05, 0.95]).round(2).tolist())"""
    return script(body, target=by_size.target, source=by_size.source)


LESSON = Lesson(
    key="rules",
    tab="ETS",
    title="ETS depends on the rule",
    lead="With only samples, cells must be learned, and they give the **empirical** task "
    "similarity, ETS. A finer rule makes smaller cells, so ETS climbs past TS. More rows need not "
    "bring it back.",
    try_this="Change the rule to **Histogram**. The tasks are the same; what happens to ETS?",
    formula=r"""Learn a rule $h$ from the $n$ target rows. Learn cells from the source, and let the
target rows vote in them to make a second rule $g$. Then

$$
\mathrm{ETS} = \frac1n \sum_{i=1}^n \mathbf{1}\{h(x_i) = g(x_i)\}
$$

ETS estimates the TS of the cells that were *learned*, which are seldom the source's true ones.
Each band runs from the 5th to the 95th percentile of the repeated draws.""",
    fields=pair_fields("rules", "xor", DistributionSpec("rxor").but(noise=0.1))
    | {
        "rules.rule": RuleField(rule_text("pruned")),
        "rules.rows": OneOf(400, _ROWS),
        "rules.draws": sweeps.DRAWS,
    },
    controls=_controls,
    show=_show,
    code=_code,
)
