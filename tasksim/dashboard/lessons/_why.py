"""Why transfer: a few rows learned alone, and with a source's cells."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons._lesson import Lesson, draw, pair, pair_fields, script, size
from tasksim.dashboard.lessons._sweeps import DRAWS, Sweep, measure
from tasksim.dashboard.shared.controls import pick_size, rule_text
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.ui import literal
from tasksim.experiments import Draw
from tasksim.plots import common_bounds, learned_panel, partition_figure
from tasksim.rules import as_rule

_RULE, _SOURCE_ROWS = rule_text("pruned"), 750
_ROWS = OneOf(40, (10, 20, 40, 100, 200, 400))
_PICTURES = {
    "alone": "Cells learned from the target's rows",
    "source": "Cells learned from the source's rows",
    "borrowed": "The source's cells, with the votes of the target's rows",
}


def _sweep(link: Link) -> Sweep:
    rows = ((link["why.rows"], _SOURCE_ROWS),)
    return Sweep(*pair(link, "why"), (_RULE,), rows, DRAWS.default, link["seed"])


def _controls(link: Link) -> None:
    pick_size(link, "why.rows", "Target rows")


def _show(link: Link) -> None:
    sweep = _sweep(link)
    tables = measure(sweep)
    if tables is None:
        return
    first = Draw.of(sweep.target, sweep.source, sweep.rows[0], sweep.seed)
    fitted, bounds = first.fit(as_rule(_RULE)), common_bounds(sweep.target, sweep.source)
    own, borrowed = fitted._target_transformer, fitted._source_transformer
    alone, helped = tables[0]["error_alone"], tables[0]["error_with"]
    panels = [
        learned_panel(f"Alone: <b>{alone[0]:.0%}</b> error", own, first.target, bounds),
        learned_panel("The source's cells", borrowed, first.source, bounds),
        learned_panel(f"With them: <b>{helped[0]:.0%}</b> error", borrowed, first.target, bounds),
    ]
    for (key, alt), panel, column in zip(_PICTURES.items(), panels, st.columns(3), strict=True):
        with column:
            draw(partition_figure([panel], **size(link)), key, alt)
    st.markdown(
        f"Over {sweep.draws} draws, a tree grown on {link['why.rows']} rows of "
        f"{literal(sweep.target.name)} gets "
        f"**{alone.mean():.0%}** of new rows wrong. When the same rows only vote in the cells "
        f"learned from {_SOURCE_ROWS} rows of {literal(sweep.source.name)}, "
        f"it is **{helped.mean():.0%}**."
    )


def _code(link: Link) -> str:
    sweep = _sweep(link)
    body = f"""
table = {sweep.call(repr([_RULE]), *sweep.rows[0])}
print(f"Error alone: {{table.error_alone.mean():.0%}}")
print(f"Error with the source: {{table.error_with.mean():.0%}}")"""
    return script(body, target=sweep.target, source=sweep.source)


LESSON = Lesson(
    key="why",
    tab="Why",
    title="Why transfer?",
    lead="A few rows of the **target** task cannot show where its borders lie. A **source** task "
    "with many rows can lend its cells, although its labels differ.",
    try_this="Cut the target rows to 10, then raise them to 400. When does the source stop "
    "mattering?",
    formula=r"""A learned rule first sends a point to a **cell**, then gives it the label that the
training rows in that cell vote for. To transfer, take the cells from the source and the votes
from the target. The gain is summed up by

$$
\text{transfer efficiency} = \frac{\text{error with the source}}{\text{error alone}}
$$

which is below 1 when the source helps. Errors here are measured on 2,000 new target rows.""",
    fields=pair_fields("why", "xor", "quads") | {"why.rows": _ROWS},
    controls=_controls,
    show=_show,
    code=_code,
)
