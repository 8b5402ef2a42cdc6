"""Kernel multi-task learning against its single-task baseline, tuned on training rows only."""

from __future__ import annotations

import argparse
import resource
import time

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import roc_auc_score

from benchmarks._common import real_data, report
from tasksim.multitask import KernelClassifier, KernelRegressor, correlation, toy_family


def random_rows(task, size, generator):
    """Mark ``size(rows)`` rows of each task, without looking at their labels."""
    chosen = np.zeros(len(task), dtype=bool)
    for name in np.unique(task):
        rows = np.flatnonzero(task == name)
        chosen[generator.choice(rows, size(len(rows)), replace=False)] = True
    return chosen


def landmine(seeds, structures):
    frame = pd.read_csv(real_data() / "landmine" / "landmine.csv")
    task, y = frame.pop("task").to_numpy(), frame.pop("label").to_numpy()
    X, foliated = frame.to_numpy(), np.arange(29) < 15
    same, pairs = foliated[:, None] == foliated, ~np.eye(29, dtype=bool)
    models = {name: KernelClassifier(name) for name in structures}
    if "clustered" in models:
        models["clustered"].set_params(clusters=foliated)
    runs = []
    for seed in seeds:
        train = random_rows(task, lambda _: 40, np.random.default_rng(seed))
        run = {}
        for name, model in models.items():
            model.fit(X[train], y[train], task=task[train])
            scores = model.decision_function(X, task=task)
            tests = [~train & (task == each) for each in model.tasks_]
            run[name] = np.mean([roc_auc_score(y[rows], scores[rows]) for rows in tests])
        alike = correlation(models["learned"].task_matrix_)
        tree = hierarchy.linkage(squareform(1 - alike, checks=False), "ward")
        placed = np.sum((hierarchy.fcluster(tree, 2, "maxclust") == 1) == foliated)
        run |= {"within": alike[same & pairs].mean(), "between": alike[~same].mean()}
        runs.append(run | {"placed": max(placed, 29 - placed)})
    table = pd.DataFrame(runs)
    for name in models:
        report(f"Landmine, mean AUC: {name}", table[name].mean())
    gains = table["learned"] - table["independent"]
    report("Landmine, gain of learned over independent", gains.mean(), at_least=0.05)
    report("Landmine, least gain in one split", gains.min())
    report("Landmine, learned correlation within a terrain", table["within"].mean())
    report("Landmine, learned correlation between terrains", table["between"].mean())
    report("Landmine, tasks of 29 that two clusters of the matrix place", table["placed"].mean())


def school(seeds, structures):
    frame = pd.read_csv(real_data() / "school" / "school.csv")
    task, y = frame.pop("school").to_numpy(), frame.pop("score").to_numpy()
    X = frame.to_numpy()
    for structure in structures:
        shares = []
        for seed in seeds:
            train = random_rows(task, lambda n: round(0.75 * n), np.random.default_rng(seed))
            model = KernelRegressor(structure).fit(X[train], y[train], task=task[train])
            truth = pd.Series(y[~train])
            error = np.mean((model.predict(X[~train], task=task[~train]) - truth) ** 2)
            within = np.mean((truth - truth.groupby(task[~train]).transform("mean")) ** 2)
            shares.append([1 - error / truth.var(ddof=0), 1 - error / within])
        total, inside = 100 * np.mean(shares, axis=0)
        target = 36 if structure == "learned" else None
        report(f"School, % of total variance explained: {structure}", total, at_least=target)
        report(f"School, % of within-school variance explained: {structure}", inside)


def toy(seeds, structures):
    def stack(tasks):
        names = [task.name for task in tasks for _ in range(len(task))]
        return pd.concat([t.X for t in tasks]), np.concatenate([t.y for t in tasks]), names

    runs = []
    for seed in seeds:
        X, y, task = stack(toy_family(40, seed=seed))
        X_test, y_test, task_test = stack(toy_family(1000, seed=seed + 1000))
        names = dict.fromkeys([*structures, "pooled", "similarity"])
        models = {name: KernelClassifier(name).fit(X, y, task=task) for name in names}
        unsigned = models["similarity"].prior_.unsigned
        models["similarity without signs"] = KernelClassifier(unsigned).fit(X, y, task=task)
        runs.append({n: model.score(X_test, y_test, task=task_test) for n, model in models.items()})
    for name, accuracy in pd.DataFrame(runs).mean().items():
        report(f"Toy family, accuracy: {name}", accuracy)


def memory(seeds, structures):
    generator = np.random.default_rng(seeds[0])
    X, task = generator.normal(size=(110_000, 10)), generator.integers(20, size=110_000)
    y = np.sin(2 * X[:, 0]) + (task % 2) * X[:, 1] * X[:, 2] + X[:, 3] > 0
    start = time.process_time()
    model = KernelClassifier().fit(X[:100_000], y[:100_000], task=task[:100_000])
    report("100,000 rows, 20 tasks: processor seconds", time.process_time() - start)
    accuracy = model.score(X[100_000:], y[100_000:], task=task[100_000:])
    report("100,000 rows, 20 tasks: accuracy", accuracy)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    report("100,000 rows, 20 tasks: peak GB of the whole process", peak, at_most=2)


PARTS = {"memory": (memory, 1), "toy": (toy, 5), "landmine": (landmine, 5), "school": (school, 1)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--splits", type=int, help="random splits to average")
    parser.add_argument("--also", nargs="*", default=[], help="more structures, such as mean")
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else PARTS:
        function, splits = PARTS[part]
        seeds = range(arguments.seed, arguments.seed + (arguments.splits or splits))
        function(seeds, ["independent", *arguments.also, "learned"])
