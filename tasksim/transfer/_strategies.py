"""The ways to class a target row, with and without a source.

Each gives *evidence*: log class probabilities as they would be if all classes were equally
common. Arrays of evidence have the shape (rows, classes, strategies).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from scipy.spatial.distance import cdist

from tasksim._utils.types import Booleans, Floats, Integers
from tasksim.rules import CellVoter
from tasksim.transfer._forest import ExtraTrees
from tasksim.transfer._source import Pool, View, pruned_columns

OWN_CELLS = "the target's own cells"
SOURCE_CELLS = "the source's cells, re-voted"
SOURCE_MODEL = "the source's model, relabelled"
BOTH_CELLS = "the target's cells cut along the source's predictions"
AS_IT_IS = "the source's model as it is"
POOLED = "pooled rows"


@dataclass(frozen=True)
class Strategy:
    """A strategy's family, its weight before any row is seen, and the least it may have."""

    family: str
    start: float
    least: float = 0.0


#: In the order of the evidence. The least weights make "with the source" really use it.
OWN = (Strategy(OWN_CELLS, 0.5), Strategy(OWN_CELLS, 0.2))
BORROWED = (
    Strategy(SOURCE_CELLS, 0.1),
    Strategy(SOURCE_CELLS, 0.25, 0.1),
    Strategy(SOURCE_MODEL, 0.2, 0.1),
    Strategy(SOURCE_MODEL, 0.3),
    Strategy(BOTH_CELLS, 0.5),
    Strategy(AS_IT_IS, 0.4),
    Strategy(POOLED, 0.4),
)

#: Added to probabilities, so that no strategy can veto a class.
_DOUBT = 0.02
_MOST_POOLED = 4_000
_SHRINKAGE = 0.3
_TAIL_FREEDOM = 4


def _evidence(shares: list[Floats]) -> Floats:
    logs = np.log(np.stack(shares, axis=-1) + _DOUBT)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True), dtype=np.float32)


def _trees(usual: int, effort: float) -> int:
    return max(8, round(usual * effort))


class Own:
    """Extra trees on the target: full-grown ones, and coarse ones for noisy labels."""

    def __init__(
        self,
        X: Floats,
        codes: Integers,
        n_classes: int,
        effort: float,
        random: np.random.RandomState,
    ) -> None:
        self._forests = (
            ExtraTrees(X, codes, n_classes, _trees(100, effort), random, even=False),
            ExtraTrees(X, codes, n_classes, _trees(50, effort), random, coarse=1),
        )

    def evidence(self, X: Floats) -> Floats:
        return _evidence([forest.shares(X) for forest in self._forests])


class Borrowed:
    """The strategies of ``BORROWED``, fitted to target rows ``X`` and their ``view``."""

    def __init__(
        self,
        X: Floats,
        view: View,
        codes: Integers,
        pool: Pool,
        effort: float,
        random: np.random.RandomState,
    ) -> None:
        n_classes = len(pool.namesakes)
        sizes = np.bincount(codes, minlength=n_classes)
        averager = (np.arange(n_classes)[:, None] == codes) / np.maximum(sizes, 1)[:, None]
        profiles = averager @ view.shares

        self._parts = np.split(np.arange(view.cells.shape[1]), [pruned_columns(view)])
        self._votes = [_Revote(view.cells[:, part], codes, n_classes) for part in self._parts]
        joint = profiles + _DOUBT / np.maximum(sizes, 1)[:, None]
        self._relabelling = (joint / joint.sum(axis=0)).T
        self._discriminant = _Discriminant(np.sqrt(view.shares), codes, averager)
        self._extended = ExtraTrees(_extend(X, view), codes, n_classes, _trees(50, effort), random)
        self.matches = correspondence(profiles, pool.namesakes)
        self._pooled = None
        if self.matches is not None:
            labels = np.full(view.shares.shape[1], -1)
            labels[self.matches] = np.arange(n_classes)
            rows = random.permutation(np.flatnonzero(labels[pool.codes] >= 0))[:_MOST_POOLED]
            self._pooled = ExtraTrees(
                np.concatenate([view.X, pool.X[rows]]),
                np.concatenate([codes, labels[pool.codes[rows]]]),
                n_classes,
                _trees(30, effort),
                random,
            )

    def evidence(self, X: Floats, view: View) -> Floats:
        cells = np.where(view.fair, view.cells, -1)
        shares = [
            *(vote(cells[:, part]) for vote, part in zip(self._votes, self._parts, strict=True)),
            view.shares @ self._relabelling,
            self._discriminant(np.sqrt(view.shares)),
            self._extended.shares(_extend(X, view)),
        ]
        if self._pooled is None:
            return _evidence(shares + [np.zeros_like(shares[0])] * 2)
        return _evidence([*shares, view.shares[:, self.matches], self._pooled.shares(view.X)])


def _extend(X: Floats, view: View) -> Floats:
    """Append the source's predictions, repeated until trees often get to choose one."""
    copies = max(1, round(0.6 * X.shape[1] / view.shares.shape[1]))
    return np.column_stack([X, np.tile(view.shares, copies)])


def correspondence(profiles: Floats, namesakes: Integers) -> Integers | None:
    """Return the source class that stands for each target class, or None if they differ.

    ``profiles`` holds the source model's mean probabilities for each target class. Classes
    of one name correspond unless the rows speak against it; other classes must earn it.
    """
    lift = profiles - profiles.mean(axis=0)
    rows, best = optimize.linear_sum_assignment(lift, maximize=True)
    if len(rows) < len(namesakes):
        return None
    if namesakes.min() >= 0 and lift[rows, namesakes].sum() >= lift[rows, best].sum() / 2:
        return namesakes
    return np.asarray(best) if profiles[rows, best].min() > 0.5 else None


class _Revote:
    """Class-balanced votes in cells, trusted less where few of a row's cells hold any."""

    def __init__(self, cells: Integers, codes: Integers, n_classes: int) -> None:
        self._voter = CellVoter(cells, codes, n_classes, balanced=True)
        self._occupied: Booleans = np.zeros(cells.max() + 2, dtype=bool)
        self._occupied[cells] = True
        self._doubt = min(1.0, cells.shape[1] / 5)

    def __call__(self, cells: Integers) -> Floats:
        # The last entry is always False, and answers for -1 and for cells beyond it.
        known = self._occupied[np.minimum(cells, len(self._occupied) - 1)].sum(axis=1)[:, None]
        shares = self._voter.vote(cells)
        return np.asarray((known * shares + self._doubt / shares.shape[1]) / (known + self._doubt))


class _Discriminant:
    """Linear discriminant analysis with a shrunk covariance and heavy tails."""

    def __init__(self, features: Floats, codes: Integers, averager: Floats) -> None:
        means = averager @ features
        residuals = features - means[codes]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(codes))
        variances = (1 - _SHRINKAGE) * variances + _SHRINKAGE * variances.mean() + 1e-4
        self._whitener = axes / np.sqrt(variances)
        self._means = means @ self._whitener

    def __call__(self, features: Floats) -> Floats:
        distances = cdist(features @ self._whitener, self._means, "sqeuclidean")
        power = (_TAIL_FREEDOM + features.shape[1]) / 2
        return np.asarray(special.softmax(-power * np.log1p(distances / _TAIL_FREEDOM), axis=1))
