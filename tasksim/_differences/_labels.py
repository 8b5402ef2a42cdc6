"""Match the classes of two tables, and notice labels that are swapped, renamed, merged or split.

A class is recognised by its rows: by the mean of what both tables' models say of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import optimize, sparse

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import match_values
from tasksim._differences._rows import PooledRows
from tasksim._differences._wording import label_sentence

#: One class resembles another if that is this many standard errors clearer than the alternative.
_CLEAR = 2.5
#: A swapped class lies at least this far along the way from its namesake to the other class.
_SWAPPED = 0.7
#: A renamed class's squared distance from its match is at most this share of that from any other.
_RENAMED = 0.1
#: Where the tables have different numbers of classes, the match may be just a part of it.
_PART = 0.5
#: With no name in common, matches are at most this share as far apart as they are from the rest.
_REGROUPED = 0.2
#: A merged class exceeds one of its parts by at least this share of the other.
_TAKEN_IN = 0.3
#: Beside classes that match by name, one is taken as renamed or merged only if this share of its
#: rows lies where both tables have rows.
_COVERED = 0.5
#: A class is recognised by its rows if it has so many, and is among so many of the commonest.
_FEWEST_ROWS = 5
_MOST_KNOWN = 100


@dataclass(frozen=True)
class LabelChange:
    """A way in which two tables' labels do not correspond.

    Attributes
    ----------
    kind : {"swapped", "renamed", "merged", "split", "unmatched"}
        "merged" means that the target has one class for several of the source's, and "split"
        the reverse. An "unmatched" class is in one table only.
    target, source : tuple
        The labels concerned. If swapped or renamed, those at one position mean the same.
    sentence : str
        The change in words.

    Examples
    --------
    >>> import tasksim
    >>> source = tasksim.distributions.xor().sample(200, seed=0)
    >>> target = tasksim.distributions.xor().sample(200, seed=1)
    >>> change = tasksim.differences(target.relabel(1 - target.y), source).labels[0]
    >>> change.kind, change.target, change.source
    ('swapped', (0, 1), (1, 0))
    """

    kind: Literal["swapped", "renamed", "merged", "split", "unmatched"]
    target: tuple[Any, ...]
    source: tuple[Any, ...]
    sentence: str


@dataclass(frozen=True, eq=False)
class Matching:
    """One list of classes for both tables. Swapped labels are taken at their word.

    ``common`` gives each of the target's classes, then each of the source's, its place in
    ``names``.
    """

    names: list[Any]
    common: Integers
    changes: tuple[LabelChange, ...]


class _Profiles:
    """The rows of each class: the target's classes are numbered first, then the source's."""

    def __init__(self, rows: PooledRows, codes: Integers, views: Floats, weights: Floats) -> None:
        self._clusters, self._codes = rows.clusters, codes
        self._views, self._weights = views, weights
        sizes = np.bincount(codes, weights > 0)
        place = np.argsort(np.argsort(-sizes, kind="stable"))
        self.known: Booleans = (sizes >= _FEWEST_ROWS) & (place < _MOST_KNOWN)
        self.covered: Booleans = sizes >= _COVERED * np.bincount(codes, rows.scored)
        members = sparse.csr_array((weights, (codes, np.arange(len(codes)))))
        self._totals, self._sums = np.bincount(codes, weights), members @ views

    def mass(self, classes: Sequence[int]) -> float:
        return float(self._totals[list(classes)].sum())

    def centre(self, classes: Sequence[int]) -> Floats:
        return np.asarray(self._sums[list(classes)].sum(axis=0) / (self.mass(classes) or 1.0))

    def distance(self, first: Sequence[int], second: Sequence[int]) -> float:
        return float(np.square(self.centre(first) - self.centre(second)).sum())

    def assign(self, left: Sequence[int], right: Sequence[int]) -> list[tuple[int, int]]:
        """Pair classes so that their total distance is least."""
        costs = np.array([self.distance([a], [b]) for a in left for b in right])
        found = optimize.linear_sum_assignment(costs.reshape(len(left), len(right)))
        return [(left[int(a)], right[int(b)]) for a, b in zip(*found, strict=True)]

    def closer(
        self, classes: Sequence[int], near: Sequence[int], far: Sequence[int], way: float = 0.5
    ) -> float:
        """Return the z-score that ``classes`` lie beyond this part of the way from far to near."""
        along = self._views @ (self.centre(near) - self.centre(far))
        difference, terms = 0.0, np.zeros(len(along))
        for group, factor in ((classes, 1), (near, -way), (far, way - 1)):
            weights = self._weights * np.isin(self._codes, group)
            if not weights.any():
                return 0.0
            weights /= weights.sum()
            difference += float(factor * weights @ along)
            terms += factor * weights * (along - weights @ along)
        return float(difference / np.sqrt(self._clusters.variance(terms) + 1e-18))


def match_classes(
    rows: PooledRows, classes: Sequence[list[Any]], codes: Integers, views: Floats, weights: Floats
) -> Matching:
    """Match classes by name, and the rest by their rows.

    ``codes`` number the target's classes first and then the source's. ``views`` holds what the
    models say of each row, and ``weights`` give both tables the same inputs.
    """
    labels, n_target = [*classes[0], *classes[1]], len(classes[0])
    profiles = _Profiles(rows, codes, views, weights)
    found = match_values(*classes)
    named = [(j, n_target + found[name]) for j, name in enumerate(classes[0]) if name in found]
    spare = sorted(set(range(len(labels))).difference(*named))
    left = [j for j in spare if j < n_target and profiles.known[j]]
    right = [k for k in spare if k >= n_target and profiles.known[k]]
    groups = [] if named else _regrouped(profiles, left, right)
    if not groups and (named or len(left) != len(right)):
        groups = [([j], [k]) for j, k in named + _renamed(profiles, left, right, named, n_target)]
    alone = []
    for orphan in spare:
        if not any(orphan in side for group in groups for side in group):
            alone += [] if _join(profiles, groups, orphan, int(orphan >= n_target)) else [orphan]

    def change(kind: Any, ours: Sequence[int], theirs: Sequence[int]) -> LabelChange:
        first, second = (tuple(labels[k] for k in side) for side in (ours, theirs))
        return LabelChange(kind, first, second, label_sentence(kind, first, second, *rows.names))

    single = sorted((a[0], b[0]) for a, b in groups if len(a) == len(b) == 1)
    changes = [
        change(kind, *zip(*pairs, strict=True))
        for kind, pairs in (
            ("swapped", _swapped(profiles, [pair for pair in single if pair in named])),
            ("renamed", [pair for pair in single if pair not in named]),
        )
        if pairs
    ]
    changes += [
        change("merged" if len(b) > len(a) else "split", sorted(a), sorted(b))
        for a, b in groups
        if len(a) + len(b) > 2
    ]
    ours, theirs = [j for j in alone if j < n_target], [k for k in alone if k >= n_target]
    changes += [change("unmatched", ours, theirs)] if alone else []
    groups = sorted(groups + [([j], []) for j in ours]) + [([], [k]) for k in theirs]
    common, names = np.zeros(len(labels), dtype=np.intp), []
    for place, (a, b) in enumerate(groups):
        common[a + b] = place
        names.append(labels[(a if len(a) == 1 else b)[0]])
    return Matching(names, common, tuple(changes))


def _swapped(profiles: _Profiles, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the pairs of classes that match better than their namesakes, in whole cycles."""
    namesake = {j: k for j, k in pairs if profiles.known[j] and profiles.known[k]}
    owner = {k: j for j, k in namesake.items()}
    best = dict(profiles.assign(list(namesake), list(owner)))
    swapped = []
    while best:
        start, match = best.popitem()
        cycle = [(start, match)]
        while owner[match] in best:
            following = owner[match]
            match = best.pop(following)
            cycle.append((following, match))
        if len(cycle) > 1:
            z = [profiles.closer([j], [k], [namesake[j]]) for j, k in cycle]
            far = all(profiles.closer([j], [k], [namesake[j]], _SWAPPED) > 0 for j, k in cycle)
            swapped += cycle if far and sum(z) / len(z) ** 0.5 > 1.5 * _CLEAR else []
    return sorted(swapped)


