"""One run of a multitasking search."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tasksim._base import Floats, InputError, Integers
from tasksim.multitask._evolution._objective import Objective, evaluate
from tasksim.multitask._evolution._operators import cross, learn_mapping, learn_rates, mutate

#: MFEA-II's trust in the starting rates halves over this many generations.
_PRIOR_HALF_LIFE = 5
TRANSFER_EVERY = 10
_TRANSFER_SHARE = 0.2
#: The counts of children born and kept decay by this factor in each generation.
_MEMORY = 0.95
#: However rarely mixed children survive, a task still takes this share of them.
_LEAST_ADMITTED = 0.2


@dataclass(frozen=True, eq=False)
class EvolutionSettings:
    """The checked arguments of ``evolve``."""

    budget: int
    size: int
    rate: float
    safeguards: bool
    prior: Floats | None
    seed: int


@dataclass(frozen=True, eq=False)
class EvolutionTrace:
    """Each task's best genes, and the evaluations, costs and rates of each generation."""

    genes: Floats
    evaluations: Integers
    costs: Floats
    rates: Floats
    failures: Integers


def run(
    objectives: Sequence[Objective],
    method: str,
    settings: EvolutionSettings,
    advance: Callable[[int], None],
) -> EvolutionTrace:
    """Spend exactly the budget, calling ``advance`` with the evaluations spent."""
    prior, size, budget = settings.prior, settings.size, settings.budget
    population = _Population(objectives, size, np.random.default_rng(settings.seed))
    tasks, rng = len(objectives), population.rng
    apart: Floats = np.eye(tasks)
    guarded = method == "mfea2" and settings.safeguards
    alike = np.ones((tasks, tasks)) if prior is None else prior
    first_generation = population.genes * population.used[:, None]
    spent, costs, history = [tasks * size], [population.costs[:, 0]], [apart]
    while spent[-1] < budget:
        generation, rates = len(spent), apart
        if method == "mfea":
            rates = np.maximum(settings.rate * alike, apart)
        elif method == "mfea2":
            rates = learn_rates(population.genes, population.dimensions, rng)
            if prior is not None:
                rates += 0.5 ** ((generation - 1) / _PRIOR_HALF_LIFE) * (prior - rates)
        admitted = population.admitted() if guarded else np.ones((tasks, tasks))
        children, skills, donors = population.breed(rates, admitted, always_cross=method != "mfea")
        if generation % TRANSFER_EVERY == 0:
            if method == "explicit":
                rates = population.inject(children, skills, first_generation, alike)
            elif guarded:
                population.migrate(children, skills, alike)
        wanted = rng.permutation(len(skills))[: min(budget - spent[-1], tasks * size)]
        population.select(children[wanted], skills[wanted], donors[wanted])
        spent.append(spent[-1] + len(wanted))
        costs.append(population.costs[:, 0])
        history.append(rates)
        advance(spent[-1])
    for objective, cost in zip(objectives, costs[-1], strict=True):
        if np.isinf(cost):
            raise InputError(
                f"{objective.name}: every evaluation failed, by giving NaN, infinity or None. "
                "Check the function, or narrow its bounds to where it is defined."
            )
    best = population.genes[:, 0]
    return EvolutionTrace(
        best, np.array(spent), np.array(costs), np.array(history), population.failures
    )


