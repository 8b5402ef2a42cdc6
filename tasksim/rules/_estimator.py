"""A user's own scikit-learn estimator or transformer as a rule."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from tasksim._base import Array, Floats, InputError, Integers, check_integer
from tasksim._columns import strata
from tasksim.rules._rule import Rule, Transformer
from tasksim.rules._scaling import TreeScale, is_numeric, rounding, standard_outcome
from tasksim.rules._voters import NeighbourVoter, Voter, neighbour_mean_votes

_FEATURE_CELLS = 64
#: Predictions of a numeric outcome are cut into this many cells of equal size.
_PREDICTED_BANDS = 8


@dataclass(frozen=True)
class Estimator(Rule):
    """Any scikit-learn estimator, transformer or pipeline. It is cloned for each task.

    The first of these methods that it has defines the representation: ``apply`` (cells are
    leaves), ``predict`` (cells are predicted classes or clusters), ``transform`` (features,
    in which the nearest target rows vote). Its own parameters set its size.

    Trees and their ensembles get scaled columns, which changes only their precision. Any other
    model gets the columns as they are; add a ``StandardScaler`` to make it ignore their units.
    Of a numeric outcome, a regressor gets the standardised values and a classifier the
    quantile bands.

    Parameters
    ----------
    estimator : estimator
        Any ``random_state`` left at None is set from ``seed``.
    k : int or None
        For features only: how many rows vote. None takes the square root of the row count.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> len(empirical_similarity(target, source, Estimator(KMeans(5))).cells)
    5
    """

    estimator: Any
    k: int | None = None

    def __post_init__(self) -> None:
        has = [hasattr(self.estimator, name) for name in ("fit", "get_params")]
        uses = [hasattr(self.estimator, name) for name in ("apply", "predict", "transform")]
        if isinstance(self.estimator, type) or not all(has) or not any(uses):
            raise InputError(
                "rule must be a rule such as rules.Tree(max_depth=6), or a scikit-learn estimator "
                f"instance with fit and one of apply, predict or transform; got {self.estimator!r}."
            )
        if self.k is not None:
            check_integer("k", self.k, 1)

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        model = seeded_clone(self.estimator, seed)
        *steps, last = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
        numeric, outcome = is_numeric(codes := np.asarray(codes)), standard_outcome(codes)
        if numeric and isinstance(last, BaseEstimator) and is_classifier(last):
            numeric, outcome = False, strata(outcome)
        # Asking the class leaves out a frozen model, which was fitted to unscaled columns.
        if hasattr(type(last), "apply"):
            from sklearn.pipeline import make_pipeline

            model = make_pipeline(*steps, _TreeScaler(), last)
        try:
            model.fit(X, outcome)
        except ValueError as error:
            raise InputError(f"{self.estimator!r} could not be fitted: {error}") from error
        if hasattr(last, "apply"):
            return _AppliedLeaves(model)
        if hasattr(model, "predict"):
            if numeric and isinstance(last, BaseEstimator) and is_regressor(last):
                return _PredictedBands(model, X)
            return _PredictedCells(model)
        return _FeatureMap(model.transform, self.k)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy in which every ``random_state`` left at None is ``seed``."""
    model = clone(estimator)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))
    return model


class _TreeScaler(BaseEstimator):  # type: ignore[misc]
    """:class:`TreeScale` as the step before the trees. Sparse features pass as they are."""

    def fit(self, X: Any, y: Any = None) -> _TreeScaler:
        self.scale_ = None if hasattr(X, "toarray") else TreeScale.fit(np.asarray(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        scale = self.fit(X).scale_
        return X if scale is None else scale.transform(np.asarray(X))

    def transform(self, X: Any) -> Any:
        if self.scale_ is None:
            return X
        scaled = self.scale_.transform(np.asarray(X))
        return scaled - 2 * rounding(scaled)


class _AppliedLeaves(Transformer):
    def __init__(self, model: Any) -> None:
        self._model = model

    def transform(self, X: Floats) -> Integers:
        model = self._model
        if hasattr(model, "steps"):
            X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
        leaves = np.asarray(model.apply(X), dtype=np.int64).reshape(X.shape[0], -1)
        return np.asarray(leaves * leaves.shape[1] + np.arange(leaves.shape[1]))


class _PredictedCells(Transformer):
    def __init__(self, model: Any) -> None:
        self._model = model

    def transform(self, X: Floats) -> Integers:
        return np.asarray(np.rint(self._model.predict(X)), dtype=np.int64).reshape(len(X), 1)


class _PredictedBands(Transformer):
    def __init__(self, model: Any, X: Floats) -> None:
        self._model = model
        shares = np.arange(1, _PREDICTED_BANDS) / _PREDICTED_BANDS
        values = np.unique(fitted := np.ravel(model.predict(X)))
        # Edges lie between fitted values, so that rounding moves no row across one.
        below = np.unique(np.searchsorted(values, np.quantile(fitted, shares, method="lower")))
        self._edges = ((values[:-1] + values[1:]) / 2)[below[below < len(values) - 1]]

    def transform(self, X: Floats) -> Integers:
        return np.searchsorted(self._edges, np.ravel(self._model.predict(X)))[:, None]


class _FeatureMap(Transformer):
    """Sends rows to features, through any function; the ``k`` nearest target rows vote."""

    def __init__(self, function: Any, k: int | None = None) -> None:
        self._function = function
        self._k = k

    def transform(self, X: Floats) -> Floats:
        features = self._function(X)
        dense = features.toarray() if hasattr(features, "toarray") else features
        return np.asarray(dense, dtype=float).reshape(len(X), -1)

    def fit_voter(
        self, Z: Array, codes: Integers, n_classes: int, *, balanced: bool = False
    ) -> Voter:
        return NeighbourVoter(Z, codes, n_classes, balanced=balanced, k=self._k)

    def mean_votes(self, Z: Array, values: Floats, asked: Array) -> Floats:
        return neighbour_mean_votes(Z, values, asked, self._k)

    def cells(self, Z: Array) -> Integers:
        """_FeatureMap have no cells, so show the Voronoi cells of some evenly spaced rows."""
        from sklearn.metrics import pairwise_distances_argmin

        anchors = Z[:: -(-len(Z) // _FEATURE_CELLS)]
        return np.asarray(pairwise_distances_argmin(Z, anchors))[:, None]
