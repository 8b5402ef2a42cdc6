"""Both tables' outcomes in common terms, with what each table's rule says of every row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksim._base import Booleans, Floats, Integers
from tasksim._columns import match_values, winsorised
from tasksim._differences._labels import LabelChange, match_classes
from tasksim._differences._overlap import CommonGround
from tasksim._differences._rows import PooledRows
from tasksim._tasks import Task

#: The models tell this many of a table's commonest classes apart, and treat the rest as one.
MOST_MODELLED = 40
_RARER = 0.42


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The outcomes of the pooled rows.

    Attributes
    ----------
    Y : ndarray of shape (rows, classes)
        A 0/1 column for each class, or one column that holds the capped numeric outcome.
    predicted : tuple of ndarray
        The target's and the source's held-out predictions of ``Y``, for all rows.
    classes : list
        The names of the classes; none for a numeric outcome.
    numbers : ndarray or None
        The numeric outcome as it was given.
    """

    Y: Floats
    predicted: tuple[Floats, Floats]
    classes: list[Any]
    labels: tuple[LabelChange, ...] = ()
    numbers: Floats | None = None

    @property
    def codes(self) -> Integers:
        """Each row's class; 0 throughout for a numeric outcome."""
        return np.asarray(self.Y.argmax(axis=1))

    def telling_class(self, gaps: Floats) -> int:
        """Choose the class by which to tell of these gaps between the target and the source.

        Of two classes that is a clearly rarer one, or else the one that the target has more of.
        """
        if len(gaps) != 2:
            return int(np.abs(gaps).argmax())
        shares = self.Y.mean(axis=0)
        return int(shares.argmin() if shares.min() < _RARER else gaps.argmax())

    def unswapped(self, in_target: Booleans) -> Floats | None:
        """Return ``Y`` with the target's swapped labels put back, or None if none seem swapped."""
        for change in self.labels:
            if change.kind == "swapped":
                ours = [self.classes.index(label) for label in change.target]
                places = match_values(change.source, self.classes)
                theirs = [places[label] for label in change.source]
                order = np.arange(len(self.classes))
                order[theirs] = ours
                return np.where(in_target[:, None], self.Y[:, order], self.Y)
        return None

    @classmethod
    def of_numbers(
        cls, tasks: list[Task], rows: PooledRows, ground: CommonGround, seed: int
    ) -> Outcomes:
        """Fit each table's rule to its own standardised outcome."""
        Y = np.concatenate([winsorised(task.y) for task in tasks])[:, None]
        predicted = []
        for table in rows.tables:
            centre, scale = Y[table].mean(), Y[table].std() or 1.0
            found = ground.predictor.held_out((Y - centre) / scale, rows.splits, table, seed)
            predicted.append(centre + scale * found.blended)
        numbers = np.concatenate([task.y for task in tasks])
        return cls(Y, (predicted[0], predicted[1]), [], numbers=numbers)

    @classmethod
    def of_classes(
        cls, tasks: list[Task], rows: PooledRows, ground: CommonGround, seed: int
    ) -> Outcomes:
        """Fit each table's rule to its own labels, and then match the classes."""
        codes = np.concatenate([tasks[0].codes, tasks[1].codes + len(tasks[0].classes)])
        own = [_predict(codes, table, rows, ground, seed) for table in rows.tables]
        matching = match_classes(
            rows,
            [task.classes.tolist() for task in tasks],
            codes,
            np.column_stack([shares for _, shares in own]),
            ground.weights(rows.in_target),
        )
        flags = np.eye(len(matching.names))[matching.common]
        target, source = (shares @ flags[modelled] for modelled, shares in own)
        return cls(flags[codes], (target, source), matching.names, matching.changes)


def _predict(
    codes: Integers, table: Booleans, rows: PooledRows, ground: CommonGround, seed: int
) -> tuple[Integers, Floats]:
    """Return the classes of one table that are modelled, and every row's chance of each."""
    present, first, counts = np.unique(codes[table], return_index=True, return_counts=True)
    modelled = present[np.lexsort((first, -counts))][:MOST_MODELLED]
    if len(modelled) == 1:
        return modelled, np.ones((len(codes), 1))
    flags = codes[:, None] == modelled
    if len(present) > len(modelled):
        flags = np.column_stack([flags, ~flags.any(axis=1)])
    found = ground.predictor.held_out(flags.astype(float), rows.splits, table, seed)
    return modelled, found.blended[:, : len(modelled)]


def centred_outcome(tasks: list[Task]) -> Floats:
    """Return each row's outcome less its table's mean: the number, or the commonest classes."""
    parts = []
    for task in tasks:
        if task.outcome == "number":
            values = winsorised(task.y)[:, None]
            values = values / (values.std() or 1.0)
        else:
            place = np.argsort(np.argsort(-np.bincount(task.codes), kind="stable"))
            values = (place[task.codes, None] == np.arange(3)).astype(float)
        parts.append(values - values.mean(axis=0))
    # The tables' columns stay apart, so that opposite effects do not cancel.
    first, second = parts
    return np.block([[first, np.zeros_like(first)], [np.zeros_like(second), second]])
