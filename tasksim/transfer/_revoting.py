"""Use a source whose labels differ from the target's: target rows vote in what it has learned."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist

from tasksim._base import Floats, Integers
from tasksim.transfer._outcomes import Classes, Outcome

#: A row's votes are mixed with this many that say nothing, for each of the forest's trees.
_ABSTENTIONS = 0.1
_COVARIANCE_SHRINKAGE = 0.3
_TAIL_FREEDOM = 4
#: Outputs are not mapped linearly if there are more than this.
_MOST_OUTPUTS = 300


class Revote:
    """Maps a source's cells and outputs to the target's outcome, from labelled target rows.

    Parameters
    ----------
    cells : ndarray of shape (rows, trees)
        The rows' leaves in the source's forest.
    outputs : ndarray of shape (rows, source width)
        The source's probabilities, or its one standardised number.
    outcome : Classes or Numbers
        The rows' own outcome.
    """

    def __init__(self, cells: Integers, outputs: Floats, outcome: Outcome) -> None:
        self._width = outcome.width
        self._summary = outcome.summary if len(outcome) and np.ptp(outcome.y) else None
        if self._summary is None:
            return
        self._leaves = int(cells.max()) + 2
        if isinstance(outcome, Classes):
            codes = np.unique(outcome.codes, return_inverse=True)[1]
            weights = len(codes) / (codes.max() + 1) / np.bincount(codes)[codes]
            votes = sparse.csr_array((weights, (np.arange(len(codes)), codes)))
            self._neutral = np.full(votes.shape[1], 1 / votes.shape[1])
            self._prior = np.bincount(codes)
        else:
            weights, votes = np.ones(len(cells)), sparse.csr_array(outcome.y[:, None])
            self._neutral, self._prior = outcome.summary.base, np.ones(1, dtype=int)
        members = self._membership(cells).T
        mass = members @ weights
        self._occupied = (mass > 0).astype(float)
        self._means = sparse.diags_array(1 / np.maximum(mass, 1e-12)) @ members @ votes
        self._map = OutputMap([outputs], outcome)

    def evidence(self, cells: Integers, outputs: Floats) -> Floats:
        """Return the evidence of the cells and of the outputs, of shape (rows, width, 2)."""
        if self._summary is None or not len(cells):
            return np.zeros((len(cells), self._width, 2), dtype=np.float32)
        members, abstaining = self._membership(cells), _ABSTENTIONS * cells.shape[1]
        votes = (members @ self._means).toarray() + abstaining * self._neutral
        votes /= (members @ self._occupied + abstaining)[:, None]
        by_cells = self._summary.evidence(votes * self._prior)
        return np.stack([by_cells, self._map.evidence([outputs])], axis=-1)

    def _membership(self, cells: Integers) -> sparse.csr_array:
        """Flag each row's leaves. Leaves beyond those that had votes share one empty column."""
        rows, trees = cells.shape
        columns = np.minimum(cells.astype(int), self._leaves - 1) + self._leaves * np.arange(trees)
        flags = np.ones(cells.size), columns.ravel(), np.arange(0, cells.size + 1, trees)
        return sparse.csr_array(flags, shape=(rows, self._leaves * trees))


class OutputMap:
    """A linear map from the outputs of one or more sources to the target's outcome."""

    def __init__(self, outputs: Sequence[Floats], outcome: Outcome) -> None:
        self._summary, features = outcome.summary, _features(outputs)
        self._map: _Discriminant | _Regression | None = None
        if features.shape[1] > _MOST_OUTPUTS or not len(outcome) or not np.ptp(outcome.y):
            return
        if isinstance(outcome, Classes):
            self._map = _Discriminant(features, np.unique(outcome.codes, return_inverse=True)[1])
        else:
            self._map = _Regression(features, outcome.y)

    def evidence(self, outputs: Sequence[Floats]) -> Floats:
        if self._map is None:
            return np.zeros((len(outputs[0]), self._summary.width), dtype=np.float32)
        return self._summary.evidence(self._map(_features(outputs)))


def _features(outputs: Sequence[Floats]) -> Floats:
    """Square roots even out the variance of probabilities. A number is left as it is."""
    return np.column_stack([np.sqrt(o) if o.shape[1] > 1 else o for o in outputs]).astype(float)


class _Discriminant:
    """Linear discriminant analysis with a shrunk covariance and heavy tails."""

    def __init__(self, features: Floats, codes: Integers) -> None:
        sums = np.column_stack([np.bincount(codes, column) for column in features.T])
        self._sizes = np.bincount(codes)
        means = sums / self._sizes[:, None]
        residuals = features - means[codes]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(codes))
        variances += _COVARIANCE_SHRINKAGE * (variances.mean() - variances) + 1e-4
        self._whitener = axes / np.sqrt(variances)
        self._means = means @ self._whitener

    def __call__(self, features: Floats) -> Floats:
        distances = cdist(features @ self._whitener, self._means, "sqeuclidean")
        power = (_TAIL_FREEDOM + features.shape[1]) / 2
        logs = np.log(self._sizes) - power * np.log1p(distances / _TAIL_FREEDOM)
        return np.asarray(special.softmax(logs, axis=1))


class _Regression:
    """Least squares, with a ridge worth about one row."""

    def __init__(self, features: Floats, y: Floats) -> None:
        self._centre, self._level = features.mean(axis=0), y.mean()
        centred = features - self._centre
        ridge = (centred.var(axis=0).mean() + 1e-9) * np.eye(features.shape[1])
        self._slopes = np.linalg.solve(centred.T @ centred + ridge, centred.T @ y)

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self._level + (features - self._centre) @ self._slopes)[:, None]
