"""How one raw column becomes features. Each codec holds summaries of the column, never rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_FLOOR, Context
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from tasksim._base import Booleans, Floats, InputError, Integers, Note, listing, quote
from tasksim._columns._cells import as_text, number_text, read_column
from tasksim._columns._dates import from_days, numbers_from_days
from tasksim._columns._numbers import (
    FRACTION,
    PERCENT,
    are_fractions,
    as_percent,
    in_unit,
    typical_size,
    unit_key,
)
from tasksim._columns._parsed import CellFormat, Form, ParsedColumn
from tasksim._columns._shared import Embedder
from tasksim._columns._spelling import PLACEHOLDERS, category_keys, match_values

#: Trees work in 32-bit floats. This leaves them room to add and subtract values.
LARGEST = 1e30
#: A column of categories makes at most this many flags.
_MOST_LEVELS = 50

#: So many values of at most 1 are fractions, even in a column that has some small percentages.
_ENOUGH_ROWS = 5

#: Explanations choose among this many words.
_MOST_WORDS = 300
_WORD = r"\w+(?:['’]\w+)*"


@dataclass(frozen=True)
class Feature:
    """One encoded column: a number, days since a date, a 0/1 flag or a coordinate of text."""

    name: str
    column: str
    kind: Literal["number", "date", "level", "missing", "text"]
    level: str | None = None
    #: For a date, the day that the feature counts from, in days since 1970.
    first_day: float = 0.0


def with_gaps(X: Floats, features: Sequence[Feature]) -> Floats:
    """Return encoded rows with NaN in place of the numbers that the encoder filled in."""
    values = X.copy()
    for position, feature in enumerate(features):
        if feature.kind == "missing" and features[position - 1].kind in ("number", "date"):
            values[X[:, position] > 0, position - 1] = np.nan
    return values


@dataclass(frozen=True)
class NumberSpelling:
    """How a column of numbers was written: its unit, and whether it holds only 0 and 1.

    ``typical`` and ``smallest`` are magnitudes other than 0. The smallest is rounded down to three
    digits, so that a saved model does not hold that row's exact value.
    """

    unit: str | None = None
    flag: bool = False
    typical: float = 0.0
    smallest: float = 0.0

    @classmethod
    def of(cls, name: str, reading: ParsedColumn, style: CellFormat) -> NumberSpelling:
        sizes = np.abs(reading.values.dropna().to_numpy())
        sizes = sizes[sizes > 0]
        unit = reading.unit or dict(style.units).get(name)
        if not len(sizes):
            return cls(unit, flag=True)
        flag = bool(np.all(sizes == 1))
        unit = FRACTION if not unit and not flag and sizes.max() <= 1 else unit
        smallest = Context(prec=3, rounding=ROUND_FLOOR).create_decimal(str(sizes.min()))
        return cls(unit, flag, typical_size(sizes), float(smallest))

    def read(self, name: str, column: pd.Series[Any], style: CellFormat) -> ParsedColumn:
        """Return the cells as numbers on the fitted column's scale."""
        reading = read_column(column, style, "number")
        if self.flag and reading.lost:
            return _filled(reading, read_column(column, style, "boolean"))
        if reading.lost and np.isfinite(numbers_from_days(np.zeros(1), self.typical)[0]):
            dates = read_column(column, style, "date")
            numbers = numbers_from_days(dates.values.to_numpy(), self.typical)
            return _filled(reading, replace(dates, values=pd.Series(numbers)))
        return self.rescaled(name, reading)

    def rescaled(self, name: str, reading: ParsedColumn) -> ParsedColumn:
        """Convert to the fitted column's unit, or between percentages and fractions."""
        values = reading.values.to_numpy(float, na_value=np.nan)
        if reading.unit == PERCENT and self.unit in (None, FRACTION):
            if self.unit == FRACTION or are_fractions(self.typical, typical_size(values)):
                remarks = ("percentages as fractions, as the tasks have them,",)
                return replace(reading, values=pd.Series(values / 100), unit=None, remarks=remarks)
        elif reading.unit and self.unit not in (None, FRACTION):
            reading = in_unit(reading, str(self.unit)) or reading
            if unit_key(str(reading.unit)) != unit_key(str(self.unit)):
                raise InputError(
                    f"Column {quote(name)} is in {quote(reading.unit)}, but the tasks have it in "
                    f"{quote(self.unit)}. Convert it."
                )
        elif self.unit == PERCENT and self._look_like_fractions(values):
            remarks = ("fractions as percentages, as the tasks have them,",)
            return replace(reading, values=pd.Series(as_percent(values)), remarks=remarks)
        return reading

    def _look_like_fractions(self, values: Any) -> bool:
        sizes = np.abs(values[np.isfinite(values)])
        if not are_fractions(typical_size(sizes), self.typical):
            return False
        # The fitted rows themselves must never be taken for fractions.
        many = len(sizes) >= _ENOUGH_ROWS and sizes.max() <= 1 and np.any(sizes % 1)
        return bool(many or sizes.max() < self.smallest)


