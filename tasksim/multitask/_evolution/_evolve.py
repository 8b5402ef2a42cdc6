"""Minimise several objectives together, and each alone for comparison."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Floats,
    InputError,
    ProgressOption,
    Result,
    as_progress,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    count,
    distinct_names,
)
from tasksim.multitask._evolution._objectives import Objective, decode
from tasksim.multitask._evolution._population import Population, learn_rates
from tasksim.multitask._prior import check_affinity
from tasksim.multitask._wording import note

#: Each method's argument, and its name in print.
EVOLUTION_METHODS = {
    "mfea2": "MFEA-II",
    "mfea": "MFEA",
    "explicit": "Explicit transfer",
    "alone": "Alone",
}
#: In MFEA-II the prior's weight halves over this many generations, so that costs soon decide.
_PRIOR_HALF_LIFE = 5
#: Generations between two transfers of a task's best points in explicit transfer and migration.
_TRANSFER_EVERY = 10


@dataclass(frozen=True, eq=False)
class Evolution(Result):
    """The result of :func:`evolve`.

    Attributes
    ----------
    method : str
        The method that was run.
    solutions : dict
        The best point found for each objective, by name.
    history : DataFrame
        Each objective's best cost after each generation, indexed by the evaluations spent on
        all objectives. It is NaN until an evaluation has succeeded.
    rate_history : ndarray of shape (generations, objectives, objectives)
        Each generation's transfer rates, receivers in rows, before any safeguard.
    alone : Evolution or None
        The single-task search with the same budget and first generation, if it was run.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws the mean of the best costs so far, and ``plot(task=name)`` one objective's.

    Examples
    --------
    >>> from tasksim.multitask import benchmark_pair
    >>> list(evolve(benchmark_pair("CI-HS"), evaluations=200).to_frame())
    ['cost', 'cost_alone']
    """

    _figure = "convergence"

    method: str
    solutions: dict[str, Floats]
    history: pd.DataFrame
    rate_history: Floats
    alone: Evolution | None
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        spent, objectives = self.history.index[-1], len(self.solutions)
        return f"Evolution({self.method!r}, objectives={objectives}, evaluations={spent})"

    @property
    def table(self) -> pd.DataFrame:
        """Each objective's best ``cost``, beside ``cost_alone`` if the baseline was run."""
        table = pd.DataFrame({"cost": self.history.iloc[-1]})
        if self.alone is not None:
            table["cost_alone"] = self.alone.history.iloc[-1]
        return table

    @property
    def transfer_rates(self) -> pd.DataFrame:
        """The transfer rates, averaged over the generations that were bred."""
        names = self.history.columns
        return pd.DataFrame(
            self.rate_history[1:].mean(axis=0), names.rename("target"), names.rename("source")
        )

    def to_frame(self) -> pd.DataFrame:
        """Return ``table``, which has a row for each objective."""
        return self.table

    def _fields(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "tasks": list(self.solutions),
            "costs": self.history.iloc[-1].tolist(),
            "solutions": list(self.solutions.values()),
            "transfer_rates": self.transfer_rates.to_numpy(),
            "evaluations": self.history.index.tolist(),
            "history": self.history.to_numpy(),
            "alone": None if self.alone is None else self.alone.to_dict(),
        }

    def _summary(self) -> str:
        spent = count(int(self.history.index[-1]), "evaluation")
        return f"{EVOLUTION_METHODS[self.method]}: the lowest costs after {spent}."


