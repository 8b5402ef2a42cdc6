"""Gradient bargaining: the two-loss toy, the network on real tasks, and speed against TorchJD."""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd

import tasksim
from benchmarks._common import real_data, report, time_pair
from tasksim import multitask
from tasksim.multitask import AGGREGATORS, STARTS, arrived, descend, pareto_front, split_tasks

CALLS = 21


def toy(seed: int) -> None:
    front = pareto_front()
    for method, name in AGGREGATORS.items():
        arrivals = sum(arrived(descend(method, start), front) for start in STARTS)
        target = len(STARTS) if method == "nash" else None
        report(f"{name}: starts that end on the Pareto front", arrivals, at_least=target)


def speed(seed: int) -> None:
    for tasks in (2, 10):
        ours, theirs = _time_nash(np.random.default_rng(seed).normal(size=(CALLS + 1, tasks, 1000)))
        report(f"Nash, {tasks} × 1,000: milliseconds a call", 1000 * ours)
        report(f"Nash, {tasks} × 1,000: times faster than TorchJD", theirs / ours, at_least=20)


def _time_nash(matrices: np.ndarray) -> tuple[float, float]:
    """Both get the same fresh matrices, and one call to warm up. TorchJD keeps its solver."""
    import torch
    from torchjd.aggregation import NashMTL

    peer = NashMTL(n_tasks=matrices.shape[1], max_norm=0)
    arrays, tensors = iter(matrices), iter(torch.from_numpy(matrices))
    calls = (lambda: multitask.aggregate(next(arrays))), (lambda: peer(next(tensors)))
    time_pair(*calls, repeats=1)
    return time_pair(*calls, repeats=CALLS)


def network(seed: int) -> None:
    hospitals = sorted((real_data() / "heart_disease").glob("processed.*.data"))
    families = {
        "Toy family, 40 rows a task, accuracy": (multitask.toy_family(440, seed=seed), 40),
        "Heart, balanced accuracy": (tasksim.read_tasks(hospitals, "last", cut=0.5), 0.7),
    }
    variants = [("nash", "similarity"), *((method, "shared") for method in AGGREGATORS)]
    for family, (tasks, share) in families.items():
        splits = [split_tasks(tasks, share, seed + repeat) for repeat in range(3)]
        for method, structure in variants:
            options = {"method": method, "structure": structure, "seed": seed}
            table = pd.concat(multitask.network_gains(*split, **options).table for split in splits)
            report(f"{family}: {AGGREGATORS[method]}, {structure}", table["together"].mean())
        report(f"{family}: alone", table["alone"].mean())


def main() -> None:
    parts = {"toy": toy, "network": network, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options.seed)


if __name__ == "__main__":
    main()
