"""How well a set of columns predicts a task's labels."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.preprocessing import StandardScaler

from tasksim._base import Booleans, Floats, InputError, Integers
from tasksim._tasks import systematic_rows
from tasksim.multitask._split import inner_splits

_MOST_ROWS = 400
_CHUNK = 4096
_FOLDS = 3
#: Distances within this share of each other count as tied.
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class EncodedTask:
    """A task's encoded training rows. ``column_of`` gives each feature's raw column."""

    name: str
    X: Floats
    codes: Integers
    column_of: Integers
    groups: Integers | None = None
    times: Floats | None = None


class SubsetScorer(Protocol):
    """Scores the raw columns marked in ``mask``. With none, it predicts the commonest class."""

    notes: list[str]

    def loss(self, mask: Booleans) -> float:
        """Return the validation loss within the training rows, from 0 to 1."""

    def predict(self, mask: Booleans, X: Floats) -> Integers:
        """Classify new rows from these columns."""


class NeighbourScorer:
    """Votes of the √n nearest rows, and of all that tie with the last of them.

    In the loss, only earlier rows of other groups vote for a row.
    """

    def __init__(self, rows: EncodedTask, seed: int) -> None:
        chosen = systematic_rows(rows.codes, _MOST_ROWS, seed)
        self.notes: list[str] = []
        if len(chosen) < len(rows.codes):
            self.notes.append(f"{rows.name}: columns were judged on {_MOST_ROWS} of its rows.")
        self.column_of = rows.column_of
        self.scaler = StandardScaler().fit(rows.X)
        # A column counts as much as any other, however many features encode it.
        self.weights = 1 / np.sqrt(np.bincount(rows.column_of)[rows.column_of])
        self.X = self._place(rows.X[chosen])
        self.labels = np.eye(rows.codes.max() + 1)[rows.codes[chosen]]
        self.neighbours = round(math.sqrt(len(chosen)))
        groups = chosen if rows.groups is None else rows.groups[chosen]
        barred = groups[:, None] == groups
        if rows.times is not None and np.ptp(times := rows.times[chosen]):
            barred |= times[:, None] <= times
        if barred.all():
            barred = np.eye(len(chosen), dtype=bool)
        voters = np.sum(~barred, axis=1)
        self.neighbours = max(min(self.neighbours, voters.max()), 1)
        self.judged = np.flatnonzero(voters >= min(self.neighbours, voters.max()))
        self.barred = np.nonzero(barred[self.judged])

    def loss(self, mask: Booleans) -> float:
        distances = self._distances(mask, self.X[self.judged])
        distances[self.barred] = np.inf
        errors = self._vote(distances) - self.labels[self.judged]
        return float((errors**2).sum(axis=1).mean() / 2)

    def predict(self, mask: Booleans, X: Floats) -> Integers:
        chunks = np.array_split(self._place(X), math.ceil(len(X) / _CHUNK))
        return np.concatenate([self._vote(self._distances(mask, c)).argmax(axis=1) for c in chunks])

    def _place(self, X: Floats) -> Floats:
        return np.asarray(self.scaler.transform(X) * self.weights)

    def _distances(self, mask: Booleans, X: Floats) -> Floats:
        used = mask[self.column_of]
        return cdist(X[:, used], self.X[:, used], "sqeuclidean")

    def _vote(self, distances: Floats) -> Floats:
        last = self.neighbours - 1
        reach = np.partition(distances, last, axis=1)[:, last, None]
        votes = (distances <= reach * (1 + _TIE)) @ self.labels
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))


class EstimatorScorer:
    """The cross-validated error of the user's classifier."""

    def __init__(self, rows: EncodedTask, estimator: Any, seed: int) -> None:
        instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
        if not (instance and is_classifier(estimator)):
            raise InputError(
                "estimator must be a scikit-learn classifier, such as LogisticRegression(), or "
                f"None for nearest neighbours; got {estimator!r}."
            )
        self.notes: list[str] = []
        self.rows, self.estimator = rows, clone(estimator)
        unseeded = [
            name
            for name, value in self.estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        self.estimator.set_params(**dict.fromkeys(unseeded, seed))
        self.splits = inner_splits(_FOLDS, seed, rows.groups, rows.times, rows.codes)

    def loss(self, mask: Booleans) -> float:
        X, codes = self.rows.X, self.rows.codes
        wrong = [self._fit_predict(mask, s.train, X[s.test]) != codes[s.test] for s in self.splits]
        return float(np.concatenate(wrong).mean())

    def predict(self, mask: Booleans, X: Floats) -> Integers:
        return self._fit_predict(mask, np.ones(len(self.rows.X), dtype=bool), X)

    def _fit_predict(self, mask: Booleans, training: Booleans, X: Floats) -> Integers:
        used, codes = mask[self.rows.column_of], self.rows.codes[training]
        if not used.any() or codes.min() == codes.max():
            return np.full(len(X), np.bincount(codes).argmax())
        try:
            model = clone(self.estimator).fit(self.rows.X[np.ix_(training, used)], codes)
            return np.asarray(model.predict(X[:, used]))
        except ValueError as error:
            raise InputError(
                f"{self.rows.name}: the estimator failed on {len(codes)} rows and {used.sum()} "
                f"features ({error}). Change its settings, or pass None for nearest neighbours."
            ) from error
