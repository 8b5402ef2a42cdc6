import numpy as np

from tasksim._tasks._folds import deal_folds
from tasksim._tasks._sampling import draw_rows, sample_rows, systematic_rows

CODES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [700, 299, 1]))


def test_drawn_rows_keep_the_class_shares_and_the_rare_class():
    assert np.bincount(CODES[draw_rows(CODES, 100, 2, seed=0)]).tolist() == [70, 29, 1]


def test_sampled_rows_gain_at_most_one_row_for_each_class():
    rows = sample_rows(CODES, 10, np.random.default_rng(0))
    assert set(CODES[rows]) == {0, 1, 2}
    assert 10 <= len(set(rows)) == len(rows) <= 13


def test_systematic_rows_are_exactly_as_many_as_asked():
    rows = systematic_rows(CODES, 100, seed=0)
    assert (len(set(rows)), np.sum(CODES[rows] == 0)) == (100, 70)
    assert sorted(systematic_rows(CODES, 5000, seed=0)) == list(range(1000))


def test_folds_spread_each_stratum():
    tasks, classes = np.repeat([0, 1], 15), np.tile([0, 0, 1], 10)
    folds = deal_folds(5, np.random.default_rng(0), tasks, classes)
    assert sorted(folds[(tasks == 1) & (classes == 1)]) == [0, 1, 2, 3, 4]
