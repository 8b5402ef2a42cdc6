"""Similarity where an outcome is a number."""

import json
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tasksim import (
    InputError,
    Task,
    empirical_similarity,
    recovered_similarity,
    rules,
    similarity_matrix,
)
from tasksim.rules import as_rule
from tasksim.similarity import agreement, recover_sources, rule_similarity
from tasksim.transfer import logme

RULES = [
    *("pruned", "tree:3", rules.Forest(n_trees=3), "knn:5", "histogram", "network:3"),
    *(DecisionTreeRegressor(max_depth=3), DecisionTreeClassifier(max_depth=3)),
    *(LinearRegression(), LogisticRegression(), KMeans(4, n_init=1), PCA(2)),
]


def slope(seed, column=0, rows=150, name="task"):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 2))
    return Task(X, X[:, column] + rng.normal(0, 0.05, rows), name, outcome="number")


def as_classes(task):
    return Task(task.X, task.y > np.median(task.y), "classes")


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_every_rule_fits_numbers_whatever_their_level_units_and_sign(rule):
    target, source = slope(0), slope(1)
    result = empirical_similarity(target, source, rule)
    assert result.ets > 0.5
    assert result.cells.total @ result.cells.mean == pytest.approx(target.y.mean())
    assert empirical_similarity(target, target, rule).ets == 1
    moved = target.relabel(10 - 1e-3 * target.y), source.relabel(5 - 1e12 * source.y)
    assert empirical_similarity(*moved, rule).ets == pytest.approx(result.ets, abs=1e-6)


@settings(max_examples=5)
@given(st.floats(-12, 12), st.floats(-100, 100), st.sampled_from([1, -1]), st.sampled_from([1, -1]))
def test_similarity_is_unchanged_by_moving_either_outcome(power, shift, first, second):
    target, source = (task.relabel(np.round(5 * task.y)) for task in (slope(0, rows=40), slope(1)))
    before = rule_similarity(target, source)
    target = target.relabel(first * 10**power * (target.y + shift))
    source = source.relabel(second * 10**-power * (source.y - shift))
    after = rule_similarity(target, source)
    assert astuple(after)[2:5] == pytest.approx(astuple(before)[2:5])
    assert after.swapped == (first != second)


def test_ets_is_lins_concordance():
    own, borrowed = np.array([1.0, 1, 3, 3]), np.array([1.0, 2, 2, 3])
    assert agreement(own, borrowed) == pytest.approx(2 * 0.5 / (1 + 0.5))
    assert agreement(own, 4 - own) == agreement(own, np.full(4, 2.0)) == 0


def test_classes_and_numbers_lend_cells_to_each_other():
    tasks = [slope(0), as_classes(slope(1)), slope(2, column=1), as_classes(slope(3, column=1))]
    found = similarity_matrix(tasks)
    for target, alike, unlike in ((0, 1, 3), (1, 0, 2), (2, 3, 0), (3, 2, 1)):
        assert (
            found.similarity.iloc[target, alike] > 0.8 > 0.3 > found.similarity.iloc[target, unlike]
        )
    assert "mixed outcomes" in [note.kind for note in found.notes]


def test_one_huge_outcome_does_not_decide_the_similarity():
    target, source = (t.relabel(np.append(1e15, t.y[1:])) for t in (slope(0, rows=400), slope(1)))
    assert rule_similarity(target, source).value > 0.8


def test_a_constant_outcome_is_said_to_show_nothing():
    flat = slope(0).relabel(np.full(150, 0.1), "flat")
    for pair in ((flat, slope(1)), (slope(1), flat)):
        assert astuple(rule_similarity(*pair))[2:6] == (0, 0, 1, ("flat",))
    assert empirical_similarity(flat, slope(1)).cells.explained == 1


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 7, 24])
@pytest.mark.parametrize("outcome", ["class", "number"])
def test_very_few_rows_give_finite_numbers(rows, outcome):
    target = Task(slope(0, rows=rows).X, np.arange(rows) % 2, outcome=outcome)
    found = similarity_matrix([target, slope(1), slope(2)])
    assert (found.similarity_low.iloc[0, 1], found.similarity_high.iloc[0, 1]) == (0, 1)
    assert np.isfinite(found.similarity).all(axis=None)


def test_recovered_similarity_is_left_out_and_says_why():
    with pytest.raises(InputError, match="needs classes"):
        recovered_similarity(slope(0), slope(1))
    (note,) = recover_sources(slope(0), [as_classes(slope(1))]).notes
    assert "is a number" in note


def test_logme_of_numbers_is_the_greatest_marginal_likelihood():
    from scipy import optimize, stats

    task = slope(0, rows=40)
    F, y = task.X - task.X.mean(axis=0), stats.zscore(task.y)

    def loss(logs):
        covariance = np.exp(logs[0]) * F @ F.T + np.exp(logs[1]) * np.eye(40)
        return -stats.multivariate_normal.logpdf(y, cov=covariance) / 40

    best = -optimize.minimize(loss, [0, 0]).fun
    assert logme(task.X, 7 - 1e9 * task.y, outcome="number") == pytest.approx(best, abs=1e-4)
    for labels in (np.ones(40), ["a"] * 40, y[1:], np.append(np.nan, y[1:])):
        with pytest.raises(InputError, match="labels"):
            logme(task.X, labels, outcome="number")


def test_the_matrix_command_takes_numbers(command, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for seed, path in enumerate(paths):
        pd.DataFrame(slope(seed).X, columns=["u", "v"]).assign(y=slope(seed).y).to_csv(
            path, index=False
        )
    arguments = "matrix", *paths, "--label", "y", "--outcome", "number"
    expected = similarity_matrix([slope(0), slope(1)], as_rule(None)).ets.to_numpy()
    assert json.loads(command(*arguments, "--json")[1])["ets"] == pytest.approx(expected)
    assert "follow the same rule" in command(*arguments)[1]
