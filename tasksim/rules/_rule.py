"""What every rule provides: a rule is fitted to one task, which gives a transformer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from tasksim._base import Array, Floats, Integers
from tasksim.rules._scaling import is_numeric
from tasksim.rules._voters import CellVoter, Voter, cell_mean_votes, majority_by_task


class Transformer(ABC):
    """A rule fitted to one task: it sends rows to cells."""

    #: Set when cells are numbered from 0 to below this, which spares the voter a sort.
    cell_bound: int | None = None

    @abstractmethod
    def transform(self, X: Floats) -> Array:
        """Return each row's cells, of shape (rows, partitions): a forest has many partitions."""

    def fit_voter(self, Z: Array, codes: Integers, n_classes: int) -> Voter:
        """Let transformed rows ``Z`` vote."""
        return CellVoter(Z, codes, n_classes)

    def mean_votes(self, Z: Array, values: Floats, asked: Array) -> Floats:
        """Return the means that transformed rows ``Z`` with these values vote for ``asked``."""
        return cell_mean_votes(Z, values, asked)

    def cells(self, Z: Array) -> Integers:
        """Return the cells that tables and pictures show, of shape (rows, partitions)."""
        return Z

    def relabel(self, Z: Array, codes: Array, bounds: Integers) -> Array:
        """Return the class or mean that each row is given by the votes of its own task's rows.

        Task ``i`` holds rows ``bounds[i]`` to ``bounds[i + 1]``.
        """
        numeric = is_numeric(codes)
        if not numeric and self.cell_bound is not None and Z.shape[1] == 1:
            decided = majority_by_task(Z[:, 0], self.cell_bound, codes, bounds)
            if decided is not None:
                return decided
        parts: list[Array] = []
        for start, stop in pairwise(bounds):
            rows, labels = Z[start:stop], codes[start:stop]
            if numeric:
                parts.append(self.mean_votes(rows, labels, rows))
            else:
                parts.append(self.fit_voter(rows, labels, int(labels.max()) + 1).decide(rows))
        return np.concatenate(parts)


class Rule(ABC):
    """The base of all rules: a way to learn cells from labelled rows.

    Rules are immutable and can be reused. Wherever a rule is asked for, a name such as
    ``"tree"``, a name and size such as ``"tree:3"``, or any object that
    :class:`Estimator` takes will also do. A subclass needs only ``fit``.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 2.3.

    Examples
    --------
    >>> from tasksim import distributions as d, rules
    >>> task = d.quads().sample(100)
    >>> transformer = rules.Tree(max_depth=2).fit(task.X, task.codes)
    >>> len(np.unique(transformer.transform(task.X)))
    4
    """

    #: False where the cells come from the rows' positions alone.
    uses_labels: ClassVar[bool] = True
    #: True where a user's code finds the cells, so it needs the columns in the user's order.
    users_own: ClassVar[bool] = False

    @abstractmethod
    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        """Learn cells from one task.

        Parameters
        ----------
        X : ndarray of shape (rows, columns)
            Numbers only, without gaps, in any units.
        codes : ndarray of shape (rows,)
            Integers are classes, numbered from 0. Floats are the values of a numeric outcome.
        seed : int
            Seeds whatever is random in the rule.

        Returns
        -------
        Transformer
            Its ``transform(X)`` sends rows to their cells. A subclass may return any object with
            that method, such as itself, and a cell's id may be a number, a string or a row.
        """

    def fit_like(
        self, reference: Transformer, X: Floats, codes: Array, seed: int = 0
    ) -> Transformer:
        """Fit cells to shuffled labels, as fine as ``reference``, which had the true ones."""
        return self.fit(X, codes, seed)

    def prepare(self, parts: Sequence[Floats]) -> tuple[Rule, Array]:
        """Stack some tasks' rows for many fits; return the rule to use on the stack, and the stack.

        That rule gives the same cells as this one. Trees use this to scale the columns only once.
        """
        return self, np.concatenate(parts)


def cell_keys(coordinates: Array) -> Integers:
    """Name each row of small integers by a 64-bit hash, the same in every call.

    A grid or a network has too many possible cells to number them. Among a million
    occupied cells, two share a key with a chance of about one in ten million.
    """
    factors = np.random.default_rng(0).integers(2**64, size=coordinates.shape[1], dtype=np.uint64)
    return np.asarray(coordinates.astype(np.uint64) @ factors).view(np.int64)[:, None]
