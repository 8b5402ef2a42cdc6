"""Five generated clinics, whose likenesses and differences are known. No patient is real."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from tasksim._base import Floats, check_seed

LABEL = "outcome"

_NEW_PATIENTS = 12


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


def clinic_frames(seed: int = 0) -> dict[str, pd.DataFrame]:
    """Return each clinic's patients, with the label in the column ``LABEL``."""
    frames = {}
    for number, (name, clinic) in enumerate(_CLINICS.items()):
        rng = np.random.default_rng([check_seed(seed), number])
        patients = _patients(clinic, clinic.patients, rng)
        relapsed = rng.random(clinic.patients) < _risk(clinic, patients)
        frames[name] = patients.assign(**{LABEL: np.where(relapsed, "relapsed", "recovered")})
    return frames


def new_patients(seed: int = 0) -> pd.DataFrame:
    """Return more of the first clinic's patients, with an id and without a label."""
    rng = np.random.default_rng([check_seed(seed), len(_CLINICS)])
    patients = _patients(next(iter(_CLINICS.values())), _NEW_PATIENTS, rng)
    patients.insert(0, "patient", [f"{number:04}" for number in range(101, 101 + _NEW_PATIENTS)])
    return patients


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
