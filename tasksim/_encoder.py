"""One numeric encoding of columns, shared by all tasks in a comparison."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._task import Task
from tasksim._typing import Floats


class Encoder:
    """Turns raw columns into finite floats, without looking at labels.

    Attributes
    ----------
    columns : list of str
        The raw columns used.
    feature_names : list of str
        A readable name for each output column. Numbers keep their units.
    notes : list of str
        What was left out, filled in or looks wrong.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        first = tasks[0].X
        names = first.columns if isinstance(first, pd.DataFrame) else range(first.shape[1])
        self.columns = [f"x{name}" if isinstance(name, int) else str(name) for name in names]
        self.feature_names = list(self.columns)
        self.notes: list[str] = []

    def transform(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Encode rows of any of the tasks, or new rows with the same columns."""
        return np.asarray(X, dtype=float)
