"""Which columns a task's labels depend on, and how much each should weigh in distances."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from tasksim._base import Booleans, Floats, Integers
from tasksim.similarity._recovered._votes import brier, left_out_shares

#: In more dimensions, no practical number of rows shows which regions are connected.
MOST_COLUMNS = 6
#: Subsets of one size that are screened. All pairs of 100 columns fit.
_SUBSETS = 5000
_SCREENED_ROWS = 5000
#: A choice of columns is judged on this many rows, by votes of this many neighbours.
_PROBES = 1500
_SIZES = (3, 8, 24)
#: Further columns that are tried at each step.
_ADDITIONS = 6
#: Other choices of columns that are kept if their loss is within ``_NEGLIGIBLE`` of the best.
_RIVALS = 2
_NEGLIGIBLE = 0.002
#: Standard errors by which more columns must lower the loss, and fewer may raise it.
_CLEARLY_BETTER = 2.0
_NO_WORSE = -1.0
#: The columns left out matter if they lower the error rate by this much.
_LEAST_OVERLOOKED_GAIN = 0.02
#: A column that is used weighs at least this much in distances.
_LEAST_WEIGHT = 0.25

Weights = tuple[float, ...]


def choose_weights(ranks: Floats, codes: Integers) -> list[Floats]:
    """Weigh each column of shuffled, distinct rows; 0 leaves it out.

    The first weights are the choice. Any others use other columns and predict about as well.
    The search stops as soon as it holds more than ``MOST_COLUMNS``.

    No column of XOR says anything alone, so a search that adds one column at a time never
    starts. Contingency tables of whole subsets supply the starting points; from the best,
    columns are dropped, added, swapped and reweighted while nearest neighbours predict better.
    """
    width = ranks.shape[1]
    if width == 1:
        return [np.ones(1)]
    losses: dict[Weights, Floats] = {}

    def loss(weights: Weights) -> Floats:
        if weights not in losses:
            used = np.flatnonzero(weights)
            losses[weights] = _row_losses(ranks[:, used] * np.take(weights, used), codes)
        return losses[weights]

    screen = _Screen(ranks[:_SCREENED_ROWS], codes[:_SCREENED_ROWS])
    starts = [tuple(float(j in subset) for j in range(width)) for subset in screen.leaders()]
    current = min(starts, key=lambda weights: loss(weights).mean())
    visited = {current}
    for moves in (_drops, screen.additions, screen.swaps, _drops, _halvings):
        # When the losses are close, the choice with fewer columns wins.
        needed = _NO_WORSE if moves is _drops else _CLEARLY_BETTER
        while options := [w for w in moves(current) if w not in visited]:
            best = min(options, key=lambda weights: loss(weights).mean())
            if not _better(loss(best), loss(current), needed):
                break
            current = best
            visited.add(current)
            if np.count_nonzero(current) > MOST_COLUMNS:
                return [np.array(current)]

    def difference(weights: Weights) -> int:
        return sum(bool(a) != bool(b) for a, b in zip(weights, current, strict=True))

    rivals = [
        w
        for w in losses
        if difference(w) and _better(loss(w), loss(current) + _NEGLIGIBLE, _NO_WORSE)
    ]
    rivals.sort(key=difference, reverse=True)
    return [np.array(weights) for weights in (current, *rivals[:_RIVALS])]


def overlooks_columns(ranks: Floats, codes: Integers, used: Integers, wrong: Booleans) -> bool:
    """Whether the columns left out help together, though none helps enough alone.

    ``wrong`` marks the rows that neighbours in the ``used`` columns mislabel. A linear rule on
    all columns has to beat both them and a linear rule on those columns.
    """
    if len(used) == ranks.shape[1]:
        return False
    everything = _linear_mistakes(ranks, codes)
    return all(
        others.mean() - everything.mean() > _LEAST_OVERLOOKED_GAIN
        and _better(everything, others, _CLEARLY_BETTER)
        for others in (wrong.astype(float), _linear_mistakes(ranks[:, used], codes))
    )


def _linear_mistakes(ranks: Floats, codes: Integers) -> Floats:
    """Return 1 for each row that ridge regression on the other rows mislabels, else 0."""
    design = np.column_stack([np.ones(len(ranks)), ranks - 0.5])
    truth = np.eye(codes.max() + 1)[codes]
    solved = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T)
    # A left-out residual is the fitted one over 1 − h, where h is the row's leverage.
    leverage = np.einsum("ij,ji->i", design, solved)
    left_out = truth - (truth - design @ (solved @ truth)) / (1 - leverage[:, None])
    return np.asarray(left_out.argmax(axis=1) != codes, dtype=float)


def _better(losses: Floats, others: Floats, errors: float) -> bool:
    """Whether ``losses`` are lower by this many standard errors, which may be negative."""
    gain = others - losses
    return bool(gain.mean() >= errors * (gain.std() / math.sqrt(len(gain)) + 1e-12))


def _row_losses(points: Floats, codes: Integers) -> Floats:
    votes = left_out_shares(points, codes, _PROBES, _SIZES, slack=float(points.shape[1] > 3))
    return min((brier(predicted, codes[:_PROBES]) for _, predicted in votes), key=np.mean)


def _with(weights: Weights, column: int, weight: float) -> Weights:
    return (*weights[:column], weight, *weights[column + 1 :])


def _drops(weights: Weights) -> list[Weights]:
    used = [j for j, weight in enumerate(weights) if weight]
    return [_with(weights, j, 0.0) for j in used] if len(used) > 1 else []


def _halvings(weights: Weights) -> list[Weights]:
    halved = [_with(weights, j, w / 2) for j, w in enumerate(weights) if w > _LEAST_WEIGHT]
    return [option for option in halved if max(option) == 1]


class _Screen:
    """Scores subsets of columns by how far labels depend on the boxes of a grid over them."""

    def __init__(self, ranks: Floats, codes: Integers) -> None:
        self.ranks = ranks
        self.codes = np.unique(codes, return_inverse=True)[1]
        self.counts = np.bincount(self.codes)
        self.binned: dict[int, Integers] = {}

    def leaders(self) -> Iterator[tuple[int, ...]]:
        """Yield the most promising subsets of each size."""
        rows, width = self.ranks.shape
        for size in range(1, min(width, 5) + 1):
            if math.comb(width, size) > _SUBSETS or (size > 2 and rows < 10 * 2**size):
                break
            subsets = sorted(combinations(range(width), size), key=self.score, reverse=True)
            yield from subsets[: 2 if 1 < size < 4 else 1]

    def additions(self, weights: Weights) -> list[Weights]:
        """Return ``weights`` with each of the most promising further columns."""
        used = tuple(j for j, weight in enumerate(weights) if weight)
        unused = [j for j, weight in enumerate(weights) if not weight]
        unused.sort(key=lambda j: self.score((*used, j)), reverse=True)
        light = [_with(weights, j, _LEAST_WEIGHT) for j in unused[: _ADDITIONS // 2]]
        return [_with(weights, j, 1.0) for j in unused[:_ADDITIONS]] + light

    def swaps(self, weights: Weights) -> list[Weights]:
        """Return ``weights`` with each column in turn replaced by its likeliest substitute."""
        used = [j for j, weight in enumerate(weights) if weight]
        unused = [j for j, weight in enumerate(weights) if not weight]
        swapped = []
        for old in used if unused else ():
            rest = [j for j in used if j != old]
            new = unused[np.argmax([self.score((*rest, j)) for j in unused])]
            swapped.append(_with(_with(weights, old, 0.0), new, weights[old]))
        return swapped

    def score(self, subset: tuple[int, ...]) -> float:
        """Return the greater standardised chi-squared of two grids.

        One grid can be blind: halving the columns of a 4 × 4 checkerboard shows nothing.
        """
        finest = int(np.clip((len(self.codes) / 4) ** (1 / len(subset)), 3, 12))
        return max(self._chi_squared(subset, bins) for bins in {finest, max(2, finest // 2)})

    def _chi_squared(self, subset: tuple[int, ...], bins: int) -> float:
        if bins not in self.binned:
            self.binned[bins] = np.clip(self.ranks.T * bins, 0, bins - 1).astype(int, order="C")
        slots = self.codes
        for column in subset:
            slots = slots * bins + self.binned[bins][column]
        boxes = bins ** len(subset)
        table = np.bincount(slots, minlength=len(self.counts) * boxes).reshape(-1, boxes)
        totals = table.sum(axis=0)
        # χ² = n (Σ n_cb² / (n_c n_b) − 1) over classes c and boxes b, with mean f and variance 2f.
        ratio = (1 / self.counts) @ table**2 @ (1 / np.maximum(totals, 1))
        freedom = max((int(np.count_nonzero(totals)) - 1) * (len(self.counts) - 1), 1)
        return float((len(self.codes) * (ratio - 1) - freedom) / math.sqrt(2 * freedom))
