"""The scikit-learn models that are fitted to a task, or to several pooled ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from scipy import sparse, special
from sklearn import ensemble, linear_model, neural_network
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import get_tags

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    logistic,
    single_threaded,
    solver_warnings_hidden,
)
from tasksim.rules import seeded_clone
from tasksim.transfer._features import Rows
from tasksim.transfer._outcomes import Classes, Numbers, Outcome

#: The kinds of model in each committee, with their relative prior weights. These are fitted to
#: one task; to the target and its sources together, once for each fold; and to the sources alone.
SINGLE = {"linear": 1.0, "forest": 1.0}
WITH_TARGET = {"linear": 5.0, "random forest": 4.0}
WITHOUT_TARGET = {"linear": 1.0, "boosting": 4.0, "network": 2.0}
#: Where there is text, the sparse linear model has this many times the others' weight together.
_WORDS = 8.0

#: A kind of model is left out above this many classes, where it would be slow.
_MOST_CLASSES = {"boosting": 12, "network": 50, "linear": 100, "words": 100}
#: Above this many features, linear models stay straight and trees try fewer at each split.
_MANY_FEATURES = 200
#: From this many rows, a linear model may bend at each column's quintiles.
_ROWS_FOR_BENDS = 150
#: Leaves grow so that a tree's leaves × classes stay under about this.
_LARGEST_TREE = 20_000
_MOST_ROWS_IN_A_TREE = 2_500
#: Beside words, whose rows have length 1, the other columns are scaled down by this.
_BESIDE_WORDS = 0.1
#: The L2 penalty of linear models. Scaling a term up or down loosens or tightens it for that term.
_PENALTY = 4.0
_BEND_SCALE = 1 / 3
_SITE_SCALE = 2.0
_TARGET_SLOPE_SCALE = 0.25
#: Among pooled rows, each of the target's counts this many times.
_TARGET_WEIGHT = 2.0
#: With more sites than this, a pooled forest is told only whether a row is the target's.
_MOST_FLAGGED_SITES = 8


@dataclass(frozen=True)
class Settings:
    """What all the models of one comparison share. ``estimator`` is the user's own, or None."""

    seed: int
    estimator: Any = None


@contextmanager
def fitting() -> Iterator[None]:
    """Fit quietly, and without the BLAS and OpenMP threads that only slow such small models."""
    with solver_warnings_hidden(), single_threaded():
        yield


def check_estimator(estimator: Any, outcome: str) -> Any:
    """Return the user's estimator if it can learn the target's outcome, or None."""
    if estimator is None:
        return None
    kind = "classifier" if outcome == "class" else "regressor"
    if isinstance(estimator, BaseEstimator) and get_tags(estimator).estimator_type == kind:
        return estimator
    raise InputError(
        f"estimator must be an instance of a scikit-learn {kind}, to suit the target's outcome; "
        f"got {estimator!r}."
    )


