"""Example tasks that need no download: generated clinics, and scikit-learn's digits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from tasksim._base import check_choice, check_seed, to_csv
from tasksim.data import _clinics
from tasksim.data._collection import Tasks
from tasksim.data._tasks import read_tasks

#: Each example's label column.
EXAMPLE_LABELS = {"clinics": _clinics.LABEL, "digits": "label"}
#: Where :func:`example_files` puts the rows to predict. ``*.csv`` does not reach them there.
NEW_ROWS_FILE = "new/rows.csv"

_DIGIT_ROWS = (100, 1000, 300, 300)
_NEW_DIGITS = 12


def example_tasks(name: str = "digits", *, seed: int = 0) -> Tasks:
    """Return example tasks, of which the first is a small target.

    Parameters
    ----------
    name : {"digits", "clinics"}
        ``"clinics"`` is generated: whether a patient relapses, from age, dose and four other
        columns. Alder has few patients. Birch and Cedar are like it, Elm has older patients,
        and Maple changed its drug, so its outcomes follow another rule.

        ``"digits"`` is four tasks over 8 × 8 images of handwritten digits, with no image in two
        of them. "Odd or even" is the target. "All ten digits" has other labels, but its classes
        divide the target's. "Heavy or light ink" is learnable but beside the point, and
        "Coin toss" is noise.
    seed : int
        Seeds the patients, or which images go to which task.

    Returns
    -------
    Tasks
        The tasks, with the target first.

    Examples
    --------
    >>> example_tasks("clinics").names
    ['Alder', 'Birch', 'Cedar', 'Elm', 'Maple']
    >>> example_tasks().names
    ['Odd or even', 'All ten digits', 'Heavy or light ink', 'Coin toss']
    """
    tasks = read_tasks(_tables(name, seed)[0], EXAMPLE_LABELS[name])
    arguments = [repr(name)] * (name != "digits") + [f"seed={seed}"] * bool(seed)
    return replace(tasks, code=f"tasks = tasksim.data.example_tasks({', '.join(arguments)})")


def example_files(name: str, *, seed: int = 0) -> dict[str, str]:
    """Return an example as CSV text by relative path: a file a task, then ``NEW_ROWS_FILE``."""
    tables, new = _tables(name, seed)
    frames = {f"{task}.csv": rows for task, rows in tables.items()} | {NEW_ROWS_FILE: new}
    return {path: to_csv(rows, index=False) for path, rows in frames.items()}


def _tables(name: str, seed: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Return each task's rows, and some more of the first task's without their label."""
    if check_choice("name", name, EXAMPLE_LABELS) == "clinics":
        return _clinics.clinic_frames(seed), _clinics.new_patients(seed)
    return _digits(seed)


def _digits(seed: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    from sklearn.datasets import load_digits

    pixels, digit = load_digits(return_X_y=True)
    rng = np.random.default_rng(check_seed(seed))
    ink = pixels.sum(axis=1)
    labels = {
        "Odd or even": np.where(digit % 2, "odd", "even"),
        "All ten digits": digit.astype(str),
        "Heavy or light ink": np.where(ink > np.median(ink), "heavy", "light"),
        "Coin toss": rng.choice(["heads", "tails"], len(digit)),
    }
    frame = pd.DataFrame(
        pixels.astype(int), columns=[f"pixel {k // 8 + 1}-{k % 8 + 1}" for k in range(64)]
    )
    *parts, spare = np.split(rng.permutation(len(digit)), np.cumsum(_DIGIT_ROWS))
    tables = {
        name: frame.iloc[rows].assign(label=y[rows])
        for (name, y), rows in zip(labels.items(), parts, strict=True)
    }
    return tables, frame.iloc[spare[:_NEW_DIGITS]]
