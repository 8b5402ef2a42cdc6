import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from tasksim.multitask._evolution._population import (
    best_rates,
    cross,
    learn_mapping,
    learn_rates,
    log_densities,
    mutate,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_crossover_spreads_children_as_sbx_does(rng):
    spread = cross(np.ones((400, 100)), -np.ones((400, 100)), rng).ravel()
    changed = spread[spread != 1]
    assert len(changed) / len(spread) == pytest.approx(0.5, abs=0.01)
    assert (changed < 0).mean() == pytest.approx(0.5, abs=0.01)
    expected = [0.2 ** (1 / 3), 1, 0.2 ** (-1 / 3)]
    assert_allclose(np.quantile(np.abs(changed), [0.1, 0.5, 0.9]), expected, atol=0.02)


def test_mutation_moves_one_gene_a_row_by_the_polynomial_law(rng):
    moves = mutate(np.full((20_000, 5), 0.3), rng) - 0.3
    assert (moves != 0).sum(axis=1).mean() == pytest.approx(1, abs=0.02)
    quartiles = [(0.5 + 0.5 * 0.7**6) ** (1 / 6) - 1, 1 - (0.5 + 0.5 * 0.3**6) ** (1 / 6)]
    assert_allclose(np.quantile(moves[moves != 0], [0.25, 0.75]), quartiles, atol=0.005)
    assert -0.3 <= moves.min() < moves.max() <= 0.7


def test_densities_use_only_the_genes_that_both_tasks_have(rng):
    genes, means, spreads = rng.random((3, 4, 5)), rng.random((3, 5)), rng.uniform(0.1, 1, (3, 5))
    dimensions = np.array([5, 2, 3])
    found = log_densities(genes, means, spreads**2, dimensions)
    for s, t in np.ndindex(3, 3):
        shared = dimensions[[s, t]].min()
        own, other = (norm.logpdf(genes[s], means[k], spreads[k])[:, :shared] for k in (s, t))
        assert_allclose(found[s, :, t], (other - own).sum(axis=1), atol=1e-9)


def test_rates_maximise_the_mixture_likelihood(rng):
    advantages = rng.normal(np.linspace(-3, 1, 12)[:, None], 2, (12, 40))
    grid = np.linspace(0, 1, 1001)
    w = (grid * 2 / 6)[:, None, None]
    likelihood = np.log(1 - w + w * np.exp(advantages)).sum(axis=2)
    assert_allclose(best_rates(advantages, 3), grid[likelihood.argmax(axis=0)], atol=0.006)


def test_rates_are_learned_in_a_thousand_dimensions_without_underflow(rng):
    genes = rng.normal([[[0.2]], [[0.2]], [[0.8]]], 0.01, (3, 50, 1000))
    rates = learn_rates(genes, np.full(3, 1000), rng)
    assert_allclose(rates, rates.T)
    assert rates[:2, 2].max() < 0.04


def test_the_mapping_recovers_a_linear_relation(rng):
    source, relation = rng.random((50, 4)), rng.normal(size=(4, 4))
    assert_allclose(learn_mapping(source, source @ relation), relation, atol=1e-4)