def _filled(reading: ParsedColumn, other: ParsedColumn) -> ParsedColumn:
    """Take from ``other`` the cells that ``reading`` could not read."""
    lost = {cell: rows for cell, rows in reading.lost.items() if cell in other.lost}
    return replace(reading, values=reading.values.fillna(other.values), lost=lost)


@dataclass(frozen=True)
class NumberCodec:
    """Numbers or dates. Gaps take the median, and a flag if there were any at fitting."""

    column: str
    style: CellFormat
    median: float
    flagged: bool
    first_day: float | None = None
    spelling: NumberSpelling = field(default_factory=NumberSpelling)

    @classmethod
    def fit(cls, column: str, reading: ParsedColumn, style: CellFormat) -> NumberCodec:
        values = reading.values.to_numpy()
        present = np.clip(values[~np.isnan(values)], -LARGEST, LARGEST)
        median = float(np.median(present)) if len(present) else 0.0
        flagged = len(present) < len(values)
        if reading.form != "date":
            style = replace(style, usual_decimal=reading.shown or style.usual_decimal)
            spelling = NumberSpelling.of(column, reading, style)
            return cls(column, style, median, flagged, spelling=spelling)
        style = replace(style, usual_order=reading.shown or style.usual_order)
        return cls(column, style, median, flagged, float(np.floor(present.min(initial=median))))

    def features(self) -> list[Feature]:
        value = Feature(self.column, self.column, "number")
        if self.first_day is not None:
            origin = str(from_days(np.array([self.first_day]))[0])[:10]
            name = f"{self.column} (days since {origin})"
            value = Feature(name, self.column, "date", first_day=self.first_day)
        return [value, *_flag(self.column, self.flagged)]

    def read(self, column: Any) -> tuple[Floats, dict[str, int]]:
        """Return the values, with NaN for gaps, and a count of the cells that hold no value."""
        form = self.form
        plain = isinstance(column, np.ndarray) and self.spelling.unit != PERCENT
        if plain and form == "number" and not np.isinf(column).any():
            return np.clip(column, -LARGEST, LARGEST), {}
        if form == "number":
            reading = self.spelling.read(self.column, pd.Series(column), self.style)
        else:
            reading = read_column(pd.Series(column), self.style, form)
        values, strays = reading.values.to_numpy(), reading.strays(self.style)
        words = {cell: n for cell, n in strays.items() if cell.lower() not in PLACEHOLDERS}
        if sum(words.values()) == len(values) > 1 and not self.flagged:
            raise InputError(
                f"Column {quote(self.column)} should hold {form}s, but holds "
                f"{listing(strays, 3)}. Check that the rows have the columns of the tasks."
            )
        # Where the training rows had gaps, "unknown" and the like are ordinary ones.
        return np.clip(values, -LARGEST, LARGEST), words if self.flagged else strays

    @property
    def form(self) -> Form:
        return "number" if self.first_day is None else "date"

    def encode(self, column: Any) -> Floats:
        values = self.read(column)[0]
        gaps = np.isnan(values)
        filled = np.where(gaps, self.median, values)
        filled -= self.first_day or 0
        return np.column_stack([filled, gaps]) if self.flagged else filled[:, None]


