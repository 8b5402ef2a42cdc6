"""The cells that a rule learns in a plane: which rows each holds, its shape and its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from tasksim._base import Array, Booleans, Floats, Integers
from tasksim._columns import strata
from tasksim.rules import Leaves, Rule, is_numeric
from tasksim.similarity._plane._axes import Axis
from tasksim.similarity._regions import describe_box

#: Cells are traced on a grid of this many points a side.
_GRID = 160
#: Where cells overlap each point costs many look-ups, so the grid is coarser.
_COARSE_GRID = 80


@dataclass(frozen=True, eq=False)
class PlaneCells:
    """Cells numbered from 0.

    Attributes
    ----------
    of_rows : ndarray of shape (rows,)
        The cell of each row.
    grid : ndarray of shape (side, side)
        The cell at each point of the view, row by row from the bottom.
    boxes : ndarray of shape (cells, 4) or None
        For one tree, each cell's exact left, bottom, right and top in the unit square.
    joined : bool
        Whether the rule's own cells overlap, so that these are the regions of its vote.
    """

    of_rows: Integers
    grid: Integers
    conditions: list[str]
    boxes: Floats | None = None
    joined: bool = False

    @classmethod
    def learn(
        cls, rule: Rule, axes: Sequence[Axis], X: Floats, known: Booleans, outcome: Array, seed: int
    ) -> PlaneCells:
        """Fit ``rule`` to the ``known`` rows of ``X``, which have this ``outcome``."""
        fitted = rule.fit(X[known], outcome, seed)
        own = fitted.cells(fitted.transform(X[known]))
        joined = own.shape[1] > 1
        side = _COARSE_GRID if joined else _GRID
        across, up = (axis.grid(side) for axis in axes)
        points = np.column_stack([np.tile(across, side), np.repeat(up, side)])
        on_grid = fitted.cells(fitted.transform(points))
        if joined:
            grid = _connected(_votes(own, outcome, on_grid).reshape(side, side))
            column, row = (
                np.minimum(axis.to_unit(values) * side, side - 1).astype(np.intp)
                for axis, values in zip(axes, X.T, strict=True)
            )
            return cls(grid[row, column], grid, _extents(axes, grid, grid.max() + 1), joined=True)
        found = np.concatenate([on_grid[:, 0], fitted.cells(fitted.transform(X))[:, 0]])
        keys, numbers = np.unique(found, return_inverse=True)
        grid, of_rows = numbers[: len(points)].reshape(side, side), numbers[len(points) :]
        if not isinstance(fitted, Leaves):
            return cls(of_rows, grid, _extents(axes, grid, len(keys)))
        leaves = fitted.boxes()
        ends = np.array([[leaves[key].get(k, (-np.inf, np.inf)) for k in (0, 1)] for key in keys])
        corners = [
            axes[k].to_unit(_between(axes[k], ends[:, k, end])) for end in (0, 1) for k in (0, 1)
        ]
        return cls(of_rows, grid, [_words(axes, box) for box in ends], np.column_stack(corners))


def _between(axis: Axis, cuts: Floats) -> Floats:
    """Move cuts to midway between two strips, which a cut would otherwise run through."""
    if axis.marks is None:
        return cuts
    edges = np.concatenate([[-np.inf], (axis.marks[1:] + axis.marks[:-1]) / 2, [np.inf]])
    return np.asarray(edges[np.searchsorted(axis.marks, cuts, side="right")])


def _votes(own: Integers, outcome: Array, asked: Integers) -> Integers:
    """Return the class, or the band of a number, that the overlapping cells vote for."""
    keys, cells = np.unique(np.concatenate([own, asked]), return_inverse=True)
    owners = np.repeat(np.arange(len(cells)), cells.shape[1])
    members = sparse.csr_array(
        (np.ones(cells.size), (owners, cells.ravel())), (len(cells), len(keys))
    )
    known, numeric = members[: len(own)], is_numeric(outcome)
    values = outcome[:, None] if numeric else np.eye(outcome.max() + 1)[outcome]
    means = known.T @ values / np.maximum(known.sum(axis=0), 1)[:, None]
    votes = members[len(own) :] @ means
    return strata(votes[:, 0]) if numeric else np.asarray(votes.argmax(axis=1))


def _connected(votes: Integers) -> Integers:
    """Number the connected regions of equal vote from 0."""
    regions, total = np.zeros_like(votes), 0
    for vote in np.unique(votes):
        numbers, found = ndimage.label(votes == vote)
        regions += np.where(numbers > 0, numbers + total - 1, 0)
        total += found
    return regions


def _extents(axes: Sequence[Axis], grid: Integers, n_cells: int) -> list[str]:
    """Describe cells of any shape by the box around each."""
    side, conditions = len(grid), []
    steps = [np.linspace(*axis.limits, side + 1) for axis in axes]
    for edges in steps:
        # The grid knows an edge only to within one step.
        edges[:] = np.round(edges, -int(np.floor(np.log10(edges[1] - edges[0]))))
        edges[[0, -1]] = -np.inf, np.inf
    for number, found in enumerate(ndimage.find_objects(grid + 1, int(n_cells))):
        if found is None:
            conditions.append("too small or too far out to be drawn")
            continue
        ends = [(e[part.start], e[part.stop]) for e, part in zip(steps, found[::-1], strict=True)]
        words, is_box = _words(axes, np.array(ends)), (grid[found] == number).all()
        if grid[found].shape == grid.shape:
            conditions.append(words if is_box else "part of the plane")
        else:
            conditions.append(f"about {words}" if is_box else f"part of {words}")
    return conditions


def _words(axes: Sequence[Axis], ends: Floats) -> str:
    """Describe the box that has these ends, of shape (2 axes, low and high)."""
    box = {k: (low, high) for k, (low, high) in enumerate(ends.tolist())}
    levels = {k: dict(enumerate(axis.levels)) for k, axis in enumerate(axes) if axis.levels}
    return describe_box(box, [axis.feature for axis in axes], value_names=levels)
