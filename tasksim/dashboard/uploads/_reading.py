"""Read each uploaded file under the options that the visitor chose for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from tasksim._base import InputError, Note
from tasksim.dashboard.shell.ui import literal
from tasksim.dashboard.uploads._files import TABLES, Upload, held, most_upload_bytes
from tasksim.dashboard.uploads._widgets import chosen
from tasksim.data import SEPARATORS, Table, read_table, upload_limit

_HEADERS: dict[str, bool | int] = {"yes": True, "no": False}
_HEADERS |= {f"row {number}": number for number in range(1, 51)}
_CODE_PAGES = (*range(1250, 1259), 874, 932, 949, 950, 850)

#: The reader's options that are chosen from a list, and their choices.
PICKED: dict[str, Sequence[str]] = {
    "header": list(_HEADERS),
    "separator": list(SEPARATORS),
    "encoding": ["utf-8", "utf-16", *(f"cp{page}" for page in _CODE_PAGES), "gb18030", "mac-roman"],
    "decimal": ["point", "comma"],
    "dates": ["day-first", "month-first"],
}
#: The reader's options that are typed, and their help.
TYPED = {
    "names": "Column names, with commas, if the file has no header. Others without one take them.",
    "missing": "Cells that mean “no value”, with commas, in place of NA, ? and their kin.",
}


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """An upload, and the table that it gave or the reason why it gave none."""

    upload: Upload
    signature: str
    table: Table | None
    refusal: str = ""

    def key(self, control: str) -> str:
        """Return the key of one of this file's own controls."""
        return f"{control}_{self.upload.number}"


def read_all() -> list[ParsedFile]:
    """Read each upload under its own options, reusing what an earlier run read."""
    state = held(TABLES)
    parsed: dict[int, ParsedFile] = state.derived.setdefault("parsed", {})
    for upload in state.files:
        options = _options(upload)
        signature = repr((upload.name, upload.digest, options))
        if upload.number not in parsed or parsed[upload.number].signature != signature:
            with st.spinner(f"Reading {literal(upload.name)}"), upload_limit(most_upload_bytes()):
                parsed[upload.number] = _read(upload, signature, options)
    return [parsed[upload.number] for upload in state.files]


def _read(upload: Upload, signature: str, options: dict[str, Any]) -> ParsedFile:
    try:
        return ParsedFile(upload, signature, read_table(upload.data, name=upload.name, **options))
    except InputError as error:
        return ParsedFile(upload, signature, None, Note(error))


def _options(upload: Upload) -> dict[str, Any]:
    options = {control: chosen(f"{control}_{upload.number}") for control in ("sheet", *PICKED)}
    options["header"] = _HEADERS.get(options["header"])
    for control in TYPED:
        text = chosen(f"{control}_{upload.number}", "").strip()
        options[control] = [part.strip() for part in text.split(",")] if text else None
    return options
