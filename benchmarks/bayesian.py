"""Multi-task Bayesian optimisation against single-task, and against Optuna's default sampler."""

from __future__ import annotations

import argparse

import numpy as np
from scipy.optimize import differential_evolution

from benchmarks._common import report
from tasksim.multitask import BayesianOptimiser

SPACE = {"x": (-5, 10), "y": (0, 15)}
MINIMUM = 5 / (4 * np.pi)


def branin(x, y, shift=0.0):
    """Branin's function, moved by ``shift`` times the width of its domain along both axes."""
    x, y = x - 15 * shift, y - 15 * shift
    bowl = (y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6) ** 2
    return bowl + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def on_target(task, parameters):
    return branin(**parameters)


def warm_regret(source, seed):
    optimiser = BayesianOptimiser(SPACE, ["target", "source"], seed=seed)
    generator = np.random.default_rng(seed)
    for x, y in generator.uniform((-5, 0), (10, 15), (40 if source else 0, 2)):
        optimiser.tell({"x": x, "y": y}, source(x, y, generator), task="source")
    return optimiser.run(on_target, 10).best.value - MINIMUM


def optuna_regret(evaluations, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study()
    study.sampler = type(study.sampler)(seed=seed)
    study.optimize(
        lambda trial: branin(*(trial.suggest_float(n, *SPACE[n]) for n in SPACE)), evaluations
    )
    return study.best_value - MINIMUM


def warm_start(seeds):
    alone = np.median([warm_regret(None, seed) for seed in seeds])
    report("Median regret after 10 evaluations: single-task", alone)
    sources = {
        "shifted by 5%": (lambda x, y, _: branin(x, y, 0.05), 0.2),
        "shifted by 10%": (lambda x, y, _: branin(x, y, 0.1), 0.2),
        "of noise": (lambda x, y, generator: generator.normal(), 1.3),
        "smooth but unrelated": (lambda x, y, _: np.sin(x / 2 + 1) * np.cos(y / 3), None),
    }
    for name, (source, target) in sources.items():
        regret = np.median([warm_regret(source, seed) for seed in seeds])
        report(f"  with a source {name}", regret)
        report("    over single-task", regret / alone, at_most=target)


def optuna_default(seeds):
    for evaluations in (10, 30):
        regret = np.median([optuna_regret(evaluations, seed) for seed in seeds])
        report(f"Median regret after {evaluations} evaluations: Optuna's default sampler", regret)


def average(seeds):
    shifts = (-0.04, -0.02, 0.0, 0.02, 0.04)

    def mean(x, y):
        return np.mean([branin(x, y, shift) for shift in shifts])

    least = differential_evolution(lambda p: mean(*p), list(SPACE.values()), popsize=60, rng=0).fun
    together, alone = [], []
    for seed in seeds:
        optimiser = BayesianOptimiser(SPACE, shifts, mode="average", seed=seed)
        optimiser.run(lambda shift, parameters: branin(**parameters, shift=shift), 40)
        together.append(mean(**optimiser.best.parameters) - least)
        optimiser = BayesianOptimiser(SPACE, seed=seed)
        alone.append(optimiser.run(lambda _, p: mean(**p), 40 // len(shifts)).best.value - least)
    report("Average of 5 tasks, 40 evaluations: one task at a time", np.median(together))
    report("Average of 5 tasks, 40 evaluations: every task at each setting", np.median(alone))


def cost_aware(seeds):
    regrets = []
    for seed in seeds:
        optimiser = BayesianOptimiser(
            SPACE, (0, 0.05), mode="cost_aware", costs=(1, 0.1), seed=seed
        )
        while optimiser.history["cost"].sum() <= 9:
            optimiser.run(lambda shift, parameters: branin(**parameters, shift=shift), 1)
        regrets.append(optimiser.best.value - MINIMUM)
    report("Median regret at a cost of 10, with a cheap task at 0.1", np.median(regrets))


PARTS = {
    "warm_start": warm_start,
    "optuna": optuna_default,
    "average": average,
    "cost_aware": cost_aware,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else PARTS:
        PARTS[part](range(arguments.seed, arguments.seed + arguments.runs))
