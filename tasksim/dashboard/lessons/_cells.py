"""Cells, relabelling and TS, stepped through cell by cell."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import streamlit as st

from tasksim.dashboard.lessons._lesson import (
    Lesson,
    dots,
    draw,
    exact,
    pair,
    pair_fields,
    script,
    size,
)
from tasksim.dashboard.shared.link import Integer, Link
from tasksim.dashboard.shared.toys.spec import DistributionSpec
from tasksim.plots import cell_bars, overlay_panel, partition_figure
from tasksim.similarity import CellTable

_MOST_TERMS = 8


def _done(link: Link) -> int:
    return int(min(link["cells.step"], link["cells.source"].build().n_cells))


def _show(link: Link) -> None:
    target, source = pair(link, "cells")
    result, done = exact(target, source), _done(link)
    table = result.cells
    so_far = CellTable(
        table.mass * (np.arange(len(table)) < done)[:, None], table.classes, table.tolerance
    )
    panel = overlay_panel(
        "Source cells over the target",
        target,
        source,
        replace(result, cells=so_far),
        done - 1 if done else None,
        dots(link, target),
    )
    left, right = st.columns([2, 3])
    with left:
        draw(partition_figure([panel], **size(link)), "cells", "The cells relabelled so far")
    with right:
        draw(cell_bars(table, done, **size(link)), "cell_bars", "Each class's mass in each cell")
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, step in (("Previous", done - 1), ("Next cell", done + 1), ("All", len(table))):
            st.button(
                label,
                type="primary" if label == "Next cell" else "secondary",
                key=f"cells.{label}",
                disabled=step == done or not 0 <= step <= len(table),
                on_click=link.set,
                kwargs={"cells.step": step},
            )
        st.markdown(_reading(table, done), width="stretch")


def _reading(table: CellTable, done: int) -> str:
    if not done:
        return "No cell has a label yet, so nothing is right."
    cell, terms = done - 1, [f"{mass:.3f}" for mass in table.best[:done]]
    if table.winner[cell] < 0:
        step = f"Cell {done} holds none of the target."
    else:
        tie = " (a tie, so any leader will do)" if table.tied[cell] else ""
        step = f"Cell {done} takes class {table.argmax[cell][0]}{tie}, and adds {terms[-1]}."
    name = "TS" if done == len(table) else "Right so far"
    working = f"{' + '.join(terms)} = " if 1 < done <= _MOST_TERMS else ""
    return f"{step}  \n{name}: {working}**{table.best[:done].sum():.3f}** of the target."


def _code(link: Link) -> str:
    target, source = pair(link, "cells")
    body = f"""
result = tasksim.exact_similarity(target, source)
for cell in range({_done(link)}):
    print(f"Cell {{cell + 1}} adds {{result.cells.best[cell]:.3f}}")
print(f"So far: {{result.cells.best[:{_done(link)}].sum():.3f}}")"""
    return script(body, target=target, source=source)


LESSON = Lesson(
    key="cells",
    tab="TS",
    title="Cells, relabelling and TS",
    lead="A **cell** is a connected region with one best label. Give each source cell the target "
    "class that it holds most of. The share of the target that is then right is the **task "
    "similarity**, TS.",
    try_this="Press **Next cell** until all have a colour, and watch the tallest bars add up.",
    formula=r"""Let $m(A, k)$ be the probability that a target point lies in the source's cell $A$
and that its best target label is $k$: the height of one bar. Then

$$
\mathrm{TS}(\text{target}, \text{source}) = \sum_A \max_k \, m(A, k)
$$

The source's own labels appear nowhere, so renaming them changes nothing, and the two tasks may
have different numbers of classes.""",
    fields=pair_fields("cells", "xor", DistributionSpec("quads").but(rotate=25))
    | {"cells.step": Integer(1, 0, 10_000)},
    show=_show,
    code=_code,
)
