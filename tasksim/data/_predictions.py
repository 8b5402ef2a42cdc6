"""A model's answers for new rows, their score, and the model as a file."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Note,
    Option,
    about,
    amount,
    count,
    distinct_names,
    distinct_notes,
    listing,
    quote,
    to_csv,
)
from tasksim._columns import value_key, without_warnings
from tasksim.data._new_rows import NewRows
from tasksim.data._table import Table

_PREDICTION = "prediction"
_BOUNDS = {"low": "low of 90% interval", "high": "high of 90% interval"}
#: Probabilities are rounded to this many decimals.
_DECIMALS = 4
#: Numbers are rounded to this many digits of the narrowest interval's length.
_DIGITS = 4
_ROWS_AT_ONCE = 10_000
_NO_DATA = "not predicted: holds no data"


@dataclass(frozen=True, eq=False)
class Predictions:
    """The user's rows with a model's answers.

    Attributes
    ----------
    frame : DataFrame
        The user's cells as they were written, then the columns in ``added``.
    added : list of str
        The names of the appended columns: the prediction, each class's probability or the two
        ends of an interval, and the row's flag, which is empty unless something looks wrong.
    notes : tuple of str
        How the rows were read, and what looks wrong in them.
    warnings : tuple of str
        Those of the notes that say what looks wrong.
    score : str
        A sentence on how well the model did on rows that it has not learned from, or empty if the
        rows have no labels.
    titles : list of str
        The header of the CSV. Unlike the frame's names, the user's titles may repeat.
    probabilities : list of str
        Those of ``added`` that hold probabilities.
    """

    frame: pd.DataFrame
    added: list[str]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    score: str
    titles: list[str]
    probabilities: list[str]

    @property
    def csv(self) -> str:
        """The frame as CSV that holds no live formula."""
        return to_csv(self.frame.set_axis(self.titles, axis=1), index=False)


def predictions(model: Any, table: Table) -> Predictions:
    """Predict the rows that :meth:`Tasks.read_rows` has read."""
    if not isinstance(table, NewRows):
        raise InputError("Read the rows to predict with tasks.read_rows(file).")
    rows, cells, remarks = table.frame, table._cells.cells, table._cells.remarks
    check = model.encoder_.check_rows(rows)
    step = min(model.encoder_.most_rows or _ROWS_AT_ONCE, _ROWS_AT_ONCE)
    with without_warnings():
        parts = [_answers(model, rows.iloc[k : k + step]) for k in range(0, len(rows), step)]
    answers = pd.concat(parts, ignore_index=True)

    notes = list(table._notes_on(table._used))
    warnings = [*getattr(model, "caveats_", ()), *(about(table.name, note) for note in check.notes)]
    notes += _balance_note(model, answers)
    score = _score(model, table, answers)
    ours = [*answers.columns, "flag"]
    names = distinct_names([*cells.columns, *ours])
    added = names[-len(ours) :]
    flagged = int(np.sum(check.flags != ""))
    if flagged:
        text = f"do not rely on the {count(flagged, 'row')} marked in the column {added[-1]!r}."
        warnings.append(Note(text, kind="flagged rows", subject=table.name))
    answers = _rounded(model, answers)
    if remarks.any():
        answers = answers.convert_dtypes().mask(pd.Series(remarks), axis=0)
    frame = pd.concat([cells, answers, pd.Series(check.flags).mask(remarks, _NO_DATA)], axis=1)
    titles = [*cells.columns, *added]
    return Predictions(
        frame.set_axis(names, axis=1),
        added,
        distinct_notes([*notes, *warnings]),
        tuple(warnings),
        score,
        titles,
        added[1:-1] if _has_classes(model) else [],
    )


def _has_classes(model: Any) -> bool:
    return hasattr(model, "classes_")


def _answers(model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    if _has_classes(model):
        answers = model.class_probabilities(rows).rename(columns="probability of {}".format)
    else:
        answers = model.predict_interval(rows)[list(_BOUNDS)].rename(columns=_BOUNDS)
    answers.insert(0, _PREDICTION, model.predict(rows))
    return pd.DataFrame(answers)


def _rounded(model: Any, answers: pd.DataFrame) -> pd.DataFrame:
    if _has_classes(model):
        return answers.round(dict.fromkeys(answers.columns[1:], _DECIMALS))
    length = (answers[_BOUNDS["high"]] - answers[_BOUNDS["low"]]).min()
    return answers.round(_DIGITS - 1 - int(np.floor(np.log10(length)))) if length > 0 else answers


def _balance_note(model: Any, answers: pd.DataFrame) -> list[str]:
    """Explain predictions that are not the likeliest class."""
    if not getattr(model, "balanced_", False):
        return []
    likeliest = model.classes_[answers.iloc[:, 1:].to_numpy().argmax(axis=1)]
    others = int(np.sum(likeliest != answers[_PREDICTION].to_numpy()))
    if not others:
        return []
    return [
        Note(
            f"Every class counts equally in the predictions, so in {count(others, 'row')} a rare "
            "class is predicted though another is likelier. The probabilities are at the real "
            "class shares. Turn off ",
            Option("balanced"),
            " to predict the likeliest class.",
            kind="balanced",
        )
    ]


def _score(model: Any, table: NewRows, answers: pd.DataFrame) -> str:
    if table._truth is None:
        return ""
    labelled = table._truth.dropna()
    truth = labelled[~table._seen[labelled.index]]
    seen = len(labelled) - len(truth)
    if truth.empty:
        return "There is no score, since these rows are in the training files." if seen else ""
    if len(truth) > 1 and truth.nunique() == 1:  # as in a template that is yet to be filled in
        return f"There is no score, since every new row has the label {quote(truth.iloc[0])}."
    answers = answers.loc[truth.index]
    if _has_classes(model):
        score = _class_score(truth, answers[_PREDICTION], model.classes_.tolist())
    else:
        score = _number_score(truth, answers)
    return f"{score} This leaves out {count(seen, 'row')} of the training files." if seen else score


def model_file(model: Any) -> bytes:
    """Return a fitted model as a file for ``joblib.load``, without its training rows."""
    stream = io.BytesIO()
    joblib.dump(model.without_rows(), stream, compress=3)
    return stream.getvalue()


def _class_score(truth: pd.Series[Any], predicted: pd.Series[Any], classes: list[Any]) -> str:
    """Return the error, beside that of always answering the commonest label."""
    keys, known = truth.map(value_key), {value_key(name) for name in classes}
    rows, strange = count(len(truth), "new row"), truth[~keys.isin(known)].astype("str")
    if 2 * len(strange) > len(truth):
        return (
            f"There is no score, since the new rows' labels ({listing(strange.unique(), 3)}) are "
            f"not the model's ({listing(classes, 3)}). Spell them alike."
        )
    wrong = keys != predicted.map(value_key)
    text = f"On the {rows} with a label, the error is {wrong.mean():.1%} ({wrong.sum():,} wrong)"
    if keys.nunique() > 1:
        commonest = keys == keys.mode().iloc[0]
        text += (
            f" and the balanced error {wrong.groupby(keys).mean().mean():.1%}. Always answering "
            f"{quote(truth[commonest].iloc[0])} would have an error of {1 - commonest.mean():.1%}"
        )
    if len(strange):
        text += (
            f". The model lacks the label of {count(len(strange), 'row')} "
            f"({listing(strange.unique(), 3)}), which count as wrong"
        )
    return f"{text}."


def _number_score(truth: pd.Series[float], answers: pd.DataFrame) -> str:
    """Return the RMSE, R² and coverage. ``answers`` holds predictions and their two bounds."""
    actual, (predicted, low, high) = truth.to_numpy(float), answers.to_numpy(float).T
    error = np.sqrt(np.mean((actual - predicted) ** 2))
    text = f"On the {count(len(actual), 'new row')} with an outcome, the RMSE is {amount(error)}"
    if np.ptp(actual):
        text += f" and R² is {1 - error**2 / actual.var():z.2f}"
    covered = np.mean((low <= actual) & (actual <= high))
    return f"{text}. The 90% intervals hold {covered:.0%} of the outcomes."
