"""Accuracy, reliability and cost of recovered_similarity.

python -m benchmarks.recovered [figure1] [large] [families] [real] [cost] [--seed N] [--repeats N]
"""

from __future__ import annotations

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd

import tasksim
from benchmarks import _partitions as known
from benchmarks._common import real_data, report
from tasksim.similarity import recover_tasks, recovered_pair

#: Rows, how they are spoilt, and the targets for the worst error of TS and ATS.
FIGURE1 = {
    "5,000 rows": (5000, {}, 0.04, 0.05),
    "5,000 rows, 10% of labels wrong": (5000, {"wrong": 0.1}, 0.06, 0.10),
    "5,000 rows, three irrelevant columns": (5000, {"extra": 3}, 0.06, 0.10),
}
LARGE = {"50,000 rows": (50_000, {}, 0.015, 0.02)}
FAMILIES: dict[str, Callable[[known.Random], list[known.Known]]] = {
    "Voronoi": known.voronoi_family,
    "rings": known.ring_family,
    "Gaussian mixtures": known.mixture_family,
    **{f"Voronoi, {d} dimensions": partial(known.voronoi_family, dimension=d) for d in (3, 4, 5)},
    **{f"parity, {d} dimensions": partial(known.parity_family, dimension=d) for d in (3, 4, 5)},
}


def all_pairs(
    family: list[known.Known], rows: int, random: known.Random, **spoil: float
) -> pd.DataFrame:
    """Score every pair, with separate samples for targets and sources."""
    fits = recover_tasks([member.sample(rows, random, **spoil) for member in family * 2])
    scores = []
    for i, j in product(range(len(family)), repeat=2):
        result = recovered_pair(fits[i], fits[len(family) + j])
        ts, ats = known.truth(family[i], family[j])
        scores.append(
            {
                "TS": abs(result.ts - ts),
                "ATS": abs(result.ats - ats),
                "reliable": result.reliable,
                "TS covered": result.ts_interval[0] <= ts <= result.ts_interval[1],
                "ATS covered": result.ats_interval[0] <= ats <= result.ats_interval[1],
                "width": result.ts_interval[1] - result.ts_interval[0],
            }
        )
    return pd.DataFrame(scores)


def report_intervals(name: str, sure: pd.DataFrame) -> None:
    report(f"{name}: when reliable, TS interval's coverage", sure["TS covered"].mean())
    report(f"{name}: when reliable, ATS interval's coverage", sure["ATS covered"].mean())
    report(f"{name}: when reliable, TS interval's median width", sure["width"].median())


def figure1(seeds: range, settings: dict[str, Any] = FIGURE1) -> None:
    family = known.figure1()
    for name, (rows, spoil, *targets) in settings.items():
        runs = [all_pairs(family, rows, np.random.default_rng(seed), **spoil) for seed in seeds]
        for measure, target in zip(("TS", "ATS"), targets, strict=True):
            worst = np.mean([run[measure].max() for run in runs])
            report(f"{name}: worst {measure} error of 16 pairs", worst, at_most=target)
        scores = pd.concat(runs)
        report(f"{name}: share reliable", scores["reliable"].mean(), at_least=0.9)
        report_intervals(name, scores[scores["reliable"]])


def large(seeds: range) -> None:
    figure1(seeds, LARGE)


def families(seeds: range) -> None:
    for name, make in FAMILIES.items():
        randoms = map(np.random.default_rng, seeds)
        scores = pd.concat([all_pairs(make(random), 5000, random) for random in randoms])
        report(f"{name}: share reliable", scores["reliable"].mean())
        report(f"{name}: mean TS error of all runs", scores["TS"].mean())
        if len(sure := scores[scores["reliable"]]):
            report(f"{name}: when reliable, mean TS error", sure["TS"].mean())
            report(f"{name}: when reliable, worst TS error", sure["TS"].max())
            report(f"{name}: when reliable, mean ATS error", sure["ATS"].mean())
            report_intervals(name, sure)


def real(seeds: range) -> None:
    """The truth is unknown, but for two halves of one task, whose TS is 1."""
    folder = real_data()
    penguins, mines = folder / "penguins" / "penguins.csv", folder / "landmine" / "landmine.csv"
    wines = sorted((folder / "wine_quality").glob("*.csv"))
    others = ["island", "year"]
    sets = {
        "penguins, sex by species": tasksim.read_tasks(penguins, "sex", by="species", drop=others),
        "penguins, species by sex": tasksim.read_tasks(penguins, "species", by="sex", drop=others),
        "wine, grade": tasksim.read_tasks(wines, "quality"),
        "wine, grade above 5": tasksim.read_tasks(wines, "quality", cut=5.5),
        "landmine": tasksim.read_tasks(mines, "label", by="task"),
    }
    for name, tasks in sets.items():
        fits = recover_tasks(tasks, seed=seeds[0])
        reliable = [recovered_pair(*pair).reliable for pair in permutations(fits, 2)]
        report(f"{name}: share reliable of {len(reliable)} pairs", np.mean(reliable))
        halves = []
        for task, seed in product(tasks, seeds[: max(1, 15 // len(tasks))]):
            parts = np.array_split(np.random.default_rng(seed).permutation(len(task)), 2)
            halves.append(tasksim.recovered_similarity(*map(task.take, parts), seed=seed))
        errors = [1 - result.ts for result in halves if result.reliable]
        report(f"{name}: share reliable of {len(halves)} halvings", len(errors) / len(halves))
        if errors:
            report(f"{name}: when reliable, mean TS error of halvings", np.mean(errors))


def cost(seeds: range) -> None:
    random, (_, _, target, source) = np.random.default_rng(seeds[0]), known.figure1()
    for name, spoil in ("clean", {}), ("noisy, five columns", {"wrong": 0.1, "extra": 3}):
        seconds = {}
        for rows in (500, 5000, 50_000):
            tasks = [member.sample(rows, random, **spoil) for member in (target, source)]
            times = []
            for _ in range(3):
                start = time.process_time()
                tasksim.recovered_similarity(*tasks)
                times.append(time.process_time() - start)
            seconds[rows] = min(times)
            report(f"{name}: CPU seconds for {rows:,} rows", seconds[rows])
        for rows in (500, 5000):
            ratio = seconds[10 * rows] / seconds[rows]
            report(f"{name}: time for {10 * rows:,} rows over {rows:,}", ratio, at_most=14)
    tracemalloc.start()
    tasksim.recovered_similarity(*tasks)
    report("peak MB for 50,000 rows", tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()


def main() -> None:
    parts = {part.__name__: part for part in (figure1, large, families, real, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--repeats", type=int, default=5, help="how many seeds")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in args.parts or parts:
        parts[name](range(args.seed, args.seed + args.repeats))


if __name__ == "__main__":
    main()
