"""A model's answers for new rows, and the model as a file, for the command and the page."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any

import joblib
import pandas as pd

from tasksim._utils.output import to_csv
from tasksim._utils.text import distinct_names
from tasksim.data._table import Table


@dataclass(frozen=True, eq=False)
class Predictions:
    """The user's rows with a model's answers.

    Attributes
    ----------
    frame : DataFrame
        The user's cells, then the columns in ``added``.
    added : list of str
        The names of the appended columns. The first holds the prediction.
    notes : tuple of str
        How the rows were read, and what looks wrong in them.
    score : str
        A sentence on how well the model did, or empty if the rows have no labels.
    """

    frame: pd.DataFrame
    added: list[str]
    notes: tuple[str, ...]
    score: str = ""

    @property
    def csv(self) -> str:
        """The frame as CSV that holds no live formula."""
        return to_csv(self.frame, index=False)


def predictions(model: Any, table: Table) -> Predictions:
    """Predict the rows that :meth:`Tasks.read_rows` has read."""
    rows = table.frame
    shares = model.predict_proba(rows)
    added = pd.DataFrame(shares.round(4), index=rows.index)
    added.insert(0, "prediction", model.classes_[shares.argmax(axis=1)])
    ours = ["prediction", *(f"probability of {label}" for label in model.classes_)]
    names = distinct_names([*map(str, rows.columns), *ours])
    joined = pd.concat([rows, added], axis=1).set_axis(names, axis=1)
    return Predictions(joined, names[rows.shape[1] :], table.notes)


def model_file(model: Any) -> bytes:
    """Return a fitted model as a file for ``joblib.load``, without its training rows."""
    stream = io.BytesIO()
    joblib.dump(model.without_rows(), stream, compress=3)
    return stream.getvalue()
