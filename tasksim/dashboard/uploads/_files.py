"""Uploaders whose files outlive a visit to another page, and are freed when they are removed.

Streamlit empties an uploader that is not drawn. So files move to the session as they arrive,
the uploader is replaced by an empty one, and a button for each file removes it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

import streamlit as st

from tasksim.dashboard import shell

Value = TypeVar("Value")

#: The uploader whose files become tasks.
TABLES = "uploads_files"

_HELD = "uploads_held"
_PAGE_CHOICES = "uploads_page_choices"


@dataclass(frozen=True, eq=False)
class Upload:
    """A file in memory. ``digest`` covers all its bytes; ``number`` is unique in its uploader.

    ``name`` differs from ``original_name`` if another file is kept under that name.
    ``earlier`` is the file of the same name that this one replaced.
    """

    name: str
    data: bytes = field(repr=False)
    digest: str
    number: int
    original_name: str
    earlier: Upload | None = None


@dataclass
class _Held:
    """One uploader's files, and what was made from them and must go when any of them does."""

    files: list[Upload] = field(default_factory=list)
    derived: dict[str, tuple[str, Any]] = field(default_factory=dict)
    #: Whether these files mean nothing without the uploaded tables.
    with_tables: bool = False
    numbers: count[int] = field(default_factory=count)
    generation: int = 0

    def derive(self, name: str, signature: str, make: Callable[[], Value]) -> Value:
        """Return what ``make`` gave for this name, and call it only if the signature is new."""
        if name not in self.derived or self.derived[name][0] != signature:
            self.derived[name] = signature, make()
        value: Value = self.derived[name][1]
        return value

    def add(self, name: str, data: bytes, replaceable: Sequence[Upload] = ()) -> None:
        """Add a file, in the place of one of the same name if that is ``replaceable``."""
        digest = hashlib.sha256(data).hexdigest()
        if any((file.original_name, file.digest) == (name, digest) for file in self.files):
            st.toast(f"{shell.literal(name)} is here already.")
            return
        old = next((file for file in self.files if file.name == name), None)
        if old is not None and old in replaceable:
            earlier = replace(old, earlier=None)
            self._swap(old, replace(old, data=data, digest=digest, earlier=earlier))
            return
        taken = {file.name for file in self.files}
        stem, dot, extension = name.partition(".")
        names = (f"{stem} ({copy}){dot}{extension}" if copy > 1 else name for copy in count(1))
        free = next(candidate for candidate in names if candidate not in taken)
        if free != name:
            st.toast(shell.literal(f"Another file is called {name}, so this one is {free}."))
        self.files = [*self.files, Upload(free, data, digest, next(self.numbers), name)]

    def settle(self, file: Upload, *, keep_both: bool) -> None:
        """Forget the file that this one replaced, or put it back and add this one anew."""
        assert file.earlier is not None
        self._swap(file, file.earlier if keep_both else replace(file, earlier=None))
        if keep_both:
            self.add(file.name, file.data)

    def _swap(self, old: Upload, new: Upload) -> None:
        self.files = [new if file is old else file for file in self.files]


def held(key: str) -> _Held:
    """Return the state of the uploader ``key``."""
    uploaders: dict[str, _Held] = st.session_state.setdefault(_HELD, {})
    return uploaders.setdefault(key, _Held())


def discard(key: str, numbers: Sequence[int] | None = None) -> None:
    """Free some or all of an uploader's files, with what was read or computed from them."""
    state = held(key)
    kept = [file for file in state.files if numbers is not None and file.number not in numbers]
    if len(kept) < len(state.files):
        state.files = kept
        state.derived.clear()
        shell.forget_results()
    if key == TABLES and not kept:
        st.session_state.pop(_PAGE_CHOICES, None)
        for other in st.session_state[_HELD].values():
            other.files = [] if other.with_tables else other.files


def page_choices(page: str) -> dict[str, Any]:
    """Return where a page keeps its choices among the uploads, until the last one is removed."""
    pages: dict[str, dict[str, Any]] = st.session_state.setdefault(_PAGE_CHOICES, {})
    return pages.setdefault(page, {})


def most_upload_bytes() -> int:
    """Return the server's limit on one upload, which also bounds what it may unpack to."""
    return int(st.get_option("server.maxUploadSize")) * 2**20


def uploader(
    label: str, key: str, *, several: bool, types: Sequence[str] | None = None, **options: Any
) -> list[Upload]:
    """Draw an uploader, and return the files that it has received and that were not removed."""
    state = held(key)
    widget = f"{key}_{state.generation}"

    def receive() -> None:
        arrived = st.session_state[widget] or []
        if arrived and not several:
            state.files = []
        before = state.files  # files that arrive together are no corrections of each other
        for file in arrived if isinstance(arrived, list) else [arrived]:
            state.add(file.name, file.getvalue(), before)
        state.generation += 1
        shell.free_uploaded_files()

    st.file_uploader(
        label, types, accept_multiple_files=several, key=widget, on_change=receive, **options
    )
    return state.files


def remove_buttons(key: str) -> None:
    """List an uploader's files as buttons that remove them."""
    files = held(key).files
    with st.container(horizontal=True, gap="xsmall"):
        for file in files:
            st.button(
                shell.literal(file.name),
                key=f"{key}_remove_{file.number}",
                help="Remove this file",
                icon=":material/close:",
                on_click=discard,
                args=(key, [file.number]),
            )
        if len(files) > 1:
            st.button("Remove all", f"{key}_clear", type="tertiary", on_click=discard, args=(key,))


def show_replacements(key: str) -> None:
    """Say which files replaced one of their name, and offer to undo that."""
    state = held(key)
    for file in (file for file in state.files if file.earlier):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(shell.literal(f"The new {file.name} replaced the earlier one."))
            for title, both in (("OK", False), ("Keep both", True)):
                settle = partial(state.settle, file, keep_both=both)
                st.button(title, f"{key}_both_{both}_{file.number}", on_click=settle)


def single_file(
    label: str,
    key: str,
    *,
    types: Sequence[str] | None = None,
    with_tables: bool = False,
    hidden: bool = False,
) -> Upload | None:
    """Draw an uploader for one file, which a later one replaces.

    A file that goes ``with_tables`` is removed along with the last of them. If ``hidden``, the
    file is returned and nothing is drawn.
    """
    state = held(key)
    state.with_tables = with_tables
    if not hidden and uploader(label, key, several=False, types=types):
        remove_buttons(key)
    return next(iter(state.files), None)
