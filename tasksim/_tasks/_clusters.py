"""Loose clusters of close rows, such as one patient's noisy visits, and rows that lie in them."""

from __future__ import annotations

import numpy as np
from scipy.cluster import hierarchy

from tasksim._base import Array, Floats, Integers
from tasksim._columns import pattern_numbers
from tasksim._tasks._copies import RowValues
from tasksim._tasks._task import Task

#: Rows whose neighbours are compared with them, before any clustering.
_PROBES = 128
#: A row's nearest neighbour must share this much more of the label's variance than distant ones.
_LOCAL_SHARE = 0.25
#: Distant neighbours lie at these shares of the rows, beyond an individual's own.
_DISTANT = (0.1, 0.3)
#: Ward's method takes quadratic time. Further rows join the cluster of their nearest row.
_MOST_ROWS = 2000
_FEWEST_ROWS = 40
#: Up to this many clusters are kinds, such as species, and not individuals.
_KINDS = 5
#: Clusters are real if the gap statistic has a knee this high. Sixty published tables of
#: independent rows stayed under 0.1.
_KNEE = 0.11
#: In n rows, chance seldom makes a knee higher than this over √n.
_KNEE_NOISE = 1.7
#: A number of clusters is as good as the best if it has this share of its height.
_NEARLY_BEST = 0.8
#: Clumps of alike rows are the classes themselves if a class has fewer than this many.
_CLUMPS_A_CLASS = 2.5
#: A row lies among others if it is no further from them than this many times their own spacing.
_REACH = 1.5
#: Inputs tell a row's group or time if its nearest row has the same in this share of cases.
_TOLD_SHARE = 0.4


def clusters(rows: RowValues, Y: Floats, groups: Integers) -> Integers | None:
    """Number the clusters of rows, or return None if there are none that the labels follow.

    ``Y`` holds the centred labels, of total variance 1. The number of clusters comes from the gap
    statistic of Tibshirani, Walther and Hastie (2001), against normal rows of equal covariance.
    """
    rng = np.random.default_rng(0)
    points = rows.normal_scores(rng)
    if points is None or _local_share(points.T, Y, groups, rng) < _LOCAL_SHARE:
        return None
    distinct = np.unique(pattern_numbers(rows.values.T), return_index=True)[1]
    sample = points.T[rng.permutation(distinct)[:_MOST_ROWS]]
    if len(sample) < _FEWEST_ROWS:
        return None
    normal = rng.multivariate_normal(np.zeros(len(points)), np.cov(sample.T), len(sample))
    tree, reference = hierarchy.ward(sample), hierarchy.ward(normal)
    # A merge at height h adds h² / 2 to the sum of squares. Entry k - 1 is for k clusters.
    own, expected = (np.cumsum(each[:, 2] ** 2)[::-1] for each in (tree, reference))
    sizes = np.arange(_KINDS, len(sample) // 2)
    gaps = np.log(expected[sizes - 1] / np.maximum(own[sizes - 1], 1e-12))
    # On a curved surface the gap grows steadily with log k. Clusters make a knee above that line.
    knee = gaps - np.interp(np.log(sizes), np.log(sizes[[0, -1]]), gaps[[0, -1]])
    if min(knee.max(), gaps[knee.argmax()]) < max(_KNEE, _KNEE_NOISE / np.sqrt(len(sample))):
        return None
    # To split one individual leaks, and to merge two does not, so err toward fewer clusters.
    fewest = sizes[np.argmax(knee >= _NEARLY_BEST * knee.max())]
    numbers = hierarchy.fcluster(tree, fewest, "maxclust")
    return np.asarray(numbers[_nearest(sample, points.T)[1]])


def _local_share(points: Floats, Y: Floats, groups: Integers, rng: np.random.Generator) -> float:
    """Return how much more a row's label agrees with its nearest row's than with distant ones'."""
    probes = rng.permutation(len(points))[:_PROBES]
    distances = np.square(points).sum(axis=1) - 2 * points[probes] @ points.T
    distances[groups[probes, None] == groups] = np.inf
    ranks = np.r_[0, np.linspace(*_DISTANT, 20) * len(points)].astype(int)
    ranked = np.argsort(distances, axis=1)[:, ranks]
    agreement = np.einsum("pc,prc->r", Y[probes], Y[ranked]) / len(probes)
    return float(agreement[0] - agreement[1:].mean())


def are_classes(task: Task, joined: Integers, before: Integers) -> bool:
    """Return whether alike rows clump because their classes are far apart."""
    if len(task.classes) < 2:
        return False
    most = _CLUMPS_A_CLASS * len(task.classes)
    return _clumps(joined) < most <= _clumps(before)


def _clumps(numbers: Integers) -> float:
    """Return the number of equal groups that two random rows would share as often."""
    return float(len(numbers) ** 2 / np.square(np.bincount(numbers)).sum())


def counterparts(target: Floats, source: Floats, keys: Array, tolerance: float) -> Integers:
    """Return the target's nearest row to each of the source's, or -1 if none is near.

    None is, unless the inputs tell the target's ``keys``: most of its own rows must have their
    nearest row's key, give or take ``tolerance``.
    """
    none = np.full(len(source), -1)
    if len(target) < 2:
        return none
    spread = target.std(axis=0)
    spread[spread == 0] = 1
    spacing, own = _nearest(target / spread, None)
    if np.mean(np.abs(keys[own] - keys) <= tolerance) < _TOLD_SHARE:
        return none
    distances, theirs = _nearest(target / spread, source / spread)
    return np.where(distances <= _REACH * np.quantile(spacing, 0.95), theirs, none)


def _nearest(points: Floats, queries: Floats | None) -> tuple[Floats, Integers]:
    """Return each query's distance and nearest point; for None, each point's nearest other one."""
    from sklearn.neighbors import NearestNeighbors

    distances, positions = NearestNeighbors(n_neighbors=1).fit(points).kneighbors(queries)
    return distances[:, 0], positions[:, 0]
