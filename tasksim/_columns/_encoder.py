"""One numeric encoding of columns, shared by all tasks in a comparison."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    Note,
    Option,
    count,
    distinct_names,
    listing,
)
from tasksim._columns._cells import read_column
from tasksim._columns._features import (
    LARGEST,
    CategoryCodec,
    Codec,
    NumberCodec,
    NumberSpelling,
    TextCodec,
    crowded_notes,
)
from tasksim._columns._frames import as_rows, column_names, has_names, split_columns
from tasksim._columns._kinds import are_categories
from tasksim._columns._row_checks import RowCheck, TrainingSummary
from tasksim._columns._shared import ColumnHints, LeftOut, survey
from tasksim._columns._spelling import category_keys, match_names, name_order, position_name
from tasksim._columns._task_checks import (
    TaskColumns,
    identical_notes,
    leak_notes,
    mismatch_notes,
    missing_notes,
)

#: Only gaps in new rows take an array's median, which this many rows give well enough.
_MEDIAN_ROWS = 2000
#: Rows that categories make this many times wider are encoded up to this many cells at once.
_GREAT_WIDENING = 10
_MOST_CELLS = 25_000_000


class Encodable(Protocol):
    """What the encoder reads of a task. ``codes`` numbers each row's class."""

    name: str
    X: Array | pd.DataFrame
    codes: Integers
    hints: ColumnHints


