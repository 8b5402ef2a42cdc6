"""The ask/tell optimiser, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tasksim._base import (
    Floats,
    InputError,
    Option,
    ProgressOption,
    Result,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    count,
    listing,
    tracked,
)
from tasksim.multitask._bayes._acquisition import Proposer, design_point
from tasksim.multitask._bayes._space import Real, Space
from tasksim.multitask._bayes._surrogate import Observations, Surrogate
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._task_matrix import check_task_matrix, correlation, in_task_order
from tasksim.multitask._wording import note

#: The correlation between tasks that is assumed until evaluations say otherwise.
_USUAL_CORRELATION = 0.8
#: A larger value counts as a failure, because its square could overflow.
_LARGEST_VALUE = 1e150


@dataclass(frozen=True)
class Trial:
    """An evaluation that :meth:`BayesianOptimiser.ask` wants made.

    Attributes
    ----------
    task : hashable
        The task to evaluate.
    parameters : dict
        The value of each parameter, by name.

    Examples
    --------
    >>> from tasksim.multitask import BayesianOptimiser
    >>> BayesianOptimiser({"x": (0, 1)}).ask()
    Trial(task='target', parameters={'x': ...})
    """

    task: Hashable
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Best:
    """The best setting that a :class:`BayesianOptimiser` has tried.

    Attributes
    ----------
    parameters : dict
        The value of each parameter, by name.
    value : float
        The target's value there or, in "average" mode, the mean over tasks.
    measured : bool
        False if that mean includes predictions for tasks that were not evaluated there.

    Examples
    --------
    >>> from tasksim.multitask import BayesianOptimiser
    >>> optimiser = BayesianOptimiser({"x": (0, 1)})
    >>> optimiser.tell({"x": 0.5}, 3)
    >>> optimiser.best
    Best(parameters={'x': 0.5}, value=3.0, measured=True)
    """

    parameters: dict[str, Any]
    value: float
    measured: bool


class BayesianOptimiser(Result):
    """Minimise an expensive function with the help of related ones.

    One Gaussian process models all tasks and learns how they correlate. Call :meth:`ask` and
    :meth:`tell` in turns, or :meth:`run`. With one task it is plain Bayesian optimisation.

    Parameters
    ----------
    space : mapping
        Each parameter's name and its :class:`Real`, :class:`Integer` or (low, high).
    tasks : iterable
        The tasks' names. The first is the target.
    mode : {"warm_start", "average", "cost_aware"}
        Evaluate only the target, helped by what was told of the others; seek the setting that
        is best on average, evaluating one task at a time; or seek the target's best,
        evaluating whichever task tells most about it for its cost.
    costs : mapping, sequence or None
        What one evaluation of each task costs. "cost_aware" needs it.
    prior : result of similarity_prior, matrix or None
        The correlations between tasks to start from, which evaluations override. None means
        0.8. A similarity prior is averaged with 0.8, since unlike tasks often tune alike.
    nonnegative : bool
        Rule out tasks that run opposite ways.
    drift : float
        How far a task's optimum is expected to lie from the others', as a share of each
        parameter's range. 0 rules out such shifts.
    maximise : bool
        Seek the greatest value instead.
    seed : int
        The same seed and history give the same trial.

    Notes
    -----
    The first few trials are Sobol points, unless a warm start already has a useful source.
    "cost_aware" estimates the entropy of the minimum's place over 50 promising settings, from
    500 joint draws and ten simulated outcomes. If the target wins, or no evaluation would tell
    more than 0.02 nats, it evaluates the target where the expected improvement is greatest.

    ``plot()`` draws each task's best value so far, and ``to_frame()`` returns :attr:`history`.

    References
    ----------
    .. [1] Swersky, Snoek and Adams, "Multi-task Bayesian optimization", NIPS 2013.

    Examples
    --------
    >>> optimiser = BayesianOptimiser({"x": (0, 1)}, ["new", "old"])
    >>> for x in (0, 0.2, 0.4, 0.6, 0.8, 1):
    ...     optimiser.tell({"x": x}, (x - 0.3) ** 2, task="old")
    >>> best = optimiser.run(lambda task, p: 2 * (p["x"] - 0.32) ** 2, 6).best
    >>> round(best.parameters["x"], 1)
    0.3
    """

    _figure = "optimiser_figure"

    def __init__(
        self,
        space: Mapping[str, Real | tuple[float, float]],
        tasks: Iterable[Hashable] = ("target",),
        *,
        mode: str = "warm_start",
        costs: Mapping[Any, float] | Iterable[float] | None = None,
        prior: Any = None,
        nonnegative: bool = False,
        drift: float = 0.07,
        maximise: bool = False,
        seed: int = 0,
    ) -> None:
        self._space = Space(space)
        self.tasks = _check_names(tasks)
        self.mode = check_choice("mode", mode, ("warm_start", "average", "cost_aware"))
        self._costs = _check_costs(costs, self.tasks, self.mode)
        self._prior = _check_prior(prior, self.tasks)
        self.maximise = bool(maximise)
        self._nonnegative, self._sign = bool(nonnegative), -1.0 if maximise else 1.0
        self._drift = check_number("drift", drift, 0, 1)
        self._seed = check_seed(seed)
        self._told: list[tuple[Trial, float, str]] = []
        self._waiting: list[Trial] = []
        self._fitted: Surrogate | None = None

    def __repr__(self) -> str:
        counts = f"tasks={len(self.tasks)}, evaluations={len(self._told)}"
        return f"BayesianOptimiser(mode={self.mode!r}, {counts})"

    def ask(self) -> Trial:
        """Return what to evaluate next. Trials asked for before telling differ from each other."""
        told, waiting = self._points(), self._encode([(trial, np.nan) for trial in self._waiting])
        task = self._unexplored(told, waiting)
        if task is not None:
            point = design_point(self._space, told.of(task), waiting.of(task), [self._seed, task])
        else:
            step = len(told) + len(waiting)
            if self.mode == "warm_start":  # a source that is set aside must not change the draws
                step = len(told.of(0)) + len(waiting.of(0))
            generator = np.random.default_rng([self._seed, step])
            proposer = Proposer(self._space, self._model(), told, waiting, generator)
            if self.mode == "average":
                point, task = proposer.average()
            elif self.mode == "cost_aware":
                point, task = proposer.cost_aware(0, self._costs)
            else:
                point, task = proposer.warm_start(0)
        self._waiting.append(Trial(self.tasks[task], self._space.decode(point)))
        return Trial(self.tasks[task], dict(self._waiting[-1].parameters))

    def tell(
        self,
        trial: Trial | Mapping[str, Any],
        value: float | Exception | None,
        *,
        task: Hashable | None = None,
    ) -> None:
        """Record the value of a trial.

        Parameters
        ----------
        trial : Trial or dict
            A trial from :meth:`ask`, or any parameters.
        value : float, None or Exception
            None, NaN, infinity or an exception records a failure: the model ignores it, and later
            trials keep away from it.
        task : hashable or None
            The task that plain parameters were tried on; by default the target.
        """
        self._record(*self._checked(trial, value, task))

    def tell_history(self, history: pd.DataFrame) -> None:
        """Record every row of a table, or none if one is refused.

        Parameters
        ----------
        history : DataFrame
            A table like :attr:`history`, such as that of an earlier run.
        """
        names = list(self._space.parameters)
        needed = ["task", *names, "value"]
        if not isinstance(history, pd.DataFrame) or not set(needed) <= set(history.columns):
            raise InputError(f"history must be a DataFrame with the columns {listing(needed)}.")
        checked = []
        for row in history.to_dict("records"):
            parameters = {name: row[name] for name in names}
            trial, value, error = self._checked(parameters, row["value"], row["task"])
            reason = row.get("error")
            checked.append((trial, value, reason if error and isinstance(reason, str) else error))
        for record in checked:
            self._record(*record)

    def run(
        self,
        objective: Callable[[Any, dict[str, Any]], float],
        evaluations: int,
        *,
        progress: ProgressOption = None,
    ) -> Self:
        """Ask for trials, evaluate them and record their values.

        Parameters
        ----------
        objective : callable
            Called as ``objective(task, parameters)``. What it raises is recorded as a failure.
        evaluations : int
            How many times to call it.
        progress : callable, bool or None
            Called with (steps done, steps in all). True shows a bar.

        Returns
        -------
        BayesianOptimiser
            This optimiser.
        """
        evaluations = check_integer("evaluations", evaluations, 0)
        if not callable(objective):
            raise InputError("objective must be a function of (task, parameters).")
        for _ in tracked(range(evaluations), progress):
            trial = self.ask()
            try:
                record = self._checked(trial, objective(trial.task, dict(trial.parameters)), None)
            except Exception as error:
                record = self._checked(trial, error, None)
            finally:
                self._waiting.remove(trial)
            self._record(*record)
        return self

    @property
    def history(self) -> pd.DataFrame:
        """Every evaluation: its task, parameters, value (NaN if it failed), cost and error."""
        rows = [
            [t.task, *t.parameters.values(), value, self._costs[self.tasks.index(t.task)], error]
            for t, value, error in self._told
        ]
        return pd.DataFrame(
            rows, columns=["task", *self._space.parameters, "value", "cost", "error"]
        )

    @property
    def best(self) -> Best:
        """The target's best evaluation or, in "average" mode, the tried setting best on average."""
        goal = self._goal
        told = [(trial, value) for trial, value, error in self._told if not error]
        told = [(trial, value) for trial, value in told if trial.task in goal]
        if not told:
            raise self._nothing_yet("best setting")
        if len(goal) == 1:
            trial, value = min(told, key=lambda pair: self._sign * pair[1])
            return Best(dict(trial.parameters), value, True)
        seen = self._encode(told)
        X, firsts, groups = np.unique(seen.X, axis=0, return_index=True, return_inverse=True)
        values = np.array([self._model().predict(X, one)[0] for one in np.eye(len(goal))])
        measured = np.zeros(values.shape, dtype=bool)
        values[seen.tasks, groups], measured[seen.tasks, groups] = seen.values, True
        row = int(values.mean(axis=0).argmin())
        mean = self._sign * float(values[:, row].mean())
        return Best(dict(told[firsts[row]][0].parameters), mean, bool(measured[:, row].all()))

    @property
    def task_matrix(self) -> pd.DataFrame:
        """The learned correlations between the tasks' objectives."""
        return pd.DataFrame(self._model().correlations(), self.tasks, self.tasks)

    @property
    def notes(self) -> tuple[str, ...]:
        """Failures, and the sources that were set aside."""
        notes, errors = [], self._errors
        if errors:
            failed = count(len(errors), "evaluation")
            notes.append(note("last failure", evaluations=failed, error=errors[-1]))
        if len(errors) < len(self._told):
            notes += [note("set aside", str(self.tasks[task])) for task in self._model().set_aside]
        return tuple(notes)

    def predict(
        self, parameters: pd.DataFrame | Mapping[str, Any], task: Hashable | None = None
    ) -> pd.DataFrame:
        """Predict the objective's value without evaluating it.

        Parameters
        ----------
        parameters : dict or DataFrame
            One setting, or a table with a setting in each row.
        task : hashable or None
            By default the target or, in "average" mode, the tasks' mean.

        Returns
        -------
        DataFrame
            The posterior ``mean`` and ``std`` of each setting.
        """
        frame = parameters if isinstance(parameters, pd.DataFrame) else pd.DataFrame([parameters])
        used = frame[[name for name in frame.columns if name in self._space.parameters]]
        rows = [{str(name): value for name, value in r.items()} for r in used.to_dict("records")]
        X = self._space.encode([self._space.check(row) for row in rows or [{}]])
        mean, variance = self._model().predict(X, self._weights(task))
        return pd.DataFrame({"mean": self._sign * mean, "std": np.sqrt(variance)}, frame.index)

    def to_frame(self) -> pd.DataFrame:
        """Return :attr:`history`, which has a row for each evaluation."""
        return self.history

    def _fields(self) -> dict[str, Any]:
        succeeded = self.history["value"].notna() & self.history["task"].isin(self._goal)
        return {
            "mode": self.mode,
            "maximise": self.maximise,
            "tasks": self.tasks,
            "best": vars(self.best) if succeeded.any() else None,
            "history": self.history.to_dict("records"),
        }

    def _summary(self) -> str:
        return f"Bayesian optimisation after {count(len(self._told), 'evaluation')}."

    @property
    def _errors(self) -> list[str]:
        return [error for _, _, error in self._told if error]

    @property
    def _goal(self) -> list[Hashable]:
        return self.tasks if self.mode == "average" else self.tasks[:1]

    def _weights(self, task: Hashable | None) -> Floats:
        if task is None and self.mode == "average":
            return np.full(len(self.tasks), 1 / len(self.tasks))
        return np.asarray(np.eye(len(self.tasks))[self._position(task)])

    def _position(self, task: Hashable | None) -> int:
        if task is None:
            return 0
        if task in self.tasks:
            return self.tasks.index(task)
        names = [str(name) for name in self.tasks]
        if str(task) not in names:
            raise InputError(
                f"The task {task!r} is unknown: this optimiser has {listing(self.tasks)}. "
                "Name every task when you create it."
            )
        return names.index(str(task))

    def _checked(
        self, trial: Trial | Mapping[str, Any], value: Any, task: Hashable | None
    ) -> tuple[Trial, float, str]:
        if isinstance(trial, Trial):
            return self._checked(trial.parameters, value, trial.task if task is None else task)
        checked = Trial(self.tasks[self._position(task)], self._space.check(trial))
        return checked, *_read_outcome(value)

    def _record(self, trial: Trial, value: float, error: str) -> None:
        if trial in self._waiting:
            self._waiting.remove(trial)
        self._told.append((trial, value, error))
        self._fitted = None

    def _encode(self, pairs: list[tuple[Trial, float]]) -> Observations:
        return Observations(
            self._space.encode([trial.parameters for trial, _ in pairs]),
            np.array([self.tasks.index(trial.task) for trial, _ in pairs], dtype=int),
            self._sign * np.array([value for _, value in pairs]),
        )

    def _points(self) -> Observations:
        return self._encode([(trial, value) for trial, value, _ in self._told])

    def _model(self) -> Surrogate:
        if self._fitted is None:
            seen = self._points().succeeded
            if not len(seen):
                raise self._nothing_yet("model")
            needed = np.flatnonzero(self._weights(None)).tolist()
            self._fitted = Surrogate(seen, needed, self._prior, self._nonnegative, self._drift)
        return self._fitted

    def _nothing_yet(self, what: str) -> InputError:
        errors = self._errors
        last = f" The last failure: {errors[-1]}" if errors else " Call run, or ask and tell."
        return InputError(f"There is no {what} before an evaluation succeeds.{last}")

    def _unexplored(self, told: Observations, waiting: Observations) -> int | None:
        """Return a task that needs evenly spread points before the model can take over."""
        seen, start = told.succeeded, len(self._space) + 1
        wanted, cheap = np.zeros(len(self.tasks)), self._costs < self._costs[0]
        if self.mode == "average":
            wanted[:] = max(2, np.ceil(start / len(self.tasks)))
        elif self.mode == "cost_aware" and cheap.any():
            wanted[cheap], wanted[0] = start, 2
        elif not any(len(seen.of(task)) > start for task in self._sources(seen)):
            wanted[0] = start
        for task in np.argsort(self._costs, kind="stable").tolist():
            # Give up on a task that keeps failing, unless it is the target and has no value yet.
            hopeless = len(told.of(task)) >= 2 * wanted[task] and (task or len(seen.of(0)))
            if len(seen.of(task)) + len(waiting.of(task)) < wanted[task] and not hopeless:
                return int(task)
        return None if len(seen) else 0

    def _sources(self, seen: Observations) -> set[int]:
        """Return the other tasks that have values worth learning from."""
        others = set(seen.tasks.tolist()) - {0}
        return others - set(self._model().set_aside) if others else others


