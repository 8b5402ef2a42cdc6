"""The tasks that every tab works on, and each visitor's finished results."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from tasksim._task import Task, check_tasks
from tasksim._utils.types import Progress
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.navigation import page
from tasksim.dashboard.shared.share import share_menu
from tasksim.dashboard.shared.toys.sampling import pick_seed
from tasksim.dashboard.shared.ui import cancellable, progress
from tasksim.dashboard.shared.uploads import Choice, uploaded_tasks
from tasksim.multitask import SimilarityPrior, similarity_prior, split_tasks, toy_family

Result = TypeVar("Result")

_TOY_TRAINING_ROWS = 40
_TOY_TEST_ROWS = 400
_RESULTS_KEPT = 8


@dataclass(frozen=True, eq=False)
class Study:
    """Tasks with distinct names, split once so that all tabs hold out the same rows."""

    tasks: tuple[Task, ...]
    train: tuple[Task, ...]
    test: tuple[Task, ...]
    toy: bool
    seed: int
    #: Changes whenever the tasks or the seed do.
    key: str
    #: Python that makes ``train`` and ``test``.
    code: str = ""

    def describe(self) -> str:
        """Say in a sentence which tasks these are."""
        if self.toy:
            return (
                f"Here: six XORs, turned by the angle shown, with {_TOY_TRAINING_ROWS} rows each."
            )
        return f"Here: your {len(self.tasks)} tasks, with 30% of each held out."

    def prior(self) -> SimilarityPrior:
        """Return the similarity prior of the training rows."""
        kept = _kept("prior")
        if self.key not in kept:
            with progress("Measuring how alike the tasks are") as advance:
                _keep(
                    kept, self.key, similarity_prior(self.train, seed=self.seed, progress=advance)
                )
        prior: SimilarityPrior = kept[self.key]
        return prior

    def result(
        self,
        name: str,
        settings: Hashable,
        compute: Callable[[Progress], Result],
        *,
        label: str,
        button: str | None = None,
    ) -> Result | None:
        """Return ``compute(progress)``, which runs once for these tasks and ``settings``.

        With a ``button``, keyed ``{name}_run``, the result is None until that is clicked.
        """
        kept, key = _kept(name), (self.key, settings)
        if key not in kept:
            slot = st.empty()
            if button and not slot.button(button, key=f"{name}_run", type="primary"):
                return None
            slot.empty()
            with cancellable(label, name) if button else progress(label) as advance:
                _keep(kept, key, compute(advance))
        result: Result = kept[key]
        return result


def choose_study(link: Link) -> Study:
    """Draw the choice of tasks and seed. Uploads are chosen as soon as there are any."""
    uploads = uploaded_tasks()
    with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="right"):
        if uploads is None:
            own = False
            st.page_link(page("compare"), label="Your own tasks", icon=":material/upload:")
        else:
            options = ["Your uploads", "Toy family"]
            source = st.radio(
                "Tasks", options, horizontal=True, key="together_tasks", persist_state="session"
            )
            own = source == options[0]
        with st.container(width=130):
            pick_seed(link)
        if not own:  # a link holds no upload
            with st.container(width="content"):
                share_menu(link, "learn-together")
    seed = link["seed"]
    return uploaded_study(uploads, seed) if uploads and own else toy_study(seed)


@st.cache_resource(max_entries=8, show_spinner=False)
def toy_study(seed: int) -> Study:
    """Return the toy family, with few rows to learn from and many to test on."""
    tasks = toy_family(_TOY_TRAINING_ROWS + _TOY_TEST_ROWS, seed=seed)
    train, test = split_tasks(tasks, _TOY_TRAINING_ROWS, seed)
    code = (
        f"tasks = multitask.toy_family({len(tasks[0])}, seed={seed})\n"
        f"train, test = multitask.split_tasks(tasks, {_TOY_TRAINING_ROWS}, seed={seed})"
    )
    return Study(tuple(tasks), tuple(train), tuple(test), True, seed, f"toy-{seed}", code)


def uploaded_study(uploads: Choice, seed: int) -> Study:
    """Return a visitor's own tasks, 70% of each for training."""
    kept, key = _kept("study"), f"{uploads.digest}-{seed}"
    if key not in kept:
        tasks = check_tasks(uploads.tasks)
        train, test = split_tasks(tasks, seed=seed)
        kept.clear()
        code = f"{uploads.code}\ntrain, test = multitask.split_tasks(tasks, seed={seed})"
        kept[key] = Study(tuple(tasks), tuple(train), tuple(test), False, seed, key, code)
    study: Study = kept[key]
    return study


def _kept(name: str) -> dict[Hashable, Any]:
    kept: dict[Hashable, Any] = st.session_state.setdefault(f"_together_{name}", {})
    return kept


def _keep(kept: dict[Hashable, Any], key: Hashable, value: Any) -> None:
    kept[key] = value
    if len(kept) > _RESULTS_KEPT:
        del kept[next(iter(kept))]
