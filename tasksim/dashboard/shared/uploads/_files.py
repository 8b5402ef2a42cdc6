"""Uploaders whose files outlive a visit to another page.

Streamlit empties an uploader that is not drawn. So files move to the session as they arrive,
the uploader is replaced by an empty one, and a button for each file removes it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import streamlit as st

from tasksim.dashboard.shared.ui import literal
from tasksim.data import MOST_UPLOAD_BYTES


@dataclass(frozen=True, eq=False)
class Upload:
    """A file in memory. ``digest`` covers all its bytes; ``number`` is unique in its uploader."""

    name: str
    data: bytes = field(repr=False)
    digest: str
    number: int


@dataclass
class _Held:
    files: list[Upload] = field(default_factory=list)
    numbers: count[int] = field(default_factory=count)
    generation: int = 0


def _held(key: str) -> _Held:
    held: _Held = st.session_state.setdefault(f"{key}_held", _Held())
    return held


def uploader(
    label: str,
    key: str,
    *,
    several: bool,
    types: Sequence[str] | None = None,
    help: str | None = None,
) -> list[Upload]:
    """Draw an uploader, and return the files that it has received and that were not removed."""
    held = _held(key)
    widget = f"{key}_{held.generation}"

    def receive() -> None:
        arrived = st.session_state[widget] or []
        for file in arrived if isinstance(arrived, list) else [arrived]:
            data = file.getvalue()
            upload = Upload(file.name, data, hashlib.sha256(data).hexdigest(), next(held.numbers))
            held.files = [*held.files, upload] if several else [upload]
        held.generation += 1

    st.file_uploader(
        label,
        types,
        accept_multiple_files=several,
        key=widget,
        help=help,
        on_change=receive,
        max_upload_size=MOST_UPLOAD_BYTES // 2**20,
    )
    return held.files


def remove_buttons(key: str) -> None:
    """List an uploader's files as buttons that remove them."""
    held = _held(key)

    def remove(gone: list[Upload]) -> None:
        held.files = [file for file in held.files if file not in gone]

    with st.container(horizontal=True, gap="xsmall"):
        for file in held.files:
            st.button(
                literal(file.name),
                key=f"{key}_remove_{file.number}",
                help="Remove this file",
                icon=":material/close:",
                on_click=remove,
                args=([file],),
            )
        if len(held.files) > 2:
            st.button(
                "Remove all", f"{key}_clear", type="tertiary", on_click=remove, args=(held.files,)
            )


def single_file(
    label: str, key: str, *, types: Sequence[str] | None = None, help: str | None = None
) -> Upload | None:
    """Draw an uploader for one file, which a later one replaces."""
    files = uploader(label, key, several=False, types=types, help=help)
    if not files:
        return None
    remove_buttons(key)
    return files[0]
