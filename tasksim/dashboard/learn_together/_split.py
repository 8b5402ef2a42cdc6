"""The tasks that every tab works on, split once into training and test rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from tasksim._task import Task, check_tasks
from tasksim._utils.types import Progress
from tasksim.dashboard.shared.computing import ON_REQUEST, Computation
from tasksim.dashboard.shared.uploads import ChosenTasks
from tasksim.multitask import SimilarityPrior, similarity_prior, split_tasks, toy_family

Value = TypeVar("Value")

_TOY_TRAINING_ROWS = 40
_TOY_TEST_ROWS = 400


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
        return self.computation(
            "prior",
            (),
            lambda progress: similarity_prior(self.train, seed=self.seed, progress=progress),
            label="Measuring how alike the tasks are",
        ).run_now()

    def computation(
        self,
        name: str,
        settings: Hashable,
        work: Callable[[Progress], Value],
        *,
        label: str,
        button: str = "Run",
        slow: bool = False,
    ) -> Computation[Value]:
        """Describe work on these tasks. On uploads, or if ``slow``, it waits for its button."""
        seconds = ON_REQUEST if slow or not self.toy else 0
        key = self.key, settings
        return Computation(
            name, key, work, label=label, seconds=seconds, button=button, shared=self.toy
        )

    def script(self, body: str) -> str:
        """Return ``body`` after the Python that makes ``train`` and ``test``."""
        return f"import tasksim\nfrom tasksim import multitask\n\n{self.code}\n{body}"


@lru_cache(maxsize=8)
def toy_split(seed: int) -> TaskSplit:
    """Return the toy family, with few rows to learn from and many to test on."""
    tasks = toy_family(_TOY_TRAINING_ROWS + _TOY_TEST_ROWS, seed=seed)
    train, test = split_tasks(tasks, _TOY_TRAINING_ROWS, seed)
    code = (
        f"tasks = multitask.toy_family({len(tasks[0])}, seed={seed})\n"
        f"train, test = multitask.split_tasks(tasks, {_TOY_TRAINING_ROWS}, seed={seed})"
    )
    return TaskSplit(tuple(tasks), tuple(train), tuple(test), True, seed, f"toy-{seed}", code)


def uploaded_split(uploads: ChosenTasks, seed: int) -> TaskSplit:
    """Return a visitor's own tasks, 70% of each for training."""
    key = f"{uploads.digest}-{seed}"

    def split(progress: Progress) -> TaskSplit:
        tasks = check_tasks(uploads.tasks)
        train, test = split_tasks(tasks, seed=seed)
        code = f"{uploads.code}\ntrain, test = multitask.split_tasks(tasks, seed={seed})"
        return TaskSplit(tuple(tasks), tuple(train), tuple(test), False, seed, key, code)

    return Computation("split", key, split, label="Holding rows out", keep=1).get()
