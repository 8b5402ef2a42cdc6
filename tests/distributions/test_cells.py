"""Which regions are one cell, and how cells extend beyond the support."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from tasksim import distributions as d
from tasksim import exact_similarity


def circle_of_blobs(n, spread=0.25, phase=0.3):
    angles = phase + 2 * np.pi * np.arange(n) / n
    return d.blobs(
        [(0.13 + 0.7 * np.cos(a), 0.7 * np.sin(a), spread, i % 2) for i, a in enumerate(angles)]
    )


@pytest.mark.parametrize(
    ("distribution", "cells"),
    [
        (d.xor(), 4),
        (d.checkerboard(1), 1),
        (d.checkerboard(7).rotate(33).shift(0.1, 0.2), 49),
        (d.quads().merge_classes([0, 2]), 4),
        (d.quads().merge_classes([0, 1]).rotate(21), 3),
        (d.wedges(100), 100),
        (d.wedges(5), 4),
        (d.rings(5), 5),
        (d.rings(5, classes=3).merge_classes([0, 1]), 3),
        (d.spirals(4, classes=6).merge_classes([0, 1], [2, 4]), 5),
        (d.moons().merge_classes([0, 1]), 2),
        (d.painted(["1.1"]), 2),
        (d.gaussian_xor(0.02), 4),
        (d.gaussian_xor(10), 4),
        (d.gaussian_xor().with_label_noise(0.3), 4),
        (d.gaussian_xor().with_priors([0.500001, 0.499999]), 3),
        (d.gaussian_xor().with_priors([0.4, 0.6]), 3),
        (circle_of_blobs(4), 4),
        (circle_of_blobs(4, 0.08, 1), 4),
        (circle_of_blobs(6), 6),
        (circle_of_blobs(8), 8),
        (d.blobs([(-0.3, -0.3, 0.1, 0), (0, 0, 0.1, 1), (0.3, 0.3, 0.1, 0)]), 3),
        (d.blobs([(i / 2, j / 2, 0.1, (i + j) % 2) for i in range(2) for j in range(4)]), 8),
        (d.blobs([(0, 0, 0.2, 4), (1, 0, 0.1, 4)]), 1),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_edges_join_and_points_do_not(distribution, cells):
    assert distribution.n_cells == cells


@pytest.mark.parametrize("priors", [(0.500001, 0.499999), (0.499999, 0.500001)])
def test_the_likelier_class_joins_across_a_saddle(priors):
    cells = d.gaussian_xor().with_priors(priors).cells()
    assert [cell.label for cell in cells].count(np.argmax(priors)) == 1


def test_a_corner_that_lies_on_a_sloping_edge_leaves_no_crack():
    third = (1 / 3, 0.7 / 3)
    below, left = [(0, 0), (1, 0), (1, 0.7)], [(0, 0), third, (0, 1)]
    joined = d.polygons([below, left, [third, (1, 0.7), (1, 1), (0, 1)]], [0, 0, 0])
    assert joined.n_cells == 1


def test_a_polygon_may_have_a_hole():
    hole = shapely.box(-0.5, -0.5, 0.5, 0.5)
    framed = d.polygons([shapely.box(-1, -1, 1, 1) - hole, hole], ["frame", "pane"])
    assert d.from_json(framed.to_json()).priors.tolist() == [0.75, 0.25]
    assert framed.bayes_label([[0, 0], [9, 9]]).tolist() == ["pane", "frame"]


def test_a_patterns_borders_continue_beyond_the_square():
    assert exact_similarity(d.gaussian_xor(2).rotate(30), d.rotated_xor(30)).ts == pytest.approx(1)
    assert d.checkerboard(3).cell_index([[-50, 50], [0, 50], [1e9, -1e9]]).tolist() == [0, 1, 8]


def test_four_painted_corners_extend_to_the_quadrants():
    result = exact_similarity(d.gaussian_xor(1), d.painted(["1..0", "....", "....", "0..1"]))
    assert result.ats == pytest.approx(1, abs=1e-9)


def test_the_border_between_a_corner_and_an_edge_is_a_parabola():
    wall, tip = shapely.box(-1, -1, 1, -0.5), [(0, 0.5), (0.01, 1), (-0.01, 1)]
    source = d.polygons([wall, tip], [0, 1])
    result = exact_similarity(d.polygons([shapely.box(-0.5, -0.5, 0.5, 0.5)], [0]), source)
    assert abs(result.cells.total[0] - (0.5 + 1 / 24)) <= result.error < 1e-3


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.integers(1, 9), st.floats(0, 0.9))
def test_random_paintings(seed, rows, columns, blank):
    rng = np.random.default_rng(seed)
    grid = np.where(rng.random((rows, columns)) < blank, -1, rng.integers(3, size=(rows, columns)))
    grid[0, 0] = 0
    drawing = d.painted(["".join("012."[paint] for paint in row) for row in grid])
    assert drawing.n_cells == sum(ndimage.label(grid == paint)[1] for paint in range(3))

    cells = [cell.polygon & drawing.support for cell in drawing.cells()]
    X = rng.uniform(-2, 2, (200, 2))
    distances = shapely.distance(shapely.points(X)[:, None], cells)
    chosen = distances[np.arange(200), drawing.cell_index(X)]
    np.testing.assert_allclose(chosen, distances.min(axis=1), atol=1e-3)
