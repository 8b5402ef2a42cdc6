import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasksim._tasks._folds import FOLDS, Holdout, deal_folds
from tasksim._tasks._intervals import row_weights


@given(st.integers(0, 99), st.integers(4, 80), st.sampled_from([None, 2, 7, 1000]))
def test_no_row_is_judged_by_its_group_or_its_future(seed, n_groups, n_times):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(80) % 2
    groups = np.unique(rng.integers(n_groups, size=80), return_inverse=True)[1]
    times = None if n_times is None else rng.integers(n_times, size=80).astype(float)
    holdout = Holdout.plan(codes, groups, seed, times)
    source_groups, source_times = rng.integers(100, size=50), rng.uniform(0, n_times or 1, 50)
    for split in holdout.splits():
        allowed = holdout.allowed(split, source_groups, None if times is None else source_times)
        assert not {*groups[split.train], *source_groups[allowed]} & {*groups[split.test]}
        if times is not None:
            assert np.all(
                np.r_[times[split.train], source_times[allowed]] < times[split.test].min()
            )
    tested = sum(split.test.astype(int) for split in holdout.splits())
    assert np.all(tested[holdout.scored] == 1)
    assert np.bincount(codes, row_weights(holdout, balanced=True)) == pytest.approx([0.5, 0.5])


def test_folds_spread_each_stratum_and_keep_groups_whole():
    tasks, classes = np.repeat([0, 1], 30), np.tile([0, 0, 0, 0, 1, 1], 10)
    folds = deal_folds(5, 0, tasks, classes, groups=np.arange(60) // 2 * 7)
    assert np.array_equal(folds[::2], folds[1::2])
    assert np.bincount(folds[(tasks == 1) & (classes == 1)]).tolist() == [2] * 5
    assert np.bincount(folds[tasks == 0]).tolist() == [6] * 5


def test_labels_that_come_in_spells_count_as_fewer_draws():
    rng, rows = np.random.default_rng(0), np.arange(300)

    def draws(codes):
        return len(set(Holdout.plan(codes, rows, 0, rows.astype(float)).clusters))

    assert draws(rng.integers(2, size=300)) == 300
    assert 5 < draws(rng.integers(2, size=30).repeat(10)) < 30


def test_rows_of_one_time_with_little_before_them_are_split_by_fold():
    years = np.repeat([2023.0, 2024.0], [6, 294])
    splits = Holdout.plan(np.arange(300) % 2, np.arange(300), 0, years).splits()
    assert np.array_equal(sum(split.test for split in splits), years == 2024)
    assert all(np.array_equal(split.train, ~split.test) for split in splits)
    assert Holdout.plan(np.arange(300) // 10 % 2, np.arange(300), 0, years).clusters.max() > 100


def plain(codes):
    return Holdout.plan(np.asarray(codes), np.arange(len(codes)), 0)


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 3)), min_size=2, max_size=60))
def test_copies_share_a_fold_whatever_the_labels_are_called(rows):
    groups, codes = (np.unique(column, return_inverse=True)[1] for column in np.transpose(rows))
    for folds in Holdout.plan(codes, groups, 0).folds:
        assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert np.array_equal(plain(codes).folds, plain(codes.max() - codes).folds)
    for code in np.unique(codes):
        assert np.ptp(np.bincount(plain(codes).folds[0, codes == code], minlength=FOLDS)) <= 1


def test_no_spell_of_one_label_spans_learning_and_testing():
    days = np.arange(600.0)
    spells = Holdout.plan(np.arange(600) // 9 % 2, np.arange(600), 0, days)
    assert all(days[s.test].min() - days[s.train].max() > 7 for s in spells.splits())
    singles = Holdout.plan(np.arange(600) % 2, np.arange(600), 0, days)
    assert all(days[s.test].min() - days[s.train].max() == 1 for s in singles.splits())
