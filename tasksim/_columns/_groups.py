"""Whose each row is and when it was recorded, and the search for an id if none is named."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, InputError, Integers, Note, Option, count, listing, quote
from tasksim._columns._cells import as_text, read_column, trim
from tasksim._columns._kinds import is_personal
from tasksim._columns._parsed import CellFormat
from tasksim._columns._spelling import match_names

#: Numbers count rows or individuals if they fill this share of their range.
_DENSE = 0.01
#: Ids start afresh, as row counters do, if they rise from this share of the rows to the next.
_RISING = 0.75
#: Rows with one id resemble each other if they are this many standard errors above chance.
_STANDARD_ERRORS = 3.5
#: That test looks at no more pairs of rows, and columns, than these.
_MOST_PAIRS = 200
_MOST_COLUMNS = 40
#: A task's ids are tried against those of this many unrelated earlier tasks.
_MOST_RELATIVES = 5


def read_groups(groups: Any, rows: int, owner: str) -> Array:
    """Return each row's group as text; an empty string stands for a row with no group."""
    column = _one_a_row(groups, "groups", rows, owner)
    if column.dtype.kind == "f":  # whole numbers with gaps must match the same ones without
        column = column.convert_dtypes()
    text = trim(as_text(column)).str.casefold()
    text = text.mask(text.isin(CellFormat().missing), "")
    # A spreadsheet that saves one of two files turns its 007 into 7.
    return text.str.replace(r"^0+(\d+)$", r"\1", regex=True).to_numpy(object)


def read_times(times: Any, rows: int, owner: str) -> Floats:
    """Return each row's time as a number, with dates in days, and NaN where it has none."""
    column = _one_a_row(times, "times", rows, owner)
    reading = read_column(column.astype(object).infer_objects(), CellFormat())
    if reading.form == "words" or reading.values.isna().all():
        raise InputError(
            f"{owner}: times must be dates or numbers; got {listing(column.unique(), 3)}."
        )
    return np.asarray(reading.values, dtype=float)


def _one_a_row(values: Any, name: str, rows: int, owner: str) -> pd.Series[Any]:
    if np.ndim(values) != 1 or len(values) != rows:
        got = count(len(values), "value") if np.ndim(values) == 1 else repr(type(values).__name__)
        raise InputError(f"{owner}: {name} needs one value for each of {rows:,} rows; got {got}.")
    return pd.Series(values).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class FoundIds:
    """An id column, and each task's groups by it: None for a task that lacks the column."""

    column: str
    groups: list[Array | None]

    def note(self, *, from_files: bool) -> str:
        overrule = (
            Option("group", "none") if from_files else Option("groups", "none", function="Task")
        )
        return Note(
            f"Column {quote(self.column)} repeats, so rows with the same {quote(self.column)} are "
            "taken as one individual's and held out together. If they are not, set ",
            overrule,
            ".",
            kind="guessed group",
        )


def find_ids(
    frames: Sequence[pd.DataFrame], candidates: Sequence[str], features: Sequence[str]
) -> FoundIds | None:
    """Return the best of the ``candidates`` whose values repeat within or between the frames.

    Counters that coincide are told from shared individuals by whether their rows are alike in
    the ``features``. A name such as "patient" is preferred, and then the finer column.
    """
    found = []
    for name in candidates:
        tables = [_IdColumn.of(frame, name, features) for frame in frames]
        personal = is_personal(name)
        groups = _groups(tables, personal)
        keys = np.concatenate([[], *(own[own != ""] for own in groups if own is not None)])
        distinct = len(pd.unique(keys))
        if distinct < len(keys):
            found.append((personal, distinct, FoundIds(name, groups)))
    return max(found, key=lambda each: each[:2])[2] if found else None


