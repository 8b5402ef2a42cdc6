"""How well a set of columns predicts a task's labels."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.preprocessing import StandardScaler

from tasksim._utils.errors import InputError
from tasksim._utils.folds import deal_folds
from tasksim._utils.sampling import systematic_rows
from tasksim._utils.types import Booleans, Floats, Integers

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


class SubsetScorer(Protocol):
    """Scores the raw columns marked in ``mask``. With none, it predicts the commonest class."""

    notes: list[str]

    def loss(self, mask: Booleans) -> float:
        """Return the validation loss within the training rows, from 0 to 1."""

    def predict(self, mask: Booleans, X: Floats) -> Integers:
        """Classify new rows from these columns."""


class NeighbourScorer:
    """Votes of the √n nearest rows, and of all that tie with the last of them."""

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

    def loss(self, mask: Booleans) -> float:
        distances = self._distances(mask, self.X)
        np.fill_diagonal(distances, np.inf)
        return float(((self._vote(distances) - self.labels) ** 2).sum(axis=1).mean() / 2)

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
        rng = np.random.default_rng(seed)
        self.folds = deal_folds(_FOLDS, rng, rows.codes)

    def loss(self, mask: Booleans) -> float:
        X, codes = self.rows.X, self.rows.codes
        held = (self.folds == fold for fold in np.unique(self.folds))
        wrong = sum(np.sum(self._fit_predict(mask, ~h, X[h]) != codes[h]) for h in held)
        return float(wrong / len(codes))

    def predict(self, mask: Booleans, X: Floats) -> Integers:
        return self._fit_predict(mask, self.folds >= 0, X)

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
