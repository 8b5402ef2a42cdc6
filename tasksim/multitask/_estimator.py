"""What the multi-task estimators share: reading rows, outcomes and task ids, and scoring."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from tasksim._base import Array, Floats, InputError, Integers, Option, check_choice, listing
from tasksim._columns import NumberRanges, RowCheck
from tasksim._tasks import Task
from tasksim.multitask._prior import SimilarityPrior, similarity_prior


class MultiTaskMixin:
    """Takes task ids from a ``task`` argument, which it asks to be routed, or from a column.

    ``fit`` begins with :meth:`_read_training`, and ends by setting ``n_iter_``. From there on
    rows are standardised, and a row's task is its position in ``tasks_``, or -1 if it is unseen.
    """

    __metadata_request__fit: ClassVar = {"task": True, "progress": UNUSED}
    __metadata_request__predict: ClassVar = {"task": True}
    __metadata_request__decision_function: ClassVar = {"task": True}
    __metadata_request__score: ClassVar = {"task": True}

    task_column: str | int | None
    unseen: str
    random_state: int | np.random.RandomState | None
    _centre: Floats | float
    _scale: Floats | float

    def predict(self, X: ArrayLike | pd.DataFrame, task: ArrayLike | None = None) -> Array:
        """Predict each row's outcome in its task.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        ndarray of shape (rows,)
            A classifier's labels, or a regressor's values.
        """
        return self._predict(*self._read_new(X, task))

    def score(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        task: ArrayLike | None = None,
    ) -> float:
        """Measure how well some rows are predicted.

        Parameters
        ----------
        X, task
            As in :meth:`predict`.
        y : array of shape (rows,)
            The true outcomes.
        sample_weight : array or None
            The weight of each row.

        Returns
        -------
        float
            A classifier's accuracy, or a regressor's R², over the rows of all tasks together.
        """
        metric = accuracy_score if is_classifier(self) else r2_score
        return float(metric(y, self.predict(X, task), sample_weight=sample_weight))

    def _predict(self, X: Floats, tasks: Integers) -> Array:
        raise NotImplementedError

    def _read_training(
        self, X: Any, y: ArrayLike | None, task: ArrayLike | None, *, standardise: bool = True
    ) -> tuple[Floats, Array, Integers]:
        """Return the rows, their class numbers or values, and their tasks."""
        check_choice("unseen", self.unseen, ("error", "average"))
        with _refusing():
            self._seed = int(check_random_state(self.random_state).randint(2**31))
            outcomes = self._read_outcomes(y)
            X, ids = self._read_rows(X, task, reset=True)
        if len(outcomes) != len(X):
            raise InputError(f"X has {len(X)} rows but y has {len(outcomes)}. Give each row one.")
        tasks, self.tasks_ = pd.factorize(np.zeros(len(X), int) if ids is None else ids, sort=True)
        self._ranges = NumberRanges.fit([X[tasks == k] for k in range(len(self.tasks_))])
        self._centre, self._scale = scaling(X) if standardise else (0.0, 1.0)
        return (X - self._centre) / self._scale, outcomes, tasks

    def _read_new(self, X: Any, task: ArrayLike | None) -> tuple[Floats, Integers]:
        """Return the rows and their tasks, and warn of values unlike those of ``fit``."""
        check_is_fitted(self, "n_iter_")
        with _refusing():
            X, ids = self._read_rows(X, task, reset=False)
        names = [n for n in getattr(self, "feature_names_in_", []) if n != self.task_column]
        if len(names) != X.shape[1]:
            names = [f"x{position}" for position in range(X.shape[1])]
        RowCheck.of(list(self._ranges.check(X, names, X.shape[1])), *X.shape).warn(stacklevel=3)
        return (X - self._centre) / self._scale, self._positions(ids, len(X))

    def _read_outcomes(self, y: ArrayLike | None) -> Array:
        if y is None:  # scikit-learn's checks ask for these words
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        dtype = None if is_classifier(self) else np.float64
        values = check_array(y, ensure_2d=False, dtype=dtype, input_name="y", estimator=self)
        values = column_or_1d(values, warn=True)
        if is_classifier(self):
            check_classification_targets(values)
            self.classes_, values = np.unique(values, return_inverse=True)
            if len(self.classes_) == 1:
                raise InputError(
                    f"y has one class: every row is {self.classes_.tolist()[0]!r}. At least one "
                    "task needs rows of another class."
                )
        return np.asarray(values)

    def _read_rows(
        self, X: Any, task: ArrayLike | None, *, reset: bool
    ) -> tuple[Floats, Array | None]:
        """Return the numeric columns and, if there are any, the task ids."""
        if self.task_column is None:
            X = validate_data(self, X, reset=reset, dtype=np.float64)
        else:
            if task is not None:
                raise InputError("Give either task= or task_column=, not both.")
            validate_data(self, X, reset=reset, skip_check_array=True)
            X, task = _take_column(X, self.task_column)
            X = check_array(X, dtype=np.float64, estimator=self, input_name="X")
        return X, None if task is None else _task_ids(task, len(X))

    def _positions(self, ids: Array | None, length: int) -> Integers:
        if ids is None:
            if len(self.tasks_) > 1:
                raise InputError(
                    f"The model was fitted to {len(self.tasks_)} tasks, so it needs each row's "
                    "task. Pass task=, or fit with task_column=."
                )
            return np.zeros(length, dtype=int)
        positions = pd.Index(self.tasks_, dtype=object).get_indexer(pd.Index(ids, dtype=object))
        unseen = ids[positions == -1].tolist()
        if unseen and self.unseen != "average":
            raise InputError(
                f"The task {unseen[0]!r} was not seen in fit, which had "
                f"{listing(self.tasks_.tolist())}. Refit with rows of that task, or set ",
                Option("unseen", "average"),
                " to use the mean of all tasks.",
            )
        return np.asarray(positions)

    def _measure_prior(
        self,
        X: Floats,
        labels: Array,
        tasks: Integers,
        groups: Integers | None = None,
        times: Floats | None = None,
    ) -> SimilarityPrior:
        """Measure the similarity of the tasks that ``fit`` was given."""
        parts = []
        for position, name in enumerate(self.tasks_.tolist()):
            rows = tasks == position
            own_groups = None if groups is None else groups[rows]
            own_times = None if times is None or np.isnan(times[rows]).all() else times[rows]
            parts.append(Task(X[rows], labels[rows], name, own_groups, own_times))
        return similarity_prior(parts, seed=self._seed)


@contextmanager
def _refusing() -> Iterator[None]:
    """Raise scikit-learn's refusals of input as our own."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def _take_column(X: Any, column: str | int) -> tuple[pd.DataFrame, Array]:
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
    names = list(frame.columns)
    if column in names:
        position = names.index(column)
    elif isinstance(column, int | np.integer) and -len(names) <= column < len(names):
        position = int(column) % len(names)
    else:
        raise InputError(
            f"task_column={column!r} is not among the columns of X: {listing(names)}. In a "
            "pipeline, pass that column through and call set_output(transform='pandas')."
        )
    return frame.iloc[:, np.arange(len(names)) != position], frame.iloc[:, position].to_numpy()


def _task_ids(task: ArrayLike, length: int) -> Array:
    ids = np.asarray(task)
    if ids.ndim == 0:
        ids = np.full(length, ids)
    if ids.shape != (length,):
        raise InputError(
            f"task must be one id, or one for each of the {length} rows; got shape {ids.shape}."
        )
    # Among words, NumPy would read a list's NaN as the word "nan".
    missing = np.sum(pd.isna(np.array(task, dtype=object) if isinstance(task, list) else ids))
    if missing:
        raise InputError(f"task is missing in {missing} of {length} rows. Give every row a task.")
    # Ids that came through an array of floats should still match a matrix labelled 1, 2, 3.
    if ids.dtype.kind == "f" and np.abs(ids).max() < 2**53 and (ids == np.round(ids)).all():
        return ids.astype(np.int64)
    return ids


def scaling(X: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and deviation; two values go 2 apart, so rare ones stay small."""
    low, high = X.min(axis=0), X.max(axis=0)
    two_valued = ((low == X) | (high == X)).all(axis=0)
    scale = np.where(two_valued, (high - low) / 2, X.std(axis=0))
    return X.mean(axis=0), np.where(scale > 0, scale, 1)