def _regrouped(
    profiles: _Profiles, left: list[int], right: list[int]
) -> list[tuple[list[int], list[int]]]:
    """Match the classes of tables that share no name, if both divide their rows in the same way.

    Each class of the table with more goes to the nearest of the other's. Both sides of every match
    must then resemble each other, since even a coin toss lies a little nearer to some class.
    """
    few, many = sorted((left, right), key=len)
    if len(few) < 2:
        return []
    if len(few) == len(many):
        nearest = {k: j for j, k in profiles.assign(few, many)}
    else:
        nearest = {k: few[np.argmin([profiles.distance([j], [k]) for j in few])] for k in many}
    groups = [([j], [k for k in many if nearest[k] == j]) for j in few]
    for side, others in ((1, many), (-1, few)):
        views = [(a, b, sorted({*others} - {*b})) for a, b in (group[::side] for group in groups)]
        if not all(a and b for a, b, _ in views):
            return []
        near, far = (sum(profiles.distance(view[0], view[k]) for view in views) for k in (1, 2))
        z = sum(profiles.closer(*view) for view in views) / len(views) ** 0.5
        if z <= _CLEAR or near > _REGROUPED * far:
            return []
    return groups if few is left else [(b, a) for a, b in groups]


def _renamed(
    profiles: _Profiles,
    left: list[int],
    right: list[int],
    named: list[tuple[int, int]],
    n_target: int,
) -> list[tuple[int, int]]:
    """Pair classes that have no namesake, if their rows are alike."""
    pairs, limit = [], _RENAMED if len(left) == len(right) else _PART
    for j, k in profiles.assign(left, right):
        rivals = [(j, b) for _, b in named] + [(a, k) for a, _ in named]
        distances = [profiles.distance([a], [b]) for a, b in rivals if profiles.known[[a, b]].all()]
        # A new class in place of a dropped one lies about as far from it as from any other.
        near = profiles.distance([j], [k]) <= limit * min(distances, default=np.inf)
        if near and (not named or profiles.covered[[j, k]].all()):
            pairs.append((j, k))
    others = range(n_target, len(profiles.known))
    z = [profiles.closer([j], [k], [b for b in others if b != k]) for j, k in pairs]
    return pairs if sum(z) > _CLEAR * len(z) ** 0.5 else []


def _join(
    profiles: _Profiles, groups: list[tuple[list[int], list[int]]], orphan: int, side: int
) -> bool:
    """Add a class of one table to the group in which the other table has put its rows, if any."""
    if not profiles.known[orphan]:
        return False
    z = []
    for own, other in ((group[side], group[1 - side]) for group in groups):
        # A class that has taken in another's rows is larger for it, and looks like the mixture.
        larger = profiles.mass(other) > profiles.mass(own) + _TAKEN_IN * profiles.mass([orphan])
        mixed = 2 * profiles.distance(other, [*own, orphan]) < profiles.distance(other, own)
        plausible = (
            len(other) == 1 and larger and mixed and profiles.covered[[*other, orphan]].all()
        )
        z.append(profiles.closer(other, [*own, orphan], own) if plausible else 0)
    if max(z, default=0) > _CLEAR:
        groups[int(np.argmax(z))][side].append(orphan)
    return max(z, default=0) > _CLEAR
