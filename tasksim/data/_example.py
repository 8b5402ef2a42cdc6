"""The tasks that the Compare page opens on, made from scikit-learn's handwritten digits."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tasksim._utils.seeds import check_seed
from tasksim.data._collection import Tasks
from tasksim.data._tasks import read_tasks

_ROWS = (100, 1000, 300, 300)


def example_frame(seed: int = 0) -> pd.DataFrame:
    """Return all the example's rows, with a ``task`` and a ``label`` column."""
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
    ends = np.cumsum(_ROWS)
    frame = pd.DataFrame(
        pixels.astype(int), columns=[f"pixel {k // 8 + 1}-{k % 8 + 1}" for k in range(64)]
    )
    parts = zip(labels.items(), np.split(rng.permutation(len(digit)), ends), strict=False)
    return pd.concat(
        [frame.iloc[rows].assign(task=name, label=y[rows]) for (name, y), rows in parts],
        ignore_index=True,
    )[["task", *frame, "label"]]


def example_tasks(*, seed: int = 0) -> Tasks:
    """Return four tasks over 8 × 8 images of handwritten digits. No image is in two of them.

    The first, "Odd or even", is a small target. "All ten digits" has other labels, but its
    classes divide the target's. "Heavy or light ink" is learnable but beside the point, and
    "Coin toss" is noise.

    Parameters
    ----------
    seed : int
        Seeds which images go to which task, and the coin.

    Returns
    -------
    Tasks
        The four tasks, with the target first.

    Examples
    --------
    >>> example_tasks().names
    ['Odd or even', 'All ten digits', 'Heavy or light ink', 'Coin toss']
    """
    groups = example_frame(seed).groupby("task", sort=False)
    tasks = read_tasks({str(name): rows for name, rows in groups}, "label", drop="task")
    code = f"tasks = tasksim.data.example_tasks({f'seed={seed}' if seed else ''})"
    return Tasks(tuple(tasks), code, tasks._settings)
