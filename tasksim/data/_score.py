"""How a model did on new rows whose outcomes are known, in a sentence."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import amount, count, listing, quote
from tasksim._columns import value_key


def class_score(truth: pd.Series[Any], predicted: pd.Series[Any], classes: list[Any]) -> str:
    """Return the error, beside that of always answering the commonest label."""
    keys, known = truth.map(value_key), {value_key(name) for name in classes}
    rows, strange = count(len(truth), "new row"), truth[~keys.isin(known)].astype("str")
    if len(strange) == len(truth):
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


def number_score(truth: pd.Series[float], answers: pd.DataFrame) -> str:
    """Return the RMSE, R² and coverage. ``answers`` holds predictions and their two bounds."""
    actual, (predicted, low, high) = truth.to_numpy(float), answers.to_numpy(float).T
    error = np.sqrt(np.mean((actual - predicted) ** 2))
    text = f"On the {count(len(actual), 'new row')} with an outcome, the RMSE is {amount(error)}"
    if np.ptp(actual):
        text += f" and R² is {1 - error**2 / actual.var():z.2f}"
    covered = np.mean((low <= actual) & (actual <= high))
    return f"{text}. The 90% intervals hold {covered:.0%} of the outcomes."
