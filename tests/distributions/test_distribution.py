"""What every distribution promises."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely

from tasksim import InputError
from tasksim import distributions as d
from tasksim.distributions._json import FAMILIES
from tests.distributions.examples import EXAMPLES, LOWER, UPPER

every = pytest.mark.parametrize("distribution", EXAMPLES.values(), ids=EXAMPLES)


def test_every_family_has_an_example_and_can_be_loaded():
    assert (
        set(EXAMPLES)
        == set(FAMILIES)
        == set(d.__all__) - {"Cell", "Distribution", "custom", "from_json"}
    )


@every
def test_samples_are_seeded_and_follow_the_priors(distribution):
    task = distribution.sample(3000, seed=5)
    assert (task.X.shape, task.name) == ((3000, 2), distribution.name)
    shares = (task.y[:, None] == distribution.classes).mean(axis=0)
    np.testing.assert_allclose(shares, distribution.priors, atol=0.035)
    np.testing.assert_array_equal(distribution.sample(9).X, distribution.sample(9, seed=0).X)
    assert not np.array_equal(distribution.sample(1).X, distribution.sample(1, seed=1).X)
    if distribution.support is not None:
        assert shapely.contains_xy(distribution.support, *task.X.T).all()


@every
def test_cells_tile_the_picture_and_agree_with_points(distribution):
    left, bottom, right, top = distribution.bounds
    assert right - left == pytest.approx(top - bottom)
    cells = distribution.cells()
    assert [cell.number for cell in cells] == list(range(distribution.n_cells))
    assert sum(cell.polygon.area for cell in cells) == pytest.approx((right - left) ** 2)
    for cell in (cell for cell in cells if cell.centre is not None):
        assert distribution.cell_index([cell.centre]).tolist() == [cell.number]
        assert distribution.bayes_label([cell.centre]).tolist() == [cell.label]
        x, y = cell.outline.T
        shoelace = np.nansum(x[:-1] * y[1:] - x[1:] * y[:-1]) / 2
        assert shoelace == pytest.approx(cell.polygon.area, abs=5e-3)
    far = distribution.cells((-500, -500, 500, 500))
    assert sum(cell.polygon.area for cell in far) == pytest.approx(1e6)


@every
def test_json_python_and_pickle_rebuild_it(distribution):
    for copy in (
        d.from_json(distribution.to_json().encode(), max_regions=600),
        eval(distribution.to_python(), {"d": d}),
        pickle.loads(pickle.dumps(distribution)),
    ):
        assert (copy, hash(copy)) == (distribution, hash(distribution))
        np.testing.assert_array_equal(copy.sample(20).X, distribution.sample(20).X)


def test_repr_is_the_code_unless_that_is_long():
    assert repr(d.rings(2).rotate(30.0)) == "d.rings(n=2, classes=2).rotate(30)"
    assert repr(d.painted(["01" * 16] * 32)) == "<Distribution 'Drawing': d.painted(...)>"


def test_the_papers_labellings():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    x, y = X.T
    np.testing.assert_array_equal(d.xor().bayes_label(X), x * y < 0)
    np.testing.assert_array_equal(d.quads().bayes_label(X), np.arctan2(y, x) // (np.pi / 2) % 4)
    np.testing.assert_array_equal(d.rotated_xor().bayes_label(X), abs(x) > abs(y))
    np.testing.assert_array_equal(d.finer_xor().bayes_label(X), np.floor(2 * X).sum(axis=1) % 2)


def test_a_pattern_turns_under_its_square_and_other_shapes_move_whole():
    np.testing.assert_allclose(d.xor().rotate(30).shift(0.5, 0).sample(50).X, d.xor().sample(50).X)
    x, y = d.moons().sample(50).X.T
    moved = d.moons().shift(1, 0).rotate(90).sample(50).X
    np.testing.assert_allclose(moved, np.column_stack([-y, x + 1]))


def test_a_class_may_slide_off_the_square():
    gone = d.stripes(2).shift(5, 0).with_priors([1, 9])
    assert gone.priors.tolist() == [1, 0]
    assert set(gone.sample(20).y) == {0}


def test_noise_flips_labels_at_its_rate():
    task = d.quads().with_label_noise(0.3).sample(6000)
    offsets = (task.y - d.quads().bayes_label(task.X)) % 4
    np.testing.assert_allclose(np.bincount(offsets) / 6000, [0.7, 0.1, 0.1, 0.1], atol=0.02)
    assert d.xor().with_label_noise(0.8).bayes_label([[0.5, 0.5]]).tolist() == [1]


@pytest.mark.parametrize(
    "tied",
    [
        d.xor().with_label_noise(0.5),
        d.gaussian_xor().with_label_noise(0.5),
        d.blobs([(0, 0, 0.2, 0), (0, 0, 0.2, 1)]),
    ],
)
def test_a_bayes_label_that_is_not_unique_is_noted(tied):
    assert tied.n_cells == 1
    assert [note.kind for note in tied.notes] == ["tied classes"]


def test_merging_and_permuting_relabel():
    corners = [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    assert d.quads().merge_classes([2, 0], [1, 3]).bayes_label(corners).tolist() == [2, 1, 2, 1]
    assert d.quads().permute_classes([1, 2, 3, 0]).bayes_label(corners).tolist() == [1, 2, 3, 0]


def test_distant_small_polygons_are_sampled_by_their_mass():
    islands = d.polygons([LOWER, np.add(UPPER, 50)], [0, 1], densities=[1, 3])
    task = islands.sample(4000)
    assert task.y.mean() == pytest.approx(0.75, abs=0.03)
    np.testing.assert_allclose(task.X[task.y == 0].mean(axis=0), [2 / 3, 1 / 3], atol=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: d.checkerboard(0), "k must be a whole number from 1 to 100"),
        (lambda: d.rotated_xor(float("nan")), "angle must be a finite number"),
        (lambda: d.xor().sample(0), "n must be"),
        (lambda: d.xor().sample(5, seed=-1), "seed must be"),
        (lambda: d.xor().bayes_label([1, 2, 3]), r"shape \(rows, 2\)"),
        (lambda: d.xor().with_priors([1]), "priors must have 2 entries"),
        (lambda: d.xor().with_priors([1, 0]), "priors must be"),
        (lambda: d.xor().with_label_noise(2), "rate must be"),
        (lambda: d.xor().shift(90, 0).shift(90, 0), "at most 100"),
        (lambda: d.xor().merge_classes([0, 7]), r"labels from \[0, 1\]"),
        (lambda: d.quads().merge_classes([0, 1], [1, 2]), "no label twice"),
        (lambda: d.xor().permute_classes([0, 0]), "in some order"),
        (lambda: d.polygons([LOWER, LOWER], [0, 1]), r"shapes\[0\] and shapes\[1\] overlap"),
        (lambda: d.polygons([[(0, 0), (1, 1), (1, 0), (0, 1)]], [0]), "not a simple polygon"),
        (lambda: d.polygons([LOWER, UPPER], [0, "a"]), "all whole numbers or all text"),
        (lambda: d.polygons([LOWER], [0, 1]), "labels must have 1 entr"),
        (lambda: d.painted(["..", ".."]), "Nothing is painted"),
        (lambda: d.painted(["01", "0"]), "equally long"),
        (lambda: d.blobs([]), "blobs must have 1 to 40"),
        (lambda: d.gaussian_mixture([(0, 0)], [0], covariances=[[[1, 2], [2, 1]]]), "eigenvalues"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_scikit_learn_is_not_loaded():
    code = (
        "import sys, tasksim; d = tasksim.distributions; d.xor().sample(5); "
        "tasksim.exact_similarity(d.xor(), d.quads()); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
