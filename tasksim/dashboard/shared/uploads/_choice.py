"""The upload panel as a whole: from files and controls to tasks."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from tasksim._utils.errors import InputError
from tasksim._utils.text import count
from tasksim.dashboard.shared.ui import message
from tasksim.dashboard.shared.uploads import _controls
from tasksim.dashboard.shared.uploads._files import remove_buttons, uploader
from tasksim.dashboard.shared.uploads._previews import ParsedFile, read_all, show_previews
from tasksim.dashboard.shared.uploads._widgets import CONTROL_TITLES, chosen, forget
from tasksim.dashboard.shared.wording import offer
from tasksim.data import (
    Tasks,
    align,
    check_task_count,
    example_tasks,
    read_tasks,
    task_names,
)

_FILES = "uploads_files"
_CHOICE = "uploads_choice"


@dataclass(frozen=True)
class ChosenTasks:
    """Two or more tasks. ``digest`` covers the files' bytes and every option."""

    tasks: Tasks
    digest: str
    is_example: bool = False

    @property
    def code(self) -> str:
        """A Python statement that sets ``tasks`` to these."""
        return self.tasks.code


def uploaded_tasks() -> ChosenTasks | None:
    """Return the tasks that the visitor has made on the Compare page, if any."""
    choice: ChosenTasks | None = st.session_state.get(_CHOICE)
    return choice


def choose_tasks() -> ChosenTasks | None:
    """Draw the panel and return its tasks, or None after saying what is still needed."""
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    with left:
        uploads = uploader(
            "Your tables: two or more, or one with a task column",
            _FILES,
            several=True,
            help="CSV, TSV, xlsx or Parquet, plain or gzipped. Files stay in memory, for you only.",
        )
    choice = None
    if uploads:
        offer(CONTROL_TITLES)
        with right:
            remove_buttons(_FILES)
        try:
            check_task_count(len(uploads), "These files")
            choice = _from_files(read_all(uploads))
        except InputError as error:
            st.error(message(error))
    else:
        read_all([])
        forget()
        with right, st.container(horizontal=True, vertical_alignment="center"):
            _introduce_example()
    st.session_state[_CHOICE] = choice
    return choice if uploads else _example()


@st.cache_resource(max_entries=1, show_spinner=False)
def _example() -> ChosenTasks:
    return ChosenTasks(example_tasks(), "example", is_example=True)


def _introduce_example() -> None:
    st.caption(
        "**Until you upload, an example:** 100 handwritten digits labelled odd or even, and "
        "three larger sets of other images with other labels. Will any of them help?"
    )


def _from_files(files: Sequence[ParsedFile]) -> ChosenTasks | None:
    good = [file for file in files if file.table is not None]
    for file in files:
        if file.table is None:
            rest = " The other files are used without it." if good else ""
            st.error(message(file.refusal + rest))
    controls = st.container()
    show_previews(files)
    if not good:
        return None
    given = [file.table for file in good if file.table is not None]
    tables = align(given, {})
    details = st.expander("Columns and tasks: what is used", icon=":material/view_column:")
    with details:
        selection = st.container()
        rename = _controls.rename_controls(tables)
    tables = align(tables, rename)
    with controls:
        options = _controls.label_controls(tables)
    with selection:
        options |= _controls.column_controls(tables, [*options["label"], options["by"]])
    options |= {"rename": rename, "label": _labels(good, options["label"], rename)}
    if not options["label"]:
        st.info("Choose the label: the column that you want to predict.")
        return None

    signature = repr(([file.signature for file in good], options))
    digest = hashlib.sha256(signature.encode(errors="replace")).hexdigest()
    choice = uploaded_tasks()
    if choice is None or choice.digest != digest:
        with st.spinner("Preparing the tasks"):
            choice = ChosenTasks(read_tasks(given, **options), digest)
    with details:
        _controls.show_outcome(choice.tasks, given)
    if len(choice.tasks) < 2:
        st.info("That makes one task. Upload another file, or choose a task column or more labels.")
        return None
    used, widest = len(choice.tasks._encoder.columns), max(len(t._names) for t in tables)
    if 2 * (used + len(options["drop"]) + 2) < widest:
        st.warning(f"The tasks use {used:,} of {widest:,} columns; “Columns and tasks” says why.")
    if warnings := choice.tasks._encoder.warnings:
        more = count(len(warnings) - 1, "more warning")
        rest = f" See {more} under “Columns and tasks”." if len(warnings) > 1 else ""
        st.warning(message(warnings[0] + rest))
    return choice


def _labels(files: Sequence[ParsedFile], shared: list[str], rename: dict[str, str]) -> Any:
    """Return ``label`` for ``read_tasks``: a mapping if any file has a label of its own."""
    labels: dict[str, Any] = {}
    for file, name in zip(files, task_names([file.upload.name for file in files]), strict=True):
        own = chosen(file.key("label"))
        if file.table is not None and own in file.table.frame:
            labels[name] = rename.get(own, own)
    if not labels:
        return shared[0] if len(shared) == 1 else shared
    return labels | {"*": shared} if shared else labels
