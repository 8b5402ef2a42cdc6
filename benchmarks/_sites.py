"""Problems drawn from real tables that were gathered at several sites, and plain pooled models."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks._common import real_data
from benchmarks._transfer_problems import Problem
from tasksim import Task

SOURCE_ROWS = 500
#: A site is a target only if this many of its rows remain unseen.
_FEWEST_UNSEEN = 60
#: A rare outcome has about this share of the rows.
_RARE = 0.05
_SMALL_SITES = 40


def site_files(numeric: bool, folder: Path | None = None) -> list[str]:
    """Return the names of the tables with a numeric outcome, or of those with classes."""
    names = sorted(path.stem for path in (folder or real_data() / "sites").glob("*.csv"))
    return [name for name in names if name.startswith("numeric") == numeric]


def site_tasks(file: str, folder: Path | None = None) -> list[Task]:
    """Return a task for each site of a table."""
    frame = pd.read_csv((folder or real_data() / "sites") / f"{file}.csv")
    return _tasks(frame, "number" if file.startswith("numeric") else "class")


def counts_and_amounts() -> dict[str, list[Task]]:
    """Return skewed outcomes made of the shared tables: two amounts and two counts."""
    tables = {}
    for file in ("numeric_wages", "numeric_prices"):
        frame = pd.read_csv(real_data() / "sites" / f"{file}.csv")
        tables[f"{file}, unlogged"] = frame.assign(label=np.exp(frame["label"]))
    for file, column in (("jobs", "num_pending"), ("arrests", "checks")):
        frame = pd.read_csv(real_data() / "sites" / f"{file}.csv")
        tables[f"{file}, {column}"] = frame.drop(columns="label").rename(columns={column: "label"})
    return {name: _tasks(frame, "number") for name, frame in tables.items()}


def _tasks(frame: pd.DataFrame, outcome: str) -> list[Task]:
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
        others = [task for task in tasks if task is not site and np.ptp(task.codes)]
        sources = [task.take(rng.permutation(len(task))[:SOURCE_ROWS]) for task in others]
        if np.sort(np.bincount(site.codes[seen], minlength=2))[-2] > 1:
            yield Problem(site.take(seen), sources, site.take(unseen))


def with_two_classes(tasks: list[Task]) -> list[Task]:
    """Ask whether a row is in the second commonest class."""
    chosen = pd.Series(np.concatenate([task.y for task in tasks])).value_counts().index[1]
    return [task.relabel(task.y == chosen) for task in tasks]


def rare_problems(tasks: list[Task], number: int, seed: int) -> Iterator[Problem]:
    """Thin one class out to 5% of each site. The target has 150 rows."""
    rng, thinned = np.random.default_rng(seed), []
    for task in with_two_classes(tasks):
        events, others = np.flatnonzero(task.y), np.flatnonzero(~task.y)
        kept = rng.permutation(events)[: round(len(others) * _RARE / (1 - _RARE))]
        if len(kept) > 1:
            thinned.append(task.take(np.sort(np.r_[kept, others])))
    return (p for p in site_problems(thinned, 150, number, seed) if p.unseen.y.sum() >= 10)


def small_site_problems(tasks: list[Task], number: int, seed: int) -> Iterator[Problem]:
    """Cut the sources into forty sites of 25 rows. The target has as many."""
    for problem in site_problems(with_two_classes(tasks), 25, number, seed):
        pieces = [
            source.take(np.arange(start, start + 25))
            for start in range(0, SOURCE_ROWS, 25)
            for source in problem.sources
            if len(source) >= start + 25
        ]
        sources = [p.relabel(p.y, f"site {k}") for k, p in enumerate(pieces) if np.ptp(p.codes)]
        yield Problem(problem.target, sources[:_SMALL_SITES], problem.unseen)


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

    def logistic_scores(self) -> np.ndarray:
        """Return the log odds of a logistic regression on the same table."""
        model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=300))
        return model.fit(self.X, self.y).decision_function(self.unseen_X)
