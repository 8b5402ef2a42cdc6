"""Exact similarity against the paper's values, closed forms, quadrature and Monte Carlo."""

import math

import numpy as np
import pytest
from scipy import integrate, ndimage, stats

from tasksim import InputError, exact_similarity
from tasksim import distributions as d
from tests.distributions.examples import EXAMPLES

PAPER = [d.xor(), d.quads(), d.rotated_xor(), d.finer_xor()]
TS = [[1, 1, 0.5, 1], [1, 1, 0.5, 1], [0.5, 0.5, 1, 0.75], [0.5, 0.5, 0.5, 1]]
ATS = [[1, 1, 0, 1], [1, 1, 0, 1], [0, 0, 1, 0.5], [0, 0, 0, 1]]


def assert_close(result, ts):
    """The stated error covers the true one, and is itself within 1e-3."""
    assert abs(result.ts - ts) <= result.error + 1e-9
    assert result.error < 1e-3


def test_the_papers_table():
    results = [[exact_similarity(target, source) for source in PAPER] for target in PAPER]
    np.testing.assert_allclose([[r.ts for r in row] for row in results], TS, atol=1e-9)
    np.testing.assert_allclose([[r.ats for r in row] for row in results], ATS, atol=1e-9)
    adversarial = np.array(ATS) == 0
    assert [[r.adversarial for r in row] for row in results] == adversarial.tolist()
    assert [[r.orthogonal for r in row] for row in results] == (
        adversarial & adversarial.T
    ).tolist()
    assert {(r.error, r.tolerance) for row in results for r in row} == {(0, 1e-9)}


@pytest.mark.parametrize("angle", [0, 1e-4, 1, 12.3, 30, 44, 44.9999, 45, 60, 90, 135, -20])
def test_turning_xor(angle):
    turn = abs((angle + 45) % 90 - 45)
    ts = 1 - math.tan(math.radians(turn)) / 2
    for source in (d.rotated_xor(angle), d.xor().rotate(angle)):
        result = exact_similarity(d.xor(), source)
        assert result.ts == pytest.approx(ts, abs=1e-9)
        assert result.ats == pytest.approx(0 if turn == 45 else ts, abs=1e-9)


def test_the_evidence_of_each_cell():
    cells = exact_similarity(d.rotated_xor(), d.finer_xor()).cells
    on_diagonal = (np.eye(4) + np.eye(4)[::-1]).ravel() > 0
    assert cells.tied.tolist() == on_diagonal.tolist()
    assert cells.masses(0).tolist() == pytest.approx([1 / 32, 1 / 32])
    assert cells.masses(1).tolist() == pytest.approx([1 / 16, 0])
    assert (cells.argmax[0], cells.argmax[1], cells.argmax[4]) == ((0, 1), (0,), (1,))


def test_symmetric_forms_average_both_directions():
    result = exact_similarity(d.finer_xor(), d.rotated_xor(), symmetric=True)
    assert (result.ts, result.ats) == pytest.approx((0.625, 0.25))
    assert (result.adversarial, result.reverse.adversarial) == (True, False)
    assert (result.reverse.ts, result.reverse.ats) == pytest.approx((0.625, 0.25))


def test_the_targets_marginal_counts_and_the_sources_does_not():
    halves = d.stripes(2)
    assert exact_similarity(d.xor().with_priors([4, 1]), halves).ats == pytest.approx(0.8)
    assert exact_similarity(d.xor(), halves.with_priors([4, 1])).adversarial


def test_noise_changes_nothing_until_it_changes_the_bayes_label():
    assert exact_similarity(d.xor().with_label_noise(0.4), d.quads()).ats == pytest.approx(1)
    swamped = d.xor().with_label_noise(0.2).with_priors([0.9, 0.1])
    assert swamped.n_cells == 1
    assert exact_similarity(d.xor(), swamped).adversarial
    trivial = exact_similarity(swamped, d.rotated_xor())
    assert trivial.ats == pytest.approx(1)
    assert "trivially 1" in trivial.notes[0]


