"""Whose each row is and when it was recorded, in a form that compares across tasks."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, InputError, count, listing
from tasksim._columns._cells import CellFormat, as_text, read_column, trim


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
