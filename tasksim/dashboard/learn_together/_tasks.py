"""The tasks that every tab works on, split once into training and test rows.

They are the visitor's own as soon as there are any, and otherwise the toy family.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import streamlit as st

from tasksim._base import InputError, Note, Option, Progress, distinct_notes, listing
from tasksim._tasks import Task, check_tasks
from tasksim.dashboard import shell
from tasksim.dashboard.shell import Computation, Link
from tasksim.dashboard.uploads import (
    CONTROL_TITLES,
    ChosenTasks,
    has_uploads,
    page_choices,
    upload_digests,
    uploaded_tasks,
    uploads_were_lost,
)
from tasksim.multitask import SimilarityPrior, similarity_prior, split_tasks, toy_family

Value = TypeVar("Value")

_TOY_TRAINING_ROWS = 40
_TOY_TEST_ROWS = 400
_MOST_NAMED = 6
#: The prior costs about so much for each task, and sends all rows through each task's cells.
_PRIOR_SECONDS_A_TASK = 0.05
_PRIOR_ROWS_A_SECOND = 40_000
_LOST = (
    "This view was of uploaded tasks, which are no longer here: a reload or a link does not keep "
    "files. Upload them again on the Compare page."
)


@dataclass(frozen=True, eq=False)
class TaskSplit:
    """Tasks with distinct names, split once so that all tabs hold out the same rows."""

    tasks: tuple[Task, ...]
    train: tuple[Task, ...]
    test: tuple[Task, ...]
    toy: bool
    seed: int
    #: Changes whenever the tasks or the seed do.
    key: str
    #: Python that makes ``train`` and ``test``.
    code: str
    #: Plain text that says which tasks these are, and where they came from.
    description: str
    #: Warnings about the tasks, which belong beside any result.
    warnings: tuple[str, ...] = ()
    #: The rows on which similarity is measured, if they are not ``train``.
    measured: tuple[Task, ...] = ()

    @property
    def numeric(self) -> list[str]:
        """The names of the tasks whose outcome is a number."""
        return [task.name for task in self.tasks if task.outcome == "number"]

    @property
    def rows(self) -> int:
        """The training rows of all the tasks."""
        return sum(map(len, self.train))

    @property
    def subject(self) -> str:
        """The tasks in a few words, for a headline."""
        return "the toy family" if self.toy else "your tasks"

    @property
    def caption(self) -> dict[str, str]:
        """The tasks as a saved image names them."""
        names = listing((task.name for task in self.tasks), _MOST_NAMED, quoted=False)
        return {"Toy tasks" if self.toy else "Tasks": names}

    def prior(self) -> SimilarityPrior | None:
        """Return the similarity prior of the training rows, or None while it waits to be run."""
        seconds = len(self.tasks) * (_PRIOR_SECONDS_A_TASK + self.rows / _PRIOR_ROWS_A_SECOND)
        return self.run(
            "prior",
            (),
            lambda progress: similarity_prior(
                self.measured or self.train, seed=self.seed, progress=progress
            ),
            label="Measuring how alike the tasks are",
            seconds=seconds,
            button="Measure how alike the tasks are",
        )

    def run(
        self,
        name: str,
        settings: Hashable,
        work: Callable[[Progress], Value],
        *,
        label: str,
        seconds: float,
        button: str,
    ) -> Value | None:
        """Run a ``Computation`` on these tasks. Only results on toys are shared by visitors."""
        key = self.key, settings
        return Computation(
            name, key, work, label=label, seconds=seconds, button=button, shared=self.toy
        ).run()

    def script(self, body: str) -> str:
        """Return ``body`` after the Python that makes ``train`` and ``test``."""
        return f"import tasksim\nfrom tasksim import multitask\n\n{self.code}\n{body}"


@lru_cache(maxsize=8)
def toy_split(seed: int, rows: int = _TOY_TRAINING_ROWS, noise: int = 0) -> TaskSplit:
    """Return the toy family, with ``rows`` to learn from and ``noise`` columns that say nothing."""
    tasks = toy_family(rows + _TOY_TEST_ROWS, noise_columns=noise, seed=seed)
    train, test = split_tasks(tasks, rows, seed)
    code = (
        f"tasks = multitask.toy_family({len(tasks[0])}, noise_columns={noise}, seed={seed})\n"
        f"train, test = multitask.split_tasks(tasks, {rows}, seed={seed})"
    )
    hidden = f" Their two columns hide among {noise} of noise." if noise else ""
    description = (
        f"The toy family: six XOR patterns, turned by the angles shown, with {rows} rows each to "
        f"learn from.{hidden}"
    )
    parts = tuple(tasks), tuple(train), tuple(test)
    plain = tuple(toy_family(rows, seed=seed)) if noise else ()
    key = f"toy-{seed}-{rows}-{noise}"
    return TaskSplit(*parts, True, seed, key, code, description, measured=plain)


def uploaded_split(uploads: ChosenTasks, seed: int) -> TaskSplit:
    """Return a visitor's own tasks, 70% of each for training."""
    key = f"{uploads.digest}-{seed}"

    def split(progress: Progress) -> TaskSplit:
        tasks = check_tasks(uploads.tasks, numbers=True)
        train, test = split_tasks(tasks, seed=seed)
        code = f"{uploads.code}\ntrain, test = multitask.split_tasks(tasks, seed={seed})"
        held_out = sum(map(len, test)) / sum(map(len, tasks))
        description = f"Your tasks: {uploads.description} · {held_out:.0%} of the rows held out."
        parts = tuple(tasks), tuple(train), tuple(test)
        found = [*uploads.tasks.warnings, *(each for task in train for each in task.warnings)]
        return TaskSplit(*parts, False, seed, key, code, description, distinct_notes(found))

    return Computation("split", key, split, label="Holding rows out", keep=1).get()


