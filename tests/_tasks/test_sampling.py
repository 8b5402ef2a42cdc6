import numpy as np
import pytest

from tasksim._tasks import draw_rows

CODES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [700, 299, 1]))


def test_drawn_rows_keep_the_class_shares_and_the_rare_class():
    assert np.bincount(CODES[draw_rows(CODES, 100, seed=0)]).tolist() == [70, 29, 1]


def test_a_rare_class_may_add_a_quarter_to_the_sample():
    codes = np.repeat([0, 1], [9_900, 100])
    assert np.bincount(codes[draw_rows(codes, 400, seed=0)]).tolist() == [396, 50]


def test_a_uniform_sample_has_exactly_its_size_and_ignores_the_classes():
    rows = draw_rows(CODES, 100, seed=0, stratified=False)
    assert len(set(rows)) == 100
    assert np.array_equal(rows, draw_rows(np.sort(CODES), 100, seed=0, stratified=False))


@pytest.mark.parametrize("stratified", [True, False])
def test_samples_are_nested_whatever_the_classes_are_called(stratified):
    small, large = (draw_rows(CODES, size, 3, stratified=stratified) for size in (50, 200))
    assert set(small) < set(large)
    assert np.array_equal(small, draw_rows(2 - CODES, 50, 3, stratified=stratified))
    assert draw_rows(CODES, 5000, 3, stratified=stratified).tolist() == list(range(1000))
