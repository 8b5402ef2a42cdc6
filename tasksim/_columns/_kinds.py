"""Tell features from identifiers, free text and constants."""

from __future__ import annotations

import re
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from tasksim._base import Floats
from tasksim._columns._cells import EXACT_INTEGERS, is_whole
from tasksim._columns._parsed import Form, ParsedColumn
from tasksim._columns._spelling import category_keys, name_words

Kind: TypeAlias = Literal["number", "category", "date", "text", "id", "empty"]

_ID_NAME = re.compile(r"^id |(^| )(id|uuid|guid|identifier)$|^(index|idx|key|#|unnamed: 0)$")
#: What R, pandas and Spark call the row numbers that they save.
_ROW_NAMES = re.compile(r"(?i:row[ ._]?(names?|id|num(ber)?)|level_0|_c0)|\.\.\.1|X\.\.\.1")
#: These names are as often given to measurements.
_COUNTER_NAME = re.compile(r"X(\.\d)?|(?i:index|idx|obs|row|no\.?|nr\.?|#|s\.? ?no\.?|unnamed: 0)")
_TIME_NAME = re.compile(r"time|date|stamp|epoch|(^| )(at|ts|ns)$")
_SERIAL_NAME = re.compile(r"(^| )(number|no|nr|row)$")
_REMARK_NAME = re.compile(r"(^| )(comments?|notes?|remarks?|description|text)$")
_STUDIED = "patient|subject|subj|participant"
_INDIVIDUALS = (
    f"{_STUDIED}|person|individual|respondent|volunteer|donor|user|customer|client|account|member"
    "|student|pupil|child|employee|player|speaker|writer|household|family|animal|mouse|rat"
)
_NUMBERED = re.compile(
    rf"(^| )({_INDIVIDUALS}) ?(id|no|nr|num|number|#|code|key|ref|name)$|^id ({_INDIVIDUALS})$"
    r"|^(pid|uid|mrn|usubjid)$"
)
_ANY_ID = re.compile(r"^id( |$)| (id|uuid|guid|identifier)$|^(uuid|guid|identifier|name|e ?mail)$")
#: Such ids stand for categories.
_CATEGORY_ID = re.compile(r"(type|category|status|level|code|state|country|region|source) id$")

#: Whole numbers in this range are years, even if they count up.
_YEARS = (1800, 2200)
#: Fewer distinct values than this make no id, unless the name is that of a studied person.
_FEW_ROWS = 10
_FEW_PEOPLE = 4
#: With more values than this, a column is unlikely to be a list of choices.
_MANY_LEVELS = 20
_SAMPLE_VALUES = 1000
#: Cells are prose if they average this many words, or characters in a script without spaces.
_PROSE_WORDS = 5
_PROSE_CHARACTERS = 10
#: Fewer words suffice in a column with a name such as "comment".
_REMARK_WORDS = 3
#: Words are no categories if nearly all are distinct, or if most are and they are this many.
_NEARLY_ALL = 0.9
_MANY_WORDS = 50
#: A row count rises by one in this share of the rows.
_COUNTING_SHARE = 0.95
#: A row count that has lost rows still starts below this.
_FIRST_ROWS = 10
#: Whole numbers that are all of 16 to 19 digits are no measurements.
_LONG_NUMBERS = (1e15, 1e19)


def kind_of(name: str, form: Form, values: pd.Series[Any]) -> Kind:
    """Return the kind of a column that :func:`read_column` has converted."""
    if values.isna().all():
        return "empty"
    if form in ("date", "boolean"):
        return "date" if form == "date" else "category"
    words = name_words(name)
    if form == "number":
        return "id" if _identifies_rows(name, values.to_numpy()) else "number"

    present = values.dropna()
    distinct = present.drop_duplicates()
    share = len(distinct) / len(present)
    sample = distinct.iloc[:_SAMPLE_VALUES]
    length = float(sample.str.count(r"\s+").mean()) + 1
    unspaced = sample.str.contains("[\u0e00-\u0e7f\u3040-\u9fff]").mean() > 0.5
    prose = length >= _PROSE_WORDS or bool(
        unspaced and sample.str.len().mean() >= _PROSE_CHARACTERS
    )
    if _ID_NAME.search(words) and share > 0.5:
        return "id"
    if _lists_options(sample):
        return "category"
    if _REMARK_NAME.search(words) and length >= _REMARK_WORDS and len(distinct) > 1:
        return "text"
    if prose and len(distinct) >= 5 and (share > 0.5 or len(distinct) > 10 * _MANY_LEVELS):
        return "text"
    if (share > _NEARLY_ALL and len(distinct) >= _FEW_ROWS) or (
        share > 0.5 and len(distinct) > _MANY_WORDS
    ):
        return "text" if length >= 2 else "id"
    return "category"


