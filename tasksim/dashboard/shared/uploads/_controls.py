"""The controls for the options of ``read_tasks``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from tasksim._encoding.spelling import match_names
from tasksim._utils.text import listing
from tasksim.dashboard.shared.ui import literal, message
from tasksim.dashboard.shared.uploads._widgets import (
    CONTROL_TITLES,
    chosen,
    pick_many,
    pick_one,
    type_in,
)
from tasksim.data import Table, Tasks, suggest_by, suggest_label

_MOST_RENAMES = 40
_CUT_HELP = (
    "Makes classes of a numeric label. `5` is above 5 against the rest. Also: `>=6`, `4, 6`, "
    "`median`, `quartiles`, `q0.9`, or `none` if each of many values is a class."
)


def all_columns(tables: Sequence[Table]) -> list[str]:
    """List the tables' columns, with one spelling for those that match."""
    names: list[str] = []
    for table in tables:
        own = table._names
        known = match_names(own, names)
        names += [name for name in own if name not in known]
    return names


def label_controls(tables: Sequence[Table]) -> dict[str, Any]:
    """Draw the label, its cut and the task column."""
    columns = all_columns(tables)
    group = suggest_by(tables[0]) if len(tables) == 1 and len(chosen("label", ())) < 2 else None
    group = None if group in chosen("label", ()) else group
    suggested: list[str] = []
    for table in tables:
        if not any(table._find(name) for name in suggested):
            likely = suggest_label(table, [chosen("by", group)])
            suggested += [columns[position] for position in match_names([likely], columns).values()]

    text = "The column to predict. Each file makes a task of each of these that it has."
    left, middle, right = st.columns([2, 1, 1])
    with left:
        label = pick_many(
            CONTROL_TITLES["label"], "label", columns, suggested, placeholder="Choose", help=text
        )
    numeric = any(
        table._columns[name].reading.form == "number"
        for table in tables
        for key in label
        if (name := table._find(key))
    )
    with middle:
        hint = "Such as 5 or median" if numeric else "For numeric labels"
        cut = type_in(
            CONTROL_TITLES["cut"], "cut", placeholder=hint, help=_CUT_HELP, disabled=not numeric
        )
    with right:
        text = "Makes a task of each value of this column."
        by = pick_one(CONTROL_TITLES["by"], "by", columns, group, placeholder="None", help=text)
    return {"label": label, "by": by, "cut": cut if cut and numeric else None}


def column_controls(tables: Sequence[Table], taken: Sequence[str | None]) -> dict[str, Any]:
    """Draw the columns to drop, keep and embed."""
    columns = [name for name in all_columns(tables) if name not in taken]
    worded = {
        n for t in tables for n, column in t._columns.items() if column.reading.form == "words"
    }
    controls = {
        "drop": (columns, "Columns to leave out."),
        "keep": (columns, "Columns to use though they look like ids, free text or constants."),
        "text": ([n for n in columns if n in worded], "Free text to embed as features."),
    }
    options = {}
    for place, (key, (choices, text)) in zip(st.columns(3), controls.items(), strict=True):
        with place:
            options[key] = pick_many(
                CONTROL_TITLES[key], key, choices, placeholder="None", help=text
            )
    return options


def rename_controls(tables: Sequence[Table]) -> dict[str, str]:
    """Offer to match each column that the first file lacks with one that only it has."""
    first = tables[0]._names
    offers: dict[str, list[str]] = {}
    for table in tables[1:]:
        own = table._names
        found = match_names(first, own)
        if spare := [name for name in first if name not in found]:
            matched = set(found.values())
            offers |= {name: spare for k, name in enumerate(own) if k not in matched}
    if not offers:
        return {}
    st.markdown(f"**Rename** a column to match its name in {literal(tables[0].name)}:")
    rename = {}
    with st.container(horizontal=True):
        for old, choices in list(offers.items())[:_MOST_RENAMES]:
            title, key = literal(old), f"rename_{old}"
            if new := pick_one(title, key, choices, placeholder="No match", width=220):
                rename[old] = new
    if len(offers) > _MOST_RENAMES:
        st.caption(f"The first {_MOST_RENAMES} of {len(offers):,} unmatched columns are shown.")
    return rename


def show_outcome(tasks: Tasks, tables: Sequence[Table]) -> None:
    """Show the tasks that the choices made, and what became of the columns."""
    of_files = {note for table in tables for note in table.notes}
    lines = [note for note in tasks.notes if note not in of_files]
    lines.insert(0, f"Features: {listing(tasks._encoder.columns, 20)}.")
    st.markdown("\n".join(f"- {message(line)}" for line in lines))
    rows = []
    for task in tasks:
        sizes = pd.Series(task.y).value_counts().sort_index()
        classes = listing((f"{name} ({size:,})" for name, size in sizes.items()), 12, quoted=False)
        rows.append({"task": task.name, "rows": len(task), "classes (rows)": classes})
    st.dataframe(pd.DataFrame(rows), hide_index=True)