def test_rings_against_closed_forms():
    # Cells r < 1/2 and r > 1/2 hold (4, 5) and (20, 7) 36ths of the two classes.
    assert_close(exact_similarity(d.rings(3), d.rings(2)), 25 / 36)
    assert_close(exact_similarity(d.stripes(2), d.rings(2).shift(0.5, 0)), 0.5 + math.pi / 16)
    # A chord at distance 1/4 cuts a segment from the inner disc and one from the whole.
    small, large = (
        r * r * math.acos(0.25 / r) - 0.25 * math.sqrt(r * r - 1 / 16) for r in (0.5, 1)
    )
    cells = exact_similarity(d.rings(2), d.stripes(2).shift(0.25, 0)).cells
    np.testing.assert_allclose(cells.masses(1) * math.pi, [small, large - small], atol=1e-4)


def test_spirals_against_a_closed_form():
    # At radius r, arm 0 covers |1 - 2r| of the upper half turn: its mass there is 1/4.
    assert_close(exact_similarity(d.spirals(1), d.wedges(2)), 0.5)
    # With half a turn it covers 1 - r, so its mass is the integral of r (1 - r), 1/6.
    assert_close(exact_similarity(d.spirals(0.5), d.wedges(2)), 2 / 3)


def test_moons_against_a_closed_form():
    def segment(r):
        return (r * r * math.acos(0.3 / r) - 0.3 * math.sqrt(r * r - 0.09)) / 2

    stray = (segment(0.7) - segment(0.5)) / (math.pi * (0.49 - 0.25) / 2)
    assert_close(exact_similarity(d.moons(0.2), d.stripes(2)), 1 - stray)


def test_two_gaussians_with_priors_against_a_closed_form():
    target = d.blobs([(-0.5, 0, 0.5, 0), (0.5, 0, 0.5, 1)]).with_priors([0.8, 0.2])
    border = 0.25 * math.log(4)
    below = 0.8 * stats.norm(-0.5, 0.5).cdf([0, border]) + 0.2 * stats.norm(0.5, 0.5).cdf(
        [0, border]
    )
    result = exact_similarity(target, d.stripes(2))
    assert_close(result, below[0] + max(below[1] - below[0], 1 - below[1]))


@pytest.mark.parametrize(("inner", "outer"), [(0.02, 0.1), (0.05, 1), (0.3, 0.6), (2, 6)])
def test_concentric_gaussians_against_a_closed_form(inner, outer):
    squared = 4 * math.log(outer / inner) / (inner**-2 - outer**-2)
    inside = 1 - (math.exp(-squared / 2 / inner**2) + math.exp(-squared / 2 / outer**2)) / 2
    target = d.blobs([(0.1, 0.2, inner, 0), (0.1, 0.2, outer, 1)])
    assert_close(exact_similarity(target, d.checkerboard(1)), max(inside, 1 - inside))


def test_gaussian_xor_against_quadrature():
    def density(r, angle):
        x, y = r * math.cos(angle), r * math.sin(angle)
        across, up = (sum(math.exp(-((t - m) ** 2) / 0.18) for m in (-0.5, 0.5)) for t in (x, y))
        return r * across * up / (8 * math.pi * 0.09)

    lost = 4 * integrate.dblquad(density, 0, math.radians(30), 0, 5)[0]
    assert_close(exact_similarity(d.gaussian_xor(0.3), d.rotated_xor(30)), 1 - lost)


