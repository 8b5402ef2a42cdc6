"""A population that serves several objectives, and its operators. Genes lie in [0, 1].

An individual's skill is the one task that it is evaluated on.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tasksim._base import Floats, Integers
from tasksim.multitask._evolution._objectives import Objective, evaluate

#: Explicit transfer replaces this share of a task's children: ten of the published fifty.
_TRANSFER_SHARE = 0.2
#: The counts of children born and kept decay by this factor, so they span about 20 generations.
_MEMORY = 0.95
#: However rarely mixed children survive, a task takes this share, and so notices a change.
_LEAST_ADMITTED = 0.2
#: MFEA-II fits each task's Gaussian with this share of uniform points added.
_UNIFORM_SHARE = 0.1
#: It adds noise of this deviation to each learned rate.
_RATE_NOISE = 0.01
#: Explicit transfer's mapping is a ridge regression with this penalty.
_RIDGE = 1e-5


class Population:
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
        self.first_generation = self.genes * self.used[:, None]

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

    def inject(self, children: Floats, skills: Integers, alike: Floats) -> Floats:
        """Overwrite some of each task's children with a source's best, mapped to that task.

        Returns the share of each task's population (rows) that came from each source.
        """
        shares = np.eye(len(alike))
        for target, source, places in self._exchanges(skills, alike):
            places = places[: max(round(_TRANSFER_SHARE * self.size), 1)]
            best = self.genes[source, : len(places)] * self.used[source]
            mapping = learn_mapping(self.first_generation[source], self.first_generation[target])
            children[places] = np.clip(best @ mapping, 0, 1)
            shares[target, source] = len(places) / self.size
        return shares

    def _exchanges(self, skills: Integers, alike: Floats) -> Iterator[tuple[int, int, Integers]]:
        """Yield targets, each with a source drawn by similarity and its children, shuffled."""
        for target, odds in enumerate(alike * (1 - np.eye(len(alike)))):
            if self.rng.random() < odds.max():
                source = int(self.rng.choice(len(odds), p=odds / odds.sum()))
                yield target, source, self.rng.permutation(np.flatnonzero(skills == target))


def cross(a: Floats, b: Floats, rng: np.random.Generator) -> Floats:
    """Return one child of each pair of rows by simulated binary crossover.

    A gene is (a + b)/2 + β(a − b)/2. Half the genes have β = 1, and the rest a random sign and
    |β| = ∛(2u) if u ≤ ½, else 1/∛(2 − 2u). The sibling is ``a + b`` less the child.
    """
    u, coin = rng.random((2, *a.shape), dtype=np.float32)
    spread = np.cbrt(np.minimum(2 * u, 1) / np.minimum(2 - 2 * u, 1))
    beta = np.where(coin < 0.5, 1, np.copysign(spread, coin - 0.75))
    return np.asarray(a + (1 - beta) / 2 * (b - a))


def mutate(genes: Floats, rng: np.random.Generator) -> Floats:
    """Clip to [0, 1], and move one gene a row, on average, by polynomial mutation."""
    genes = np.clip(genes, 0, 1)
    chosen = rng.random(genes.shape) < 1 / genes.shape[1]
    x = genes[chosen]
    u = rng.random(len(x))
    down = u <= 0.5
    base = np.where(down, 2 * u + (1 - 2 * u) * (1 - x) ** 6, 2 - 2 * u + (2 * u - 1) * x**6)
    genes[chosen] = np.clip(x + np.where(down, 1, -1) * (base ** (1 / 6) - 1), 0, 1)
    return genes


def learn_rates(genes: Floats, dimensions: Integers, rng: np.random.Generator) -> Floats:
    """Return MFEA-II's transfer rates for ``genes`` of shape (tasks, individuals, genes).

    A pair's rate is the share of the other's Gaussian that best explains both populations.
    """
    tasks, size, width = genes.shape
    uniform = rng.random((tasks, max(round(_UNIFORM_SHARE * size), 1), width))
    padded = np.concatenate([genes, uniform], axis=1)
    densities = log_densities(genes, padded.mean(axis=1), padded.var(axis=1), dimensions)
    first, second = np.triu_indices(tasks, 1)
    advantages = np.hstack([densities[first, :, second], densities[second, :, first]])
    learned = best_rates(advantages, tasks) + rng.normal(0, _RATE_NOISE, len(first))
    rates = np.eye(tasks)
    rates[first, second] = rates[second, first] = np.clip(learned, 0, 1)
    return rates


def log_densities(genes: Floats, means: Floats, variances: Floats, dimensions: Integers) -> Floats:
    """Return log p_t(x) − log p_s(x) at [s, x, t], over the genes that s and t both use."""
    used = np.arange(genes.shape[2]) < dimensions[:, None]
    precision = 1 / np.maximum(variances, 1e-12)
    # A gene's log density is a quadratic, so sums over genes are matrix products.
    terms = np.log(precision) / 2 - precision * means**2 / 2, precision * means, -precision / 2
    powers = np.ones_like(genes), genes, genes * genes
    other = sum((p * used[:, None]) @ (t * used).T for p, t in zip(powers, terms, strict=True))
    own = sum(p * (t * used)[:, None] for p, t in zip(powers, terms, strict=True))
    return np.asarray(other - np.asarray(own) @ used.T)


def best_rates(advantages: Floats, tasks: int) -> Floats:
    """Maximise Σ log(1 − w + w·exp(advantage)) for each row, where w = rate·(T − 1)/2T."""
    excess = np.expm1(np.minimum(advantages, 50))
    most = (tasks - 1) / (2 * tasks)
    rates = np.zeros(len(excess))
    if (excess.sum(axis=1) > 0).any():  # else the concave objective falls from 0 onwards
        for step in 0.5 ** np.arange(1, 9):  # bisection, to below the rates' noise
            slope = (excess / (1 + (most * (rates + step))[:, None] * excess)).sum(axis=1)
            rates += step * (slope > 0)
    return rates


def learn_mapping(source: Floats, target: Floats) -> Floats:
    """Regress target rows on source rows of the same rank: ``source @ result`` ≈ ``target``."""
    gram = source.T @ source + _RIDGE * np.eye(source.shape[1])
    return np.linalg.solve(gram, source.T @ target)
