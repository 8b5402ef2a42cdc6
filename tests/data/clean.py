"""A clean table, from which the tests write untidy files."""

from pathlib import Path

import numpy as np
import pandas as pd

from tasksim._base import as_note

CASES = Path(__file__).parent / "cases"


def clean_frame(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    weight = rng.normal(70, 12, rows).round(2)
    return pd.DataFrame(
        {
            "weight": weight,
            "income": rng.integers(900, 3_000_000, rows),
            "change": rng.normal(0, 5, rows).round(1),
            "town": rng.choice(["Zürich", "São Paulo", "Évora"], rows),
            "visit": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
            "outcome": np.where(weight + rng.normal(0, 8, rows) > 70, "ill", "well"),
        }
    )


def as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options).encode()


def mentions(notes, *words):
    return any(all(word in note for word in words) for note in notes)


def noted(notes, kind, *values, subject=None):
    """Return whether a note of this kind, about this subject if given, shows all the values."""
    found = [note for note in map(as_note, notes) if note.kind == kind]
    return mentions([note for note in found if subject in (None, note.subject)], *values)
