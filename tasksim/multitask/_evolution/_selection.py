"""Choose each task's columns, with all tasks searching together.

A scorer judges a set of columns within the training rows, and then classifies the test rows from
the set that was chosen. With no columns it predicts the commonest class.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.preprocessing import StandardScaler

from tasksim._base import (
    Booleans,
    Floats,
    InputError,
    Integers,
    ProgressOption,
    check_choice,
    check_integer,
    check_number,
    check_seed,
)
from tasksim._tasks import Task, draw_rows
from tasksim.multitask._evolution._evolve import EVOLUTION_METHODS, Evolution, evolve
from tasksim.multitask._evolution._objectives import Objective
from tasksim.multitask._gains import Gains, hold_out, measure_gains
from tasksim.multitask._prior import similarity_prior
from tasksim.multitask._split import inner_splits
from tasksim.multitask._wording import note
from tasksim.rules import seeded_clone

#: The default budget, in generations. Sets of columns are far fewer than points in a box.
_GENERATIONS = 25
#: A set of columns is judged on about this many rows, since that costs their number squared.
_MOST_ROWS = 400
#: Test rows are classified this many at a time, which bounds the memory.
_CHUNK = 4096


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection(Gains):
    """The result of :func:`select_features`.

    Attributes
    ----------
    selected, selected_alone : DataFrame of bool
        Whether each task (row) keeps each column, searching together and searching alone.
    table, gain, gain_low, gain_high, outcome, balanced, guessing, warnings
        As in :class:`Gains`. The table also holds the test score with ``all_columns``.
    search : Evolution
        The search itself: costs, transfer rates and the single-task baseline.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` marks the columns that each task keeps.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> select_features(toy_family()[:2], evaluations=80).search
    Evolution('mfea2', objectives=2, evaluations=80)
    """

    _figure = "chosen_columns"

    selected: pd.DataFrame
    selected_alone: pd.DataFrame
    search: Evolution
    notes: tuple[str, ...]

    def _fields(self) -> dict[str, Any]:
        together, alone = (
            {name: kept.index[kept].tolist() for name, kept in frame.iterrows()}
            for frame in (self.selected, self.selected_alone)
        )
        own = {"selected": together, "selected_alone": alone, "search": self.search.to_dict()}
        return super()._fields() | own


def select_features(
    tasks: Iterable[Task],
    method: str = "mfea2",
    *,
    test: Iterable[Task] | None = None,
    estimator: Any = None,
    penalty: float = 0.005,
    evaluations: int | None = None,
    population: int = 20,
    rate: float = 0.3,
    prior: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> FeatureSelection:
    """Find the columns that each task needs, by :func:`evolve` over sets of columns.

    A set's cost is its validation loss on the training rows, plus ``penalty`` for each column.
    The sets found are then tested on rows that the search never saw.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks over the same columns, each with two or more classes.
    method, population, rate
        As in :func:`evolve`.
    test : iterable of Task or None
        Held-out rows of the same tasks, in the same order. None holds out 30% of ``tasks``.
    estimator : scikit-learn classifier or None
        Scores a set of columns by its 3-fold error. None is much faster: the leave-one-out
        Brier score of nearest neighbours, on about 400 rows of each task.
    penalty : float
        The loss that a column must save to be worth keeping. It shrinks with the Gini impurity of
        uneven classes, which leave less loss to save.
    evaluations : int or None
        The budget of all tasks together. None allows 25 generations.
    prior : "similarity", SimilarityPrior, DataFrame, array or None
        As in :func:`evolve`. "similarity" measures it on the training rows.
    seed : int
        Seeds the split and the searches.
    n_jobs : int or None
        The number of workers that measure the similarity. The search itself uses one.
    progress : callable, bool or None
        Called with (evaluations spent, evaluations in all). True shows a bar.

    Returns
    -------
    FeatureSelection
        The columns that each task keeps, and its test accuracy with them.

    References
    ----------
    .. [1] Bali, Ong, Gupta and Tan, "Multifactorial evolutionary algorithm with online transfer
       parameter estimation: MFEA-II", IEEE Transactions on Evolutionary Computation 24(1), 2020.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> tasks = toy_family(100, noise_columns=1)[:2]
    >>> select_features(tasks, evaluations=80).selected
            x1    x2  noise1
    task
    0°    True  True   False
    4°    True  True   False
    """
    held = hold_out(tasks, test, check_seed(seed), one_class=False, as_given=estimator is not None)
    train, names, features = held.train.tasks, held.train.names, held.train.encoder.features
    check_choice("method", method, EVOLUTION_METHODS)
    check_number("penalty", penalty, 0)
    if evaluations is None:
        evaluations = _GENERATIONS * check_integer("population", population, 2) * len(train)
    if isinstance(prior, str):
        check_choice("prior", prior, ["similarity"])
        prior = similarity_prior(train, seed=seed, n_jobs=n_jobs)

    column_of, columns = pd.factorize(pd.Index([feature.column for feature in features]))
    scorers: list[NeighbourScorer | EstimatorScorer] = []
    objectives, notes = [], list(held.notes)
    for k, task in enumerate(train):
        X, groups, times = held.train.X[k], held.train_groups[k], held.train.times[k]
        rows = EncodedTask(task.name, X, task.codes, column_of, groups, times)
        if estimator is None:
            scorers.append(NeighbourScorer(rows, seed))
            if len(task) > _MOST_ROWS:
                notes.append(note("sampled voters", task.name, rows=_MOST_ROWS))
        else:
            scorers.append(EstimatorScorer(rows, estimator, seed))
        cost = _cost(scorers[k], penalty * _evenness(task.codes))
        objectives.append(Objective(cost, [(0, 1)] * len(columns), task.name))
    search = evolve(
        objectives,
        method,
        evaluations=evaluations,
        population=population,
        rate=rate,
        prior=prior,
        seed=seed,
        progress=progress,
    )

    def right(masks: Booleans) -> list[Booleans]:
        """Return which of each task's test rows its columns classify rightly."""
        return [
            held.decide(scorer.votes(masks[k], held.X_test[k]), scorer.codes) == held.true_codes(k)
            for k, scorer in enumerate(scorers)
        ]

    together, alone = (
        _mask(np.array(list(found.solutions.values())))
        for found in (search, search.alone or search)
    )
    all_columns = [held.score(k, rows) for k, rows in enumerate(right(np.ones_like(together)))]
    index = pd.Index(names, name="task")
    notes += [
        note("no columns", name)
        for name, kept in zip(names, together, strict=True)
        if not kept.any()
    ]
    return FeatureSelection(
        **measure_gains(
            held, right(alone), right(together), searched=True, all_columns=all_columns
        ),
        selected=pd.DataFrame(together, index, columns)[held.train.encoder.columns],
        selected_alone=pd.DataFrame(alone, index, columns)[held.train.encoder.columns],
        search=search,
        notes=(*notes, *search.notes),
    )


def _mask(genes: Floats) -> Booleans:
    """Return the columns that the genes keep."""
    return genes > 0.5


def _evenness(codes: Integers) -> float:
    """Return the classes' Gini impurity, 1 − Σ p², over that of as many even classes."""
    shares = np.bincount(codes) / len(codes)
    return float((1 - shares @ shares) / (1 - 1 / len(shares)))


def _cost(scorer: NeighbourScorer | EstimatorScorer, penalty: float) -> Callable[[Floats], float]:
    known: dict[bytes, float] = {}

    def cost(genes: Floats) -> float:
        mask = _mask(genes)
        key = mask.tobytes()
        if key not in known:
            known[key] = scorer.loss(mask) + penalty * int(mask.sum())
        return known[key]

    return cost


@dataclass(frozen=True, eq=False)
class EncodedTask:
    """A task's encoded training rows. ``column_of`` gives each feature's raw column."""

    name: str
    X: Floats
    codes: Integers
    column_of: Integers
    groups: Integers | None = None
    times: Floats | None = None


class NeighbourScorer:
    """Votes of the √n nearest rows, and of all that tie with the last of them.

    In the loss, only earlier rows of other groups vote for a row.
    """

    def __init__(self, rows: EncodedTask, seed: int) -> None:
        chosen = draw_rows(rows.codes, _MOST_ROWS, seed)
        self.column_of = rows.column_of
        self.scaler = StandardScaler().fit(rows.X)
        # A column counts as much as any other, however many features encode it.
        self.weights = 1 / np.sqrt(np.bincount(rows.column_of)[rows.column_of])
        self.X = self._place(rows.X[chosen])
        self.codes = rows.codes[chosen]
        self.labels = np.eye(rows.codes.max() + 1)[self.codes]
        groups = chosen if rows.groups is None else rows.groups[chosen]
        barred = groups[:, None] == groups
        if rows.times is not None and np.ptp(rows.times[chosen]):
            barred |= rows.times[chosen, None] <= rows.times[chosen]
        if barred.all():
            barred = np.eye(len(chosen), dtype=bool)
        voters = np.sum(~barred, axis=1)
        self.neighbours = max(min(round(math.sqrt(len(chosen))), voters.max()), 1)
        self.judged = np.flatnonzero(voters >= min(self.neighbours, voters.max()))
        self.barred = np.nonzero(barred[self.judged])

    def loss(self, mask: Booleans) -> float:
        """Return the Brier score, from 0 to 1, of the raw columns marked in ``mask``."""
        distances = self._distances(mask, self.X[self.judged])
        distances[self.barred] = np.inf
        errors = self._vote(distances) - self.labels[self.judged]
        return float((errors**2).sum(axis=1).mean() / 2)

    def votes(self, mask: Booleans, X: Floats) -> Floats:
        """Return each class's share of the votes, of shape (rows, classes)."""
        chunks = np.array_split(self._place(X), math.ceil(len(X) / _CHUNK))
        return np.concatenate([self._vote(self._distances(mask, chunk)) for chunk in chunks])

    def _place(self, X: Floats) -> Floats:
        return np.asarray(self.scaler.transform(X) * self.weights)

    def _distances(self, mask: Booleans, X: Floats) -> Floats:
        used = mask[self.column_of]
        return cdist(X[:, used], self.X[:, used], "sqeuclidean")

    def _vote(self, distances: Floats) -> Floats:
        last = self.neighbours - 1
        reach = np.partition(distances, last, axis=1)[:, last, None]
        votes = (distances <= reach * (1 + 1e-9)) @ self.labels  # ties, but for rounding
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
        self.rows, self.codes, self.estimator = rows, rows.codes, seeded_clone(estimator, seed)
        self.splits = inner_splits(3, seed, rows.groups, rows.times, rows.codes)

    def loss(self, mask: Booleans) -> float:
        X, codes = self.rows.X, self.rows.codes
        wrong = [self._fit_predict(mask, s.train, X[s.test]) != codes[s.test] for s in self.splits]
        return float(np.concatenate(wrong).mean())

    def votes(self, mask: Booleans, X: Floats) -> Floats:
        """Return a vote for the class that is predicted, of shape (rows, classes)."""
        chosen = self._fit_predict(mask, np.ones(len(self.rows.X), dtype=bool), X)
        return np.asarray(np.eye(self.rows.codes.max() + 1)[chosen])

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
