"""Tune a support vector machine across tasks, beside single-task tuning under one budget."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.svm import SVC

from tasksim._base import (
    Booleans,
    InputError,
    Progress,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    listing,
    stages,
    tracked,
)
from tasksim._columns import Encoder
from tasksim._tasks import Task, check_tasks, paired_gain, row_groups, sample_rows
from tasksim.multitask._bayes._optimiser import BayesianOptimiser
from tasksim.multitask._bayes._space import Real, Space
from tasksim.multitask._bayes._trials import Best
from tasksim.multitask._bayes._tuning_result import CONFIDENCE, Tuning
from tasksim.multitask._estimator import scaling
from tasksim.multitask._prior import SimilarityPrior
from tasksim.rules import as_rule
from tasksim.similarity import corrected_similarity

#: The kernel is exp(−gamma d² / columns), on standardised columns.
SPACE = {"C": Real(1e-2, 1e3, log=True), "gamma": Real(1e-3, 1e2, log=True)}
EARLIER_EVALUATIONS = 16
_MOST_TASKS = {"warm_start": 3, "average": 8, "cost_aware": 2}
_MOST_ROWS = 800
_GRID = 30
#: Beyond the helpers that are needed, this many more tasks are measured closely.
_RUNNERS_UP = 3
_MOST_MEASURED_ROWS = 2000
_LEAST_BUDGET = 2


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
    """Choose a support vector machine's C and gamma with the help of similar tasks, and without.

    Parameters
    ----------
    train, validation : sequence of Task
        Each task's rows to fit, and its rows whose error the searches minimise. At most 800 of
        each are used.
    prior : SimilarityPrior
        From :func:`similarity_prior` of ``train``.
    target : str
        The name of the task to tune.
    mode : {"warm_start", "average", "cost_aware"}
        "warm_start" knows 16 earlier results, which cost nothing, on each of the two most
        similar tasks. "average" minimises the mean error of up to eight tasks. "cost_aware" may
        try the most similar task in the target's place.
    budget : int
        The most that each search may spend, in evaluations of the target or, for "average", of
        all its tasks.
    cheap_cost : float
        For "cost_aware", the cost of the other task as a share of the target's.
    seed : int
        Seeds the searches and the choice of rows.
    progress : callable or None
        Called with (steps done, steps in all).

    Returns
    -------
    Tuning
        Both searches, and an interval for the difference between them.

    References
    ----------
    .. [1] Swersky, Snoek and Adams, "Multi-task Bayesian optimization", NIPS 2013.

    Examples
    --------
    >>> from tasksim.multitask import similarity_prior, split_tasks, toy_family
    >>> train, test = split_tasks(toy_family(60)[:2])
    >>> prior = similarity_prior(train)
    >>> tune_machine(train, test, prior, target="0°", mode="warm_start", budget=2).tasks
    ['0°', '4°']
    """
    train, validation = check_tasks(train), check_tasks(validation, one_class=True)
    given = [task.name for task in train]
    if not isinstance(prior, SimilarityPrior) or list(prior.directed) != given:
        raise InputError("prior must be similarity_prior(train), of tasks with distinct names.")
    if [task.name for task in validation] != given:
        raise InputError(f"validation must hold the tasks of train, in the order {given}.")
    target, mode = check_choice("target", target, given), check_choice("mode", mode, _MOST_TASKS)
    budget, seed = check_integer("budget", budget, _LEAST_BUDGET), check_seed(seed)
    cheap_cost = check_number("cheap_cost", cheap_cost, 0.01, 1)

    choosing, *searching = stages(progress, 1, 1, 1)
    helpers = _helpers(train, prior, target, _MOST_TASKS[mode] - 1, seed, choosing)
    names = [target, *helpers.index[helpers["used"]]]
    machines = _Machines(train, validation, names, seed)
    error = machines.error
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
    reporters = dict(zip(searches, searching, strict=True))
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
    notes = [*together.notes, *(_doubts(helpers, target) if len(names) < len(train) else ())]
    if mode == "average" and len(names) < len(train):
        notes.append(f"The average is over {target} and the {len(names) - 1} tasks most like it.")
    if max(len(task) for task in (*train, *validation)) > _MOST_ROWS:
        notes.append(f"Training and validation use at most {_MOST_ROWS} rows each from a task.")
    histories = {"together": together.history, "alone": alone.history}
    return Tuning(
        names,
        bests["Together"],
        bests["Alone"],
        *machines.compare(goal_tasks, bests["Alone"], bests["Together"]),
        curves,
        pd.concat(histories, names=["search"]).reset_index(level=0).reset_index(drop=True),
        grid.join(together.predict(grid)),
        together.task_matrix,
        helpers,
        tuple(notes),
    )


def _helpers(
    train: Sequence[Task],
    prior: SimilarityPrior,
    target: str,
    wanted: int,
    seed: int,
    progress: Progress,
) -> pd.DataFrame:
    """Measure, with intervals, the tasks that the prior puts first, and use the best ``wanted``."""
    ranked = prior.directed.T[target].drop(target).sort_values(ascending=False, kind="stable")
    names, generator = list(ranked.index[: wanted + _RUNNERS_UP]), np.random.default_rng(seed)
    samples = {
        task.name: task.take(sample_rows(task.codes, _MOST_MEASURED_ROWS, generator))
        for task in train
    }
    found = [
        corrected_similarity(samples[target], samples[name], as_rule(None), seed)
        for name in tracked(names, progress)
    ]
    table = pd.DataFrame(
        [(one.similarity, one.similarity_low, one.similarity_high) for one in found],
        pd.Index(names, name="task"),
        ["similarity", "low", "high"],
    ).sort_values("similarity", ascending=False, kind="stable")
    return table.assign(used=np.arange(len(table)) < wanted)


def _doubts(helpers: pd.DataFrame, target: str) -> list[str]:
    """Return a note if other tasks might as well have been chosen to help."""
    used, passed = helpers[helpers["used"]], helpers[~helpers["used"]]
    rivals = passed.index[passed["high"] >= used["similarity"].min()]
    note = (
        f"The choice of helpers is within noise: {listing(rivals, quoted=False)} may be as like "
        f"{target} as {used.index[-1]} is, so another seed may choose differently."
    )
    return [note] if len(rivals) else []


class _Machines:
    """Fits a machine to one task's training rows, and marks it on its validation rows."""

    def __init__(
        self, train: Sequence[Task], validation: Sequence[Task], names: list[str], seed: int
    ) -> None:
        self._encoder = Encoder(train)
        self._rows = {}
        for pair in zip(train, validation, strict=True):
            if pair[0].name in names:
                generator = np.random.default_rng(seed)
                tasks = [task.take(sample_rows(task.codes, _MOST_ROWS, generator)) for task in pair]
                self._rows[pair[0].name] = tasks, [self._encoder.transform(t.X) for t in tasks]
        self._wrong = cache(self._mark)

    def error(self, name: str, parameters: dict[str, Any]) -> float:
        return float(self._wrong(name, **parameters).mean())

    def compare(
        self, names: list[str], alone: Best, together: Best
    ) -> tuple[float, float, int, int]:
        """Return the interval of the gain in accuracy, the rows, and the rows gained."""
        differences = [
            self._wrong(name, **alone.parameters).astype(float)
            - self._wrong(name, **together.parameters)
            for name in names
        ]
        checks = [self._rows[name][0][1] for name in names]
        encoded = [self._rows[name][1][1] for name in names]
        groups = np.concatenate(row_groups(checks, encoded, self._encoder).numbers)
        sizes, rows = np.array([len(own) for own in differences]), np.concatenate(differences)
        task_of = np.repeat(np.arange(len(sizes)), sizes)
        gain = paired_gain(rows, 1 / sizes[task_of], groups, task_of, confidence=CONFIDENCE)
        return max(gain.low, -1.0), min(gain.high, 1.0), len(rows), int(rows.sum())

    def _mark(self, name: str, C: float, gamma: float) -> Booleans:
        (fit, check), (X, X_check) = self._rows[name]
        centre, scale = scaling(X)
        machine = SVC(C=C, gamma=gamma / X.shape[1]).fit((X - centre) / scale, fit.codes)
        return np.asarray(fit.classes[machine.predict((X_check - centre) / scale)] != check.y)