def toy_is_chosen() -> bool:
    """Return whether the toy family was chosen over these very uploads. A new upload wins."""
    return has_uploads() and page_choices("learn_together").get("toy_over") == upload_digests()


def _choose(link: Link, toy: bool) -> None:
    page_choices("learn_together")["toy_over"] = upload_digests() if toy else None
    link.set(uploads=has_uploads())


def view_setting(link: Link) -> str:
    """Return the name of the setting that holds the open tab's view."""
    own = link["uploads"] and not link["toy"]
    return f"{link['tab']}.{'own_view' if own else 'view'}"


def pick_tasks(link: Link) -> None:
    """Offer the choice between uploads and the toy family, or the way to upload, and the seed."""
    if has_uploads():
        st.radio(
            "Tasks",
            [False, True],
            format_func=lambda toy: "Toy family" if toy else "Your uploads",
            **shell.controlled("toy", link["toy"], lambda toy: _choose(link, toy)),
        )
    else:
        st.page_link(shell.page("compare"), label="Use your own tasks", icon=":material/upload:")
    shell.pick_seed(link)


def chosen_split(link: Link, **toy: int) -> TaskSplit:
    """Return the tasks in use, or refuse with the reason why there are none."""
    if uploads_were_lost(link) and not link["toy"]:
        raise InputError(_LOST)
    uploads = None if link["toy"] else uploaded_tasks()
    seed = link["seed"]
    return toy_split(seed, **toy) if uploads is None else uploaded_split(uploads, seed)


def usable_split(link: Link, *, numbers: bool = False, **toy: int) -> TaskSplit | None:
    """Name and return the tasks in use, or say what stands in the way and return None.

    ``numbers`` says whether the view can learn a numeric outcome. ``toy`` is for ``toy_split``.
    """
    shell.offer(CONTROL_TITLES, "on the Compare page")
    try:
        split = chosen_split(link, **toy)
    except InputError as error:
        if has_uploads():
            st.error(shell.message(Note("Your uploads cannot be used yet. ", error)))
        else:
            st.warning(shell.message(error))
    else:
        if numbers or not split.numeric:
            st.caption(shell.literal(split.description))
            return split
        st.info(shell.message(_needs_classes(split)))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(shell.page("compare"), label="Go to Compare", icon=":material/upload:")
        st.button("Show the toy family instead", "use_toy", on_click=_choose, args=(link, True))
    return None


def _needs_classes(split: TaskSplit) -> Note:
    return Note(
        f"This view needs classes, and the label of {listing(split.numeric, quoted=False)} is a "
        "number. Make classes of it with ",
        Option("cut", "median"),
        ", or open “Kernel learning”, which takes numbers.",
    )
