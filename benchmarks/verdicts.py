"""How often Learn together gives a verdict, and how often its interval misses the usual gain.

The usual gain is the mean over all seeds. Each seed draws new toy rows, or splits a table anew.
"""

from __future__ import annotations

import argparse

import numpy as np

import tasksim
from benchmarks._common import real_data, report
from tasksim import multitask

#: Rows of each site, so that a run takes about a second.
SITE_ROWS = 200


def splits(name, seeds):
    for seed in range(seeds):
        if name == "toy":
            yield multitask.split_tasks(multitask.toy_family(440, seed=seed), 40, seed)
        elif name == "noisy":
            yield multitask.split_tasks(
                multitask.toy_family(400, noise_columns=30, seed=seed), 100, seed
            )
        elif name == "heart":
            paths = sorted((real_data() / "heart_disease").glob("processed.*.data"))
            yield multitask.split_tasks(tasksim.read_tasks(paths, "last", cut=0), seed=seed)
        else:
            sites = tasksim.read_tasks(real_data() / "sites" / f"{name}.csv", "label", by="site")[
                :4
            ]
            generator = np.random.default_rng(seed)
            drawn = [site.take(generator.permutation(len(site))[:SITE_ROWS]) for site in sites]
            yield multitask.split_tasks(drawn, seed=seed)


def measure(method, train, test, seed):
    if method == "kernel":
        return multitask.kernel_gains(train, test, seed=seed)
    if method == "network":
        return multitask.network_gains(train, test, seed=seed)
    if method == "evolution":
        return multitask.select_features(train, test=test, seed=seed)
    prior, target = multitask.similarity_prior(train, seed=seed), train[0].name
    return multitask.tune_machine(
        train, test, prior, target=target, mode="warm_start", budget=6, seed=seed
    )


if __name__ == "__main__":
    methods = ["kernel", "tuning", "evolution", "network"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=["toy", "noisy", "heart", "churn", "votes"])
    parser.add_argument("--methods", nargs="+", default=methods, choices=methods)
    parser.add_argument("--seeds", type=int, default=12)
    args = parser.parse_args()
    for table in args.tables:
        parts = list(splits(table, args.seeds))
        for method in args.methods:
            results = [measure(method, *part, seed) for seed, part in enumerate(parts)]
            low, high = np.array([(each.gain_low, each.gain_high) for each in results]).T
            usual, name = np.mean(low + high) / 2, f"{table}, {method}"
            report(f"{name}: usual gain", usual)
            report(f"{name}: share of seeds that say it helps", np.mean(low > 0))
            report(f"{name}: share that say it hurts", np.mean(high < 0))
            missed = np.mean((usual < low) | (usual > high))
            report(f"{name}: share of intervals that miss", missed, at_most=0.1)
