"""Problems drawn from real tables that were gathered at several sites, and the pooled forest."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, balanced_accuracy_score, root_mean_squared_error

from benchmarks._common import real_data
from benchmarks._transfer_problems import Problem
from tasksim import Task

SOURCE_ROWS = 500
#: A site is a target only if this many of its rows remain unseen.
_FEWEST_UNSEEN = 60


def site_files(numeric: bool) -> list[str]:
    """Return the names of the tables with a numeric outcome, or of those with classes."""
    names = sorted(path.stem for path in (real_data() / "sites").glob("*.csv"))
    return [name for name in names if name.startswith("numeric") == numeric]


def site_tasks(file: str) -> list[Task]:
    """Return a task for each site of a table."""
    frame = pd.read_csv(real_data() / "sites" / f"{file}.csv")
    outcome = "number" if file.startswith("numeric") else "class"
    return [
        Task(rows.drop(columns=["site", "label"]), rows["label"], str(site), outcome=outcome)
        for site, rows in frame.groupby("site")
    ]


def site_problems(tasks: list[Task], rows: int, number: int, seed: int) -> Iterator[Problem]:
    """Take sites in turn as the target, with ``rows`` random rows; the rest are sources."""
    rng = np.random.default_rng([seed, rows, len(tasks[0])])
    targets = [task for task in tasks if len(task) >= rows + _FEWEST_UNSEEN]
    order = rng.permutation(len(targets))
    for turn in range(number if targets else 0):
        site = targets[order[turn % len(order)]]
        seen, unseen = np.split(rng.permutation(len(site)), [rows])
        others = [task for task in tasks if task is not site]
        sources = [task.take(rng.permutation(len(task))[:SOURCE_ROWS]) for task in others]
        if np.sort(np.bincount(site.codes[seen], minlength=2))[-2] > 1:
            yield Problem(site.take(seen), sources, site.take(unseen))


def error(unseen: Task, predictions: np.ndarray, balanced: bool) -> float:
    """Return the RMSE, or the error, balanced if the comparison's is."""
    if unseen.outcome == "number":
        return root_mean_squared_error(unseen.y, predictions)
    return 1 - (balanced_accuracy_score if balanced else accuracy_score)(unseen.y, predictions)


class PooledForest:
    """What an analyst would do without us: one forest on all rows, with the site as columns."""

    def __init__(self, problem: Problem, balanced: bool, seed: int) -> None:
        tasks = [problem.target, *problem.sources, problem.unseen]
        frame = pd.concat([task.X.assign(site=task.name) for task in tasks])
        X = pd.get_dummies(frame).to_numpy(float)
        self.X, self.unseen_X = np.split(X, [len(X) - len(problem.unseen)])
        self.y = np.concatenate([task.y for task in tasks[:-1]])
        options = {"min_samples_leaf": 5, "random_state": seed}
        self.forest = RandomForestClassifier(
            class_weight="balanced" if balanced else None, **options
        )
        if problem.target.outcome == "number":
            self.forest = RandomForestRegressor(max_features=0.5, **options)

    def fit(self) -> None:
        self.forest.fit(self.X, self.y)

    def predictions(self) -> np.ndarray:
        return self.forest.predict(self.unseen_X)
