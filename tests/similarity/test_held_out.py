import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler

from tasksim import rules, similarity_matrix
from tasksim._tasks._folds import FOLDS, Holdout
from tasksim.similarity._corrected import corrected_similarity, pairwise_similarity
from tasksim.similarity._source_cells import _halves
from tasksim.similarity._votes import HeldOutVotes
from tests.transfer.tasks import square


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


@given(*[st.lists(st.integers(0, 12), min_size=2, max_size=30, unique=True)] * 2)
def test_each_target_row_is_judged_once_and_never_by_its_copy(target, source):
    target, source = np.array(target), np.array(source)
    blocks = _halves(target, source, 0)
    assert (sum(judged for _, judged in blocks) == 1).all()
    for learned, judged in blocks:
        assert not set(source[learned]) & set(target[judged])


def test_counting_all_tasks_at_once_gives_the_voters_answer():
    tasks = [square("xor", 40, 0), square("quads", 50, 1)]
    voting = HeldOutVotes(np.concatenate([t.X for t in tasks]), [plain(t.codes) for t in tasks])
    source = square("noise", 80, 2)
    cells = rules.Tree(4).fit(source.X.to_numpy(), source.codes)
    assert voting.credit(cells) == pytest.approx(voting._vote(cells, cells.transform(voting.X)))


def test_a_pair_has_one_similarity_in_any_company_and_position():
    tasks = [square(kind, 300, seed) for seed, kind in enumerate(["noise", "turned", "xor"])]
    pair = corrected_similarity(tasks[2], tasks[1], rules.PrunedTree(), 5, max_rows=120)
    matrix = pairwise_similarity(tasks, max_rows=120, seed=5)
    assert matrix.loc["xor", "turned"] == pytest.approx(pair.similarity)
    assert similarity_matrix(tasks, max_rows=120, seed=5).ets.loc["xor", "turned"] == pair.ets


def test_all_pairs():
    tasks = [square(kind, 200, seed) for seed, kind in enumerate(["xor", "quads", "turned"])]
    tasks += [square("noise", 200, 4), square("noise", 200, 4, "copy"), square("noise", 3, 5, "3")]
    matrix = pairwise_similarity(tasks, shuffles=5)
    assert matrix.loc["xor", "quads"] > 0.9
    assert matrix.loc["xor", "turned"] < 0.3
    assert abs(matrix.loc["noise", "copy"]) < 0.25
    assert matrix.loc["3"].tolist() == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("rule", [rules.Histogram(), rules.Neighbors(), StandardScaler()])
def test_cells_that_ignore_labels_are_at_chance(rule):
    tasks = [square("xor", 40, 0), square("quads", 40, 1)]
    assert pairwise_similarity(tasks, rule=rule, shuffles=2).iloc[0, 1] == pytest.approx(0)
