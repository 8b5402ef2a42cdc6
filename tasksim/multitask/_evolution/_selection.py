"""Choose each task's columns, with all tasks searching together."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Booleans,
    Floats,
    Progress,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    distinct_names,
)
from tasksim._columns import matching_classes
from tasksim._tasks import Task
from tasksim.multitask._affinity import check_affinity
from tasksim.multitask._evolution._objective import Objective
from tasksim.multitask._evolution._scorers import (
    EncodedTask,
    EstimatorScorer,
    NeighbourScorer,
    SubsetScorer,
)
from tasksim.multitask._evolution._search import EVOLUTION_METHODS, Evolution, evolve
from tasksim.multitask._gains import Gains, hold_out, measure_gains
from tasksim.multitask._prior import similarity_prior

_GENERATIONS = 25
#: A column is kept where its gene exceeds this.
_KEEP_ABOVE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSelection(Gains):
    """The result of :func:`select_features`.

    Attributes
    ----------
    selected, selected_alone : DataFrame of bool
        Whether each task (row) keeps each column, searching together and searching alone.
    table, gain, gain_low, gain_high, outcome, warnings
        As in :class:`Gains`. The table also holds the test accuracy with ``all_columns``.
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

    def _method_fields(self) -> dict[str, Any]:
        together, alone = (
            {name: kept.index[kept].tolist() for name, kept in frame.iterrows()}
            for frame in (self.selected, self.selected_alone)
        )
        return {
            "selected": together,
            "selected_alone": alone,
            "search": self.search.to_dict(),
        }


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
    progress: Progress | None = None,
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
        Brier score of nearest neighbours, on at most 400 rows of each task.
    penalty : float
        The loss that a column must save to be worth keeping.
    evaluations : int or None
        The budget of all tasks together. None allows 25 generations.
    prior : "similarity", SimilarityPrior, DataFrame, array or None
        As in :func:`evolve`. "similarity" measures it on the training rows.
    seed : int
        Seeds the split and the searches.
    n_jobs : int or None
        The number of workers that measure the similarity. The search itself uses one.
    progress : callable or None
        Called with (evaluations spent, evaluations in all).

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
    held = hold_out(tasks, test, check_seed(seed), one_class=False)
    train, encoder = held.train, held.encoder
    names = distinct_names([task.name for task in train])
    method, penalty = (
        check_choice("method", method, EVOLUTION_METHODS),
        check_number("penalty", penalty, 0),
    )
    if evaluations is None:
        evaluations = _GENERATIONS * check_integer("population", population, 2) * len(train)
    if isinstance(prior, str):
        check_choice("prior", prior, ["similarity"])
        prior = similarity_prior(train, seed=seed, n_jobs=n_jobs)
    if prior is not None:
        prior = check_affinity("prior", prior, names)

    columns = list(dict.fromkeys(feature.column for feature in encoder.features))
    column_of = np.array([columns.index(feature.column) for feature in encoder.features])
    scorers: list[SubsetScorer] = []
    for name, task, groups in zip(names, train, held.train_groups, strict=True):
        X = encoder.transform(task.X)
        rows = EncodedTask(name, X, task.codes, column_of, groups, task.times)
        scorers.append(
            NeighbourScorer(rows, seed)
            if estimator is None
            else EstimatorScorer(rows, estimator, seed)
        )
    objectives = [
        Objective(_cost(scorer, penalty), [(0, 1)] * len(columns), name)
        for scorer, name in zip(scorers, names, strict=True)
    ]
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

    index = pd.Index(names, name="task")
    together, alone = (
        pd.DataFrame(_mask(np.array(list(found.solutions.values()))), index, columns)
        for found in (search, search.alone or search)
    )
    right: list[list[Booleans]] = [[], [], []]
    for name, scorer, task, rest in zip(names, scorers, train, held.test, strict=True):
        X, truth = encoder.transform(rest.X), matching_classes(rest.y, task.classes)
        masks = alone.loc[name], together.loc[name], np.ones(len(columns))
        for outcomes, mask in zip(right, masks, strict=True):
            outcomes.append(scorer.predict(np.asarray(mask, dtype=bool), X) == truth)
    gains = measure_gains(train, right[0], right[1], held.test_groups)
    gains[0]["all_columns"] = [outcomes.mean() for outcomes in right[2]]

    notes = list(held.notes)
    notes += [note for scorer in scorers for note in scorer.notes]
    notes += [
        f"{name}: no set of columns did better than always guessing the commonest class."
        for name in index[~together.any(axis=1)]
    ]
    notes += search.notes
    return FeatureSelection(*gains, together, alone, search, tuple(notes), warnings=held.warnings)


def _mask(genes: Floats) -> Booleans:
    return genes > _KEEP_ABOVE


def _cost(scorer: SubsetScorer, penalty: float) -> Callable[[Floats], float]:
    known: dict[bytes, float] = {}

    def cost(genes: Floats) -> float:
        mask = _mask(genes)
        if (key := np.packbits(mask).tobytes()) not in known:
            known[key] = scorer.loss(mask) + penalty * int(mask.sum())
        return known[key]

    return cost
