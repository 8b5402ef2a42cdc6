"""ETS matrices against bare scikit-learn fits, and the command's start-up."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from benchmarks._common import report, time_pair
from tasksim import Task, rules, similarity_matrix


def matrix_ratio(n_tasks: int, n_rows: int, seed: int) -> float:
    """Return the time of a matrix on two workers over that of fitting its trees in turn."""
    data = [make_classification(n_rows, 20, random_state=seed + i) for i in range(n_tasks)]
    tasks = [Task(X, y, f"task {i}") for i, (X, y) in enumerate(data)]
    ours, bare = time_pair(
        lambda: similarity_matrix(tasks, rules.Tree(max_depth=6), n_jobs=2),
        lambda: [DecisionTreeClassifier(max_depth=6, random_state=0).fit(X, y) for X, y in data],
    )
    return ours / bare


def help_ratio() -> float:
    """Return the time of ``tasksim --help`` over that of importing scikit-learn's ensembles."""
    ours, bare = time_pair(
        lambda: subprocess.check_output([Path(sys.executable).with_name("tasksim"), "--help"]),
        lambda: subprocess.check_output([sys.executable, "-c", "import sklearn.ensemble"]),
    )
    return ours / bare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    report("8 tasks of 10,000 × 20, over bare fits", matrix_ratio(8, 10_000, seed), at_most=0.65)
    report("100 tasks of 1,000 × 20, over bare fits", matrix_ratio(100, 1_000, seed), at_most=1.2)
    report("tasksim --help, over importing sklearn.ensemble", help_ratio(), at_most=0.25)


if __name__ == "__main__":
    main()