class _Population:
    """``genes[task, rank]`` and ``costs[task, rank]``, the best first."""

    def __init__(
        self, objectives: Sequence[Objective], size: int, rng: np.random.Generator
    ) -> None:
        self.objectives, self.size, self.rng = objectives, size, rng
        self.dimensions = np.array([len(objective.bounds) for objective in objectives])
        tasks, width = len(objectives), self.dimensions.max()
        self.used = np.arange(width) < self.dimensions[:, None]
        self.skills = np.repeat(np.arange(tasks), size)
        self.failures = np.zeros(tasks, dtype=int)
        self.genes: Floats = np.empty((tasks, 0, width))
        self.costs: Floats = np.empty((tasks, 0))
        #: Recent children by [task, other parent's task], and those of them that were kept.
        self.born, self.kept = np.ones((2, tasks, tasks))
        self.select(rng.random((tasks * size, width)), self.skills, self.skills)

    def select(self, children: Floats, skills: Integers, donors: Integers) -> None:
        """Evaluate each child on its own task, and keep the best of parents and children."""
        self.born *= _MEMORY
        self.kept *= _MEMORY
        kept_genes, kept_costs = [], []
        for task, objective in enumerate(self.objectives):
            genes, sources = children[skills == task], donors[skills == task]
            costs = evaluate(objective, genes) if len(genes) else np.empty(0)
            self.failures[task] += np.isinf(costs).sum()
            # Children win ties, so that the search keeps moving on a plateau.
            costs = np.concatenate([costs, self.costs[task]])
            best = np.argsort(costs, kind="stable")[: self.size]
            kept_genes.append(np.concatenate([genes, self.genes[task]])[best])
            kept_costs.append(costs[best])
            np.add.at(self.born[task], sources, 1)
            np.add.at(self.kept[task], sources[best[best < len(genes)]], 1)
        self.genes, self.costs = np.array(kept_genes), np.array(kept_costs)

    def admitted(self) -> Floats:
        """Return the share of mixed children that each task (row) takes from each other.

        It falls below 1 once they survive less than half as often as the task's own children.
        """
        survival = (self.kept + 1e-3) / (self.born + 1e-3)
        return np.clip(2 * survival / survival.diagonal()[:, None], _LEAST_ADMITTED, 1)

    def breed(
        self, rates: Floats, admitted: Floats, always_cross: bool
    ) -> tuple[Floats, Integers, Integers]:
        """Pair everyone at random; return two children a pair, their tasks, and their donors.

        Parents of different tasks mate at their tasks' rate. Each child inherits one parent's
        task, and the other parent's is its donor. In MFEA refused parents only mutate; with
        ``always_cross`` they take a mate of their own task, and every child mutates.
        """
        rng, genes = self.rng, self.genes.reshape(len(self.skills), -1)
        pairs = np.resize(rng.permutation(len(genes)), (2, (len(genes) + 1) // 2))
        mated = rng.random(pairs.shape[1]) < rates[*self.skills[pairs]]
        couples = pairs[:, mated]
        a, b = genes[couples]
        child = cross(a, b, rng)
        coin = rng.random(couples.shape) < 0.5
        inherited_from = np.where(coin, couples[0], couples[1]).ravel()
        donors = self.skills[np.where(coin, couples[1], couples[0]).ravel()]
        taken = rng.random(len(inherited_from)) < admitted[self.skills[inherited_from], donors]
        crossed = np.concatenate([child, a + b - child])[taken]

        refused = np.concatenate([pairs[:, ~mated].ravel(), inherited_from[~taken]])
        own = self.skills[refused]
        if always_cross:
            ranks = (refused + rng.integers(1, self.size, len(refused))) % self.size
            others = cross(genes[refused], self.genes[own, ranks], rng)
            children = mutate(np.concatenate([crossed, others]), rng)
        else:
            children = np.concatenate([np.clip(crossed, 0, 1), mutate(genes[refused], rng)])
        skills = np.concatenate([self.skills[inherited_from[taken]], own])
        return children, skills, np.concatenate([donors[taken], own])

    def migrate(self, children: Floats, skills: Integers, alike: Floats) -> None:
        """Give one child of each task the genes of another task's best individual."""
        for target, source, places in self._exchanges(skills, alike):
            shared = self.dimensions[[source, target]].min()
            children[places[:1], :shared] = self.genes[source, 0, :shared]

    def inject(
        self, children: Floats, skills: Integers, first_generation: Floats, alike: Floats
    ) -> Floats:
        """Overwrite some of each task's children with a source's best, mapped to that task.

        Returns the share of each task's population (rows) that came from each source.
        """
        shares = np.eye(len(alike))
        for target, source, places in self._exchanges(skills, alike):
            places = places[: max(round(_TRANSFER_SHARE * self.size), 1)]
            best = self.genes[source, : len(places)] * self.used[source]
            mapping = learn_mapping(first_generation[source], first_generation[target])
            children[places] = np.clip(best @ mapping, 0, 1)
            shares[target, source] = len(places) / self.size
        return shares

    def _exchanges(self, skills: Integers, alike: Floats) -> Iterator[tuple[int, int, Integers]]:
        """Yield targets, each with a source drawn by similarity and its children, shuffled."""
        for target, odds in enumerate(alike * (1 - np.eye(len(alike)))):
            if self.rng.random() < odds.max():
                source = int(self.rng.choice(len(odds), p=odds / odds.sum()))
                yield target, source, self.rng.permutation(np.flatnonzero(skills == target))
