"""How the default rule and the plain tree score an XOR target, over many seeds."""

from __future__ import annotations

import argparse

import numpy as np

from benchmarks._common import report
from tasksim import Task, rules, similarity_matrix
from tasksim import distributions as d


def scores(rule: rules.Rule, seed: int) -> list[float]:
    """Return XOR's ETS from a fresh sample, from R-XOR and from shuffled labels."""
    target, fresh, other = (d.xor().sample(750, seed=4 * seed + i) for i in range(3))
    rotated = d.rotated_xor().sample(750, seed=4 * seed + 3)
    shuffled = Task(other.X, np.random.default_rng(seed).permutation(other.y))
    ets = similarity_matrix([target, fresh, rotated, shuffled], rule, seed=seed).ets
    return list(ets.iloc[0, 1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=200, help="how many seeds")
    args = parser.parse_args()
    for rule in (rules.PrunedTree(), rules.PrunedTree(0.005), rules.Tree()):
        seeds = range(args.seed, args.seed + args.seeds)
        fresh, rotated, shuffled = np.transpose([scores(rule, seed) for seed in seeds])
        bounds = (0.95, 0.75, 0.6) if rule == rules.PrunedTree() else (None, None, None)
        report(f"{rule}: lowest from a fresh XOR sample", fresh.min(), at_least=bounds[0])
        report(f"{rule}: highest from R-XOR", rotated.max(), at_most=bounds[1])
        report(f"{rule}: highest from shuffled labels", shuffled.max(), at_most=bounds[2])


if __name__ == "__main__":
    main()
