"""Evolutionary multitasking against single-task search, at equal evaluations."""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks._common import report
from tasksim import multitask
from tasksim._base._jobs import run_jobs
from tasksim.multitask import PAIRS

VARIANTS = {
    "Alone": {"method": "alone"},
    "MFEA-II": {"method": "mfea2"},
    "MFEA-II without safeguards": {"method": "mfea2", "safeguards": False},
    "MFEA": {"method": "mfea"},
    "Explicit": {"method": "explicit"},
}


def final_costs(seed: int, pair: str, variant: str) -> pd.Series:
    objectives = multitask.benchmark_pair(pair, seed=seed)
    result = multitask.evolve(objectives, **VARIANTS[variant], baseline=False, seed=seed)
    return result.table["cost"].add_prefix(f"{pair} ")


def pairs(seeds: range, variants: list[str], jobs: int | None) -> None:
    def runs(pair: str, variant: str) -> pd.DataFrame:
        found = run_jobs(final_costs, seeds, pair, variant, n_jobs=jobs, prefer="processes")
        frame = pd.DataFrame(found, index=seeds)
        for task, mean in frame.mean().items():
            report(f"{variant}, {task}: mean cost", mean)
        return frame

    rounds = [{name: runs(pair, name) for name in variants} for pair in PAIRS]
    costs = {name: pd.concat([found[name] for found in rounds], axis=1) for name in variants}
    means = pd.DataFrame({name: frame.mean() for name, frame in costs.items()})
    for name in variants[1:]:
        better = means[name] < means["Alone"]
        clear = mannwhitneyu(costs[name], costs["Alone"]).pvalue < 0.05
        target = 12 if name == "MFEA-II" else None
        report(f"{name}: tasks of 18 with a lower mean cost", better.sum(), at_least=target)
        report(f"{name}: clearly better (rank test, p < 0.05)", (better & clear).sum())
        report(f"{name}: clearly worse", (~better & clear).sum())
    fixed = costs["MFEA"] if "MFEA" in costs else runs("PI-LS", "MFEA")
    report("PI-LS Ackley: MFEA's mean cost", fixed["PI-LS Ackley"].mean())
    report("PI-LS Ackley: MFEA-II's worst run", costs["MFEA-II"]["PI-LS Ackley"].max(), at_most=5)


def selection(seeds: range) -> None:
    results = [
        multitask.select_features(multitask.toy_family(200, noise_columns=30, seed=seed), seed=seed)
        for seed in seeds
    ]
    family = "Feature selection, 2 of 32 columns matter"
    for column in ("together", "alone", "all_columns"):
        mean = np.mean([result.table[column] for result in results])
        report(f"{family}: accuracy, {column}", float(mean))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first run's seed")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--all", action="store_true", help="run every method, not just MFEA-II")
    parser.add_argument("--only", choices=["pairs", "selection"])
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    if options.only != "selection":
        pairs(seeds, list(VARIANTS)[: None if options.all else 2], options.jobs)
    if options.only != "pairs":
        selection(seeds)


if __name__ == "__main__":
    main()
