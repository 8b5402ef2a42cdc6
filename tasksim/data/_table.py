"""A table as it was read: typed columns, and notes on how they came about."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Note,
    Option,
    about,
    as_note,
    listing,
    printable,
    quote,
    shorten,
)
from tasksim._columns import (
    EXACT_INTEGERS,
    MISSING,
    CellFormat,
    Form,
    ParsedColumn,
    ambiguity_notes,
    as_text,
    code_notes,
    conventions,
    find_name,
    from_days,
    is_whole,
    kind_of,
    match_values,
    read_column,
    stray_notes,
    trim,
    value_key,
)

_LONGEST_EXAMPLE = 20
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """One column of a table, with its values in their final dtype.

    ``raw`` holds the original cells if some were unreadable, ambiguous or more than a number, so
    that they can be read again. ``settled`` says that the file's separator resolves the ambiguity.
    """

    reading: ParsedColumn
    style: CellFormat
    raw: pd.Series[Any] | None
    settled: bool = False

    @classmethod
    def read(cls, raw: pd.Series[Any], style: CellFormat) -> Column:
        reading = read_column(raw, style)
        lost = reading.lost if reading.form == "words" else reading.strays(style)
        needed = reading.ambiguous is not None or reading.worded or bool(lost)
        return cls(replace(reading, values=_typed(reading, raw)), style, raw if needed else None)

    def as_number(self) -> Column:
        """Return a column of codes, such as 01 and 02, as numbers after all."""
        reading = read_column(self.reading.values, self.style, "number")
        values, lost = _typed(reading, self.reading.values), self.reading.lost | reading.lost
        return Column(replace(reading, values=values, lost=lost), self.style, None)

    def lost_words(self) -> list[str]:
        """Return the cells that became missing but could name a class.

        Among codes such as EU and APAC, NA is one more.
        """
        if (
            self.reading.form == "words"
            and "NA" in self.reading.lost
            and self.style.missing == MISSING
        ):
            codes = set(self.reading.values.dropna().unique())
            short = 2 in map(len, codes) and not match_values([0, 1], codes)
            if short and all(code.isalpha() and code.isupper() for code in codes):
                return ["NA"]
        return [
            cell
            for cell in self.reading.strays(self.style)
            if any(map(str.isalnum, cell)) and cell[0] != "#" and not _INFINITY.fullmatch(cell)
        ]


def _typed(reading: ParsedColumn, raw: pd.Series[Any]) -> pd.Series[Any]:
    values = reading.values
    if reading.form == "words":
        # As plain strings, codes could be taken for numbers by whoever reads the frame next.
        return values.astype("category") if reading.code_sign else values
    numbers = values.to_numpy()
    if reading.form == "date":
        return from_days(numbers)
    if reading.form == "boolean":
        return values.astype("boolean" if values.hasnans else bool)
    if not is_whole(numbers):
        return values
    if np.fmax.reduce(np.abs(numbers)) < EXACT_INTEGERS:
        return values if values.hasnans else values.astype(np.int64)
    try:
        return trim(as_text(raw)).mask(values.isna()).astype("int64[pyarrow]").astype("Int64")
    except ValueError:
        return values


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The result of :func:`read_table`.

    Attributes
    ----------
    name : str
        What messages call the file.
    frame : DataFrame
        The rows, with numbers, dates and booleans in their own dtypes.
    notes : tuple of str
        What was left out, converted or guessed.
    kinds : dict
        Each column's kind: number, category, date, text, id or empty.
    has_header : bool
        Whether the columns have names. If not, they are "column 1", "column 2" and so on.
    sheets : tuple of str
        The sheets of a workbook.

    Examples
    --------
    >>> import tasksim
    >>> table = tasksim.read_table(b"town,rain\\nOslo,763\\nRome,878\\n")
    >>> table.kinds, table.column("last")
    ({'town': 'category', 'rain': 'number'}, 'rain')
    """

    name: str
    _columns: Mapping[str, Column]
    _remarks: tuple[str, ...] = ()
    has_header: bool = True
    sheets: tuple[str, ...] = ()
    _call: Mapping[str, Any] = field(default_factory=dict)
    _other_names: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The cells that were read, as a DataFrame with a type for each column."""
        values = {name: column.reading.values for name, column in self._columns.items()}
        return pd.DataFrame(values, copy=False)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each column, by its name."""
        kinds: dict[str, str] = {}
        for name, column in self._columns.items():
            form, values = column.reading.form, column.reading.values
            kinds[name] = kind_of(name, form, values.astype(float) if form == "number" else values)
        return kinds

    @property
    def forms(self) -> dict[str, Form]:
        """What each column's cells were read as: number, date, boolean or words."""
        return {name: column.reading.form for name, column in self._columns.items()}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was guessed, converted or left out in reading the file."""
        return self._notes_on(self._columns)

    def _notes_on(self, columns: Iterable[str]) -> tuple[str, ...]:
        """Return the notes on the file's layout and on these columns."""
        notes, gaps = list(self._remarks), set[str]()
        converted: dict[str, list[str]] = {}
        ambiguous: dict[Form, list[str]] = {}
        for name in columns:
            column = self._columns[name]
            reading, strays = column.reading, column.reading.strays(column.style)
            notes += code_notes(name, reading) + stray_notes(name, reading.form, strays)
            gaps |= reading.lost.keys() - strays.keys()
            if reading.ambiguous and not column.settled:
                ambiguous.setdefault(reading.form, ambiguity_notes(name, reading))
            for remark in reading.remarks:
                converted.setdefault(remark, []).append(name)
        for what, names in converted.items():
            notes.append(Note(f"read {what} in {listing(names)}.", kind="converted"))
        notes += [note for found in ambiguous.values() for note in found]
        if gaps:
            notes.append(Note(f"read {listing(sorted(gaps))} as missing.", kind="gaps"))
        return tuple(about(self.name, note) for note in notes)

    @property
    def _names(self) -> list[str]:
        return list(self._columns)

    def __repr__(self) -> str:
        rows, columns = self.frame.shape
        return f"Table({self.name!r}, rows={rows}, columns={columns}, notes={len(self.notes)})"

    def describe(self) -> pd.DataFrame:
        """Return each column's kind, numbers of missing and distinct values, and examples."""
        rows = []
        for name, kind in self.kinds.items():
            values = self.frame[name]
            distinct = values.dropna().drop_duplicates()
            examples = distinct.iloc[:3].astype("str").str.removesuffix(".0")
            shown = ", ".join(printable(shorten(v, _LONGEST_EXAMPLE)) for v in examples)
            rows.append((name, kind, int(values.isna().sum()), len(distinct), shown))
        columns = ["name", "kind", "missing", "distinct", "examples"]
        return pd.DataFrame(rows, columns=columns).set_index("name")

    def column(self, key: str | int) -> str:
        """Find a column by its name or position.

        Parameters
        ----------
        key : str or int
            A name, a position counted from 1, "first" or "last".

        Returns
        -------
        str
            The column's name.
        """
        name = self.find(key)
        if name is not None:
            return name
        names = self._names
        if not self.has_header:
            remedy: str = Note(
                f"It has no header, so give a position from 1 to {len(names):,} or 'last', or "
                "name the columns with ",
                Option("names"),
                ".",
            )
        else:
            close = get_close_matches(str(key), names, 1)
            remedy = f"Did you mean {quote(close[0])}? " if close else ""
            remedy += f"Its columns are {listing(names, 20)}."
        raise InputError(f"{self.name} has no column {quote(key)}. ", remedy)

    def find(self, key: object) -> str | None:
        """Find a column that the table may lack.

        Parameters
        ----------
        key : str or int
            As for :meth:`column`.

        Returns
        -------
        str or None
            The column's name, if there is such a column.
        """
        names = self._names
        if isinstance(key, str):
            others = {other: name for other, name in self._other_names.items() if name in names}
            found = find_name(key, names) or others.get(find_name(key, list(others)) or "")
            if found:
                return found
            text = {"first": "1", "last": "-1"}.get(key.strip().lower(), key.strip())
            key = int(text) if text.removeprefix("-").isdecimal() and len(text) < 9 else None
        position = int(key) if isinstance(key, Integral) else 0
        if not 0 < abs(position) <= len(names):
            return None
        return names[position - 1 if position > 0 else position]

    def _renamed(self, names: Iterable[str]) -> Table:
        """Return the table with these column names, as if they were its header."""
        columns = dict(zip(names, self._columns.values(), strict=True))
        remarks = tuple(note for note in self._remarks if as_note(note).kind != "no header")
        return replace(self, _columns=columns, _remarks=remarks, has_header=True)

    def _noted(self, *remarks: str) -> Table:
        return replace(self, _remarks=(*self._remarks, *remarks))

    def _with_reading(self, name: str, reading: ParsedColumn) -> Table:
        column = replace(self._columns[name], reading=reading, raw=None)
        return replace(self, _columns={**self._columns, name: column})

    def _settled(self, shown: Mapping[Form, str]) -> Table:
        """Read the ambiguous columns again, with the decimal mark or date order in ``shown``."""
        changed = {}
        for name, column in self._columns.items():
            form, unsure = column.reading.form, column.reading.ambiguous and not column.settled
            if unsure and form in shown and column.raw is not None:
                changed[name] = Column.read(column.raw, column.style.settled(form, shown[form]))
        return replace(self, _columns={**self._columns, **changed}) if changed else self

    def _with_names(self, name: str) -> Table:
        """Read a column of words again as names, of which only an empty one is missing."""
        column = self._columns[name]
        if column.reading.form != "words" or column.raw is None or column.style.missing != MISSING:
            return self
        style = replace(column.style, missing=frozenset({"", "?"}))
        return self._with_reading(name, read_column(column.raw, style, "words"))

    def _with_labels(self, names: Iterable[str]) -> Table:
        """Return the table without its notes on words that :meth:`_labels` restores."""
        columns = dict(self._columns)
        for name in names:
            column, words = columns[name], columns[name].lost_words()
            lost = {cell: n for cell, n in column.reading.lost.items() if cell not in words}
            columns[name] = replace(column, reading=replace(column.reading, lost=lost))
        return replace(self, _columns=columns)

    def _labels(self, name: str, known: Collection[str] = ()) -> pd.Series[Any]:
        """Return a column as labels, in which a word such as "None" among numbers is a class.

        So is a spelling of a gap whose key is ``known``.
        """
        column = self._columns[name]
        reading, values = column.reading, column.reading.values
        if reading.form == "date" or reading.code_sign:
            values = values.astype("str")
        if reading.worded and column.raw is not None:
            return read_column(column.raw, column.style, "words").values
        if values.dtype == float and values.hasnans and is_whole(values.to_numpy()):
            values = values.astype("Int64") if values.abs().max() < 2**63 else values
        words = column.lost_words() + [cell for cell in reading.lost if value_key(cell) in known]
        if not words or column.raw is None:
            return values
        text = trim(as_text(column.raw))
        return values.astype("str").mask(text.isin(words), text)


def shown_in(tables: Iterable[Table]) -> dict[Form, str]:
    """Return the decimal mark and the date order on which these tables' columns agree."""
    return conventions(column.reading for table in tables for column in table._columns.values())
