"""What looks wrong in rows that a model is to predict: notes by column, and flags by row.

New rows are tested against summaries of the training columns. A column earns a note only if it
differs both greatly and by more than chance, so that a few rows raise no false alarm. Bounds are
rounded outward, so that a saved model does not hold the values of its most extreme rows.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tasksim._base import Array, Booleans, Floats, Integers, Note, amount, count, listing, quote
from tasksim._columns._features import CategoryCodec, Codec, NumberCodec
from tasksim._columns._parsed import stray_notes
from tasksim._columns._task_checks import MOST_NOTES, SAMPLED_ROWS, UNIT_RATIO

_silent = ContextVar("tasksim_rows_checked", default=False)

#: The flags of rows.
_BLANK = "blank"
_FAR = "far outside the training data"
_UNSEEN = "unseen category"
#: The chance of a false note from each kind of test, shared among the columns.
_FALSE_ALARMS = 0.01
#: The usual range of a column leaves out this share of the training rows at each end.
_TAIL = 0.01
#: A column is displaced if this share of the new values lies outside its usual range.
_DISPLACED = 1 / 3
#: A value is far if it lies this many ranges beyond the training range: the fewest for a
#: bell-shaped column, and up to the most for one with a long tail or few rows.
_FEWEST_RANGES = 2
_MOST_RANGES = 10
_ENOUGH_ROWS = 40
#: Far values earn their column a note if they are this share of the rows.
_OFTEN = 0.1
#: New rows are expected to be later, so dates and years are far only after this many years.
_YEARS_AHEAD = 20
_YEARS = (1900, 2100)
#: Gaps earn a note if their share has grown by this much.
_MORE_GAPS = 0.4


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
class ColumnFault:
    """Something odd in one column: a note, rows to flag with ``flag``, or both."""

    column: str
    note: str = ""
    flag: str = ""
    rows: Booleans | None = None


@dataclass(frozen=True, eq=False)
class RowCheck:
    """What looks wrong in new rows.

    ``notes`` go by column, and have no subject yet. ``flags`` has a string for each row, which
    is empty unless the row is blank or far outside the training data.
    """

    notes: tuple[str, ...]
    flags: Array
    #: Whether no row has anything to predict from.
    all_blank: bool = False

    @classmethod
    def of(cls, faults: Sequence[ColumnFault], rows: int, columns: int) -> RowCheck:
        """Gather what was found in a table of this size."""
        noted = list(dict.fromkeys(f.column for f in faults if f.note and f.column))
        notes = [f.note for f in faults if f.note and f.column in ("", *noted[:MOST_NOTES])]
        rest = noted[MOST_NOTES:]
        if rest:
            text = f"{count(len(rest), 'more column')} also differ: {listing(rest)}."
            notes.append(Note(text, kind="more columns"))
        if len(noted) > max(2, columns / 2):
            text = (
                f"{len(noted):,} of the {columns:,} columns differ from the training rows. Check "
                "that the columns are in their places, and not shifted by a leading id."
            )
            notes.insert(0, Note(text, kind="shifted columns"))
        return cls(tuple(notes), _flags(faults, rows))

    def warn(self, stacklevel: int = 2) -> None:
        """Issue each note as a :class:`NewRowsWarning`; ``stacklevel`` counts from the caller."""
        if _silent.get():
            return
        for note in self.notes:
            warnings.warn(f"New rows: {note}", NewRowsWarning, stacklevel=stacklevel + 1)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silence :meth:`RowCheck.warn` in this thread, for a caller that shows the notes itself."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


def _flags(faults: Sequence[ColumnFault], rows: int) -> Array:
    reasons: dict[int, dict[str, list[str]]] = {}
    for fault in faults:
        for row in [] if fault.rows is None else np.flatnonzero(fault.rows).tolist():
            reasons.setdefault(row, {}).setdefault(fault.flag, []).append(fault.column)
    flags = np.full(rows, "", dtype=object)
    for row, found in reasons.items():
        flags[row] = "; ".join(
            f"{flag}: {listing(names, 3, quoted=False)}" if any(names) else flag
            for flag, names in found.items()
        )
    return flags


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """What an encoder remembers of its training ``rows``. Its size does not grow with them."""

    codecs: Sequence[Codec]
    rows: int
    #: How many rows lack each column.
    gaps: Integers
    ranges: NumberRanges
    #: The levels that these rows have, by column, if the codecs were fitted to other rows too.
    learned: Mapping[str, Integers] = field(default_factory=dict)

    @classmethod
    def fit(cls, codecs: Sequence[Codec], parts: Sequence[Array]) -> TrainingSummary:
        """Summarise each task's array, which has a column for each codec, and NaN for gaps."""
        rows = sum(map(len, parts))
        # New rows are the first task's, which may have many more gaps than the others.
        first, *others = (np.isnan(X).sum(axis=0) for X in parts)
        gaps = np.maximum(sum(others, first), first * rows // max(len(parts[0]), 1))
        numeric = [isinstance(codec, NumberCodec) for codec in codecs]
        dated = np.array([c.form == "date" for c in codecs if isinstance(c, NumberCodec)], bool)
        ranges = NumberRanges.fit(parts if all(numeric) else [X[:, numeric] for X in parts], dated)
        return cls(codecs, rows, gaps, ranges)

    def check(self, columns: Sequence[Any]) -> RowCheck:
        """Check new rows, given as one raw column for each codec."""
        rows, width = len(columns[0]), len(columns)
        numbers, gaps, faults = {}, [], list[ColumnFault]()
        for codec, column in zip(self.codecs, columns, strict=True):
            if isinstance(codec, NumberCodec):
                numbers[codec.column], strays = codec.read(column)
                gaps.append(np.isnan(numbers[codec.column]))
                notes = stray_notes(codec.column, codec.form, strays)
                faults += [ColumnFault(codec.column, note) for note in notes]
            elif isinstance(codec, CategoryCodec):
                places, others = codec.read(column)
                gaps.append(places == len(codec.levels))
                known = np.isin(places, self.learned.get(codec.column, places)) & (places >= 0)
                unseen = ~known & ~gaps[-1]
                levels = list(codec.levels.values())
                others += [levels[k] for k in np.unique(places[unseen]) if k >= 0]
                if others:
                    faults += self._check_categories(codec, unseen, others)
            else:
                gaps.append((codec.read(column) == "").to_numpy())
        # Unreadable cells are gaps too, and need no second note.
        unreadable = {fault.column for fault in faults if fault.rows is None}
        faults += [f for f in self._check_gaps(np.array(gaps).T) if f.column not in unreadable]
        X = np.array(list(numbers.values()), dtype=float).reshape(-1, rows).T
        faults += self.ranges.check(X, list(numbers), width)
        return replace(RowCheck.of(faults, rows, width), all_blank=bool(np.all(gaps)))

    def _check_gaps(self, gaps: Booleans) -> Iterator[ColumnFault]:
        """Find blank rows, and columns that are empty far more often than they were."""
        usual, shares = self.gaps / self.rows, gaps.mean(axis=1)
        blank = shares == 1
        if blank.any() and usual.prod() < _FALSE_ALARMS:
            text = f"every column that the model uses is blank in {_share(blank)}."
            yield ColumnFault("", Note(text, kind="nothing to predict from"))
        yield ColumnFault("", "", _BLANK, blank)
        yield ColumnFault("", "", f"mostly {_BLANK}", ~blank & (shares > (1 + usual.mean()) / 2))
        rest = gaps[~blank]
        if len(rest) < 2:
            return
        found = rest.sum(axis=0)
        suspect = (found == len(rest)) | (found / len(rest) >= usual + _MORE_GAPS)
        for k in np.flatnonzero(suspect).tolist():
            if _beyond_chance(found[k], len(rest), self.gaps[k], self.rows, len(self.codecs)):
                name = self.codecs[k].column
                text = (
                    f"column {quote(name)} has no value in {_share(gaps[:, k])}, against "
                    f"{usual[k]:.0%} of the training rows. Fill it in, or learn without it."
                )
                yield ColumnFault(name, Note(text, kind="mostly missing"))

    def _check_categories(
        self, codec: CategoryCodec, unseen: Booleans, examples: Sequence[str]
    ) -> Iterator[ColumnFault]:
        """Judge the rows whose category has no feature.

        The share of training rows with such a category, or with one of their own, is the
        Good–Turing estimate of how often that should happen.
        """
        share, expected = unseen.mean(), codec.rare / self.rows
        if codec.rare:
            too_many = share > min(2 * expected, (1 + expected) / 2) and _beyond_chance(
                unseen.sum(), len(unseen), codec.rare, self.rows, len(self.codecs)
            )
        else:
            too_many = share > 1 / self.rows
        note = Note(
            f"column {quote(codec.column)} has categories that the model has not learned, in "
            f"{_share(unseen)}: {listing(examples)}. Check their spelling.",
            kind="unseen categories",
        )
        if too_many or not codec.rare:
            yield ColumnFault(codec.column, note if too_many else "", _UNSEEN, unseen)


def _beyond_chance(found: int, of: int, trained: float, trained_of: int, columns: int) -> bool:
    """Return whether a share is larger in the new rows, by Fisher's exact test."""
    from scipy.stats import hypergeom

    chance = hypergeom.sf(found - 1, of + trained_of, found + int(np.ceil(trained)), of)
    return bool(chance < _FALSE_ALARMS / columns)


def _quantiles(X: Floats, shares: Sequence[float]) -> tuple[Floats, Integers]:
    """Return quantiles of each column, ignoring NaN, and how many values each column has."""
    present = np.count_nonzero(~np.isnan(X), axis=0)
    ranks = np.rint(np.outer(shares, np.maximum(present - 1, 0))).astype(int)
    return np.take_along_axis(np.sort(X, axis=0), ranks, axis=0), present


def _by_task(parts: Sequence[Floats], shares: Sequence[float]) -> tuple[Floats, Integers]:
    """Return each quantile's least and greatest value among the tasks, and counts of values."""
    found, counts = zip(*(_quantiles(X, shares) for X in parts), strict=True)
    return np.stack([np.fmin.reduce(found), np.fmax.reduce(found)], axis=1), np.sum(counts, axis=0)


def _sizes(X: Floats) -> Floats:
    return np.where(X == 0, np.nan, np.abs(X))


def _outward(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Round both ends of each range outward, by at most a hundredth of its length."""
    length = np.where(high > low, high - low, np.where(low != 0, np.abs(low), 1))
    unit = 10.0 ** np.maximum(np.floor(np.log10(length)) - 2, -300)
    return (
        np.minimum(np.floor(low / unit) * unit, low),
        np.maximum(np.ceil(high / unit) * unit, high),
    )


def _coarse(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Round both ends of each range outward to three digits."""
    return _outward(low, low)[0], _outward(high, high)[1]


@dataclass(frozen=True, eq=False)
class NumberRanges:
    """Where the values of numeric columns lie. Each array has one entry a column.

    ``typical`` bounds the median magnitude other than 0, and ``quartiles`` the middle half of
    magnitudes. Each pair of bounds takes in every task. ``sampled`` and ``nonzero`` count the
    values behind them. ``judged`` is False for dates, years and constants, whose new values may
    well all differ.
    """

    usual: tuple[Floats, Floats]
    near: tuple[Floats, Floats]
    typical: tuple[Floats, Floats]
    quartiles: tuple[Floats, Floats]
    sampled: Integers
    nonzero: Integers
    judged: Booleans

    @classmethod
    def fit(cls, parts: Sequence[Array], dated: Booleans | bool = False) -> NumberRanges:
        """Summarise each task's rows. NaN is a gap, and ``dated`` columns hold days."""
        lows = np.fmin.reduce([np.fmin.reduce(X) for X in parts]).astype(float)
        highs = np.fmax.reduce([np.fmax.reduce(X) for X in parts]).astype(float)
        size, random = max(SAMPLED_ROWS // len(parts), _ENOUGH_ROWS), np.random.default_rng(0)
        drawn = [X[random.choice(len(X), min(size, len(X)), False)].astype(float) for X in parts]
        (low, q1, q3, high), sampled = _by_task(drawn, [_TAIL, 0.25, 0.75, 1 - _TAIL])
        (small, middle, large), nonzero = _by_task(list(map(_sizes, drawn)), [0.25, 0.5, 0.75])

        varied = highs > lows
        lows, highs = _outward(lows, highs)
        span = np.where(varied, highs - lows, 0)
        # reach = span × max(span / 2·IQR, 80 / rows), with that factor kept within its bounds.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ranges = np.fmax(span / (q3[1] - q1[0]) / 2, _FEWEST_RANGES * _ENOUGH_ROWS / sampled)
            reach = np.where(varied, np.clip(ranges, _FEWEST_RANGES, _MOST_RANGES) * span, np.inf)
        whole = ~np.any(drawn[0] > np.floor(drawn[0]), axis=0)
        years = whole & (lows >= _YEARS[0]) & (highs <= _YEARS[1])
        reach = np.maximum(reach, _YEARS_AHEAD * np.where(dated, 365.25, years))
        judged = varied & ~(years | dated)
        usual, near = _outward(low[0], high[1]), (lows - reach, highs + reach)
        return cls(
            usual, near, _coarse(*middle), _coarse(small[0], large[1]), sampled, nonzero, judged
        )

    def check(self, X: Floats, names: Sequence[str], columns: int) -> Iterator[ColumnFault]:
        """Find columns in other units, and values far outside, in a table of ``columns``."""
        far = (self.near[0] > X) | (self.near[1] < X)
        outside = ((self.usual[0] > X) | (self.usual[1] < X)) & self.judged
        (typical,), _ = _quantiles(_sizes(X[:: 1 + len(X) // SAMPLED_ROWS]), [0.5])
        rescaled = (typical * UNIT_RATIO < self.typical[0]) | (
            typical > UNIT_RATIO * self.typical[1]
        )
        present = np.count_nonzero(~np.isnan(X), axis=0)
        displaced = outside.sum(axis=0) > _DISPLACED * present
        for k in np.flatnonzero(far.any(axis=0) | displaced | (rescaled & self.judged)).tolist():
            note, name = "", quote(names[k])
            expected = 2 * max(_TAIL * self.sampled[k], 1)
            if rescaled[k] and self.judged[k] and self._is_rescaled(X[:, k], k, columns):
                before = np.clip(typical[k], self.typical[0][k], self.typical[1][k])
                note = (
                    f"column {name} is typically of size {amount(typical[k])}, but of "
                    f"{amount(before)} in the training rows. Check its units."
                )
            elif displaced[k] and _beyond_chance(
                outside[:, k].sum(), present[k], expected, self.sampled[k], columns
            ):
                note = (
                    f"column {name} lies outside the training rows' usual range, "
                    f"{self.usual[0][k]:z.10g} to {self.usual[1][k]:z.10g}, in "
                    f"{_share(outside[:, k])}. Check its units and its place among the columns."
                )
            flagged = far[:, k] | (outside[:, k] & bool(note))
            if not note and far[:, k].mean() >= _OFTEN:
                note = f"column {name} is {_FAR} in {_share(far[:, k])}. Check for a mistake."
            yield ColumnFault(names[k], Note(note, kind="out of range"), _FAR, flagged)

    def _is_rescaled(self, values: Floats, k: int, columns: int) -> bool:
        sizes = np.abs(values[(values != 0) & ~np.isnan(values)])
        beyond = max(np.sum(sizes < self.quartiles[0][k]), np.sum(sizes > self.quartiles[1][k]))
        return _beyond_chance(beyond, len(sizes), self.nonzero[k] / 4, self.nonzero[k], columns)


def _share(rows: Booleans) -> str:
    if rows.all():
        return "the row" if len(rows) == 1 else f"all {len(rows):,} rows"
    return f"{int(rows.sum()):,} of {count(len(rows), 'row')}"
