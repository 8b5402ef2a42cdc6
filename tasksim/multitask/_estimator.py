"""How the multi-task estimators read rows, labels and task ids."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from tasksim._base import Array, Floats, InputError, Integers, Option, listing
from tasksim._columns import NumberRanges, RowCheck


class TaskEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes task ids from a ``task`` argument, which it asks to be routed, or from a column."""

    __metadata_request__fit: ClassVar = {"task": True, "progress": UNUSED}
    __metadata_request__predict: ClassVar = {"task": True}
    __metadata_request__decision_function: ClassVar = {"task": True}
    __metadata_request__score: ClassVar = {"task": True}

    task_column: str | int | None
    unseen: str
    tasks_: Array

    def _positions(self, ids: Array | None, length: int) -> Integers:
        known = self.tasks_.tolist()
        if ids is None:
            if len(known) > 1:
                raise InputError(
                    f"The model was fitted to {len(known)} tasks, so it needs each row's task. "
                    "Pass task=, or fit with task_column=."
                )
            return np.zeros(length, dtype=int)
        codes, distinct = pd.factorize(ids)
        lookup = {name: position for position, name in enumerate(known)}
        unseen = [name for name in distinct.tolist() if name not in lookup]
        if unseen and self.unseen != "average":
            raise InputError(
                f"The task {unseen[0]!r} was not seen in fit, which had {listing(known)}. Refit "
                "with rows of that task, or set ",
                Option("unseen", "average"),
                " to use the mean of all tasks.",
            )
        return np.asarray(np.array([lookup.get(name, -1) for name in distinct.tolist()])[codes])

    def _read(self, X: Any, task: ArrayLike | None, *, reset: bool) -> tuple[Floats, Array | None]:
        """Return the numeric columns and, if there are any, the task ids."""
        with refusing():
            if self.task_column is None:
                X = validate_data(self, X, reset=reset, dtype=np.float64)
            else:
                if task is not None:
                    raise InputError("Give either task= or task_column=, not both.")
                validate_data(self, X, reset=reset, skip_check_array=True)
                X, task = _take_column(X, self.task_column)
                X = check_array(X, dtype=np.float64, estimator=self, input_name="X")
        ids = None if task is None else _task_ids(task, len(X))
        if reset:
            codes = np.zeros(len(X)) if ids is None else pd.factorize(ids)[0]
            self._ranges = NumberRanges.fit([X[codes == code] for code in np.unique(codes)])
        else:
            found = list(self._ranges.check(X, self._column_names(X.shape[1]), X.shape[1]))
            RowCheck.of(found, *X.shape).warn(stacklevel=3)
        return X, ids

    def _column_names(self, width: int) -> list[str]:
        names = [n for n in getattr(self, "feature_names_in_", []) if n != self.task_column]
        return names if len(names) == width else [f"x{position}" for position in range(width)]


class TaskClassifierMixin(ClassifierMixin):  # type: ignore[misc]
    """Scores a classifier whose ``predict`` takes task ids."""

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
        X : array or DataFrame
            Rows with the columns that ``fit`` was given.
        y : array of shape (rows,)
            Their true labels.
        sample_weight : array or None
            The weight of each row.
        task : array, one id or None
            Each row's task id, or one id for all rows.

        Returns
        -------
        float
            The accuracy over all rows.
        """
        return float(accuracy_score(y, self.predict(X, task), sample_weight=sample_weight))


@contextmanager
def refusing() -> Iterator[None]:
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
    if missing := np.sum(pd.isna(np.array(task, dtype=object) if isinstance(task, list) else ids)):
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


def read_y(model: TaskEstimator, y: ArrayLike | None, dtype: type | None) -> Array:
    """Return ``y`` as one finite value for each row."""
    if y is None:
        raise InputError(
            f"{type(model).__name__} requires y to be passed, but the target y is None."
        )
    values = check_array(y, ensure_2d=False, dtype=dtype, input_name="y", estimator=model)
    return np.asarray(column_or_1d(values, warn=True))