@pytest.mark.parametrize("seed", range(2))
def test_random_mixtures_against_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    means, roots = rng.uniform(-0.8, 0.8, (6, 2)), rng.normal(0, 0.15, (6, 2, 2))
    covariances = roots @ roots.transpose(0, 2, 1) + 0.01 * np.eye(2)
    labels = np.arange(6) % 3
    mixture = d.gaussian_mixture(means, labels, covariances=covariances)
    axis = (np.arange(800) - 399.5) / 800 * 7
    grid = np.stack(np.meshgrid(axis, axis), axis=-1)
    parts = np.array(
        [stats.multivariate_normal(*g).pdf(grid) for g in zip(means, covariances, strict=True)]
    )
    bayes, mass = (parts[:3] + parts[3:]).argmax(axis=0), parts.sum(axis=0) / parts.sum()
    quadrant = 2 * (grid[..., 1] < 0) + (grid[..., 0] > 0)
    table = np.bincount((3 * quadrant + bayes).ravel(), mass.ravel(), 12).reshape(4, 3)
    result = exact_similarity(mixture, d.quads())
    np.testing.assert_allclose(result.cells.mass.toarray(), table, atol=3e-4)
    assert result.error < 1e-3

    # As the source, its cells are the connected regions of the grid.
    wide, ts = stats.norm(0, 0.4), 0
    mass = wide.pdf(grid[..., 1]) * (wide.pdf(grid[..., 0] - 0.5) + wide.pdf(grid[..., 0] + 0.5))
    for label in range(3):
        cells = ndimage.label(bayes == label)[0]
        sides = [np.bincount(cells.ravel(), (mass * (quadrant % 2 == s)).ravel()) for s in (0, 1)]
        ts += np.maximum(*sides)[1:].sum() / mass.sum()
    pair = d.blobs([(-0.5, 0, 0.4, 0), (0.5, 0, 0.4, 1)])
    assert exact_similarity(pair, mixture).ts == pytest.approx(ts, abs=1e-3)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_against_monte_carlo(name):
    target, names, n = EXAMPLES[name], list(EXAMPLES), 10_000
    X = target.sample(n, seed=1).X
    codes = np.searchsorted(target.classes, target.bayes_label(X))
    for step in (5, 11):
        source = EXAMPLES[names[(names.index(name) + step) % len(names)]]
        result = exact_similarity(target, source)
        exact = result.cells.mass.toarray()
        counted = np.zeros_like(exact)
        np.add.at(counted, (source.cell_index(X), codes), 1 / n)
        assert (np.abs(counted - exact) <= 4.5 * np.sqrt(exact / n) + 2 / n).all()
        assert result.error < 1e-3
    assert exact_similarity(target, target).ats == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (d.gaussian_xor(), d.rotated_xor()),
        (d.gaussian_xor(0.1).rotate(17), d.gaussian_xor(0.6).rotate(62)),
        (d.rotated_xor(), d.gaussian_xor()),
        (d.xor(), d.rings(5).rotate(7)),
        (d.wedges(7, classes=7), d.rings(3).rotate(1.234)),
        (d.spirals(2.3), d.rings(4)),
        (d.spirals(1.7, classes=5).rotate(3), d.rings(7)),
        (d.moons(), d.rings(2)),
        (d.xor(), d.moons()),
        (d.gaussian_xor().rotate(11), d.blobs([(0, 0, 0.2, 0), (0, 0, 0.7, 1)])),
        (d.rotated_xor(), d.painted(["1..0", "....", "....", "0..1"])),
    ],
    ids=lambda distribution: distribution.name,
)
def test_symmetric_ties_are_ties(target, source):
    result = exact_similarity(target, source)
    assert result.ats == 0
    assert result.adversarial
    assert result.tolerance < 1e-3


def test_a_slight_lead_is_no_tie():
    assert not exact_similarity(d.gaussian_xor(), d.rotated_xor(44.99)).cells.tied.any()
    assert not exact_similarity(d.xor().with_priors([0.502, 0.498]), d.rings()).cells.tied.any()


def test_samples_are_refused_with_a_remedy():
    with pytest.raises(InputError, match=r"source must be a distribution.*empirical_similarity"):
        exact_similarity(d.xor(), d.xor().sample(10))
