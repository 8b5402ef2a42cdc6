"""The tasks that a visitor's uploads make, on whichever page asks for them."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from tasksim._base import InputError, Note, count, listing, quote, shorten
from tasksim._columns import column_names
from tasksim._tasks import Task
from tasksim.dashboard.uploads._files import TABLES, held
from tasksim.dashboard.uploads._setup import ChoiceNeeded, Setup, current_setup
from tasksim.data import EXAMPLE_LABELS, Tasks, example_tasks, is_learnable, read_tasks

_LONGEST_NAME = 28


@dataclass(frozen=True, eq=False)
class ChosenTasks:
    """Tasks, and where they came from.

    Attributes
    ----------
    tasks : Tasks
        Their names are distinct.
    digest : str
        Covers the files' bytes and every option, so it can key a result.
    is_example : bool
        Whether they are an example, whose results visitors may share.
    description : str
        One line of plain text that names the files, the label, the cut and the like.
    remarks : tuple of str
        Comments that belong above the Python that reads the files.
    """

    tasks: Tasks
    digest: str
    is_example: bool = False
    description: str = ""
    remarks: tuple[str, ...] = ()

    @property
    def code(self) -> str:
        """Python that sets ``tasks`` to these."""
        return "".join(f"# {remark}\n" for remark in self.remarks) + self.tasks.code

    @cached_property
    def learnable(self) -> list[Task]:
        """The tasks that have labels, and more than one value of them."""
        return [task for task in self.tasks if is_learnable(task)]

    @cached_property
    def columns(self) -> Counter[str]:
        """How many of the tasks have each feature."""
        return Counter(name for task in self.tasks for name in column_names(task.X))


@st.cache_resource(max_entries=len(EXAMPLE_LABELS), show_spinner=False)
def example_choice(name: str) -> ChosenTasks:
    """Return the example ``name`` of :func:`tasksim.data.example_tasks`."""
    description = f"The {name} example · label {quote(EXAMPLE_LABELS[name])}"
    return ChosenTasks(example_tasks(name), f"example {name}", True, description)


def has_uploads() -> bool:
    """Return whether the visitor has uploaded tables, whether or not they make tasks."""
    return bool(held(TABLES).files)


def uploaded_tasks(*, fewest: int = 2, unlabelled: bool = False) -> ChosenTasks | None:
    """Return the tasks that the visitor's uploads and latest choices make. It draws no control.

    Parameters
    ----------
    fewest : int
        How many tasks the caller needs.
    unlabelled : bool
        Whether the caller can use tasks that have no labels, or only one class.

    Returns
    -------
    ChosenTasks or None
        None only if there is no upload.

    Raises
    ------
    InputError
        If there are uploads, but they do not make enough tasks. It says why.
    """
    if not has_uploads():
        return None
    setup = current_setup()
    arguments = setup.arguments(unlabelled=unlabelled)
    signature = repr(([file.signature for file in setup.used], arguments))
    digest = hashlib.sha256(signature.encode(errors="replace")).hexdigest()

    def make() -> ChosenTasks | Note:
        with st.spinner("Preparing the tasks"):
            try:
                tasks = read_tasks([file.table for file in setup.used if file.table], **arguments)
                tasks.warnings  # noqa: B018  (finding them can refuse the tasks)
            except InputError as error:
                return Note(error)
        return ChosenTasks(tasks, digest, False, _describe(setup, tasks), _remarks(setup))

    choice = held(TABLES).derive(f"tasks, unlabelled={unlabelled}", digest, make)
    if isinstance(choice, Note):
        raise InputError(choice)
    if len(choice.tasks) < fewest:
        raise ChoiceNeeded(
            f"That makes {count(len(choice.tasks), 'task')}, and this needs {fewest}. Upload "
            "another file, or choose a task column or more labels. To see which classes of one "
            "table are alike, open “Your own classes” on the page “Languages and classes”."
        )
    return choice


def _describe(setup: Setup, tasks: Tasks) -> str:
    options = setup.options
    files = [shorten(file.upload.name, _LONGEST_NAME, keep_end=True) for file in setup.used]
    origin = listing(files, quoted=False) if len(files) <= 2 else count(len(files), "file")
    if options["by"]:
        origin += f", {count(len(tasks), 'task')} by {quote(options['by'])}"
    label = f"label {listing(setup.labels, 3)}" if setup.labels else "no label"
    if options["cut"]:
        label += f", cut at {options['cut']}"
    elif any(task.outcome == "number" for task in tasks):
        label += ", as a number"
    elif setup.quantitative:
        label += ", as classes"
    keys = [
        f"{key} {quote(options[key])}"
        for key in ("group", "time")
        if options[key] not in (None, "none")
    ]
    if tasks.guessed_group is not None:
        keys.insert(0, f"group {quote(tasks.guessed_group)} (detected)")
    if options["drop"]:
        keys.append(f"without {listing(options['drop'], 3)}")
    return " · ".join([origin, *keys, label])


def _remarks(setup: Setup) -> tuple[str, ...]:
    uploads = [file.upload for file in setup.used]
    return tuple(
        f"{upload.name!r} is a later upload that was also called {upload.original_name!r}."
        for upload in uploads
        if upload.name != upload.original_name
    )
