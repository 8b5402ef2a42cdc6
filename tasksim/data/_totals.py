"""Find a row of totals that no word marks as such."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from tasksim._base import count
from tasksim.data._table import Column, Table

_FEW_ROWS = 5
#: How far a printed total may lie from the true sum, as a share of it.
_ROUNDING = 1e-4


def without_total(table: Table) -> Table:
    """Drop the last row if every value in it is the sum of those above."""
    sums = 0
    for column in table._columns.values():
        values = column.reading.values
        if len(values) < _FEW_ROWS:
            return table
        if not values.iloc[-1:].count():
            continue
        if column.reading.form != "number":
            return table
        numbers = values.to_numpy(float, na_value=np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            if not math.isclose(np.nansum(numbers[:-1]), numbers[-1], rel_tol=_ROUNDING):
                return table
        # A value that merely repeats the only other one proves nothing.
        sums += bool(abs(numbers[-1]) > np.fmax.reduce(np.abs(numbers[:-1])))
    if sums < 2:
        return table
    columns = {name: _without_last(column) for name, column in table._columns.items()}
    remark = f"left out the last row, which holds the totals of {count(sums, 'column')}."
    return replace(table, _columns=columns, _remarks=(*table._remarks, remark))


def _without_last(column: Column) -> Column:
    reading = replace(column.reading, values=column.reading.values.iloc[:-1])
    return replace(column, reading=reading, raw=None if column.raw is None else column.raw[:-1])
