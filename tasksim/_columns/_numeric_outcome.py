"""An outcome that is a number: its values, what is doubtful about them, and its strata."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, InputError, Integers, Option, count, listing
from tasksim._columns._cells import CellFormat, read_column

#: Folds and samples spread the rows of this many quantile bands evenly.
_STRATA = 5
_FEWEST_IN_A_STRATUM = 5
#: A value is extreme if it lies this many times the 10th-to-90th percentile range beyond it.
_EXTREME = 5


def read_numbers(y: Array, owner: str) -> tuple[Floats, list[str]]:
    """Return ``y`` as floats, with NaN where a row has no finite number, and notes."""
    style = CellFormat()
    reading = read_column(pd.Series(y).infer_objects(), style, "number")
    values, strays = reading.values.to_numpy(float), reading.strays(style)
    present = values[np.isfinite(values)]
    if len(present) <= sum(strays.values()):
        found = f"holds {listing(strays, 3)}, not numbers" if strays else "is empty in every row"
        raise InputError(
            f"{owner}: the outcome {found}. Choose another label, or set ",
            Option("outcome", "class"),
            ".",
        )
    notes = []
    if lost := len(values) - len(present):
        such = f", such as {listing(strays, 3)}" if strays else ""
        notes.append(f"left out {count(lost, 'row')} whose outcome is not a finite number{such}.")
    if len(extreme := present[present != winsorised(present)]):
        shown = listing((f"{value:g}" for value in np.unique(extreme)), 3, quoted=False)
        notes.append(
            f"the outcome has {count(len(extreme), 'extreme value')} ({shown}). Models learn from "
            "a capped value, but errors count the real one. Check for a typing error or a code."
        )
    return values, notes


def winsorised(values: Floats) -> Floats:
    """Cap extreme values, so that one wild row cannot decide a least-squares fit."""
    low, high = np.quantile(values, [0.1, 0.9])
    reach = _EXTREME * (high - low)
    return np.clip(values, low - reach, high + reach) if reach else values


def strata(values: Floats) -> Integers:
    """Number each row's quantile band from 0. Equal values share a band.

    The bands hold the same rows if the values are shifted, rescaled or negated.
    """
    bands = _STRATA if len(values) >= _STRATA * _FEWEST_IN_A_STRATUM else 1
    doubled_rank = 2 * pd.Series(values).rank().to_numpy() - len(values) - 1
    return np.unique(np.round(doubled_rank * bands / (2 * len(values))), return_inverse=True)[1]
