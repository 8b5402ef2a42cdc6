"""How one raw column becomes features. Each codec holds summaries of the column, never rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from tasksim._base import Booleans, Floats, InputError, Integers, listing, quote
from tasksim._columns._cells import CellFormat, ParsedColumn, as_text, read_column
from tasksim._columns._dates import from_days
from tasksim._columns._respelling import NumberSpelling
from tasksim._columns._spelling import PLACEHOLDERS, match_values, value_key
from tasksim._columns._survey import Embedder
from tasksim._columns._units import PERCENT

#: Trees work in 32-bit floats. This leaves them room to add and subtract values.
LARGEST = 1e30
MOST_LEVELS = 50


@dataclass(frozen=True)
class Feature:
    """One encoded column: a number, days since a date, a 0/1 flag or a coordinate of text."""

    name: str
    column: str
    kind: Literal["number", "date", "level", "missing", "text"]
    level: str | None = None
    #: For a date, the day that the feature counts from, in days since 1970.
    first_day: float = 0.0


@dataclass(frozen=True)
class Numbers:
    """Numbers or dates. Gaps take the median, and a flag if there were any at fitting."""

    column: str
    style: CellFormat
    median: float
    flagged: bool
    first_day: float | None = None
    spelling: NumberSpelling = field(default_factory=NumberSpelling)

    @classmethod
    def fit(cls, column: str, reading: ParsedColumn, style: CellFormat) -> Numbers:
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
        form: Literal["number", "date"] = "number" if self.first_day is None else "date"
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

    def encode(self, column: Any) -> Floats:
        values = self.read(column)[0]
        gaps = np.isnan(values)
        filled = np.where(gaps, self.median, values)
        filled -= self.first_day or 0
        return np.column_stack([filled, gaps]) if self.flagged else filled[:, None]


@dataclass(frozen=True)
class Levels:
    """Categories: a flag for each common level. Rare and unseen levels raise none.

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
        cls, column: str, reading: ParsedColumn, style: CellFormat
    ) -> tuple[Levels, Floats, list[str]]:
        """Return the codec, each row's level number, and notes."""
        codes, distinct = pd.factorize(reading.values, sort=True)
        spellings = pd.DataFrame({"text": distinct, "key": [value_key(v) for v in distinct]})
        spellings["rows"] = np.bincount(codes[codes >= 0], minlength=len(distinct))
        groups = spellings.sort_values("rows", ascending=False, kind="stable").groupby("key")
        sizes = groups["rows"].sum()
        common = sizes.nlargest(MOST_LEVELS).sort_index().index
        rare = int(sizes[(sizes == 1) | ~sizes.index.isin(common)].sum())
        levels = dict(zip(common, groups["text"].first()[common], strict=True))
        notes = []
        if len(repeated := spellings[spellings["key"].duplicated(keep=False)]):
            example = repeated["text"][repeated["key"] == repeated["key"].iloc[0]]
            notes.append(
                f"In column {quote(column)}, spellings such as {listing(example, 3)} are one "
                "category."
            )
        numbers = np.append(pd.factorize(spellings["key"])[0], np.nan)[codes]
        return cls(column, style, levels, bool(np.any(codes < 0)), len(sizes), rare), numbers, notes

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
        flags: Booleans = self.read(column)[0][:, None] == np.arange(
            len(self.levels) + self.flagged
        )
        return flags


@dataclass(frozen=True)
class Text:
    """Free text, through an embedder that was fitted without labels."""

    column: str
    embedder: Embedder
    width: int

    @classmethod
    def fit(cls, column: str, embedder: Embedder) -> Text:
        return cls(column, embedder, embedder.transform([""]).shape[1])

    def features(self) -> list[Feature]:
        name = self.column
        return [Feature(f"{name} (text {k + 1})", name, "text") for k in range(self.width)]

    def read(self, column: Any) -> pd.Series[str]:
        """Return the strings, which are empty for gaps."""
        return as_text(pd.Series(column)).str.strip()

    def encode(self, column: Any) -> Floats:
        return self.embedder.transform(self.read(column).tolist())


def crowded_note(codecs: Sequence[Codec]) -> list[str]:
    """Return one note on the columns whose rarer categories count as one, if there are any."""
    crowded = [c for c in codecs if isinstance(c, Levels) and c.categories > MOST_LEVELS]
    if not crowded:
        return []
    most = max(codec.categories for codec in crowded)
    names = listing(codec.column for codec in crowded)
    opening = f"Column {names} has" if len(crowded) == 1 else f"Columns {names} have up to"
    return [f"{opening} {most:,} categories; all but the {MOST_LEVELS} commonest count as one."]


def _flag(column: str, wanted: bool) -> list[Feature]:
    return [Feature(f"{column} is missing", column, "missing")] if wanted else []


Codec: TypeAlias = Numbers | Levels | Text
