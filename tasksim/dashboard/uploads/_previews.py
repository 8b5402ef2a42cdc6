"""Show how each uploaded file was read, with the reader's options."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from tasksim._base import count, worded
from tasksim.dashboard.shell.ui import literal
from tasksim.dashboard.shell.wording import as_control
from tasksim.dashboard.uploads._files import most_upload_bytes
from tasksim.dashboard.uploads._reading import PICKED, TYPED, ParsedFile
from tasksim.dashboard.uploads._widgets import (
    CONTROL_TITLES,
    chosen,
    one_of,
    pick_one,
    type_in,
)
from tasksim.data import Table, sheet_names, upload_limit

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 200


def show_previews(files: Sequence[ParsedFile]) -> None:
    """Draw one file's first rows, notes and options, and a choice of file."""
    by_name = {file.upload.name: file for file in files}
    name = one_of("preview", list(by_name)) or files[0].upload.name
    if len(files) > 1:
        pick_one("File", "preview", list(by_name), name, required=True, width=320)
    if (table := by_name[name].table) is not None:
        _show_table(table)
    _show_options(by_name[name])


def _show_table(table: Table) -> None:
    rows, columns = table.frame.shape
    lines = [
        literal(worded(note, as_control).removeprefix(f"{table.name}: ")) for note in table.notes
    ]
    lines = [f"- {line[:1].upper()}{line[1:]}" for line in lines]
    st.markdown("\n".join([f"**{count(rows, 'row')}, {count(columns, 'column')}**", *lines]))
    show_first_rows(table)


def show_first_rows(table: Table) -> None:
    """Show each column's kind, gaps and first values."""
    head = table.frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype("str").fillna("")
    head.index = [f"row {number + 1}" for number in range(len(head))]
    head.loc["kind"] = [table.kinds[name] for name in head.columns]
    head.loc["missing"] = [f"{table.frame[name].isna().sum():,}" for name in head]
    st.dataframe(head.iloc[[-2, -1, *range(len(head) - 2)]])
    if table.frame.shape[1] > _PREVIEW_COLUMNS:
        st.caption(f"The first {_PREVIEW_COLUMNS} columns are shown.")


def _show_options(file: ParsedFile) -> None:
    with upload_limit(most_upload_bytes()):
        sheets = file.table.sheets if file.table else sheet_names(file.upload.data)
    picked: dict[str, Sequence[str]] = {"sheet": sheets} if len(sheets) > 1 else {}
    picked |= {k: v for k, v in PICKED.items() if not sheets or k not in ("separator", "encoding")}
    with st.container(horizontal=True):
        for control, choices in picked.items():
            title, key = CONTROL_TITLES[control], file.key(control)
            pick_one(title, key, choices, chosen(key), placeholder="Detect", width=150)
    with st.container(horizontal=True):
        for control, text in TYPED.items():
            type_in(CONTROL_TITLES[control], file.key(control), help=text, width=316)
        if file.table is not None:
            columns, key = list(file.table.frame), file.key("label")
            label = one_of(key, columns)
            pick_one("Label of this file", key, columns, label, placeholder="As for all", width=200)
