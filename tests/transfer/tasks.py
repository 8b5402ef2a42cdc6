"""Small generated tasks for the tests of comparisons."""

import numpy as np
import pandas as pd

from tasksim import Task


def square(kind, rows, seed, name=None):
    """Uniform points on a square, labelled as "xor", "quads", "turned" (R-XOR) or "noise"."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 2)), columns=["a", "b"])
    labels = {
        "xor": np.where((X.a > 0) == (X.b > 0), "same", "other"),
        "quads": 2 * (X.a > 0) + (X.b > 0),
        "turned": X.a.abs() > X.b.abs(),
        "noise": rng.permutation(rows) % 2,
    }
    return Task(X, labels[kind], name or kind)


def as_csv(task):
    return task.X.assign(label=task.y).to_csv(index=False)
