"""Which classes are alike: ETS between tasks that each tell one class from the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from scipy.special import ndtri
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import StandardScaler

from tasksim._base import (
    Floats,
    InputError,
    Integers,
    Note,
    ProgressOption,
    Result,
    check_integer,
    check_seed,
    child_seeds,
    distinct_names,
    listing,
    run_jobs,
)
from tasksim._tasks import PreparedTasks, Task, check_tasks, prepare
from tasksim.rules import Rule, Tree, as_rule
from tasksim.similarity._cells import target_by_source
from tasksim.similarity._empirical import agreement, revote, rule_notes

#: The rule of Figure 3.
DEFAULT_RULE = Tree(max_depth=6)
FEWEST_ROWS = 10
MOST_CLASSES = 100
#: The most rows drawn of a class, unless the caller says otherwise.
_DEFAULT_ROWS = 300
#: A class with fewer rows than this gets a note.
_FEW_ROWS = 50
_MOST_LISTED = 12
#: Values of ETS this close tie for the nearest neighbour.
_TIE = 1e-9
#: This many of the closest pairs are tested.
_PAIRS_TESTED = 3
#: With classes that are equally far apart, some pair is called alike at most about this often.
_FALSE_ALARMS = 0.05
#: A pair is alike only if it is within this share of the usual distance, which scaling can move.
_CLOSER = 0.85
#: Distances are measured between about this many rows, with this many bootstrap draws.
_DISTANCE_ROWS = 3_000
_DRAWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class ClassSimilarity(Result):
    """The result of :func:`class_similarity`.

    Attributes
    ----------
    ets : DataFrame
        Target classes in rows, source classes in columns, named as text.
    notes : tuple of str
        What a reader should know before trusting the numbers.
    closest : DataFrame
        The three pairs whose rows lie closest: ``first``, ``second``, their mean ``ets`` both ways,
        the ``chance`` level that shuffled labels give it, their energy ``distance`` as a share of
        the other pairs' median, and whether they are ``alike``: closer than that beyond noise.
    closeness : DataFrame
        For each pair, m / (m + its energy distance), with m the median pair's. So 1 is the same
        rows, and 0.5 is typical.

    Notes
    -----
    ``plot()`` draws ETS with the alike pairs outlined, ``plot(kind="closeness")`` the closeness by
    which they are named, and ``plot(kind="dendrogram")`` the tree of ``linkage``. ``to_dict()`` is
    what ``tasksim classes --json`` prints.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> result = class_similarity(Task(*load_iris(return_X_y=True)), repeats=1)
    >>> result.ets.shape, result.linkage.shape
    ((3, 3), (2, 4))
    """

    ets: pd.DataFrame
    notes: tuple[str, ...]
    closest: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    closeness: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)

    _figure = "class_figure"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(classes={len(self.ets)})"

    @property
    def headline(self) -> str:
        """Which pairs are closer than the others, in words."""
        alike = [row for row in self.closest.to_dict("records") if row["alike"]]
        if not alike:
            return "No pair is clearly more alike than the others."
        pairs = "; ".join(f"{row['first']} and {row['second']}" for row in alike)
        if len(alike) == 1:
            return f"{pairs} are more alike than the typical pair."
        return f"These are more alike than the typical pair: {pairs}."

    @property
    def nearest(self) -> pd.Series[Any]:
        """Each class's nearest neighbour: the other class of greatest ETS as its source."""
        return nearest(self.ets)

    @property
    def linkage(self) -> Floats:
        """SciPy's average linkage, with 1 minus the mean of both directions as distance."""
        from scipy.cluster.hierarchy import linkage

        values = self.ets.to_numpy()
        distances = (1 - (values + values.T) / 2)[np.triu_indices(len(values), 1)]
        return np.asarray(linkage(distances, "average", optimal_ordering=True))

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``ets``."""
        return self.ets.copy()

    def _fields(self) -> dict[str, Any]:
        return {
            "tasks": list(self.ets.index),
            "headline": self.headline,
            "ets": self.ets.to_numpy(),
            "nearest": self.nearest.to_dict(),
            "linkage": self.linkage,
            "closest": self.closest.to_dict("records"),
            "closeness": self.closeness.to_numpy(),
        }


def class_similarity(
    task: Task,
    rule: Any = None,
    *,
    classes: Iterable[Any] | None = None,
    max_rows: int | None = None,
    repeats: int = 3,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> ClassSimilarity:
    """Measure how alike the classes of one task are.

    For each pair, both classes become two-class tasks against a pool of all other classes, and
    ETS is measured both ways: near 0.5 the source is no help, and at 1 it is all the help there is.

    Parameters
    ----------
    task : Task
        Three or more classes. Those with fewer than 10 rows only join the pool.
    rule : Rule, str, estimator or None
        How cells are learned. None is ``rules.Tree(max_depth=6)``, as for Figure 3.
    classes : iterable or None
        The labels to compare; all by default. The others still join the pool.
    max_rows : int or None
        The most rows drawn of a class, 300 by default. As many are drawn from
        the pool.
    repeats : int
        How many draws are averaged.
    seed : int
        Seeds the draws and the rule.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (pairs done, pairs in all). True shows a bar.

    Returns
    -------
    ClassSimilarity
        ETS between the classes, and each one's nearest neighbour.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.1.2.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris()
    >>> result = class_similarity(Task(iris.data, iris.target_names[iris.target]))
    >>> result.nearest["virginica"]
    'versicolor'
    """
    (task,) = check_tasks([task])
    rule, seed = DEFAULT_RULE if rule is None else as_rule(rule), check_seed(seed)
    if max_rows is None:
        max_rows = _DEFAULT_ROWS
    max_rows = check_integer("max_rows", max_rows, FEWEST_ROWS)
    repeats = check_integer("repeats", repeats, 1)
    names = distinct_names([str(label) for label in task.classes.tolist()])
    chosen, notes = _choose(task, names, classes)
    prepared = prepare([task], seed, as_given=rule.users_own).within_memory()
    pairs = list(combinations(chosen, 2))
    shared = prepared.X[0], prepared.tasks[0].codes, rule, max_rows, repeats, seed
    scores = run_jobs(_measure_pair, pairs, *shared, n_jobs=n_jobs, progress=progress)

    ets, trivial = np.eye(len(names)), set()
    for (a, b), (values, constant) in zip(pairs, scores, strict=True):
        ets[a, b], ets[b, a] = values
        trivial |= constant
    frame = target_by_source(ets[np.ix_(chosen, chosen)], [names[code] for code in chosen])
    notes += trivial_notes([names[code] for code in sorted(trivial)]) + tie_notes(frame)
    one_against_rest = prepared.X[0], (prepared.tasks[0].codes == chosen[0]).astype(int)
    notes = [*prepared.notes, *rule_notes(rule, one_against_rest, seed), *notes]
    shuffled, records = np.random.default_rng(seed).permutation(prepared.tasks[0].codes), []
    measured = _measured_classes(prepared, chosen)
    draws = _energy_distances(prepared, measured)
    for a, b, distance, alike in _closest(draws, measured, pairs):
        chance = _measure_pair((a, b), prepared.X[0], shuffled, rule, max_rows, repeats, seed)[0]
        mean = (ets[a, b] + ets[b, a]) / 2
        records.append((names[a], names[b], mean, chance.mean(), distance, alike))
    columns = ["first", "second", "ets", "chance", "distance", "alike"]
    places = np.searchsorted(measured, chosen)
    closeness = target_by_source(_closeness(draws[0])[np.ix_(places, places)], list(frame.index))
    closest = pd.DataFrame(records, columns=columns)
    return ClassSimilarity(frame, tuple(notes), closest=closest, closeness=closeness)


def _measured_classes(prepared: PreparedTasks, chosen: list[int]) -> list[int]:
    """Return the chosen classes and the common ones, which show how far apart pairs usually are."""
    counts = np.bincount(prepared.tasks[0].codes)
    common = np.argsort(-counts, kind="stable")[: min(MOST_CLASSES, np.sum(counts >= FEWEST_ROWS))]
    return sorted({*common.tolist(), *chosen})


def _closeness(distances: Floats) -> Floats:
    """Turn the distances of all pairs into a square matrix that is 0.5 at their median."""
    distances = np.maximum(distances, np.finfo(float).tiny)
    usual = np.median(distances)
    return np.asarray(usual / (usual + squareform(distances)))


def _closest(
    draws: Floats, classes: list[int], pairs: list[tuple[int, int]]
) -> Iterator[tuple[int, int, float, bool]]:
    """Yield the closest pairs, their relative distance, and whether it is small beyond noise.

    ETS cannot say this: any two classes that are easy to tell from their pool score high.
    """
    places = {frozenset(pair): k for k, pair in enumerate(combinations(classes, 2))}
    ranked = sorted(pairs, key=lambda pair: draws[0, places[frozenset(pair)]])
    for a, b in ranked[:_PAIRS_TESTED]:
        place = places[frozenset((a, b))]
        others = np.delete(draws, place, axis=1) if len(places) > 1 else draws
        own, usual = draws[:, place], np.quantile(others, 0.5, axis=1, method="lower")
        margin = -ndtri(_FALSE_ALARMS / len(pairs)) * np.std(usual - own)
        distance = max(own[0] / usual[0], 0) if usual[0] > 0 else 1
        yield a, b, float(distance), bool(max(own[0], 0) + margin < _CLOSER * usual[0])


def _energy_distances(prepared: PreparedTasks, classes: list[int]) -> Floats:
    """Return 2 E|a − b| − E|a − a′| − E|b − b′| for each pair of classes, on standardised columns.

    The shape is (1 + draws, pairs): the estimates, and then a multiplier bootstrap of the groups.
    """
    rng, codes = np.random.default_rng(prepared.seed), prepared.tasks[0].codes
    each = _DISTANCE_ROWS // len(classes)
    members = [rng.permutation(np.flatnonzero(codes == code))[:each] for code in classes]
    scaler = StandardScaler().fit(prepared.X[0][np.concatenate(members)])
    X = [scaler.transform(prepared.X[0][rows]) for rows in members]
    means = np.zeros((1 + _DRAWS, len(classes), len(classes)))
    for a, rows in enumerate(members):
        # Each row's mean distance to each class, leaving the row's group out of its own class.
        groups = np.unique(prepared.groups.numbers[0][rows], return_inverse=True)[1]
        reach = np.array([euclidean_distances(X[a], other).mean(axis=1) for other in X]).T
        apart = np.not_equal.outer(groups, groups)
        reach[:, a] = np.sum(euclidean_distances(X[a]) * apart, axis=1) / apart.sum(axis=1).clip(1)
        multipliers = rng.standard_normal((_DRAWS, groups.max() + 1))[:, groups]
        means[:, a] = reach.mean(axis=0) / 2
        means[1:, a] += multipliers @ (reach - reach.mean(axis=0)) / len(rows)
    means = means + means.transpose(0, 2, 1)
    first, second = np.triu_indices(len(classes), 1)
    return 2 * means[:, first, second] - means[:, first, first] - means[:, second, second]


def _choose(
    task: Task, names: list[str], classes: Iterable[Any] | None
) -> tuple[list[int], list[str]]:
    """Return the positions of the classes to compare, and notes on them."""
    counts = np.bincount(task.codes)
    wanted = list(range(len(names)))
    if classes is not None:
        given = [str(label) for label in ([classes] if isinstance(classes, str) else classes)]
        unknown = [label for label in given if label not in names]
        if unknown:
            raise InputError(f"{task.name} has no class {unknown[0]!r}. It has {_listed(names)}.")
        wanted = [names.index(label) for label in dict.fromkeys(given)]
    chosen = [code for code in wanted if counts[code] >= FEWEST_ROWS]
    if len(chosen) < 2 or len(task) - np.sort(counts[chosen])[-2:].sum() < FEWEST_ROWS:
        raise InputError(
            f"{task.name}: comparing classes needs two with at least {FEWEST_ROWS} rows each, and "
            f"as many rows of other classes to set them against. It has {len(names):,} classes; "
            f"{len(chosen)} of those asked for are that large. Choose a label with three or more "
            "common values."
        )
    if len(chosen) > MOST_CLASSES:
        raise InputError(
            f"{task.name} has {len(chosen):,} classes, and at most {MOST_CLASSES} are compared at "
            "once. Choose some of them, or cut a numeric label into ranges."
        )
    rare = [names[code] for code in wanted if code not in chosen]
    few = [names[code] for code in chosen if counts[code] < _FEW_ROWS]
    notes = _about(rare, f"Too rare to compare, with under {FEWEST_ROWS} rows", "rare classes")
    noisy = f"Under {_FEW_ROWS} rows, so ETS is noisy, and runs high as the target"
    return chosen, notes + _about(few, noisy, "small classes")


def _measure_pair(
    pair: tuple[int, int],
    X: Floats,
    codes: Integers,
    rule: Rule,
    max_rows: int,
    repeats: int,
    seed: int,
) -> tuple[Floats, set[int]]:
    """Return ETS with each class as the target, and those whose own rule was constant."""
    rng = np.random.default_rng([seed, *sorted(pair)])
    members = {code: np.flatnonzero(codes == code) for code in sorted(pair)}
    others = np.flatnonzero(~np.isin(codes, pair))
    ets, trivial = np.zeros((repeats, 2)), set()
    for scores in ets:
        pool = rng.choice(others, min(max_rows, len(others)), replace=False)
        tasks = {
            code: against_pool(
                X[rng.choice(rows, min(len(rows), len(pool)), replace=False)], X[pool]
            )
            for code, rows in members.items()
        }
        # A new seed each time: where several columns split equally well, the seed decides.
        seeds = zip(tasks, child_seeds(rng, len(tasks)), strict=True)
        fitted = {code: rule.fit(*tasks[code], child) for code, child in seeds}
        for position, (target, source) in enumerate((pair, pair[::-1])):
            own = revote(fitted[target], *tasks[target])
            scores[position] = agreement(own, revote(fitted[source], *tasks[target]))
            if not np.ptp(own):
                trivial.add(target)
    return ets.mean(axis=0), trivial


def against_pool(members: Floats, pool: Floats) -> tuple[Floats, Integers]:
    """Return a balanced two-class task in which a member (1) and a pooled row (0) take turns."""
    count = min(len(members), len(pool))
    rows = np.stack([members[:count], pool[:count]], axis=1).reshape(2 * count, -1)
    return rows, np.tile([1, 0], count)


def nearest(ets: pd.DataFrame) -> pd.Series[Any]:
    """Return each row's greatest column off the diagonal; the first, if several tie."""
    return pd.Series(ets.columns[_leaders(ets).argmax(axis=1)], ets.index, name="nearest")