class Encoder:
    """Turns raw columns into finite floats. Labels affect its notes and nothing else.

    Features are in order of their columns' names, so that the order of a table's columns changes
    no result. ``as_given`` keeps the table's order, for a user's model that may rely on it.

    Attributes
    ----------
    columns : list of str
        The raw columns used, in the table's order.
    left_out : list of LeftOut
        The other columns, and why.
    features : list of Feature
        What each output column stands for.
    feature_names : list of str
        A readable name for each output column. Numbers keep their units.
    notes : list of str
        What was left out, filled in or looks wrong.
    warnings : list of str
        Those of the notes that say what looks wrong, gravest first.
    most_rows : int or None
        The most rows that ``transform`` takes at once, if categories widen them greatly.
    """

    def __init__(self, tasks: Sequence[Encodable], *, as_given: bool = False) -> None:
        owners = distinct_names([task.name for task in tasks])
        named = next((task for task in tasks if has_names(task.X)), tasks[0])
        self._layout = column_names(named.X)
        self._hints = _merge_hints(tasks)
        for task, owner in zip(tasks, owners, strict=True):
            if not has_names(task.X) and task.X.shape[1] != len(self._layout):
                raise InputError(
                    f"{owner} has {count(task.X.shape[1], 'column')} but {named.name} has "
                    f"{len(self._layout):,}. Columns without names match by position, so every "
                    "task needs the same number."
                )
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._codecs: list[Codec] = []
        self.columns = self._layout
        aside = {name: why for task in tasks for name, why in task.hints.aside.items()}
        self.left_out = [LeftOut(name, None, why) for name, why in aside.items()]
        if not self._fit_arrays(tasks, owners):
            self._fit_frames(tasks, owners, as_given)
        self.notes += self.warnings
        self.left_out.sort(key=lambda each: name_order(each.column))
        self.features = [feature for codec in self._codecs for feature in codec.features()]
        self.feature_names = distinct_names([feature.name for feature in self.features])
        flags = sum(feature.kind == "level" for feature in self.features)
        widened = flags > _GREAT_WIDENING * len(self.columns)
        self.most_rows = max(_MOST_CELLS // len(self.features), 1) if widened else None
        self._plain = [codec.column for codec in self._codecs] == self._layout and all(
            feature.kind == "number" for feature in self.features
        )

    def _fit_arrays(self, tasks: Sequence[Encodable], owners: list[str]) -> bool:
        """Fit in a few passes if every task is an array of ordinary numbers."""
        arrays = [task.X for task in tasks if isinstance(task.X, np.ndarray)]
        if len(arrays) < len(tasks) or any(X.dtype.kind not in "biuf" for X in arrays):
            return False
        lows = np.array([X.min(axis=0) for X in arrays], dtype=float)
        highs = np.array([X.max(axis=0) for X in arrays], dtype=float)
        if not (np.all(lows >= -LARGEST) and np.all(highs <= LARGEST)):
            return False
        step = 1 + sum(map(len, arrays)) // _MEDIAN_ROWS
        medians = np.median(np.concatenate([X[::step] for X in arrays], dtype=float), axis=0)
        self._codecs = [
            NumberCodec(name, self._hints.style, float(median), flagged=False)
            for name, median in zip(self._layout, medians, strict=True)
        ]
        self._summary = self._summarise(tasks, arrays)
        columns = list(map(TaskColumns, owners, arrays, (task.codes for task in tasks)))
        self.warnings += identical_notes(columns)
        self.warnings += mismatch_notes(columns, self._layout, (), lows, highs)
        return True

    def _fit_frames(self, tasks: Sequence[Encodable], owners: list[str], as_given: bool) -> None:
        hints, named = self._hints, [has_names(task.X) for task in tasks]
        frames = [
            pd.DataFrame(task.X).set_axis(column_names(task.X) if own else self._layout, axis=1)
            for task, own in zip(tasks, named, strict=True)
        ]
        if any(named) and not all(named):
            bare = [owner for owner, own in zip(owners, named, strict=True) if not own]
            text = "the columns have no names and were matched by position."
            self.notes.append(Note(text, kind="by position", subject=listing(bare, quoted=False)))
        keep = hints.keep | hints.embedders.keys() if any(named) else self._layout
        found = survey(frames, owners, keep, hints.style)
        self._layout = frames[0].columns.tolist() if all(named) else self._layout
        self.notes += found.notes
        self.columns = list(found.readings)
        self.left_out += [LeftOut(name, None, why) for name, why in found.aside.items()]
        every = dict.fromkeys(name for own in found.positions for name in own)
        for owner, own in zip(owners, found.positions, strict=True):
            self.left_out += [LeftOut(name, owner, "absent") for name in every if name not in own]

        starts = np.cumsum([len(frame) for frame in frames])[:-1]
        embedded = match_names(list(found.readings), list(hints.embedders))
        raw: list[Floats] = []
        for name in self.columns if as_given else sorted(self.columns, key=name_order):
            reading = found.readings[name]
            codec: Codec
            if name in embedded:
                codec = TextCodec.fit(name, list(hints.embedders.values())[embedded[name]])
                values = pd.factorize(reading.values)[0].astype(float)
                values[values < 0] = np.nan
            elif reading.form == "words" or (any(named) and are_categories(name, reading)):
                codec, values, notes = CategoryCodec.fit(name, reading, hints.style, starts)
                self.notes += notes
            else:
                codec, values = (
                    NumberCodec.fit(name, reading, hints.style),
                    reading.values.to_numpy(),
                )
            self._codecs.append(codec)
            raw.append(values)
        self.notes += crowded_notes(self._codecs)
        self._inspect(np.array(raw).T, tasks, owners)

    def _summarise(self, tasks: Sequence[Encodable], parts: Sequence[Array]) -> TrainingSummary:
        """Summarise the rows that a model learns from: those of tasks whose labels vary."""
        taught = [k for k, task in enumerate(tasks) if np.ptp(task.codes)]
        if len(taught) in (0, len(tasks)):
            return TrainingSummary.fit(self._codecs, parts)
        columns = zip(self._codecs, *(self._split(tasks[k].X) for k in taught), strict=True)
        learned = {
            codec.column: np.unique(np.concatenate([codec.read(own)[0] for own in cells]))
            for codec, *cells in columns
            if isinstance(codec, CategoryCodec)
        }
        summary = TrainingSummary.fit(self._codecs, [parts[k] for k in taught])
        return replace(summary, learned=learned)

    def _inspect(self, raw: Floats, tasks: Sequence[Encodable], owners: list[str]) -> None:
        """Add notes on the columns of ``raw``, which holds the rows of all tasks in turn."""
        names = [codec.column for codec in self._codecs]
        numeric = {k: c for k, c in enumerate(self._codecs) if isinstance(c, NumberCodec)}
        huge = [names[k] for k in np.flatnonzero(np.any(np.abs(raw) > LARGEST, axis=0))]
        if huge:
            text = f"Values beyond ±{LARGEST:g} were capped in {listing(huge)}."
            self.notes.append(Note(text, kind="capped values"))
            np.clip(raw, -LARGEST, LARGEST, out=raw)
        gaps = [codec.column for codec in numeric.values() if codec.flagged]
        if gaps:
            text = f"Gaps in {listing(gaps)} were filled with the median over all tasks"
            self.notes.append(Note(text, ", and flagged.", kind="filled gaps", topic="all"))
        starts = np.cumsum([len(task.X) for task in tasks])[:-1]
        parts = np.split(raw, starts)  # views, which see the change to the text below
        self._summary = self._summarise(tasks, parts)

        columns = list(map(TaskColumns, owners, parts, (task.codes for task in tasks)))
        self.warnings += identical_notes(columns)
        raw[:, [isinstance(codec, TextCodec) for codec in self._codecs]] = 0
        # An empty tick box is its second value, and no gap.
        boxes = [isinstance(c, CategoryCodec) and c.categories == 1 for c in self._codecs]
        raw[:, boxes] = np.isnan(raw[:, boxes])
        lows, highs = (end.reduceat(raw, [0, *starts]) for end in (np.fmin, np.fmax))
        categories = [k for k, c in enumerate(self._codecs) if isinstance(c, CategoryCodec)]
        dates = [k for k, codec in numeric.items() if codec.form == "date"]
        self.warnings += leak_notes(columns, names)
        self.warnings += mismatch_notes(columns, names, categories, lows, highs, dates)
        self.warnings += missing_notes(columns, names)

    def transform(
        self, X: ArrayLike | pd.DataFrame, embedded: dict[Any, Floats] | None = None
    ) -> Floats:
        """Encode rows of any of the tasks, or new rows with the same columns.

        The result may be ``X`` itself, so do not write into it. ``embedded`` keeps the vectors
        of these rows' text for later calls on the same rows, by any encoder.
        """
        rows = as_rows(X, "New rows")
        if not len(rows):
            return np.empty((0, len(self.features)))
        plain = self._plain and isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf"
        if plain and rows.shape[1] == len(self.columns):
            numbers = np.asarray(rows, dtype=float)
            if numbers.min() >= -LARGEST and numbers.max() <= LARGEST:
                return numbers
        self._check_size(len(rows))
        encoded, start = np.empty((len(rows), len(self.features))), 0
        for codec, column in zip(self._codecs, self._split(rows), strict=True):
            if isinstance(codec, TextCodec) and embedded is not None:
                if codec not in embedded:
                    embedded[codec] = codec.encode(column)
                block: Array = embedded[codec]
            else:
                block = codec.encode(column)
            encoded[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return encoded

    def check_rows(self, X: ArrayLike | pd.DataFrame) -> RowCheck:
        """Say what looks wrong in new rows. A model calls ``check_rows(X).warn()``."""
        rows = as_rows(X, "New rows")
        return self._summary.check(self._split(rows)) if len(rows) else RowCheck.of([], 0, 0)

    def texts(self, X: ArrayLike | pd.DataFrame) -> dict[str, list[str]]:
        """Return the strings of each column of free text, which are empty for gaps."""
        if not any(isinstance(codec, TextCodec) for codec in self._codecs):
            return {}
        columns = zip(self._codecs, self._split(as_rows(X, "New rows")), strict=True)
        return {
            c.column: c.read(cells).tolist() for c, cells in columns if isinstance(c, TextCodec)
        }

    def categories(self, tables: Sequence[Array | pd.DataFrame]) -> dict[str, pd.Series[str]]:
        """Return each column of categories over the rows of ``tables``, with its rare levels too.

        Each category has one spelling, and a gap is NaN.
        """
        found = {}
        for codec, *columns in zip(self._codecs, *map(self._split, tables), strict=True):
            if isinstance(codec, CategoryCodec):
                parts = [read_column(pd.Series(c), codec.style, "words").values for c in columns]
                key = category_keys([part.dropna().unique() for part in parts])
                cells, names = pd.concat(parts, ignore_index=True), dict(codec.levels)
                spelled = {c: names.setdefault(key(c), c) for c in cells.dropna().unique()}
                found[codec.column] = cells.map(spelled)
        return found

    @property
    def spellings(self) -> dict[str, NumberSpelling]:
        """How each column of numbers was written."""
        return {c.column: c.spelling for c in self._codecs if isinstance(c, NumberCodec)}

    def _check_size(self, rows: int) -> None:
        if self.most_rows is not None and rows > self.most_rows:
            widest = [name for name, _ in Counter(f.column for f in self.features).most_common()]
            raise InputError(
                f"{rows:,} rows are too many to encode at once, since their categories make "
                f"{len(self.features):,} features. Use at most {self.most_rows:,} rows, or leave "
                f"out columns with many categories, such as {listing(widest[:3])}, with ",
                Option("drop", function="read_tasks"),
                ".",
            )

    def _split(self, rows: Array | pd.DataFrame) -> list[Any]:
        """Return the raw column of each codec."""
        positions, columns = self._locate(rows), split_columns(pd.DataFrame(rows))
        return [columns[positions[codec.column]] for codec in self._codecs]

    def _locate(self, rows: Array | pd.DataFrame) -> dict[str, int]:
        """Return where each of the columns is among those of ``rows``."""
        if has_names(rows):
            return self._locate_names(column_names(rows))
        width = rows.shape[1]
        if isinstance(rows, pd.DataFrame) and not rows.columns.equals(pd.RangeIndex(width)):
            # Numbered columns, some of them removed, still say where they stood.
            for names in (column_names(rows), [position_name(int(k)) for k in rows.columns]):
                found = match_names(self.columns, names)
                if len(found) == len(self.columns):
                    return found
        for names in (self._layout, self.columns, [position_name(k) for k in range(width)]):
            if len(names) == width and set(self.columns) <= set(names):
                return {name: position for position, name in enumerate(names)}
        raise InputError(
            f"The new rows have {count(width, 'column')} without names, but the tasks have "
            f"{len(self._layout):,}: {listing(self._layout)}. Give those columns, in that order."
        )

    def _locate_names(self, names: list[str]) -> dict[str, int]:
        aliases = self._hints.aliases
        found = match_names(self.columns, names)
        for alias, position in match_names(list(aliases), names).items():
            found.setdefault(aliases[alias], position)
        absent = [name for name in self.columns if name not in found]
        if absent:
            if self._layout == [f"x{position}" for position in range(len(names))]:
                return {name: position for position, name in enumerate(self._layout)}
            raise InputError(
                f"The new rows lack {count(len(absent), 'column')} that the tasks have: "
                f"{listing(absent, 12)}. Their columns are {listing(names, 12)}."
            )
        return found


def _merge_hints(tasks: Sequence[Encodable]) -> ColumnHints:
    hints = [task.hints for task in tasks]
    return replace(
        hints[0],
        keep=frozenset().union(*(each.keep for each in hints)),
        embedders={name: e for each in reversed(hints) for name, e in each.embedders.items()},
    )
