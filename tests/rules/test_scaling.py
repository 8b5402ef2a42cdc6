"""Units must not matter."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from tasksim import Task, class_similarity, empirical_similarity, rules, similarity_matrix
from tasksim._base import as_note
from tasksim._columns._encoder import Encoder
from tasksim.rules import as_rule
from tasksim.similarity import describe_box

CASES = Path(__file__).parent.parent / "cases"
TREES = {
    "pruned": "pruned",
    "tree": "tree",
    "forest": rules.Forest(n_trees=3),
    "own tree": DecisionTreeClassifier(max_depth=4),
    "own pipeline": make_pipeline(SimpleImputer(), ExtraTreesClassifier(3, max_depth=3)),
}
ALL = TREES | {name: name for name in ("knn", "histogram", "network")}


def load(name):
    frame = pd.read_csv(CASES / f"{name}.csv")
    return Task(frame.drop(columns="label"), frame["label"], name)


def same_cells(first, second):
    return all(
        np.array_equal(pd.factorize(a)[0], pd.factorize(b)[0])
        for a, b in zip(first.T, second.T, strict=True)
    )


@pytest.mark.parametrize("name", ALL)
@settings(max_examples=6)
@given(st.floats(-20, 20), st.floats(-1e4, 1e4), st.booleans())
def test_cells_are_the_same_in_any_units(name, power, shift, numeric):
    rng = np.random.default_rng(0)
    source, target = rng.normal(size=(2, 150, 2))
    # The source has even values only, so the target's odd ones fall exactly on cuts and edges.
    source[:, 0], target[:, 0] = 2 * rng.integers(5, size=150), rng.integers(9, size=150)
    y = source[:, 0] / 3 + source[:, 1] + rng.normal(size=150)
    rule, y = as_rule(ALL[name]), y if numeric else (y > 1).astype(int)
    before = rule.fit(source, y).transform(target)
    source, target = ((X + shift) * [10**power, 10**-power] for X in (source, target))
    after = rule.fit(source, y).transform(target)
    assert same_cells(before, after)


def test_molar_gives_what_nanomolar_gives():
    molar, nanomolar = (
        empirical_similarity(load(f"{unit}_target"), load(f"{unit}_source")).ets
        for unit in ("molar", "nanomolar")
    )
    assert molar == nanomolar
    assert 0.8 < molar < 1


@pytest.mark.parametrize("name", TREES)
def test_dates_as_integers_are_told_apart(name):
    task = load("dates_as_integers")
    assert empirical_similarity(task, task, TREES[name]).cells.ts == pytest.approx(1)


@pytest.mark.parametrize("unknown", [0, 200])
def test_unix_times_within_a_minute_are_told_apart(unknown):
    seconds = np.arange(120) % 60
    times = np.append(1.7e9 + seconds, np.zeros(unknown))[:, None]
    y = np.append(seconds // 20, np.zeros(unknown, dtype=int))
    task, next_year = Task(times, y), Task(times + 3e7, y)
    assert empirical_similarity(task, task).cells.ts == pytest.approx(1)
    notes = *similarity_matrix([task, next_year]).notes, *class_similarity(task, repeats=1).notes
    assert not {"trivial target", "trivial classes"} & {as_note(note).kind for note in notes}


@pytest.mark.parametrize("name", [*rules.RULES, DecisionTreeClassifier()])
@pytest.mark.parametrize("wild", [1e25, -1e25])
def test_one_huge_value_leaves_the_others_their_resolution(name, wild):
    x = np.linspace(0, 1e-9, 200)
    task = Task(np.append(wild, x[1:])[:, None], x > 0.5e-9)
    assert empirical_similarity(task, task, name).cells.ts > 0.95


def test_a_frozen_model_gets_the_columns_that_it_was_fitted_to():
    X = np.arange(100.0)[:, None] + 1000
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(X, X[:, 0] > 1030))
    task = Task(X, X[:, 0] > 1030)
    assert empirical_similarity(task, task, frozen).cells.ts == pytest.approx(1)


@pytest.mark.parametrize("rule", [rules.Tree(4), rules.Forest(n_trees=3)])
def test_every_row_lies_in_the_box_of_its_leaf(rule):
    rng = np.random.default_rng(0)
    X = rng.integers(40, size=(300, 2)) * [1e-9, 1] + [0, 1.7e9]
    leaves = rule.fit(X[:40], rng.integers(2, size=40))
    boxes = leaves.boxes()
    assert len(boxes) == sum(tree.get_n_leaves() for tree in leaves.trees)
    for row, cells in zip(X, leaves.transform(X), strict=True):
        assert all(low < row[k] <= high for c in cells for k, (low, high) in boxes[c].items())


@pytest.mark.parametrize(
    ("values", "cut"),
    [
        ([1e-9, 2e-9], "1.5e-09"),
        ([1_700_000_010, 1_700_000_011], "1700000010.5"),
        (pd.to_datetime(["2024-01-15", "2024-01-16"]), "2024-01-15"),
        (pd.to_datetime(["2024-01-15 09:00", "2024-01-15 09:01"]), "2024-01-15 09:00:30"),
    ],
)
def test_cells_are_described_in_the_columns_own_units(values, cut):
    task = Task(pd.DataFrame({"v": pd.Series(values).repeat(5)}), np.repeat([0, 1], 5))
    encoder = Encoder([task])
    boxes = rules.Tree().fit(encoder.transform(task.X), task.codes).boxes()
    words = [describe_box(box, encoder.features) for box in boxes.values()]
    assert words == [f"v ≤ {cut}", f"v > {cut}"]
