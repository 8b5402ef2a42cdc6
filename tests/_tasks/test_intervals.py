import numpy as np
import pytest
from scipy import stats

from tasksim._tasks._folds import Holdout
from tasksim._tasks._intervals import paired_gain, sample_design, weighted_mean, wilson_interval

VALUES = np.random.default_rng(0).normal(0.1, 3, 30)


@pytest.mark.parametrize("confidence", [0.9, 0.95])
def test_plain_intervals_match_scipy(confidence):
    expected = stats.binomtest(7, 20).proportion_ci(confidence, "wilson")
    assert wilson_interval(7 / 20, 20, confidence) == pytest.approx(tuple(expected))
    gain = paired_gain(VALUES, confidence=confidence, pseudo_rows=0)
    expected = stats.ttest_1samp(VALUES, 0).confidence_interval(confidence)
    assert (gain.low, gain.high) == pytest.approx(tuple(expected))


def test_comparisons_and_inflation_widen_the_interval():
    gain = paired_gain(VALUES, comparisons=5, inflation=2, pseudo_rows=0)
    expected = stats.t.interval(1 - 0.1 / 5, 29, VALUES.mean(), stats.sem(VALUES) * 2**0.5)
    assert (gain.low, gain.high) == pytest.approx(expected)


def test_two_strata_give_welchs_interval():
    strata = (np.arange(30) < 8).astype(int)
    gain = paired_gain(VALUES, 1 / np.bincount(strata)[strata], strata=strata, pseudo_rows=0)
    welch = stats.ttest_ind(VALUES[:8] / 2, -VALUES[8:] / 2, equal_var=False)
    assert (gain.low, gain.high) == pytest.approx(tuple(welch.confidence_interval(0.9)))


def test_copies_in_one_group_and_rows_without_weight_add_nothing():
    groups = np.arange(93) // 3
    padded = weighted_mean(np.append(VALUES, np.nan)[groups], 1.0 * (groups < 30), groups)
    assert vars(padded) == pytest.approx(vars(weighted_mean(VALUES)))


def test_rows_that_all_agree_are_certain_only_without_a_pseudo_row():
    assert paired_gain(np.zeros(10)).high == pytest.approx(stats.t.ppf(0.95, 9) / 180**0.5)
    assert paired_gain(np.zeros(10), pseudo_rows=0).high == 0


def test_the_verdict_allows_for_the_number_of_comparisons():
    differences = 1.0 * (np.arange(100) < 8)
    cases = [(1, 1), (1, 20), (-1, 1)]
    gains = [paired_gain(sign * differences, comparisons=n, inflation=2) for sign, n in cases]
    assert [gain.verdict for gain in gains] == ["helps", "unclear", "hurts"]
    assert [gain.clear_by_itself for gain in gains] == [True, True, False]


def test_balancing_weighs_classes_equally():
    codes = np.array([0] * 95 + [1] * 5)
    design = sample_design(Holdout.plan(codes, np.arange(100), seed=0), balanced=True)
    found = weighted_mean(codes.astype(float), *design)
    assert (found.mean, found.rows) == pytest.approx((0.5, 4 / (1 / 95 + 1 / 5)))
