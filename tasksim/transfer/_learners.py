"""The scikit-learn models that are fitted to a task, or to several pooled ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from scipy import sparse, special
from sklearn import ensemble, linear_model, neural_network
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import get_tags

from tasksim._base import Array, Floats, InputError, Integers, logistic
from tasksim.rules import seeded_clone
from tasksim.transfer._features import Rows
from tasksim.transfer._outcomes import Classes, ClassSummary, Outcome, Summary

#: Each kind of model's share of a committee's weight, before any target row is seen.
OWN = {"linear": 1.0, "forest": 1.0}
SOURCE = {"linear": 1.0, "forest": 1.0}
POOLED = {"linear": 0.8, "boosting": 1.0, "network": 1.0, "random forest": 1.1}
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


@dataclass(frozen=True)
class Settings:
    """What all the models of one comparison share. ``estimator`` is the user's own, or None."""

    seed: int
    estimator: Any = None


def committee_weights(
    kinds: Mapping[str, float], rows: Rows, outcome: Summary, settings: Settings
) -> dict[str, float]:
    """Return the kinds of model that suit this data, with weights that sum to 1."""
    weights = dict(kinds)
    if rows.words is not None:
        weights["words"] = _WORDS * sum(kinds.values())
    weights = {k: w for k, w in weights.items() if outcome.width <= _MOST_CLASSES.get(k, np.inf)}
    if suits(settings.estimator, outcome):
        weights["estimator"] = 1.0
    return {kind: weight / sum(weights.values()) for kind, weight in weights.items()}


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


def suits(estimator: Any, outcome: Summary) -> bool:
    """Return whether the user's estimator can learn this kind of outcome."""
    if estimator is None:
        return False
    return bool(is_classifier(estimator) == isinstance(outcome, ClassSummary))


class Committee:
    """Several kinds of model, fitted to the same rows. It keeps none of those rows.

    Parameters
    ----------
    kinds : mapping
        One of ``OWN``, ``SOURCE`` and ``POOLED``.
    trees : int
        The size of each forest.
    sites : ndarray of int, optional
        Each pooled row's source. Linear models and networks give each source its own intercept,
        and use the mean one for new rows.
    bagged : bool
        Whether the forest draws bootstrap samples, which gives it an out-of-bag skill.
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
        self.weights = committee_weights(kinds, rows, outcome.summary, settings)
        self._width, self._trees = outcome.width, trees
        self._models: dict[str, Any] = {}
        varied = len(rows) > 0 and np.ptp(outcome.y) > 0
        self._columns = np.flatnonzero(np.ptp(rows.X, axis=0) > 0) if varied else np.empty(0, int)
        if not len(self._columns):
            return
        self._summary = outcome.summary
        self._knots = _knots(rows.X[:, self._columns])
        flags = np.empty((len(rows), 0)) if sites is None else 2 * np.eye(sites.max() + 1)[sites]
        self._mean_site = flags.mean(axis=0)
        for kind in self.weights:
            model = _unfitted(kind, outcome, len(self._columns), settings, trees, bagged)
            try:
                with sklearn.config_context(skip_parameter_validation=kind != "estimator"):
                    self._models[kind] = model.fit(self._design(kind, rows, flags), outcome.y)
            except (ValueError, TypeError) as error:
                if kind != "estimator":
                    raise
                raise InputError(
                    f"estimator could not be fitted to {len(rows):,} rows: {error} It is given "
                    "the columns as an array of scaled numbers, with no gaps."
                ) from error

    def evidence(self, rows: Rows) -> Floats:
        """Return each model's evidence, of shape (rows, width, kinds)."""
        evidence = np.zeros((len(rows), self._width, len(self.weights)), dtype=np.float32)
        for number, (kind, model) in enumerate(self._models.items() if len(rows) else ()):
            flags = np.tile(self._mean_site, (len(rows), 1))
            answers = predictions(model, self._design(kind, rows, flags))
            evidence[..., number] = self._summary.evidence(answers)
        return evidence

    def answers(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the models' weighted mean evidence, and that of the most flexible one.

        The latter tells most about other labels than those that the models were fitted to.
        """
        evidence, kinds = self.evidence(rows), list(self.weights)
        mean = evidence @ np.array(list(self.weights.values()), dtype=np.float32)
        return mean, evidence[..., kinds.index("words" if "words" in kinds else "forest")].copy()

    def cells(self, rows: Rows) -> Integers:
        """Return each row's leaf in each of the forest's trees."""
        if "forest" not in self._models:
            return np.zeros((len(rows), 1), dtype=np.uint16)
        leaves = self._models["forest"].apply(rows.X[:, self._columns])
        return np.asarray(leaves, dtype=np.min_scalar_type(leaves.max()))

    def out_of_bag_skill(self, outcome: Outcome) -> float:
        """Return how well a bagged forest predicted the rows that it was fitted to, held out."""
        if (forest := self._models.get("forest")) is None:
            return 0.0
        name = "oob_decision_function_" if isinstance(outcome, Classes) else "oob_prediction_"
        return outcome.association(self._summary.evidence(getattr(forest, name)))

    def forget_rows(self) -> None:
        """Drop the forest's out-of-bag predictions, which have an entry for each training row."""
        for name in ("oob_decision_function_", "oob_prediction_"):
            vars(self._models.get("forest", self)).pop(name, None)

    def _design(self, kind: str, rows: Rows, sites: Floats) -> Any:
        if kind == "estimator":
            return rows.X
        X = rows.X[:, self._columns]
        if kind == "words":
            return sparse.hstack([rows.words, X * _BESIDE_WORDS / np.sqrt(X.shape[1])], "csr")
        if kind == "linear":
            columns, knots = self._knots
            return np.column_stack([X, np.abs(X[:, columns] - knots) / 2, sites])
        return np.column_stack([X, sites]) if kind == "network" else X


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
    if kind == "estimator":
        return seeded_clone(settings.estimator, seed)
    if kind in ("linear", "words"):
        penalty = 0.2 if kind == "words" else 4.0
        if classes:
            return logistic(penalty, tol=1e-4 if kind == "words" else 1e-3)
        return linear_model.Ridge(1.0 if kind == "words" else 2 * penalty)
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
            hidden_layer_sizes=(32,), solver="lbfgs", alpha=8, max_iter=60, random_state=seed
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
        learning_rate=6 / rounds,
        max_leaf_nodes=8 if len(outcome) < 5_000 else 16,
        l2_regularization=5,
        max_features=0.5,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