def all_nearest(ets: pd.DataFrame) -> pd.Series[Any]:
    """Return, for each row, a tuple of all the columns that tie as its nearest."""
    return pd.Series([tuple(ets.columns[row]) for row in _leaders(ets)], ets.index, name="nearest")


def tie_notes(ets: pd.DataFrame) -> list[str]:
    """Return a note if any nearest neighbour is one of several."""
    tied = list(ets.index[_leaders(ets).sum(axis=1) > 1])
    return _about(tied, "Several sources tie, so these have no one nearest neighbour", "ties")


def trivial_notes(names: list[str]) -> list[str]:
    """Return a note on targets whose own rule predicted one class."""
    remark = (
        "The rule could not always tell these from the pool, so ETS with them as the target says "
        "little, and a finer rule may help"
    )
    return _about(names, remark, "trivial classes")


def _leaders(ets: pd.DataFrame) -> Any:
    values = np.where(np.eye(len(ets), dtype=bool), -np.inf, ets.to_numpy())
    return values >= values.max(axis=1, keepdims=True) - _TIE


def _about(names: list[str], remark: str, kind: str) -> list[str]:
    """Return a note that lists these classes, if there are any."""
    return [Note(f"{remark}: {_listed(names)}.", kind=kind)] if names else []


def _listed(names: list[str]) -> str:
    return listing(names, _MOST_LISTED, quoted=False)