class Committee:
    """Several kinds of model, fitted to the same rows. It keeps none of those rows.

    Parameters
    ----------
    kinds : mapping
        Each kind's relative weight. Text adds a model of words, and the user may add one.
    trees : int
        The size of each forest.
    sites : ndarray of int, optional
        Each pooled row's task, with 0 for the target. The linear model then has an intercept
        for each task and, more tightly shrunk, slopes for the target. New rows get the mean
        intercept, since the target's own level is fitted with the weights.
    bagged : bool
        Whether the forest draws bootstrap samples, for :meth:`pop_out_of_bag`.

    Attributes
    ----------
    weights : dict
        Of the kinds that suit this data. They sum to 1.
    """

    def __init__(
        self,
        kinds: Mapping[str, float],
        rows: Rows,
        outcome: Outcome,
        settings: Settings,
        *,
        trees: int = 0,
        sites: Integers | None = None,
        bagged: bool = False,
    ) -> None:
        self.weights, self._summary = _weights(kinds, rows, outcome, settings), outcome.summary
        self._models: dict[str, Any] = {}
        varied = len(rows) > 0 and np.ptp(outcome.y) > 0
        self._columns = np.flatnonzero(np.ptp(rows.X, axis=0) > 0) if varied else np.empty(0, int)
        if not len(self._columns):
            return
        self._knots = _knots(rows.X[:, self._columns])
        flags = np.empty((len(rows), 0)) if sites is None else np.eye(sites.max() + 1)[sites]
        self._mean_flags, own = flags.mean(axis=0), flags[:, :1]
        self._has_target, y = bool(own.any()), outcome.y
        for kind in self.weights:
            model = _unfitted(kind, outcome, len(self._columns), settings, trees, bagged)
            options = {}
            if self._has_target and kind != "estimator":
                options["sample_weight"] = np.where(own[:, 0], _TARGET_WEIGHT, 1)
            try:
                with sklearn.config_context(skip_parameter_validation=kind != "estimator"):
                    self._models[kind] = model.fit(self._design(kind, rows, flags), y, **options)
            except (ValueError, TypeError) as error:
                if kind != "estimator":
                    raise
                raise InputError(
                    f"estimator could not be fitted to {len(rows):,} rows: {error} It is given "
                    "the columns as an array of scaled numbers, with no gaps."
                ) from error
            if kind == "linear" and sites is not None and isinstance(outcome, Numbers):
                # The other models learn what is left once the sites' levels are taken out.
                levels = _SITE_SCALE * (flags - self._mean_flags) @ model.coef_[-flags.shape[1] :]
                y = y / np.exp(levels) if outcome.scale.amounts else y - levels

    def evidence(self, rows: Rows) -> Floats:
        """Return each model's evidence, of shape (rows, width, kinds)."""
        evidence = np.zeros((len(rows), self._summary.width, len(self.weights)), dtype=np.float32)
        for number, (kind, model) in enumerate(self._models.items() if len(rows) else ()):
            answers = predictions(model, self._design(kind, rows, None))
            evidence[..., number] = self._summary.evidence(answers)
        return evidence

    def answers(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the models' weighted mean evidence, and the outputs of the most flexible one.

        The latter tell most about other labels than those that the models were fitted to.
        """
        evidence, kinds = self.evidence(rows), list(self.weights)
        mean = evidence @ np.array(list(self.weights.values()), dtype=np.float32)
        flexible = evidence[..., kinds.index("words" if "words" in kinds else "forest")]
        return mean, self._summary.outputs(flexible.copy())

    def cells(self, rows: Rows) -> Integers:
        """Return each row's leaf in each of the forest's trees."""
        if "forest" not in self._models:
            return np.zeros((len(rows), 1), dtype=np.uint16)
        leaves = self._models["forest"].apply(rows.X[:, self._columns])
        return np.asarray(leaves, dtype=np.min_scalar_type(leaves.max()))

    def pop_out_of_bag(self, rows: int) -> Floats:
        """Return a bagged forest's held-out evidence for its training rows, and forget it."""
        if "forest" not in self._models:
            return np.zeros((rows, self._summary.width))
        forest = self._models["forest"]
        name = "oob_decision_function_" if is_classifier(forest) else "oob_prediction_"
        return self._summary.evidence(vars(forest).pop(name))

    def _design(self, kind: str, rows: Rows, flags: Floats | None) -> Any:
        """Return a kind's inputs. Rows without site flags are new rows of the target."""
        if kind == "estimator":
            return rows.X
        X, n_sites = rows.X[:, self._columns], len(self._mean_flags)
        intercepts = np.tile(self._mean_flags, (len(X), 1)) if flags is None else flags
        flags = np.tile(np.eye(1, n_sites), (len(X), 1)) if flags is None else flags
        if kind == "words":
            return sparse.hstack([rows.words, X * _BESIDE_WORDS / np.sqrt(X.shape[1])], "csr")
        if kind == "linear":
            columns, knots = self._knots
            terms = [X, _BEND_SCALE * np.abs(X[:, columns] - knots)]
            if self._has_target:
                terms.append(_TARGET_SLOPE_SCALE * X * flags[:, :1])
            return np.column_stack([*terms, _SITE_SCALE * intercepts])
        if kind == "network":
            return np.column_stack([X, _SITE_SCALE * intercepts])
        if kind == "random forest":
            return np.column_stack([X, flags if n_sites <= _MOST_FLAGGED_SITES else flags[:, :1]])
        return X


def _weights(
    kinds: Mapping[str, float], rows: Rows, outcome: Outcome, settings: Settings
) -> dict[str, float]:
    weights, total, own = dict(kinds), sum(kinds.values()), settings.estimator
    if rows.words is not None:
        weights["words"] = _WORDS * total
    weights = {k: w for k, w in weights.items() if outcome.width <= _MOST_CLASSES.get(k, np.inf)}
    if own is not None and is_classifier(own) == isinstance(outcome, Classes):
        weights["estimator"] = total / 2
    return {kind: weight / sum(weights.values()) for kind, weight in weights.items()}


def predictions(model: Any, X: Any) -> Array:
    """Return a model's numbers, or its probabilities or the nearest that it has to them."""
    if not is_classifier(model):
        return np.asarray(model.predict(X))
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if hasattr(model, "decision_function"):
        margins = model.decision_function(X)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return np.asarray(special.softmax(margins, axis=1))
    return np.asarray(model.predict(X)[:, None] == model.classes_, dtype=float)


def _knots(X: Floats) -> tuple[Integers, Floats]:
    """Return the column and the place of each bend: the inner quintiles of graded columns."""
    if len(X) < _ROWS_FOR_BENDS or X.shape[1] > _MANY_FEATURES:
        return np.empty(0, dtype=int), np.empty(0)
    quintiles = np.quantile(X, [0.2, 0.4, 0.6, 0.8], axis=0, method="nearest")
    fresh = np.diff(quintiles, axis=0, prepend=X.min(axis=0, keepdims=True)) > 0
    usable = fresh & (quintiles < X.max(axis=0))
    return np.nonzero(usable)[1], quintiles[usable]


def _unfitted(
    kind: str, outcome: Outcome, n_features: int, settings: Settings, trees: int, bagged: bool
) -> Any:
    classes, seed = isinstance(outcome, Classes), settings.seed
    amounts = isinstance(outcome, Numbers) and outcome.scale.amounts
    loss = {"loss": "poisson"} if amounts else {}
    # A Poisson loss overrates rows whose variance is above their mean, so penalties grow with it.
    dispersion = max(float(outcome.y.var() / outcome.y.mean()), 1.0) if amounts else 1.0
    if kind == "estimator":
        return seeded_clone(settings.estimator, seed)
    if kind in ("linear", "words"):
        if classes:
            return logistic(0.2, tol=1e-4) if kind == "words" else logistic(_PENALTY, tol=1e-3)
        penalty = 1.0 if kind == "words" else 2 * _PENALTY
        if amounts:  # its loss is a mean over the rows, where the others' is a sum
            return linear_model.PoissonRegressor(alpha=penalty * dispersion / len(outcome))
        return linear_model.Ridge(penalty)
    if kind == "forest":
        least = 1 if bagged and classes else 2  # bagging already smooths a source's probabilities
        return (ensemble.ExtraTreesClassifier if classes else ensemble.ExtraTreesRegressor)(
            trees,
            min_samples_leaf=max(least, len(outcome) * outcome.width // _LARGEST_TREE),
            max_features=0.5 if n_features <= _MANY_FEATURES else "sqrt",
            bootstrap=bagged,
            oob_score=bagged,
            random_state=seed,
        )
    if kind == "random forest":
        return (ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor)(
            trees,
            min_samples_leaf=max(5, len(outcome) * outcome.width // _LARGEST_TREE),
            max_features=1 / 3 if n_features <= _MANY_FEATURES else "sqrt",
            max_samples=min(len(outcome), _MOST_ROWS_IN_A_TREE),
            random_state=seed,
        )
    if kind == "network":
        return (neural_network.MLPClassifier if classes else neural_network.MLPRegressor)(
            hidden_layer_sizes=(32,),
            solver="lbfgs",
            alpha=8 * dispersion,
            max_iter=60,
            random_state=seed,
            **loss,
        )
    boosting = (
        ensemble.HistGradientBoostingClassifier
        if classes
        else ensemble.HistGradientBoostingRegressor
    )
    # Many classes take a tree each in every round, so they get fewer and longer steps.
    rounds = 60 if outcome.width <= 2 else 30
    return boosting(
        max_iter=rounds,
        learning_rate=5 / rounds,
        max_leaf_nodes=8 if len(outcome) < 5_000 else 16,
        l2_regularization=5 * dispersion,
        max_features=0.5,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
        **loss,
    )
