"""The paper's theorems, as properties of random partitions."""

import numpy as np
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tasksim import distributions as d
from tasksim import exact_similarity
from tests.distributions.examples import random_distribution, random_tiles

seeds, sizes = st.integers(0, 2**32 - 1), st.integers(2, 12)
distributions = st.builds(random_distribution, seeds, sizes)
few = settings(max_examples=8)


@few
@given(seeds, sizes)
def test_a_shared_partition_gives_one(seed, n):
    """Theorems 4.1 and A.2."""
    rng, tiles = np.random.default_rng(seed), random_tiles(seed, n)
    first, second = (
        d.polygons(tiles, rng.permutation(n), densities=rng.uniform(0.1, 9, n)) for _ in range(2)
    )
    result = exact_similarity(first, second)
    assert [result.ts, result.ats, result.reverse.ts, result.reverse.ats] == pytest.approx([1] * 4)


@few
@given(distributions, seeds, sizes)
@example(d.xor(), 14, 10)  # edges that coincide but for rounding
@example(d.xor(), 241, 10)
@example(d.xor(), 482, 10)
def test_a_subpartition_never_lowers_ts(target, seed, n):
    """Theorem 4.2."""
    tiles = random_tiles(seed, n)
    pieces = shapely.intersection(np.array(tiles)[:, None], random_tiles(seed + 1, 3)).ravel()
    pieces = pieces[shapely.area(pieces) > 0]
    coarse = d.polygons(tiles, np.arange(n) % 3)
    fine = d.polygons(pieces, range(len(pieces)))
    assert exact_similarity(target, fine).ts >= exact_similarity(target, coarse).ts - 1e-9
    assert exact_similarity(coarse, fine).ts == pytest.approx(1, abs=1e-9)


@few
@given(seeds, sizes)
def test_partitions_that_approach_the_bayes_rule_drive_ts_to_one(seed, n):
    """Theorem 4.3, with cells that never shrink: the target's own, ever less displaced."""
    target = d.voronoi(n, seed=seed)
    rim = sum(cell.polygon.length for cell in target.cells())
    for gap in (0.1, 1e-3, 1e-6):
        assert 1 - exact_similarity(target, target.shift(gap, 0)).ts <= rim * gap / 4


@settings(max_examples=6)
@given(seeds, sizes)
def test_shrinking_cells_drive_ts_to_one(seed, n):
    """Theorem 4.4: only cells on a border can lose, and their area falls with their diameter."""
    target = d.voronoi(n, seed=seed)
    border = (sum(cell.polygon.length for cell in target.cells()) - 8) / 2
    losses = [1 - exact_similarity(target, d.checkerboard(k)).ts for k in (5, 10, 40)]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] <= border * (2 / 40) / 4 + 1e-9


@few
@given(distributions, distributions)
def test_ats_is_at_most_ts(target, source):
    """Theorem A.1, and the bounds that hold for any table."""
    result = exact_similarity(target, source)
    assert 0 <= result.ats <= result.ts <= 1
    assert result.ts >= target.priors.max() - 1e-9
    np.testing.assert_allclose(result.cells.mass.sum(axis=0), target.priors, atol=1e-9)


@few
@given(distributions, distributions, st.randoms(use_true_random=False))
def test_labels_may_be_permuted(target, source, random):
    shuffled = [
        given.permute_classes(random.sample(given.classes.tolist(), len(given.classes)))
        for given in (target, source)
    ]
    before, after = exact_similarity(target, source), exact_similarity(*shuffled)
    assert (after.ts, after.ats) == pytest.approx((before.ts, before.ats), abs=1e-9)


@few
@given(distributions, distributions, st.floats(-360, 360), st.floats(-3, 3))
def test_moving_both_changes_nothing(target, source, angle, dx):
    before = exact_similarity(target, source)
    after = exact_similarity(target.shift(dx, 1).rotate(angle), source.shift(dx, 1).rotate(angle))
    assert (after.ts, after.ats) == pytest.approx((before.ts, before.ats), abs=1e-9)
