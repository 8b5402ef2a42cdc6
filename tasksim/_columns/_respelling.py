"""Read new cells of a numeric column that may be spelled unlike those it was fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, quote
from tasksim._columns._cells import CellFormat, ParsedColumn, read_column
from tasksim._columns._dates import numbers_from_days
from tasksim._columns._units import (
    FRACTION,
    PERCENT,
    are_fractions,
    as_percent,
    typical_size,
    unit_key,
)

#: So many values of at most 1 are fractions, even in a column that has some small percentages.
_ENOUGH_ROWS = 5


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
        """Turn percentages into fractions or the reverse, if the fitted column held those."""
        values = reading.values.to_numpy(float, na_value=np.nan)
        if reading.unit == PERCENT and self.unit in (None, FRACTION):
            if self.unit == FRACTION or are_fractions(self.typical, typical_size(values)):
                remarks = ("percentages as fractions, as the tasks have them,",)
                return replace(reading, values=pd.Series(values / 100), unit=None, remarks=remarks)
        elif reading.unit and self.unit not in (None, FRACTION):
            if unit_key(reading.unit) != unit_key(str(self.unit)):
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