def _read_outcome(value: Any) -> tuple[float, str]:
    """Return the value and no error, or NaN and what went wrong."""
    if isinstance(value, Exception):
        return np.nan, f"{type(value).__name__}: {value}"
    if value is None or value is pd.NA:
        return np.nan, "no value"
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(
            f"value must be one number, or None if it failed; got {value!r}."
        ) from None
    return (number, "") if abs(number) < _LARGEST_VALUE else (np.nan, f"the value was {number}")


def _check_names(tasks: Iterable[Hashable]) -> list[Hashable]:
    single = isinstance(tasks, str) or not isinstance(tasks, Iterable)
    names = [] if single else list(tasks)
    if not names or len(set(map(str, names))) < len(names) or any(name is None for name in names):
        raise InputError(
            f"tasks must be a list of distinct names, the target first; got {tasks!r}."
        )
    return names


def _check_costs(costs: Any, tasks: list[Hashable], mode: str) -> Floats:
    if costs is None:
        if mode == "cost_aware":
            raise InputError(
                Option("mode", "cost_aware"), " needs costs: what each task takes to evaluate."
            )
        return np.ones(len(tasks))
    costs = in_task_order("costs", costs, tasks)
    if np.shape(costs) != (len(tasks),):
        raise InputError(f"costs must hold a number for each of {len(tasks)} tasks; got {costs!r}.")
    return np.array([check_number("Each cost", cost, 1e-12) for cost in costs])


def _check_prior(prior: Any, tasks: list[Hashable]) -> Floats:
    """Return correlations halfway between the usual ones and ``prior``, if that is a similarity.

    Tasks with unlike labels often still tune alike, so a similarity of 0 must not mean 0 here.
    """
    usual = _USUAL_CORRELATION + (1 - _USUAL_CORRELATION) * np.eye(len(tasks))
    if prior is None:
        return usual
    if isinstance(prior, SimilarityPrior):
        return (usual + check_task_matrix("prior", prior.unsigned, tasks)) / 2
    return correlation(check_task_matrix("prior", prior, tasks))
