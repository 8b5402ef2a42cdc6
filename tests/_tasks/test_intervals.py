import numpy as np
import pytest
from scipy import stats

from tasksim._tasks._folds import Holdout
from tasksim._tasks._intervals import row_weights, t_quantile, weighted_mean, wilson_interval

VALUES = np.random.default_rng(0).normal(0.1, 3, 30)


def interval(found, confidence=0.9):
    margin = found.variance**0.5 * t_quantile(found.freedom, confidence)
    return found.mean - margin, found.mean + margin


def test_wilsons_interval_matches_scipy():
    expected = stats.binomtest(7, 20).proportion_ci(0.9, "wilson")
    assert wilson_interval(7 / 20, 20) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("confidence", [0.9, 0.95])
def test_plain_intervals_match_scipy(confidence):
    expected = stats.ttest_1samp(VALUES, 0).confidence_interval(confidence)
    found = weighted_mean(VALUES, pseudo_rows=0)
    assert interval(found, confidence) == pytest.approx(tuple(expected))


def test_two_strata_give_welchs_interval():
    strata = (np.arange(30) < 8).astype(int)
    found = weighted_mean(VALUES, 1 / np.bincount(strata)[strata], strata=strata, pseudo_rows=0)
    welch = stats.ttest_ind(VALUES[:8] / 2, -VALUES[8:] / 2, equal_var=False)
    assert interval(found) == pytest.approx(tuple(welch.confidence_interval(0.9)))


def test_copies_in_one_group_and_rows_without_weight_add_nothing():
    groups = np.arange(93) // 3
    padded = weighted_mean(np.append(VALUES, np.nan)[groups], 1.0 * (groups < 30), groups)
    assert vars(padded) == pytest.approx(vars(weighted_mean(VALUES)))


def test_rows_that_all_agree_are_certain_only_without_a_pseudo_row():
    assert weighted_mean(np.zeros(10)).variance == pytest.approx(1 / 180)
    assert weighted_mean(np.zeros(10), pseudo_rows=0).variance == 0


def test_balancing_weighs_classes_equally():
    codes = np.array([0] * 95 + [1] * 5)
    weights = row_weights(Holdout.plan(codes, np.arange(100), seed=0), balanced=True)
    found = weighted_mean(codes.astype(float), weights, strata=codes)
    assert (found.mean, found.rows) == pytest.approx((0.5, 4 / (1 / 95 + 1 / 5)))
