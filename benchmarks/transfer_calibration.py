"""Is similarity 0 for noise, does its interval cover, and is a real gain recognised?"""

from __future__ import annotations

import argparse
from collections.abc import Callable

import numpy as np

import tasksim
from benchmarks._common import report
from benchmarks._transfer_problems import quadrants, shuffled
from tasksim import Task, rules
from tasksim.similarity import corrected_similarity

Draw = Callable[[np.random.Generator], Task]


def interval(target: Task, source: Task, seed: int) -> tuple[float, float, float]:
    """Return ``compare``'s three similarity columns, for tasks of distinct rows, without models."""
    found = corrected_similarity(target, source, rules.PrunedTree(), seed)
    return found.similarity, found.similarity_low, found.similarity_high


def rare(rng: np.random.Generator) -> Task:
    """A 95/5 target: is the point in a corner?"""
    X = rng.uniform(-1, 1, (400, 2))
    return Task(X, X.min(axis=1) > 1 - 2 * 0.05**0.5)


def noisy(task: Task, rng: np.random.Generator) -> Task:
    """Shuffle three labels in ten."""
    return task.relabel(np.where(rng.random(len(task)) < 0.3, rng.permutation(task.y), task.y))


def noise(rng: np.random.Generator) -> Task:
    return shuffled(quadrants(400, 4, rng), rng)


CASES: dict[str, tuple[Draw, Draw]] = {
    "XOR, shuffled source": (lambda rng: quadrants(200, 2, rng), noise),
    "95/5 target, shuffled source": (rare, noise),
    "95/5 target, Quads": (rare, lambda rng: quadrants(400, 4, rng)),
    "noisy XOR, noisy Quads": (
        lambda rng: noisy(quadrants(100, 2, rng), rng),
        lambda rng: noisy(quadrants(400, 4, rng), rng),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=50)
    args = parser.parse_args()
    rng, trials = np.random.default_rng(args.seed), range(args.trials)

    helped = [
        tasksim.compare(quadrants(40, 2, rng, 3), [quadrants(2000, 4, rng, 3)], seed=trial)
        .table["verdict"]
        .iloc[0]
        == "helps"
        for trial in trials
    ]
    report('XOR of 40 rows, Quads of 2,000: "helps"', np.mean(helped), at_least=0.9)

    for name, (target, source) in CASES.items():
        value, low, high = np.transpose([interval(target(rng), source(rng), t) for t in trials])
        null = source is noise
        truth = 0 if null else value.mean()
        report(f"{name}: mean similarity", value.mean())
        if null:
            report(f"{name}: its distance from 0", abs(value.mean()), at_most=0.1)
            report(f"{name}: 90% intervals above 0", np.mean(low > 0))
        report(f"{name}: 90% intervals that cover", np.mean((low <= truth) & (truth <= high)))


if __name__ == "__main__":
    main()
