"""What looks wrong in rows that a model is to predict: notes by column, and flags by row."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from tasksim._base import Array, Booleans, count, listing

BLANK = "blank"
_MOST_NOTES = 6
_MOST_NAMED = 3
_silent = ContextVar("tasksim_rows_checked", default=False)


class NewRowsWarning(UserWarning):
    """Rows to predict differ from the training rows in a way that suggests a mistake.

    A column may be empty, in other units, out of place, or hold words or categories that the
    model cannot read. The predictions are still made, but may be worthless.

    Examples
    --------
    >>> import warnings
    >>> import tasksim
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", tasksim.NewRowsWarning)  # refuse such rows
    """


@dataclass(frozen=True, eq=False)
class Finding:
    """Something odd in one column: a note, rows to flag with ``flag``, or both."""

    column: str
    note: str = ""
    flag: str = ""
    rows: Booleans | None = None


@dataclass(frozen=True, eq=False)
class RowCheck:
    """What looks wrong in new rows.

    ``notes`` go by column, and read on from a file's name and a colon. ``flags`` has a string
    for each row, which is empty unless the row is blank or far outside the training data.
    """

    notes: tuple[str, ...]
    flags: Array

    @classmethod
    def of(cls, findings: Sequence[Finding], rows: int, columns: int) -> RowCheck:
        """Gather what was found in a table of this size."""
        noted = list(dict.fromkeys(f.column for f in findings if f.note and f.column))
        notes = [f.note for f in findings if f.note and f.column in ("", *noted[:_MOST_NOTES])]
        if rest := noted[_MOST_NOTES:]:
            notes.append(f"{count(len(rest), 'more column')} also differ: {listing(rest)}.")
        if len(noted) > max(2, columns / 2):
            notes.insert(
                0,
                f"{len(noted):,} of the {columns:,} columns differ from the training rows. Check "
                "that the columns are in their places, and not shifted by a leading id.",
            )
        return cls(tuple(notes), _flags(findings, rows))

    @property
    def all_blank(self) -> bool:
        """Whether no row has anything to predict from."""
        return bool(np.all(self.flags == BLANK))

    def warn(self, stacklevel: int = 2) -> None:
        """Issue each note as a :class:`NewRowsWarning`; ``stacklevel`` counts from the caller."""
        for note in () if _silent.get() else self.notes:
            warnings.warn(f"New rows: {note}", NewRowsWarning, stacklevel=stacklevel + 1)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silence :meth:`RowCheck.warn` in this thread, for a caller that shows the notes itself."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


def _flags(findings: Sequence[Finding], rows: int) -> Array:
    reasons: dict[int, dict[str, list[str]]] = {}
    for finding in findings:
        for row in [] if finding.rows is None else np.flatnonzero(finding.rows).tolist():
            reasons.setdefault(row, {}).setdefault(finding.flag, []).append(finding.column)
    flags = np.full(rows, "", dtype=object)
    for row, found in reasons.items():
        flags[row] = "; ".join(
            f"{flag}: {listing(names, _MOST_NAMED, quoted=False)}" if any(names) else flag
            for flag, names in found.items()
        )
    return flags
