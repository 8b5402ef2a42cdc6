"""How long ``compare`` takes on the wine files, and how it grows to a million rows."""

from __future__ import annotations

import argparse
import resource
import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import tasksim
from benchmarks._common import report, time_pair
from benchmarks._transfer_problems import wines


def wine(seed: int) -> None:
    red, white = wines()
    X, y = pd.concat([red.X, white.X]), np.concatenate([red.y, white.y])
    for target, source in ((red, white), (white, red)):
        ours, forest = time_pair(
            lambda pair=(target, source): tasksim.compare(*pair, seed=seed),
            lambda: RandomForestClassifier(100, random_state=seed).fit(X, y),
            repeats=3,
        )
        name = f"{target.name} against {source.name} wine"
        report(f"{name}, over one random forest on both", ours / forest, at_most=8)
        report(f"{name}, seconds", ours)


def large(rows: int, seed: int) -> None:
    """Make and compare a target and a source of ``rows`` × 20 each, with noisy labels."""
    rng = np.random.default_rng(seed)
    tasks = []
    for slope in (1.0, 0.7):
        X = rng.normal(size=(rows, 20))
        tasks.append(
            tasksim.Task(X, X[:, 0] + slope * X[:, 1] * X[:, 2] > rng.normal(0, 0.3, rows))
        )
    result = tasksim.compare(*tasks, seed=seed)
    assert any("subsample" in note for note in result.notes)


def scale(seed: int) -> None:
    million, tenth = time_pair(lambda: large(10**6, seed), lambda: large(10**5, seed), repeats=1)
    report("1,000,000 × 20 rows a task, over 100,000", million / tenth, at_most=12)
    report("1,000,000 × 20 rows a task, seconds", million)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report("peak memory, GB", peak / (1e9 if sys.platform == "darwin" else 1e6), at_most=2)


def main() -> None:
    parts = {"wine": wine, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    args = parser.parse_args()
    for name in args.only:
        parts[name](args.seed)


if __name__ == "__main__":
    main()
