"""Example tasks that need no download: generated clinics, and scikit-learn's digits."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from tasksim._base import Floats, check_choice, check_seed, to_csv
from tasksim.data._tasks import Tasks, read_tasks

#: Each example's label column.
EXAMPLE_LABELS = {"clinics": "outcome", "digits": "label"}
#: Where :func:`example_files` puts the rows to predict. ``*.csv`` does not reach them there.
NEW_ROWS_FILE = "new/rows.csv"

#: The sizes of the four tasks, from scikit-learn's 1,797 images.
_DIGIT_ROWS = (100, 1000, 300, 300)
_NEW_ROWS = 12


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
    arguments = f"{name!r}, seed={seed}" if seed else repr(name)
    return replace(tasks, code=f"tasks = tasksim.data.example_tasks({arguments})")


def example_files(name: str, *, seed: int = 0) -> dict[str, str]:
    """Return an example as CSV text by relative path: a file a task, then ``NEW_ROWS_FILE``."""
    tables, new = _tables(name, seed)
    frames = {f"{task}.csv": rows for task, rows in tables.items()} | {NEW_ROWS_FILE: new}
    return {path: to_csv(rows, index=False) for path, rows in frames.items()}


def _tables(name: str, seed: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Return each task's rows, and some more of the first task's without their label."""
    if check_choice("name", name, EXAMPLE_LABELS) == "clinics":
        return _clinics(seed)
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
    return tables, frame.iloc[spare[:_NEW_ROWS]]


@dataclass(frozen=True)
class _Clinic:
    patients: int
    mean_age: float = 52
    changed_drug: bool = False


#: The target comes first, also in the alphabet, so that ``*.csv`` keeps it there.
_CLINICS = {
    "Alder": _Clinic(90),
    "Birch": _Clinic(400),
    "Cedar": _Clinic(350),
    "Elm": _Clinic(400, mean_age=68),
    "Maple": _Clinic(450, changed_drug=True),
}


def _clinics(seed: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Generate five clinics, whose likenesses and differences are known. No patient is real."""
    frames = {}
    for number, (name, clinic) in enumerate(_CLINICS.items()):
        rng = np.random.default_rng([check_seed(seed), number])
        patients = _patients(clinic, clinic.patients, rng)
        relapsed = rng.random(clinic.patients) < _risk(clinic, patients)
        frames[name] = patients.assign(outcome=np.where(relapsed, "relapsed", "recovered"))
    rng = np.random.default_rng([check_seed(seed), len(_CLINICS)])
    patients = _patients(next(iter(_CLINICS.values())), _NEW_ROWS, rng)
    patients.insert(0, "patient", [f"{number:04}" for number in range(101, 101 + _NEW_ROWS)])
    return frames, patients


def _patients(clinic: _Clinic, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "age": rng.normal(clinic.mean_age, 12, rows).clip(18, 95).round().astype(int),
            "dose": rng.uniform(10, 70, rows).round().astype(int),
            "weight": rng.normal(78, 13, rows).clip(42, 140).round(1),
            "blood pressure": rng.normal(130, 15, rows).round().astype(int),
            "smoker": np.where(rng.random(rows) < 0.3, "yes", "no"),
            "treatment": rng.choice(["tablet", "patch", "injection"], rows, p=[0.5, 0.3, 0.2]),
        }
    )


def _risk(clinic: _Clinic, patients: pd.DataFrame) -> Floats:
    """Return each patient's probability of a relapse."""
    age, dose = (patients[name].to_numpy(float) for name in ("age", "dose"))
    if clinic.changed_drug:
        # The new drug works at any low dose, and fails at a high one.
        failing = expit(dose - 40)
    else:
        # The young relapse on too low a dose. The old need more, but cannot bear the highest.
        young = expit((24 - dose) / 1.5)
        old = expit((40 - dose) / 1.5) + expit((dose - 59) / 1.5)
        failing = young + (old - young) * expit((age - 54) / 1.5)
    return np.asarray(expit(-3.0 + 5.2 * failing + 0.9 * patients["smoker"].eq("yes").to_numpy()))
