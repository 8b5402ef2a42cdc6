"""Check new rows against summaries of the columns that a model has learned from."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

from tasksim._utils.types import Array


class NewRowsWarning(UserWarning):
    """Rows to predict differ from the training rows in a way that suggests a mistake."""


@dataclass(frozen=True, eq=False)
class RowCheck:
    """What looks wrong in new rows.

    ``notes`` go by column. ``flags`` has a string for each row, which is empty unless the row
    is blank or far outside the training data.
    """

    notes: tuple[str, ...]
    flags: Array

    def warn(self, stacklevel: int = 2) -> None:
        """Issue each note as a :class:`NewRowsWarning`; ``stacklevel`` counts from the caller."""
        for note in self.notes:
            warnings.warn(note, NewRowsWarning, stacklevel=stacklevel + 1)
