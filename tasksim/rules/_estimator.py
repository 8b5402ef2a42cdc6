"""A user's own estimator, transformer or subclass of ``Rule`` as a rule.

Users' code gets copies of the columns, in their own units, and may name cells in any way.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline, make_pipeline

from tasksim._base import Array, Floats, InputError, Integers, check_integer
from tasksim._columns import id_keys, strata
from tasksim.rules._rule import Rule, Transformer
from tasksim.rules._scaling import TreeScale, is_numeric, rounding, standard_outcome
from tasksim.rules._voters import NeighbourVoter, Voter, neighbour_mean_votes

_FEATURE_CELLS = 64
#: Predicted quantities are cut into this many cells of equal size.
_PREDICTED_BANDS = 8
#: The methods that can send rows to cells. The first that a model has is used.
_METHODS = ("apply", "predict", "transform")


@dataclass(frozen=True)
class Estimator(Rule):
    """Any object with ``fit(X, y)``, such as a scikit-learn pipeline. It is copied for each task.

    The first of these methods that it has is used.

    - ``apply`` gives each row's cell, or a column of leaf numbers for each tree of a forest.
    - ``predict`` gives each row's cell, such as its class or cluster. Predicted quantities are
      cut into eight bands.
    - ``transform`` gives features, in which the nearest target rows vote.

    A cell's id may be a number, a string or a row of sign bits. The columns come in their own
    units; only scikit-learn's trees get them scaled, which changes nothing but their precision.
    Classes come numbered from 0. A numeric outcome comes standardised, or to a classifier as
    quantile bands.

    Parameters
    ----------
    estimator : object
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
    users_own = True

    def __post_init__(self) -> None:
        fits = hasattr(self.estimator, "fit") and not isinstance(self.estimator, type)
        if not fits or not _method(self.estimator):
            raise InputError(
                "rule must be a rule such as rules.Tree(max_depth=6), or an instance of a class "
                f"with fit and one of apply, predict or transform; got {self.estimator!r}."
            )
        if self.k is not None:
            check_integer("k", self.k, 1)

    def __repr__(self) -> str:
        return _describe(self.estimator) + ("" if self.k is None else f" with k={self.k}")

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        model = seeded_clone(self.estimator, seed)
        *steps, last = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
        outcome = standard_outcome(np.asarray(codes))
        if is_numeric(outcome) and isinstance(last, BaseEstimator) and is_classifier(last):
            outcome = strata(outcome)
        if _is_sklearn_tree(last):
            model = make_pipeline(*steps, _TreeScaler(), last)
        try:
            model.fit(np.array(X), outcome.copy())
        except ValueError as error:
            raise InputError(f"{self!r} could not be fitted: {error}") from error
        method = _method(last) or "transform"
        if method == "transform":
            return _FeatureMap(model.transform, self.k)
        return _read_cells(_FittedMethod(model, method), X)


@dataclass(frozen=True)
class OwnRule(Rule):
    """A user's subclass of :class:`Rule`, whose ``fit`` returns anything with ``transform``."""

    rule: Rule
    users_own = True

    def __repr__(self) -> str:
        return _describe(self.rule)

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        # A copy is fitted, since a rule that returns itself would forget the last task.
        fitted = copy.deepcopy(self.rule).fit(np.array(X), np.array(codes), seed)
        if isinstance(fitted, Transformer) and type(fitted).__module__.startswith("tasksim."):
            return fitted
        method = "transform" if hasattr(fitted, "transform") else _method(fitted)
        if not method:
            raise InputError(
                f"{self!r}: fit must return an object whose transform gives each row's cell; "
                f"got {fitted!r}."
            )
        return _read_cells(_FittedMethod(fitted, method), X)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy in which every ``random_state`` left at None is ``seed``."""
    model = clone(estimator, safe=False)
    if not hasattr(model, "get_params"):
        if getattr(model, "random_state", seed) is None:
            model.random_state = seed
        return model
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))
    return model


def _method(model: object) -> str | None:
    return next((name for name in _METHODS if hasattr(model, name)), None)


def _describe(model: object) -> str:
    """Return the model's repr on one line, or its class where that would show an address."""
    if type(model).__repr__ is object.__repr__:
        return f"{type(model).__name__}()"
    return " ".join(repr(model).split())


