"""One task, fitted once for every pair that it is in."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._base import Floats, Integers, Note, ProgressOption, run_jobs
from tasksim._columns import Encoder
from tasksim._tasks import PreparedTasks, Task, check_tasks, prepare
from tasksim.similarity._recovered._columns import MOST_COLUMNS, choose_weights
from tasksim.similarity._recovered._partition import Partition, Ranks, jitter

#: Beyond these sizes the search would take minutes.
_MOST_ROWS = 100_000
_MOST_FEATURES = 100
_MOST_CLASSES = 100
#: Below these, neighbours' votes mean nothing.
_LEAST_ROWS = 40
_ROWS_PER_CLASS = 5
#: Columns are chosen on this many rows.
_SELECTION_ROWS = 10_000
#: Equal rows are copies if independent columns would give a row fewer equals than this.
_MOST_CHANCE_COPIES = 0.2


class RecoveredTask:
    """What one task's rows reveal of its optimal partition.

    Attributes
    ----------
    partition : Partition or None
        The estimate. Where none could be tried, the whole space counts as one cell.
    declined : str
        Why none could be tried.
    codes : ndarray of int
        The labels of the rows used, as positions in ``classes``.
    columns : tuple of str
        The features that the labels were found to depend on.
    """

    def __init__(self, task: Task, encoder: Encoder, seed: int) -> None:
        self.name, self.classes, self.codes = task.name, task.classes, task.codes
        self.notes = [*task.notes, *encoder.notes]
        self.partition: Partition | None = None
        self.columns: tuple[str, ...] = ()
        self._encoder = encoder
        self.declined = _obstacle(task, len(encoder.feature_names))
        if self.declined:
            return
        X, codes = self._distinct_rows(task, seed)
        varying = np.flatnonzero((X[0] != X).any(axis=0))
        if not len(varying):
            self.declined = f"{self.name} has no column that varies."
            return

        ranks, some = Ranks(X), slice(_SELECTION_ROWS)
        options = choose_weights(jitter(ranks(X[some], varying), seed), codes[some])
        if np.count_nonzero(options[0]) > MOST_COLUMNS:
            self.declined = (
                f"The labels of {self.name} depend on more than {MOST_COLUMNS} columns, and the "
                "rows are too few to trace cells in so many dimensions."
            )
            return
        weights = np.zeros((len(options), X.shape[1]))
        weights[:, varying] = options
        rivals = [Partition(X, codes, ranks, option, seed) for option in weights[1:]]
        self.partition, self.codes = Partition(X, codes, ranks, weights[0], seed, rivals), codes
        self.columns = tuple(encoder.feature_names[j] for j in self.partition.used)

    def __repr__(self) -> str:
        return f"RecoveredTask({self.name!r}, rows={len(self.codes)}, columns={list(self.columns)})"

    def _distinct_rows(self, task: Task, seed: int) -> tuple[Floats, Integers]:
        """Return encoded rows and labels without copies, shuffled from a sorted order.

        A row's copy is its nearest neighbour, so even random labels would seem predictable.
        Rows that are equal because the columns take few values are not copies, and all stay.
        """
        X = self._encoder.transform(task.X)
        order = np.lexsort((task.codes, *X.T))
        X, codes = X[order], task.codes[order]

        new = np.append(True, (X[1:] != X[:-1]).any(axis=1) | (codes[1:] != codes[:-1]))
        distinct = int(new.sum())
        if _LEAST_ROWS <= distinct < len(X):
            # With independent columns, two rows are equal with probability Π_j Σ_v p_jv².
            chance = math.prod(float(shares @ shares) for shares in Ranks(X).shares)
            if distinct * chance < _MOST_CHANCE_COPIES:
                remark = (
                    f"recovered similarity counts repeated rows once, which leaves {distinct:,} "
                    f"of {len(X):,}."
                )
                self.notes.append(Note(remark, kind="copies counted once", subject=self.name))
                X, codes = X[new], codes[new]
        order = np.random.default_rng([seed, 2]).permutation(len(X))
        return X[order], codes[order]

    @property
    def cell_labels(self) -> Integers:
        """Each cell's class, as a position in ``classes``. Cells run from largest to smallest."""
        if self.partition is None:
            return np.array([np.bincount(self.codes).argmax()])
        return self.partition.regions.labels

    @property
    def n_cells(self) -> int:
        return len(self.cell_labels)

    def cell_at(self, points: ArrayLike | pd.DataFrame) -> Integers:
        """Return the cell that each raw row falls in."""
        X = self._encoder.transform(points)
        return np.zeros(len(X), dtype=int) if self.partition is None else self.partition.cells(X)


def _obstacle(task: Task, features: int) -> str:
    if not task.labelled:
        return f"{task.name} has no labels."
    if task.outcome == "number":
        return f"The outcome of {task.name} is a number, and TS and ATS are about classes."
    if len(task.classes) < 2:
        return f"{task.name} has only one class."
    if len(task) < _LEAST_ROWS:
        return f"{task.name} has too few rows ({len(task)}); at least {_LEAST_ROWS} are needed."
    if len(task.classes) > min(_MOST_CLASSES, len(task) // _ROWS_PER_CLASS):
        return f"{task.name} has too many classes ({len(task.classes):,}) for its rows."
    if features > _MOST_FEATURES:
        return (
            f"There are too many columns ({features:,} once encoded) to search for those that "
            f"matter; keep at most {_MOST_FEATURES}."
        )
    return ""


def recover_tasks(
    tasks: Iterable[Task],
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> list[RecoveredTask]:
    """Fit each task once, with one encoding of the columns, for :func:`recovered_pair`."""
    listed = check_tasks(tasks, one_class=True)
    prepared = prepare_recovery(listed, seed, _MOST_ROWS)
    shared = prepared.encoder, prepared.seed
    fits = run_jobs(RecoveredTask, prepared.tasks, *shared, n_jobs=n_jobs, progress=progress)
    for fit, task in zip(fits, listed, strict=True):
        fit.name = task.name  # a pair's frame is indexed by the names as given, even if equal
    return fits


def prepare_recovery(tasks: list[Task], seed: int, max_rows: int) -> PreparedTasks:
    """Prepare tasks with their class shares intact, since those decide the Bayes labels."""
    remark = "That is for recovered similarity only."
    return prepare(tasks, seed, max_rows=max_rows, stratified=False, remark=remark, respell=False)