@dataclass(frozen=True, eq=False)
class _IdColumn:
    """A task's ids as text, beside its rows. ``places`` says where it has each feature."""

    ids: Array
    frame: pd.DataFrame
    places: dict[str, int]

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, features: Sequence[str]) -> _IdColumn | None:
        """Return None if the frame lacks the column, or is all one individual's."""
        header = [str(column) for column in frame.columns]
        found = match_names([name], header)
        if not found:
            return None
        ids = read_groups(frame.iloc[:, found[name]], len(frame), name)
        if len(pd.unique(ids[ids != ""])) < 2:
            return None
        return cls(ids, frame, match_names(features[:_MOST_COLUMNS], header))

    def numbers(self) -> Floats:
        """Return the number that ends each id, as in "P017", or NaN."""
        digits = pd.Series(self.ids, dtype="str").str.replace(r"^\D*", "", regex=True)
        return digits.where(digits.str.isdecimal()).astype(float).to_numpy()

    def is_counter(self) -> bool:
        """Return whether the ids might be handed out in turn, so that others' may coincide."""
        numbers = self.numbers()
        present = np.unique(numbers[~np.isnan(numbers)])
        if len(present) < 0.5 * len(pd.unique(self.ids)):
            return False
        low, high = np.quantile(present, [0.1, 0.9])
        return bool(len(present) >= _DENSE * (high - low))


def _groups(tables: list[_IdColumn | None], personal: bool) -> list[Array | None]:
    """Return each table's groups, marked so that they match only where individuals are shared."""
    unrelated: list[_IdColumn] = []
    groups: list[Array | None] = []
    for table in tables:
        if table is None or not table.is_counter():
            groups.append(None if table is None else table.ids)
            continue
        earlier = enumerate(unrelated[:_MOST_RELATIVES])
        family = next((k for k, other in earlier if _share_individuals(other, table)), None)
        if family is None:
            family = len(unrelated)
            unrelated.append(table)
        ids = table.ids
        if not personal and _restarts(table):
            ids = ids + "/" + pd.Series(ids).groupby(ids).cumcount().astype(str).to_numpy(object)
        if family:
            ids = ids + f" ({family + 1})"
        groups.append(np.where(table.ids == "", "", ids))
    return groups


def _restarts(table: _IdColumn) -> bool:
    """Return whether ids repeat only because a row counter starts afresh."""
    ids = pd.Series(table.ids)
    again = np.flatnonzero(ids.duplicated() & (ids != ""))
    if not len(again) or np.mean(np.diff(table.numbers()) > 0) < _RISING:
        return False
    numbers = pd.factorize(ids)[0]
    firsts = np.unique(numbers, return_index=True)[1]
    return not _resemble(table, firsts[numbers[again]], table, again)


def _share_individuals(one: _IdColumn, other: _IdColumn) -> bool:
    ours, theirs = (pd.Series(table.ids).drop_duplicates() for table in (one, other))
    places = pd.Index(theirs).get_indexer(pd.Index(ours))
    shared = (places >= 0) & (ours != "").to_numpy()
    return _resemble(one, ours.index[shared], other, theirs.index[places[shared]])


def _resemble(one: _IdColumn, rows: Any, other: _IdColumn, partners: Any) -> bool:
    """Return whether rows are more like their partners than like their neighbours' partners.

    Neighbours are the control, since files that are sorted alike are alike row by row.
    """
    chosen = slice(None, None, 1 + len(rows) // _MOST_PAIRS)
    rows, partners = (np.asarray(some, dtype=np.intp)[chosen] for some in (rows, partners))
    if len(rows) < 3:
        return False
    matched, control = np.zeros((2, len(rows)))
    for name in filter(other.places.__contains__, one.places):
        ours, theirs = (
            table.frame.iloc[:, table.places[name]].array[some]
            for table, some in ((one, rows), (other, partners))
        )
        matched += _distances(ours, theirs)
        control += _distances(ours, theirs[np.roll(np.arange(len(rows)), 1)])
    error = np.sqrt((matched.var(ddof=1) + control.var(ddof=1)) / len(rows))
    return bool(control.mean() - matched.mean() > _STANDARD_ERRORS * error)


def _distances(ours: Any, theirs: Any) -> Floats:
    """Return how far apart each pair of cells is, from 0 to 1: by rank, or by being unequal."""
    if ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf":
        values = np.array([some.to_numpy(float, na_value=np.nan) for some in (ours, theirs)])
        ranks = np.searchsorted(np.sort(values, axis=None), values) / values.size
        return np.asarray(np.abs(ranks[0] - ranks[1]))
    codes: Integers = pd.factorize(np.array([*map(str, ours), *map(str, theirs)]))[0]
    return np.where(codes[: len(ours)] == codes[len(ours) :], 0, 0.5)