@dataclass(frozen=True)
class CategoryCodec:
    """Categories: a flag for each common level. Rare and unseen levels raise none.

    A box that is ticked or empty has one level, and its gaps need no flag of their own.
    ``categories`` counts all levels, and ``rare`` the training rows whose level has no flag, or
    no other row.
    """

    column: str
    style: CellFormat
    levels: dict[str, str]
    flagged: bool
    categories: int
    rare: int

    @classmethod
    def fit(
        cls, column: str, reading: ParsedColumn, style: CellFormat, starts: Integers
    ) -> tuple[CategoryCodec, Floats, list[str]]:
        """Return the codec, each row's level number, and notes. Tables begin at ``starts``."""
        codes, distinct = pd.factorize(reading.values, sort=True)
        if reading.form != "words":
            distinct = distinct.map(number_text)
        key = category_keys([distinct[pd.unique(own[own >= 0])] for own in np.split(codes, starts)])
        spellings = pd.DataFrame({"text": distinct, "key": [key(v) for v in distinct]})
        spellings["rows"] = np.bincount(codes[codes >= 0], minlength=len(distinct))
        groups = spellings.sort_values("rows", ascending=False, kind="stable").groupby("key")
        sizes = groups["rows"].sum()
        common = sizes.nlargest(_MOST_LEVELS).sort_index().index
        rare = int(sizes[(sizes == 1) | ~sizes.index.isin(common)].sum())
        levels = dict(zip(common, groups["text"].first()[common], strict=True))
        notes: list[str] = []
        repeated = spellings[spellings["key"].duplicated(keep=False)]
        if len(repeated):
            example = listing(repeated["text"][repeated["key"] == repeated["key"].iloc[0]], 3)
            text = f"In column {quote(column)}, spellings such as {example} are one category."
            notes.append(Note(text, kind="merged spellings"))
        numbers = np.append(pd.factorize(spellings["key"])[0], np.nan)[codes]
        flagged = len(levels) != 1 and bool(np.any(codes < 0))
        return cls(column, style, levels, flagged, len(sizes), rare), numbers, notes

    def features(self) -> list[Feature]:
        name = self.column
        flags = [Feature(f"{name} = {text}", name, "level", text) for text in self.levels.values()]
        return flags + _flag(name, self.flagged)

    def read(self, column: Any) -> tuple[Integers, list[str]]:
        """Return each row's level, -1 for another and one past the last for a gap; and others."""
        codes, distinct = pd.factorize(read_column(pd.Series(column), self.style, "words").values)
        places = match_values(distinct, self.levels)
        found = [places.get(value, -1) for value in distinct]
        others = [value for value, place in zip(distinct, found, strict=True) if place < 0]
        return np.array([*found, len(self.levels)])[codes], others

    def encode(self, column: Any) -> Booleans:
        return np.equal.outer(self.read(column)[0], np.arange(len(self.levels) + self.flagged))


@dataclass(frozen=True)
class TextCodec:
    """Free text, through an embedder that was fitted without labels."""

    column: str
    embedder: Embedder
    width: int

    @classmethod
    def fit(cls, column: str, embedder: Embedder) -> TextCodec:
        return cls(column, embedder, embedder.transform([""]).shape[1])

    def features(self) -> list[Feature]:
        name = self.column
        return [Feature(f"{name} (text {k + 1})", name, "text") for k in range(self.width)]

    def read(self, column: Any) -> pd.Series[str]:
        """Return the strings, which are empty for gaps."""
        return as_text(pd.Series(column)).str.strip()

    def encode(self, column: Any) -> Floats:
        return self.embedder.transform(self.read(column).tolist())


def crowded_notes(codecs: Sequence[Codec]) -> list[str]:
    """Return one note on the columns whose rarer categories count as one, if there are any."""
    crowded = [c for c in codecs if isinstance(c, CategoryCodec) and c.categories > _MOST_LEVELS]
    if not crowded:
        return []
    most = max(codec.categories for codec in crowded)
    names = listing(codec.column for codec in crowded)
    opening = f"Column {names} has" if len(crowded) == 1 else f"Columns {names} have up to"
    text = f"{opening} {most:,} categories; all but the {_MOST_LEVELS} commonest count as one."
    return [Note(text, kind="rare categories", topic=names)]


def _flag(column: str, wanted: bool) -> list[Feature]:
    return [Feature(f"{column} is missing", column, "missing")] if wanted else []


Codec: TypeAlias = NumberCodec | CategoryCodec | TextCodec


def word_flags(texts: Sequence[str]) -> tuple[list[str], Booleans]:
    """Return the commonest words, in quotation marks, and which texts have each.

    Explanations speak of a text column by these, in place of its embedding.

    Examples
    --------
    >>> words, flags = word_flags(["Don't buy", "buy"])
    >>> words, flags.tolist()
    (['“buy”', "“don't”"], [[True, True], [True, False]])
    """
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(binary=True, max_features=_MOST_WORDS, token_pattern=_WORD)
    if not any(map(counter.build_analyzer(), texts)):
        return [], np.zeros((len(texts), 0), dtype=bool)
    flags = counter.fit_transform(texts).astype(bool).toarray()
    return [f"“{word}”" for word in counter.get_feature_names_out()], flags