def evolve(
    objectives: Iterable[Objective],
    method: str = "mfea2",
    *,
    evaluations: int = 100_000,
    population: int = 50,
    rate: float = 0.3,
    safeguards: bool = True,
    prior: Any = None,
    baseline: bool = True,
    seed: int = 0,
    progress: ProgressOption = None,
) -> Evolution:
    """Minimise several objectives with one population, so that they can share discoveries.

    Parameters
    ----------
    objectives : iterable of Objective
        Two or more, each with its own dimensions and bounds.
    method : {"mfea2", "mfea", "explicit", "alone"}
        MFEA-II learns how often each pair of objectives should interbreed. MFEA does so at the
        fixed ``rate``. Explicit transfer maps good points from one objective to another every
        ten generations. "alone" is MFEA-II with every rate held at zero.
    evaluations : int
        The budget of all objectives together. It is spent exactly.
    population : int
        The number of candidate solutions that each objective keeps.
    rate : float
        In MFEA, the probability that parents from different objectives mate.
    safeguards : bool
        Two additions to MFEA-II, whose learned rates never look at costs. Every ten generations
        each objective tries another's best point, within the budget; and an objective takes
        fewer mixed children when they rarely survive. False gives MFEA-II without them.
    prior : SimilarityPrior, DataFrame, array or None
        How alike the objectives are; signs are ignored, and a frame is matched by name. MFEA-II
        starts from these rates, MFEA multiplies ``rate`` by them, and explicit transfer draws
        its sources by them.
    baseline : bool
        Whether to search alone as well, which spends ``evaluations`` a second time.
    seed : int
        Seeds both searches, which start from the same first generation.
    progress : callable, bool or None
        Called with (evaluations spent, evaluations in all). True shows a bar.

    Returns
    -------
    Evolution
        The best points, the costs over time, and the baseline's own result.

    Notes
    -----
    In MFEA-II the weight of ``prior`` against the learned rates halves every five generations.
    The safeguards act once an objective's mixed children survive less than half as often as its
    own: it then takes proportionally fewer, down to a fifth. They draw the objective whose best
    point is tried in proportion to ``prior``, so one that is like no other receives nothing.

    Explicit transfer replaces a fifth of an objective's children with another's best points,
    through a linear map fitted to the two ranked first generations.

    References
    ----------
    .. [1] Gupta, Ong and Feng, "Multifactorial evolution: toward evolutionary multitasking", IEEE
       Transactions on Evolutionary Computation 20(3), 2016.
    .. [2] Bali, Ong, Gupta and Tan, "Multifactorial evolutionary algorithm with online transfer
       parameter estimation: MFEA-II", IEEE Transactions on Evolutionary Computation 24(1), 2020.
    .. [3] Feng et al., "Evolutionary multitasking via explicit autoencoding", IEEE Transactions
       on Cybernetics 49(9), 2019.

    Examples
    --------
    >>> wide = Objective(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 3, "wide")
    >>> narrow = Objective(lambda x: abs(x - 0.2).sum(), [(-1, 1)] * 2, "narrow")
    >>> evolve([wide, narrow], evaluations=4000).solutions["narrow"].round(1)
    array([0.2, 0.2])
    """
    listed = _check_objectives(objectives)
    names = distinct_names([objective.name for objective in listed])
    method, seed = check_choice("method", method, EVOLUTION_METHODS), check_seed(seed)
    size, rate = check_integer("population", population, 2), check_number("rate", rate, 0, 1)
    budget = check_integer("evaluations", evaluations, 1)
    if budget < 2 * size * len(listed):
        raise InputError(
            f"evaluations must cover two generations: {2 * size * len(listed)} for {len(listed)} "
            f"objectives with a population of {size}; got {budget}. Raise it, or lower population."
        )
    prior = None if prior is None else check_affinity(prior, names)
    methods = [method, "alone"] if baseline and method != "alone" else [method]
    overall = as_progress(progress)

    def advance(before: int, spent: int) -> None:
        # Callers are promised evaluations, not shares of the work.
        overall(before + spent, len(methods) * budget)

    results = []
    for turn, name in enumerate(methods):
        first = Population(listed, size, np.random.default_rng(seed))
        report = partial(advance, turn * budget)
        results.append(_run(first, name, budget, rate, safeguards, prior, report))
    return replace(results[0], alone=results[-1] if baseline else None)


def _check_objectives(objectives: Iterable[Objective]) -> list[Objective]:
    listed = list(objectives) if isinstance(objectives, Iterable) else [objectives]
    for objective in listed:
        if not isinstance(objective, Objective):
            raise InputError(
                f"Expected an Objective; got {type(objective).__name__}. Wrap a function as "
                "multitask.Objective(function, bounds), or give tasks to multitask.select_features."
            )
    if len(listed) < 2:
        raise InputError(f"Evolving together needs at least two objectives; got {len(listed)}.")
    return listed


def _run(
    population: Population,
    method: str,
    budget: int,
    rate: float,
    safeguards: bool,
    prior: Floats | None,
    advance: Callable[[int], None],
) -> Evolution:
    """Spend exactly the budget, calling ``advance`` with the evaluations spent."""
    tasks, everyone, rng = len(population.objectives), len(population.skills), population.rng
    apart: Floats = np.eye(tasks)
    guarded = method == "mfea2" and safeguards
    alike = np.ones((tasks, tasks)) if prior is None else prior
    spent, costs, rate_history = [everyone], [population.costs[:, 0]], [apart]
    while spent[-1] < budget:
        generation, rates = len(spent), apart
        if method == "mfea":
            rates = np.maximum(rate * alike, apart)
        elif method == "mfea2":
            rates = learn_rates(population.genes, population.dimensions, rng)
            if prior is not None:  # shrink toward it: w·prior + (1 − w)·learned
                rates += 0.5 ** ((generation - 1) / _PRIOR_HALF_LIFE) * (prior - rates)
        admitted = population.admitted() if guarded else np.ones((tasks, tasks))
        children, skills, donors = population.breed(rates, admitted, always_cross=method != "mfea")
        if generation % _TRANSFER_EVERY == 0:
            if method == "explicit":
                rates = population.inject(children, skills, alike)
            elif guarded:
                population.migrate(children, skills, alike)
        wanted = rng.permutation(len(skills))[: min(budget - spent[-1], everyone)]
        population.select(children[wanted], skills[wanted], donors[wanted])
        spent.append(spent[-1] + len(wanted))
        costs.append(population.costs[:, 0])
        rate_history.append(rates)
        advance(spent[-1])

    names = distinct_names([objective.name for objective in population.objectives])
    notes = []
    for name, cost, failures in zip(names, costs[-1], population.failures, strict=True):
        if np.isinf(cost):
            raise InputError(
                f"{name}: every evaluation failed, by giving NaN, infinity or None. "
                "Check the function, or narrow its bounds to where it is defined."
            )
        if failures:
            notes.append(note("failures", name, failures=failures))
    if method == "explicit" and len(spent) <= _TRANSFER_EVERY:
        notes.append(note("no transfer", generation=_TRANSFER_EVERY))
    history = pd.DataFrame(costs, pd.Index(spent, name="evaluations"), pd.Index(names, name="task"))
    history = history.replace(np.inf, np.nan)
    best = map(decode, population.objectives, population.genes[:, 0])
    solutions = dict(zip(names, best, strict=True))
    return Evolution(method, solutions, history, np.array(rate_history), None, tuple(notes))
