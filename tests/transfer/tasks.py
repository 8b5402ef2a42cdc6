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


def _columns(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))
    return X, X.a - X.b + np.abs(X.c) + X.d * (X.e > 0) - 0.8, rng


def risk(rows, seed, name=None, level=0.0):
    """A yes or no whose log odds are ``level`` plus a bent function of five of six columns."""
    X, signal, rng = _columns(rows, seed)
    event = level + 1.5 * signal > rng.logistic(size=rows)
    return Task(X, np.where(event, "yes", "no"), name or f"site {seed}")


def measured(rows, seed, name=None):
    """The same function, with noise, as a numeric outcome."""
    X, signal, rng = _columns(rows, seed)
    return Task(X, signal + rng.normal(0, 0.3, rows), name or f"site {seed}", outcome="number")
