"""The time and memory of ``compare``: on the wine files, with many sources, and at its limits."""

from __future__ import annotations

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import tasksim
from benchmarks._common import real_data, report, time_pair
from benchmarks._transfer_problems import wines

_RELEASE = "f982e22"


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


def command(seed: int) -> None:
    """The whole process on the wine files, beside the same command of release 0.1.0."""
    files = [real_data() / "wine_quality" / f"winequality-{c}.csv" for c in ("red", "white")]
    line = [sys.executable, "-m", "tasksim", "compare", *files, "--label", "quality", "--cut", "5"]
    run = partial(subprocess.run, [*line, "--seed", str(seed)], check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", _RELEASE, "tasksim"])
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        run(cwd=old)  # compiles its bytecode
        ours, released = time_pair(run, partial(run, cwd=old), repeats=3)
    report(f"the wine command, over release 0.1.0's {released:.1f} s", ours / released, at_most=0.6)


def sources(seed: int) -> None:
    """A target of 20,000 × 50, which takes 8 MB, with two small sources and with eight."""
    rng, peaks = np.random.default_rng(seed), []
    made = [rng.normal(size=(rows, 50)) for rows in (20_000, *[200] * 8)]
    target, *others = (tasksim.Task(X, X[:, 0] > X[:, 1] * X[:, 2]) for X in made)
    for number in (2, 8):
        tracemalloc.start()
        tasksim.compare(target, others[:number], seed=seed)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    report(
        "memory for each further source, over the target's",
        np.diff(peaks)[0] / 6 / made[0].nbytes,
        at_most=0.5,
    )


def limits(seed: int) -> None:
    """Tasks of 20,000 rows with 1,000 classes, or with 2,000 columns, in CPU time."""
    rng = np.random.default_rng(seed)

    def seconds(target: tasksim.Task, source: tasksim.Task) -> float:
        start = time.process_time()
        tasksim.compare(target, source, seed=seed)
        return time.process_time() - start

    usual = seconds(*wines())
    for classes, columns in ((1000, 20), (2, 2000)):
        centres, y = rng.normal(size=(classes, columns)), rng.integers(classes, size=(2, 20_000))
        centres[:, 20:] = 0
        noise = partial(rng.standard_normal, (20_000, columns), np.float32)
        pair = (tasksim.Task(noise() + centres.astype(np.float32)[own], own) for own in y)
        name = f"{classes:,} classes and {columns:,} columns"
        report(f"{name}, over the wine comparison", seconds(*pair) / usual, at_most=20)
        report(f"{name}: peak memory so far, GB", _peak_gigabytes(), at_most=2)


def _peak_gigabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e9 if sys.platform == "darwin" else 1e6)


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
    report("peak memory so far, GB", _peak_gigabytes(), at_most=2)


def main() -> None:
    parts = {part.__name__: part for part in (wine, command, sources, scale, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    args = parser.parse_args()
    for name in args.only:
        parts[name](args.seed)


if __name__ == "__main__":
    main()
