"""Files that a release wrote, and what is read from them."""

import numpy as np

import tasksim
from tasksim import distributions as d
from tasksim import experiments
from tests.release import _inputs
from tests.release._records import plain


def read_distribution(text):
    """Open a saved distribution, and measure it."""
    opened = d.from_json(text)
    sample, exact = opened.sample(4, seed=1), tasksim.exact_similarity(opened, d.rotated_xor(20))
    names = "name", "family", "classes", "priors", "n_cells"
    return plain(
        {name: getattr(opened, name) for name in names}
        | {"X": sample.X, "y": sample.y, "ts": exact.ts, "ats": exact.ats}
    )


def run_figure2(output, scratch, progress=None):
    """Run a very small Figure 2 into ``output``, or resume it from there."""
    np.savez(scratch / "pictures.npz", **_inputs.pictures())
    options = {"replications": 2, "sizes": [10, 20], "epochs": 2, "device": "cpu", "seed": 1}
    return experiments.figure2(
        scratch / "pictures.npz", output=output, progress=progress, **options
    )


def save_vectors(sentences, output):
    """Embed a file of sentences, and save the vectors to ``output``."""
    options = {"languages": ["aaa", "aab", "rrr"], "max_rows": 40, "shares": [1], "dimensions": 4}
    experiments.figure3(sentences, save_vectors=output, **options)


def read_vectors(file):
    with np.load(file) as stored:
        return dict(stored)
