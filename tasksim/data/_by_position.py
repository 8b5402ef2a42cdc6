"""Name the columns of new rows that have no header, and may have an id that the tasks lack.

Each layout of the right width costs the sum, over its columns, of the share of cells that do not
look like the training file's. The cheapest is taken if it leads clearly; otherwise we must ask.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, Note, count, distinct_names, listing
from tasksim._columns import is_whole, match_values
from tasksim.data._table import Table

#: An id costs less than one column that does not fit, and more than a few odd cells.
_ID_COST = 0.5
#: The best layout must lead by this much: half of an id's cost, so that a plain fit wins.
_CLEAR_LEAD = _ID_COST / 2
#: Whole numbers in place of fractions are no accident if their chance is below this.
_CHANCE = 0.01
#: This many evenly spaced numbers count the rows.
_COUNTING_ROWS = 5


def named_by_position(
    table: Table,
    layouts: Sequence[list[str]],
    known: pd.DataFrame,
    features: Collection[str],
    label: str | None,
) -> Table:
    """Name the columns by one of ``layouts``, with or without an id, given ``known`` rows."""
    columns = [cells.dropna() for _, cells in table.frame.items()]
    filled = [k for k, cells in enumerate(columns) if len(cells)]
    extra = distinct_names([*known.columns, "id"])[-1]

    @cache
    def cost(position: int, name: str) -> float:
        as_id = _misfit_as_id(columns[position])
        if name == extra:
            return _ID_COST + as_id
        misfit = _misfit(columns[position], known[name].dropna())
        return misfit if name in features or name == label else min(misfit, as_id)

    def total(layout: list[str]) -> float:
        return sum(cost(position, name) for position, name in enumerate(layout))

    def places(layout: list[str]) -> dict[str, int]:
        return {name: k for k, name in enumerate(layout) if name in features}

    widths = range(max(filled, default=0) + 1, len(columns) + 1)  # empty columns may trail
    candidates = [layout for layout in layouts if len(layout) in widths]
    for layout in (layout for layout in layouts if len(layout) + 1 in widths):
        candidates += [[*layout[:k], extra, *layout[k:]] for k in range(len(layout) + 1)]
    best, *others = sorted(candidates, key=total) or [[]]
    rivals = [other for other in others if total(other) < total(best) + _CLEAR_LEAD]
    if not best or any(places(rival) != places(best) for rival in rivals):
        raise InputError(
            f"{table.name} has no header, and its {count(len(columns), 'column')} cannot be "
            "matched with the tasks' by their values. Add a first row that names them, with names "
            f"from {listing(known.columns, 12)}."
        )
    if label in best and extra not in best:
        # Distinct whole numbers may be ids, and a score against ids would mislead.
        cells = columns[best.index(label)]
        if len(cells) > 1 and cells.dtype.kind in "iuf" and not _misfit_as_id(cells):
            best = [extra if name == label else name for name in best]
    text = f"found no header, so its columns were taken for {listing(best, 12)}."
    return table._renamed([*best, *table._names[len(best) :]])._noted(
        Note(text, kind="by position")
    )


def _misfit(cells: pd.Series[Any], known: pd.Series[Any]) -> float:
    """Return the share of ``cells`` that a column with the ``known`` values would not hold."""
    if cells.empty or known.empty:
        return 0
    if known.dtype.kind not in "iuf":
        if known.dtype.kind == "M" or 2 * known.nunique() > len(known):  # dates or free text
            return float(cells.dtype.kind != known.dtype.kind)
        matched = match_values(cells.unique().tolist(), known.unique().tolist())
        return 1 - float(cells.isin(list(matched)).mean())
    numbers = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
    whole_share = float((known % 1 == 0).mean())
    only_whole = is_whole(numbers.to_numpy()) and whole_share ** len(cells) < _CHANCE
    if only_whole or (_counts(cells) and not _counts(known)):
        return 1
    margin = (float(known.max()) - float(known.min())) / 2
    fits = numbers.between(known.min() - margin, known.max() + margin)
    return 1 - float((fits & (numbers % 1 == 0) if whole_share == 1 else fits).mean())


def _misfit_as_id(cells: pd.Series[Any]) -> float:
    """Ids are never absent or fractions, and seldom repeat."""
    if cells.empty or (cells.dtype.kind == "f" and not is_whole(cells.to_numpy(float))):
        return 1
    return float(cells.duplicated().mean())


def _counts(cells: pd.Series[Any]) -> bool:
    if cells.dtype.kind not in "iuf" or len(cells) < _COUNTING_ROWS:
        return False
    steps = np.diff(cells.to_numpy(float))
    return bool(np.all(steps == steps[0]) and steps[0] >= 1)
