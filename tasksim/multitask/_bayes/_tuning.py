"""Tune a support vector machine across tasks, beside single-task tuning on the same budget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.svm import SVC

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.progress import stages
from tasksim._utils.sampling import sample_rows
from tasksim._utils.types import Progress
from tasksim.multitask._bayes._optimiser import BayesianOptimiser
from tasksim.multitask._bayes._space import Real, Space
from tasksim.multitask._bayes._trials import Best
from tasksim.multitask._estimator import scaling
from tasksim.multitask._prior import SimilarityPrior

#: The kernel is exp(−gamma d² / columns), on standardised columns.
SPACE = {"C": Real(1e-2, 1e3, log=True), "gamma": Real(1e-3, 1e2, log=True)}
EARLIER_EVALUATIONS = 16
_MOST_TASKS = {"warm_start": 3, "average": 8, "cost_aware": 2}
_MOST_ROWS = 800
_GRID = 30

_ErrorFunction = Callable[[Any, dict[str, Any]], float]


@dataclass(frozen=True, eq=False)
class Tuning:
    """Both searches. ``curves`` holds each one's best error so far, by the cost spent."""

    tasks: list[str]
    together: Best
    alone: Best
    curves: dict[str, pd.Series]
    history: pd.DataFrame
    posterior: pd.DataFrame
    task_matrix: pd.DataFrame
    notes: tuple[str, ...]


def tune_machine(
    train: Sequence[Task],
    validation: Sequence[Task],
    prior: SimilarityPrior,
    *,
    target: str,
    mode: str,
    budget: int,
    cheap_cost: float = 0.25,
    seed: int = 0,
    progress: Progress | None = None,
) -> Tuning:
    """Minimise the validation error, helped by the tasks most similar to ``target``.

    ``budget`` counts evaluations of the target or, in "average" mode, of all tasks.
    """
    ranked = prior.directed.T[target].drop(target).sort_values(ascending=False, kind="stable")
    names = [target, *ranked.index[: _MOST_TASKS[mode] - 1]]
    error = _validation_error(train, validation, seed)
    goal_tasks = names if mode == "average" else [target]
    costs = [1 / len(goal_tasks) if name in goal_tasks else cheap_cost for name in names]

    def goal(_: Any, parameters: dict[str, Any]) -> float:
        return float(np.mean([error(name, parameters) for name in goal_tasks]))

    together = BayesianOptimiser(SPACE, names, mode=mode, costs=costs, prior=prior, seed=seed)
    alone = BayesianOptimiser(SPACE, ["all tasks" if mode == "average" else target], seed=seed)
    if mode == "warm_start":
        for number, source in enumerate(names[1:]):
            design = qmc.LatinHypercube(len(SPACE), rng=np.random.default_rng([seed, number]))
            for parameters in map(Space(SPACE).decode, design.random(EARLIER_EVALUATIONS)):
                together.tell(parameters, error(source, parameters), task=source)

    curves, bests = {}, {}
    searches = {"Alone": (alone, goal, [1.0]), "Together": (together, error, costs)}
    reporters = dict(zip(searches, stages(progress, 1, 1), strict=True))
    for label, (optimiser, objective, prices) in searches.items():
        spent, curve = 0.0, dict[float, float]()
        while spent + max(prices) <= budget + 1e-9:
            last = optimiser.run(objective, 1).history["task"].iloc[-1]
            spent += prices[optimiser.tasks.index(last)]
            if curve or last in goal_tasks or optimiser is alone:
                # The mean over tasks is measured here for the picture, outside the budget.
                parameters = optimiser.best.parameters
                bests[label] = Best(parameters, goal(None, parameters), True)
                curve[spent] = bests[label].value
            reporters[label](int(100 * spent), 100 * budget)
        curves[label] = pd.Series(curve)

    axes = [np.geomspace(each.low, each.high, _GRID) for each in SPACE.values()]
    grid = pd.MultiIndex.from_product(axes, names=list(SPACE)).to_frame(index=False)
    notes = list(together.notes)
    if mode == "average" and len(names) < len(train):
        notes.append(f"The average is over {target} and the {len(names) - 1} tasks most like it.")
    if max(len(task) for task in (*train, *validation)) > _MOST_ROWS:
        notes.append(f"Training and validation use at most {_MOST_ROWS} rows each from a task.")
    histories = {"together": together.history, "alone": alone.history}
    return Tuning(
        names,
        bests["Together"],
        bests["Alone"],
        curves,
        pd.concat(histories, names=["search"]).reset_index(level=0).reset_index(drop=True),
        grid.join(together.predict(grid)),
        together.task_matrix,
        tuple(notes),
    )


def _validation_error(
    train: Sequence[Task], validation: Sequence[Task], seed: int
) -> _ErrorFunction:
    encoder = Encoder(train)
    pairs = {one.name: (one, other) for one, other in zip(train, validation, strict=True)}

    @cache
    def rows(name: str) -> tuple[Any, ...]:
        generator = np.random.default_rng(seed)
        fit, check = (
            task.take(sample_rows(task.codes, _MOST_ROWS, generator)) for task in pairs[name]
        )
        X, X_check = encoder.transform(fit.X), encoder.transform(check.X)
        centre, scale = scaling(X)
        return (X - centre) / scale, fit, (X_check - centre) / scale, check.y

    @cache
    def error(name: str, C: float, gamma: float) -> float:
        X, fit, X_check, truth = rows(name)
        machine = SVC(C=C, gamma=gamma / X.shape[1]).fit(X, fit.codes)
        return float(np.mean(fit.classes[machine.predict(X_check)] != truth))

    return lambda name, parameters: error(name, **parameters)
