"""The similarity of real tables against known truths, its families, and its time."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import adjusted_rand_score

from benchmarks._common import report
from benchmarks._sites import site_files
from benchmarks._turned import Table
from tasksim import Task, similarity_matrix
from tasksim import distributions as d
from tasksim.similarity import rule_similarity

#: The estimator's constants were chosen on these tables. The others are reported.
CHOSE_CONSTANTS = [
    "arrests",
    "churn",
    "heart",
    "jobs",
    "swings",
    "wine",
    "numeric_wages",
    "numeric_wine",
]
SOURCE_ROWS = 600
ANGLES = (0, 30, 45, 60, 90)


def pairs(table: Table, rows: int, rng: np.random.Generator) -> Iterator[tuple]:
    """Yield the kind of pair, its true similarity, the target and the source."""
    sizes = [rows, SOURCE_ROWS]
    for kind, (a, b) in (
        ("parts", table.parts(sizes, rng)),
        ("shifted", table.shifted_parts(sizes, rng)),
    ):
        yield kind, 1, table.task(a, table.y[a], "target"), table.task(b, table.y[b], "source")
    shuffled = table.task(a, rng.permutation(table.y[a]), "target")
    yield "shuffled", 0, shuffled, table.task(b, table.y[b], "source")
    for angle in ANGLES if table.can_turn else ():
        a, b = table.parts(sizes, rng)
        truth = abs(np.corrcoef(table.rule(0), table.rule(angle))[0, 1])
        yield (
            "turned",
            truth,
            table.turned(a, 0, "target", rng),
            table.turned(b, angle, "source", rng),
        )


def accuracy(tables: list[Table], repeats: int, rng: np.random.Generator) -> None:
    records = []
    for table in tables:
        for rows in (150, 600) * repeats:
            for kind, truth, target, source in pairs(table, rows, rng):
                found = rule_similarity(target, source)
                covered = round(found.low, 2) <= round(truth, 2) <= round(found.high, 2)
                miss = abs(found.value - truth)
                records.append((kind, rows, found.value, miss, covered, found.cannot_tell))
    frame = pd.DataFrame(records, columns=["kind", "rows", "value", "miss", "covered", "unknown"])
    means = frame.groupby(["kind", "rows"]).mean()
    for rows, most in ((150, 0.13), (600, 0.09)):
        value, miss = means.xs(rows, level="rows")["value"], means.loc[("turned", rows), "miss"]
        report(f"Parts of one table, {rows} target rows", value["parts"], at_least=0.93)
        report("  with shifted inputs", value["shifted"], at_least=0.93)
        report("  with one part's labels shuffled", value["shuffled"], at_most=0.08)
        report("  turned rules: mean miss", miss, at_most=most)
    shuffled, real = frame[frame["kind"] == "shuffled"], frame[frame["kind"] != "shuffled"]
    report("The 90% interval holds the truth", real["covered"].mean(), at_least=0.85)
    report("  for turned rules alone", means.loc["turned", "covered"].mean(), at_least=0.85)
    report("Shuffled labels that read 'cannot tell'", shuffled["unknown"].mean())
    report("Real labels that read 'cannot tell'", real["unknown"].mean())


def families(tables: list[Table], repeats: int, rng: np.random.Generator) -> None:
    def found(table: Table, angles: list[int]) -> list[int]:
        parts = zip(table.parts([250] * len(angles), rng), angles, strict=True)
        sites = [table.turned(rows, angle, str(k), rng) for k, (rows, angle) in enumerate(parts)]
        groups = similarity_matrix(sites).families
        places = {name: k for k, group in enumerate(groups) for name in group}
        return [places[site.name] for site in sites]

    planted, runs = [0, 60, 120] * 4, [table for table in tables if table.can_turn] * repeats
    scores = [adjusted_rand_score(planted, found(table, planted)) for table in runs]
    report("Three planted families: adjusted Rand index", np.mean(scores), at_least=0.85)
    whole = [max(found(table, [0] * 12)) == 0 for table in runs]
    report("Twelve sites of one rule make one family", np.mean(whole), at_least=0.9)


def interactions(seed: int) -> None:
    def value(source: d.Distribution) -> float:
        return rule_similarity(
            d.xor().sample(750, seed=seed), source.sample(750, seed=seed + 1)
        ).value

    report("XOR from XOR, 750 rows", value(d.xor()), at_least=0.9)
    report("XOR from R-XOR", value(d.rotated_xor()), at_most=0.15)


def seconds(n_tasks: int, rows: int, rng: np.random.Generator) -> tuple[float, float]:
    """Return the processor time of all similarities and families, and of one forest a task."""
    X = rng.normal(size=(n_tasks, rows, 10))
    y = X[..., 0] + X[..., 1] * X[..., 2] > rng.logistic(size=(n_tasks, rows))
    tasks = [Task(pd.DataFrame(X[k]).add_prefix("x"), y[k], str(k)) for k in range(n_tasks)]
    start = time.process_time()
    assert similarity_matrix(tasks).families
    middle = time.process_time()
    for k in range(n_tasks):
        RandomForestClassifier(random_state=0).fit(X[k], y[k])
    return middle - start, time.process_time() - middle


def speed(rng: np.random.Generator) -> None:
    for n_tasks, most in ((8, 3), (100, 6)):
        ours, forests = seconds(n_tasks, 500, rng)
        report(f"{n_tasks} tasks of 500 × 10, over one forest a task", ours / forests, at_most=most)
    growth = seconds(4, 5000, rng)[0] / seconds(4, 500, rng)[0]
    report("Time for 5,000 rows a task, over that for 500", growth, at_most=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "families", "speed"])
    parser.add_argument("--tuning", action="store_true", help="use the tables that chose constants")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    names = site_files(numeric=False) + site_files(numeric=True)
    tables = [Table.read(name) for name in names if (name in CHOSE_CONSTANTS) == args.tuning]
    if "accuracy" in args.parts:
        accuracy(tables, args.repeats, np.random.default_rng(args.seed))
        interactions(args.seed)
    if "families" in args.parts:
        families(tables, args.repeats, np.random.default_rng(args.seed))
    if "speed" in args.parts:
        speed(np.random.default_rng(args.seed))


if __name__ == "__main__":
    main()