def why_unusable(name: str, reading: ParsedColumn, sizes: list[int]) -> str | None:
    """Return "empty", "constant", "id" or "text" if a column is no feature.

    ``reading`` holds the rows of several tables in turn, which have these ``sizes``.
    """
    values = reading.values
    gaps = values.isna().to_numpy()
    if gaps.all():
        return "empty"
    if not gaps.any() and _has_one_value(reading):
        return "constant"
    if reading.form in ("number", "words") and _names_individuals(name, values):
        return "id"
    # Identifiers may repeat from one table to the next, so the largest is also judged alone.
    start = sum(sizes[: int(np.argmax(sizes))])
    largest = slice(start, start + max(sizes))
    kinds = {kind_of(name, reading.form, values)}
    present = int(np.sum(~gaps[largest]))
    enough = present > 1 if reading.form == "number" else present >= _MANY_WORDS
    if present < np.sum(~gaps) and (enough or present >= 0.25 * len(values)):
        kinds.add(kind_of(name, reading.form, values.iloc[largest]))
    return next((kind for kind in ("text", "id") if kind in kinds), None)


def _has_one_value(reading: ParsedColumn) -> bool:
    if reading.form == "words":
        spellings = reading.values.dropna().unique()[:_FEW_ROWS]
        return len(set(map(category_keys([spellings]), spellings))) == 1
    return bool(
        np.fmin.reduce(reading.values.to_numpy()) == np.fmax.reduce(reading.values.to_numpy())
    )


def are_categories(name: str, reading: ParsedColumn) -> bool:
    """Return whether numbers stand for a box that is ticked or empty, or for a few ids."""
    values = reading.values
    if reading.form == "date":
        return False
    if values.hasnans and _has_one_value(reading):
        return True
    named = _ANY_ID.search(name_words(name))
    return bool(named and is_whole(values.to_numpy()) and 0 < values.nunique() <= _MANY_WORDS)


def is_personal(name: str) -> bool:
    """Return whether a column's name speaks of a person, an animal or a household."""
    return bool(re.search(rf"(^| )({_INDIVIDUALS})|^(pid|uid|mrn)$", name_words(name)))


def _names_individuals(name: str, values: pd.Series[Any]) -> bool:
    """Return whether a column is an id by its name, however often its values repeat."""
    words = name_words(name)
    if _NUMBERED.search(words):
        fewest = 2
    elif re.fullmatch(_INDIVIDUALS, words):
        fewest = _FEW_PEOPLE if re.fullmatch(_STUDIED, words) else _FEW_ROWS
    elif _ANY_ID.search(words) and not _CATEGORY_ID.search(words):
        # A few values with many rows each, such as ten outlets, are categories.
        most_categories = _MANY_WORDS if " " in words else _MANY_LEVELS
        fewest = int(np.clip(np.sqrt(2 * len(values)) + 1, _FEW_ROWS, most_categories + 1))
    else:
        return False
    distinct = pd.Series(values.dropna().unique())
    if len(distinct) < fewest:
        return False
    if distinct.dtype.kind in "iuf":
        return is_whole(distinct.to_numpy(float))
    # A subject may also be taught.
    return words != "subject" or bool(distinct.astype("str").str.contains(r"\d").all())


def _lists_options(cells: pd.Series[str]) -> bool:
    """Return whether distinct cells, such as "Bus;Train", combine a few options."""
    if cells.str.contains("[;,|]").mean() <= 0.5:
        return False
    options = cells.astype("str").str.split(r"\s*[;,|]\s*", regex=True).explode()
    return options.nunique() <= min(_MANY_LEVELS, len(cells))


def _counts_rows(name: str, present: Floats) -> bool:
    """Return whether numbers count the rows, though with gaps or afresh in each group."""
    steps = np.diff(present)
    named, restarts = bool(_COUNTER_NAME.fullmatch(name)), int(np.sum(steps <= 0))
    if len(present) < _FEW_ROWS or present.min() < 0:
        return False
    if not restarts:
        dense = len(present) >= _MANY_LEVELS and np.mean(steps == 1) > 0.5
        return bool(named or (dense and present[0] < _FIRST_ROWS))
    if not named or np.any(steps == 0):
        return False
    # A coordinate on a square grid also starts afresh, about as often as its runs are long.
    runs = restarts + 1
    long_runs = len(present) / runs > (2 * runs if name.startswith("X") else 2)
    return bool(long_runs and np.mean(steps[steps > 0] == 1) > 0.5 + 1 / len(present) ** 0.5)


def _identifies_rows(name: str, values: Floats) -> bool:
    """Return whether numbers merely count or identify the rows."""
    if not is_whole(values):
        return False
    rows = np.flatnonzero(~np.isnan(values))
    present = values[rows]
    words, low, high = name_words(name), float(present.min()), float(present.max())
    years = _YEARS[0] <= low <= high <= _YEARS[1]
    if _ROW_NAMES.fullmatch(name) or (not years and _counts_rows(name, present)):
        return True
    if _ID_NAME.search(words) or (
        _LONG_NUMBERS[0] <= low <= high < _LONG_NUMBERS[1] and not _TIME_NAME.search(words)
    ):
        return len(pd.unique(present)) > max(len(present) / 2, 1)
    if len(present) < _FEW_ROWS or years:
        return False
    if high - low < min(len(present) - 1, _MANY_LEVELS) or high - low > EXACT_INTEGERS:
        return False
    counting = np.mean(np.diff(present) == np.diff(rows))
    if _SERIAL_NAME.search(words):
        return bool(counting > 0.5 or len(pd.unique(present)) > _NEARLY_ALL * len(present))
    in_order = counting > _COUNTING_SHARE and low in (0, 1)
    return bool((in_order or high - low == len(present) - 1) and pd.Index(present).is_unique)