def _is_sklearn_tree(model: object) -> bool:
    """Return whether only scikit-learn's tree code will see the columns.

    Asking the class leaves out a frozen model, which was fitted to unscaled columns.
    """
    methods = [getattr(type(model), name, None) for name in ("fit", "apply")]
    return all(getattr(method, "__module__", "").startswith("sklearn.") for method in methods)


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


@dataclass(frozen=True)
class _FittedMethod:
    """Calls a method of a model, or of a pipeline's last step, and checks what it returns."""

    model: Any
    name: str

    @property
    def last(self) -> Any:
        return self.model[-1] if isinstance(self.model, Pipeline) else self.model

    def __call__(self, X: Floats) -> Array:
        rows = np.array(X)
        if isinstance(self.model, Pipeline) and len(self.model) > 1:
            rows = self.model[:-1].transform(rows)
        ids = np.asarray(getattr(self.last, self.name)(rows))
        if ids.shape[:1] != (len(X),) or not ids.size:
            raise InputError(
                f"{type(self.last).__name__}.{self.name} must return a cell for each of "
                f"{len(X):,} rows; got shape {ids.shape}."
            )
        return ids.reshape(len(X), -1)


def _read_cells(method: _FittedMethod, X: Floats) -> Transformer:
    """Tell leaves, quantities and ids apart by what the method returns for its own rows."""
    ids = method(X)
    if ids.dtype.kind not in "iuf":
        return _CellIds(method)
    whole = np.array_equal(ids, np.round(ids))
    if ids.shape[1] > 1:
        leaves = method.name == "apply" and whole and np.abs(ids).max() > 1  # more than sign bits
        return _AppliedLeaves(method) if leaves else _CellIds(method)
    regressor = isinstance(method.last, BaseEstimator) and is_regressor(method.last)
    predicted = regressor and method.name == "predict"
    if not whole and (predicted or len(np.unique(ids)) > len(ids) / 2):
        return _PredictedBands(method, X)
    return _CellIds(method)


class _AppliedLeaves(Transformer):
    def __init__(self, method: _FittedMethod) -> None:
        self._method = method

    def transform(self, X: Floats) -> Integers:
        leaves = self._method(X).astype(np.int64)
        return np.asarray(leaves * leaves.shape[1] + np.arange(leaves.shape[1]))


class _CellIds(Transformer):
    def __init__(self, method: _FittedMethod) -> None:
        self._method = method

    def transform(self, X: Floats) -> Integers:
        return id_keys(self._method(X))[:, None]


class _PredictedBands(Transformer):
    def __init__(self, method: _FittedMethod, X: Floats) -> None:
        self._method = method
        shares = np.arange(1, _PREDICTED_BANDS) / _PREDICTED_BANDS
        fitted = method(X)
        values = np.unique(fitted)
        # Edges lie between fitted values, so that rounding moves no row across one.
        below = np.unique(np.searchsorted(values, np.quantile(fitted, shares, method="lower")))
        self._edges = ((values[:-1] + values[1:]) / 2)[below[below < len(values) - 1]]

    def transform(self, X: Floats) -> Integers:
        return np.asarray(np.searchsorted(self._edges, self._method(X)))


class _FeatureMap(Transformer):
    """Sends rows to features, through any function; the ``k`` nearest target rows vote."""

    def __init__(self, function: Callable[[Floats], Any], k: int | None = None) -> None:
        self._function = function
        self._k = k

    def transform(self, X: Floats) -> Floats:
        features = self._function(np.array(X))
        dense = features.toarray() if hasattr(features, "toarray") else features
        return np.asarray(dense, dtype=float).reshape(len(X), -1)

    def fit_voter(self, Z: Array, codes: Integers, n_classes: int) -> Voter:
        return NeighbourVoter(Z, codes, n_classes, k=self._k)

    def mean_votes(self, Z: Array, values: Floats, asked: Array) -> Floats:
        return neighbour_mean_votes(Z, values, asked, self._k)

    def cells(self, Z: Array) -> Integers:
        """Features have no cells, so show the Voronoi cells of some evenly spaced rows."""
        from sklearn.metrics import pairwise_distances_argmin

        anchors = Z[:: -(-len(Z) // _FEATURE_CELLS)]
        return np.asarray(pairwise_distances_argmin(Z, anchors))[:, None]
