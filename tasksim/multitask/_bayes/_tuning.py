"""Tune a support vector machine across tasks, beside single-task tuning under one budget."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.svm import SVC

from tasksim._base import (
    Floats,
    InputError,
    Progress,
    ProgressOption,
    Result,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    listing,
    stages,
    tracked,
)
from tasksim._tasks import Task, check_tasks, subsample
from tasksim.multitask._bayes._optimiser import BayesianOptimiser, Best
from tasksim.multitask._bayes._space import Real, Space
from tasksim.multitask._estimator import scaling
from tasksim.multitask._gains import gain_interval, hold_out
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._wording import gain_verdict, note, tuning_evidence
from tasksim.similarity import rule_similarity

#: The kernel is exp(−gamma d² / columns), on standardised columns.
SPACE = {"C": Real(1e-2, 1e3, log=True), "gamma": Real(1e-3, 1e2, log=True)}
#: Known results on each source of a warm start: enough to tell a pattern from noise.
EARLIER_EVALUATIONS = 16
#: Beyond the helpers that are needed, this many more tasks are measured closely.
_RUNNERS_UP = 3
# These keep a search short enough for a page to wait for.
_MOST_TASKS = {"warm_start": 3, "average": 8, "cost_aware": 2}
_MOST_ROWS = 800


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Result):
    """The result of :func:`tune_machine`.

    Attributes
    ----------
    tasks : list of str
        The target, then the tasks that helped it.
    together, alone : Best
        Each search's best setting, and its validation error.
    gain_low, gain_high : float
        A 95% interval for the error alone minus the error together, as in :class:`Gains`.
    balanced : bool
        Whether classes count equally in the errors, as they do when they are uneven.
    guessing : float
        The error of always giving one answer.
    rows, rows_gained : int
        The validation rows, and how many more of them the setting found together gets right.
    curves : dict of Series
        For "Alone" and "Together", the best error so far, by the cost spent.
    history : DataFrame
        Every evaluation of both searches.
    posterior : DataFrame
        The ``mean`` and ``std`` of the error that the joint search expects, on a grid of settings.
    task_matrix : DataFrame
        The learned correlation of the tasks' errors.
    helpers : DataFrame
        For the tasks most like the target: ``similarity``, its 90% interval ``low`` and
        ``high``, and whether the task was ``used``.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws ``curves``, and ``to_frame()`` returns ``history``.

    Examples
    --------
    >>> from tasksim.multitask import similarity_prior, split_tasks, toy_family, tune_machine
    >>> train, test = split_tasks(toy_family(60)[:2])
    >>> prior = similarity_prior(train)
    >>> tune_machine(train, test, prior, target="0°", mode="warm_start", budget=2).spent
    {'Alone': 2.0, 'Together': 2.0}
    """

    _figure = "tuning_figure"

    tasks: list[str]
    together: Best
    alone: Best
    gain_low: float
    gain_high: float
    balanced: bool
    guessing: float
    rows: int
    rows_gained: int
    curves: dict[str, pd.Series]
    history: pd.DataFrame
    posterior: pd.DataFrame
    task_matrix: pd.DataFrame
    helpers: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Tuning(alone={self.alone.value:.3f}, together={self.together.value:.3f})"

    @property
    def spent(self) -> dict[str, float]:
        """What each search cost. One stops short of the budget if its next step might exceed it."""
        return {name: float(curve.index[-1]) for name, curve in self.curves.items()}

    @property
    def verdict(self) -> str:
        """The finding in a few words. A difference counts only if its interval excludes zero."""
        return gain_verdict("Tuning", self.gain_low, self.gain_high)

    @property
    def evidence(self) -> str:
        """The rows and the interval behind ``verdict``, as a sentence."""
        return tuning_evidence(self.rows, self.balanced, self.gain_low, self.gain_high)

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``history``, which has a row for each evaluation."""
        return self.history.copy()

    def _summary(self) -> str:
        return f"{self.verdict}. {self.evidence}"

    def _fields(self) -> dict[str, Any]:
        searches = {"alone": self.alone, "together": self.together}
        return {
            "tasks": self.tasks,
            **{
                name: {**best.parameters, "error": best.value, "spent": self.spent[name.title()]}
                for name, best in searches.items()
            },
            "gain_low": self.gain_low,
            "gain_high": self.gain_high,
            "helpers": self.helpers.reset_index().to_dict("records"),
            "history": self.history.to_dict("records"),
        }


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
    progress: ProgressOption = None,
) -> Tuning:
    """Choose a support vector machine's C and gamma with the help of similar tasks, and without.

    Parameters
    ----------
    train, validation : sequence of Task
        Each task's rows to fit, and its rows whose error the searches minimise. A larger task
        gives about 800 of each.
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
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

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
    budget, seed = check_integer("budget", budget, 2), check_seed(seed)
    cheap_cost = check_number("cheap_cost", cheap_cost, 0.01, 1)

    choosing, *searching = stages(progress, 1, 1, 1)
    helpers = _helpers(train, prior, target, _MOST_TASKS[mode] - 1, seed, choosing)
    names = [target, *helpers.index[helpers["used"]]]
    fitted, judged = (
        [subsample(part[given.index(name)], _MOST_ROWS, seed) for name in names]
        for part in (train, validation)
    )
    held = hold_out(fitted, judged, seed, one_class=False)
    goal_tasks = names if mode == "average" else [target]
    costs = [1 / len(goal_tasks) if name in goal_tasks else cheap_cost for name in names]

    @cache
    def mistakes(name: str, C: float, gamma: float) -> Floats:
        """Fit a machine to a task's training rows; return 1 for each validation row it misses."""
        k = names.index(name)
        X, (centre, scale) = held.train.X[k], scaling(held.train.X[k])
        class_weight = "balanced" if held.balanced else None
        machine = SVC(C=C, gamma=gamma / X.shape[1], class_weight=class_weight)
        machine.fit((X - centre) / scale, fitted[k].codes)
        wrong = machine.predict((held.X_test[k] - centre) / scale) != held.true_codes(k)
        return np.asarray(wrong, dtype=float)

    def error(name: str, parameters: dict[str, Any]) -> float:
        return held.score(names.index(name), mistakes(name, **parameters))

    def goal(_: Any, parameters: dict[str, Any]) -> float:
        return float(np.mean([error(name, parameters) for name in goal_tasks]))

    together = BayesianOptimiser(SPACE, names, mode=mode, costs=costs, prior=prior, seed=seed)
    alone = BayesianOptimiser(SPACE, ["all tasks" if mode == "average" else target], seed=seed)
    if mode == "warm_start":
        for number, source in enumerate(names[1:]):
            design = qmc.LatinHypercube(len(SPACE), rng=np.random.default_rng([seed, number]))
            for parameters in map(Space(SPACE).decode, design.random(EARLIER_EVALUATIONS)):
                together.tell(parameters, error(source, parameters), task=source)

    def search(
        optimiser: BayesianOptimiser, objective: Any, prices: list[float], report: Progress
    ) -> tuple[Best, pd.Series]:
        """Spend the budget; return the best setting, and the best error so far by the cost."""
        spent, curve = 0.0, dict[float, float]()
        while spent + max(prices) <= budget + 1e-9:
            last = optimiser.run(objective, 1).history["task"].iloc[-1]
            spent += prices[optimiser.tasks.index(last)]
            if curve or last in goal_tasks or optimiser is alone:
                # The mean over tasks is measured here for the picture, outside the budget.
                curve[spent] = goal(None, optimiser.best.parameters)
            report(int(100 * spent), 100 * budget)
        return Best(optimiser.best.parameters, curve[spent], True), pd.Series(curve)

    best_alone, curve_alone = search(alone, goal, [1.0], searching[0])
    best, curve = search(together, error, costs, searching[1])
    gained = [
        mistakes(n, **best_alone.parameters) - mistakes(n, **best.parameters) for n in goal_tasks
    ]
    low, high = gain_interval(held, dict(enumerate(gained)))

    notes = [*held.warnings, *together.notes]
    used, passed = helpers[helpers["used"]], helpers[~helpers["used"]]
    rivals = listing(passed.index[passed["high"] >= used["similarity"].min()], quoted=False)
    if rivals:
        notes.append(note("close helpers", rivals=rivals, target=target, last=names[-1]))
    if mode == "average" and len(names) < len(train):
        notes.append(note("partial average", target=target, others=len(names) - 1))
    if any(len(task) > _MOST_ROWS for task in (*train, *validation) if task.name in names):
        notes.append(note("sampled", rows=_MOST_ROWS))
    axes = [np.geomspace(each.low, each.high, 30) for each in SPACE.values()]
    grid = pd.MultiIndex.from_product(axes, names=list(SPACE)).to_frame(index=False)
    history = pd.concat({"together": together.history, "alone": alone.history}, names=["search"])
    return Tuning(
        tasks=names,
        together=best,
        alone=best_alone,
        gain_low=low,
        gain_high=high,
        balanced=held.balanced,
        guessing=1 - float(np.mean([held.guessing(k) for k in range(len(gained))])),
        rows=sum(map(len, gained)),
        rows_gained=int(sum(map(np.sum, gained))),
        curves={"Alone": curve_alone, "Together": curve},
        history=history.reset_index(level=0).reset_index(drop=True),
        posterior=grid.join(together.predict(grid)),
        task_matrix=together.task_matrix,
        helpers=helpers,
        notes=tuple(notes),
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
    names = list(ranked.index[: wanted + _RUNNERS_UP])
    tasks = {task.name: task for task in train}
    found = [rule_similarity(tasks[target], tasks[name], seed) for name in tracked(names, progress)]
    table = pd.DataFrame(
        [(one.value, one.low, one.high) for one in found],
        pd.Index(names, name="task"),
        ["similarity", "low", "high"],
    ).sort_values("similarity", ascending=False, kind="stable")
    return table.assign(used=np.arange(len(table)) < wanted)
