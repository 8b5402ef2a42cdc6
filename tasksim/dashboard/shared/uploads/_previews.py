"""Read each uploaded file, show what was read, and offer the reader's options."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from tasksim._utils.errors import InputError
from tasksim._utils.notes import Note, worded
from tasksim._utils.text import count, distinct_names
from tasksim.dashboard.shared.controls import lazy_tabs
from tasksim.dashboard.shared.ui import literal
from tasksim.dashboard.shared.uploads._files import Upload
from tasksim.dashboard.shared.uploads._widgets import CONTROL_TITLES, chosen, pick_one, type_in
from tasksim.dashboard.shared.wording import as_control
from tasksim.data import SEPARATORS, Table, read_table, sheet_names

_HEADERS: dict[str, bool | int] = {"yes": True, "no": False}
_HEADERS |= {f"row {number}": number for number in range(1, 51)}
_ENCODINGS = [
    "utf-8",
    "utf-16",
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949, 950)),
]
_PICKED = {
    "header": list(_HEADERS),
    "separator": list(SEPARATORS),
    "encoding": [*_ENCODINGS, "gb18030", "mac-roman", "cp850"],
    "decimal": ["point", "comma"],
    "dates": ["day-first", "month-first"],
}
_TYPED = {
    "names": "Column names, with commas, if the file has no header. Others without one take them.",
    "missing": "Cells that mean “no value”, with commas, in place of NA, ? and their kin.",
}
_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 200


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """An upload, and the table that it gave or the reason why it gave none."""

    upload: Upload
    signature: str
    table: Table | None
    refusal: str = ""

    def key(self, control: str) -> str:
        return _key(self.upload, control)


def _key(upload: Upload, control: str) -> str:
    return f"{control}_{upload.number}"


def read_all(uploads: Sequence[Upload]) -> list[ParsedFile]:
    """Read each upload under its own options, reusing what the last run read."""
    earlier: dict[int, ParsedFile] = st.session_state.setdefault("uploads_read", {})
    for number in earlier.keys() - {upload.number for upload in uploads}:
        del earlier[number]
    for upload in uploads:
        options = _options(upload)
        signature = repr((upload.name, upload.digest, options))
        if upload.number not in earlier or earlier[upload.number].signature != signature:
            with st.spinner(f"Reading {literal(upload.name)}"):
                try:
                    file = ParsedFile(
                        upload, signature, read_table(upload.data, name=upload.name, **options)
                    )
                except InputError as error:
                    file = ParsedFile(upload, signature, None, Note(error))
            earlier[upload.number] = file
    return [earlier[upload.number] for upload in uploads]


def _options(upload: Upload) -> dict[str, Any]:
    options = {control: chosen(_key(upload, control)) for control in ("sheet", *_PICKED)}
    options["header"] = _HEADERS.get(options["header"])
    for control in _TYPED:
        text = chosen(_key(upload, control), "").strip()
        options[control] = [part.strip() for part in text.split(",")] if text else None
    return options


def show_previews(files: Sequence[ParsedFile]) -> None:
    """Draw a folded preview with a tab for each file."""
    notes = sum(len(file.table.notes) for file in files if file.table)
    ambiguous = any("is ambiguous" in note for f in files if f.table for note in f.table.notes)
    title = f"Files: how they were read ({count(notes, 'note')})"
    icon = ":material/warning:" if ambiguous else ":material/table_view:"
    panel = st.expander(title, key="uploads_previews", on_change="rerun", icon=icon)
    if not panel.open:
        return
    names = distinct_names([file.upload.name for file in files])
    with panel, lazy_tabs({name: literal(name) for name in names}, name="uploads_tab") as name:
        file = files[names.index(name)]
        if file.table is not None:
            _show_table(file.table)
        _show_options(file)


def _show_table(table: Table) -> None:
    rows, columns = table.frame.shape
    lines = [
        literal(worded(note, as_control).removeprefix(f"{table.name}: ")) for note in table.notes
    ]
    lines = [f"- {line[:1].upper()}{line[1:]}" for line in lines]
    st.markdown("\n".join([f"**{count(rows, 'row')}, {count(columns, 'column')}**", *lines]))
    head = table.frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype("str").fillna("")
    head.index = [f"row {number + 1}" for number in range(len(head))]
    head.loc["kind"] = [table.kinds[name] for name in head.columns]
    head.loc["missing"] = [f"{table.frame[name].isna().sum():,}" for name in head]
    st.dataframe(head.iloc[[-2, -1, *range(len(head) - 2)]])
    if columns > _PREVIEW_COLUMNS:
        st.caption(f"The first {_PREVIEW_COLUMNS} columns are shown.")


def _show_options(file: ParsedFile) -> None:
    sheets = file.table.sheets if file.table else sheet_names(file.upload.data)
    picked: dict[str, Sequence[str]] = {"sheet": sheets} if len(sheets) > 1 else {}
    picked |= {k: v for k, v in _PICKED.items() if not sheets or k not in ("separator", "encoding")}
    with st.container(horizontal=True):
        for control, choices in picked.items():
            pick_one(
                CONTROL_TITLES[control], file.key(control), choices, placeholder="Detect", width=150
            )
    with st.container(horizontal=True):
        for control, text in _TYPED.items():
            type_in(CONTROL_TITLES[control], file.key(control), help=text, width=316)
        if file.table is not None:
            columns, key = list(file.table.frame), file.key("label")
            pick_one("Label of this file", key, columns, placeholder="As for all", width=200)
