"""Corrected similarity: is it 0 for shuffled numeric sources, does it cover, and is it cheap?"""

from __future__ import annotations

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.ensemble import RandomForestClassifier

from benchmarks._common import real_data, report
from tasksim import Task, rules
from tasksim._columns._encoder import Encoder
from tasksim._tasks._task import Outcome
from tasksim.similarity import corrected_similarity, pairwise_similarity, self_similarity

RULE = rules.PrunedTree()
TARGET_ROWS, SOURCE_ROWS = 60, 500


def sites(name: str, outcome: Outcome) -> list[Task]:
    table = pd.read_csv(real_data() / "sites" / f"{name}.csv")
    return [
        Task(rows.drop(columns=["site", "label"]), rows["label"], str(site), outcome=outcome)
        for site, rows in table.groupby("site")
    ]


def draw(task: Task, rows: int, rng: np.random.Generator) -> Task:
    return task.take(rng.permutation(len(task))[:rows])


def problems(tasks: list[Task], n: int, rng: np.random.Generator) -> Iterator[tuple[Task, Task]]:
    for _ in range(n):
        target, source = rng.choice(len(tasks), 2, replace=False)
        yield draw(tasks[target], TARGET_ROWS, rng), draw(tasks[source], SOURCE_ROWS, rng)


def shuffled_sources(repeats: int, rng: np.random.Generator) -> None:
    for path in sorted((real_data() / "sites").glob("numeric_*.csv")):
        pairs = list(problems(sites(path.stem, "number"), repeats, rng))
        real = [corrected_similarity(*pair, RULE, 0).similarity for pair in pairs[:10]]
        noise = [
            corrected_similarity(target, source.relabel(rng.permutation(source.y)), RULE, 0)
            for target, source in pairs
        ]
        mean = np.mean([each.similarity for each in noise])
        covered = np.mean([each.similarity_low <= 0 <= each.similarity_high for each in noise])
        report(f"{path.stem}: mean similarity of a real source", float(np.mean(real)))
        report(f"{path.stem}: of a shuffled source, distance from 0", abs(mean), at_most=0.05)
        report(f"{path.stem}: its interval covers 0", covered, at_least=0.85)


def coverage(repeats: int, rng: np.random.Generator) -> None:
    """The truth is the mean similarity over many draws of both tasks."""
    for name in ("numeric_wine", "numeric_prices", "numeric_wages"):
        target, source = sites(name, "number")[:2]
        found = [
            corrected_similarity(
                draw(target, TARGET_ROWS, rng), draw(source, SOURCE_ROWS, rng), RULE, 0
            )
            for _ in range(repeats)
        ]
        truth = np.mean([each.similarity for each in found])
        covered = np.mean([each.similarity_low <= truth <= each.similarity_high for each in found])
        report(f"{name}: the interval covers a real source's similarity", covered, at_least=0.85)


def two_classes_as_numbers(repeats: int, rng: np.random.Generator) -> None:
    """Order sources whose boundary is turned ever further from the target's."""

    def task(angle: float, rows: int, outcome: Outcome, seed: int) -> Task:
        X = np.random.default_rng(seed).normal(size=(rows, 3))
        score = X @ [np.cos(angle), np.sin(angle), 0] + 0.3 * X[:, 2]
        return Task(X[:, :2], (score > 0).astype(int), outcome=outcome)

    def similarities(outcome: Outcome, seed: int) -> list[float]:
        target = task(0, 200, outcome, seed)
        sources = [task(k * np.pi / 14, SOURCE_ROWS, outcome, seed + 1 + k) for k in range(8)]
        return [corrected_similarity(target, source, RULE, 0).similarity for source in sources]

    orders = [
        spearmanr(similarities("class", seed), similarities("number", seed)).statistic
        for seed in rng.integers(2**30, size=max(repeats // 8, 1)).tolist()
    ]
    report("0/1 outcomes as numbers and as classes: Spearman", np.mean(orders), at_least=0.8)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def forest_seconds(tasks: list[Task]) -> float:
    encoder = Encoder(tasks)
    X = np.concatenate([encoder.transform(task.X) for task in tasks])
    y = np.concatenate([task.codes for task in tasks])
    return seconds(lambda: RandomForestClassifier(min_samples_leaf=5).fit(X, y))


def speed(repeats: int, rng: np.random.Generator) -> None:
    pairs = [
        pair
        for name in ("wine", "churn", "jobs")
        for pair in problems(sites(name, "class"), 3, rng)
    ]
    corrected_similarity(*pairs[0], RULE, 0)
    forest = sum(forest_seconds(list(pair)) for pair in pairs)
    ours = seconds(lambda: [corrected_similarity(*pair, RULE, 0) for pair in pairs])
    report("60 rows against 500: CPU time over a forest on both", ours / forest)
    ours = seconds(lambda: [self_similarity(target, RULE, 0) for target, _ in pairs])
    report("The target's yardstick, over the same", ours / forest)

    def matrix(columns: list[np.ndarray]) -> float:
        tasks = [Task(X, X[:, k] + X[:, k + 1] > 0) for k, X in enumerate(columns)]
        return seconds(lambda: pairwise_similarity(tasks))

    tables = list(rng.normal(size=(6, 1000, 10)))
    ratio = matrix([tables[0]] * 6) / matrix(tables)
    report("Six label columns of one table, over six tables", ratio, at_most=2)


def limits(repeats: int, rng: np.random.Generator) -> None:
    for rows, columns, classes in ((4000, 2000, 2), (4000, 20, 1000), (4000, 2000, 1000)):
        y, centres = np.arange(rows) % classes, rng.normal(size=(classes, columns))
        spread = 0.05 if classes == 2 else 1
        pair = [Task(spread * centres[y] + rng.normal(size=(rows, columns)), y) for _ in "ab"]
        tracemalloc.start()
        start = time.process_time()
        corrected_similarity(pair[0], pair[1], RULE, 0)
        shape = f"{rows:,} rows, {columns:,} columns, {classes:,} classes"
        report(f"{shape}: CPU seconds", time.process_time() - start, at_most=20)
        report(f"{shape}: GB of arrays", tracemalloc.get_traced_memory()[1] / 1e9, at_most=0.5)
        tracemalloc.stop()


PARTS = {
    part.__name__: part
    for part in (shuffled_sources, coverage, two_classes_as_numbers, speed, limits)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.only:
        PARTS[name](args.repeats, np.random.default_rng(args.seed))


if __name__ == "__main__":
    main()
