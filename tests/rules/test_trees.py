import json

import numpy as np
import pandas as pd
import pytest

from tasksim import Task, empirical_similarity, rules, similarity_matrix
from tasksim import distributions as d


def test_tree_matches_the_authors_package(golden):
    def load(name):
        frame = pd.read_csv(golden / name)
        return Task(frame.drop(columns="label"), frame["label"])

    cases = json.loads((golden / "expected.json").read_text())["ets"]["cases"]
    strict = [case for case in cases if case["strict"]]
    assert len(strict) == 26
    for case in strict:
        rule = rules.Tree(max_depth=case["depth"])
        result = empirical_similarity(load(case["target"]), load(case["source"]), rule)
        assert result.ets == case["agree"] / case["n"], case


def test_the_default_rule_tells_xor_from_its_rotation_and_from_noise():
    for seed in range(20):
        target, fresh, other = (d.xor().sample(750, seed=4 * seed + i) for i in range(3))
        rotated = d.rotated_xor().sample(750, seed=4 * seed + 3)
        shuffled = Task(other.X, np.random.default_rng(seed).permutation(other.y))
        ets = similarity_matrix([target, fresh, rotated, shuffled], seed=seed).ets.iloc[0]
        assert ets.iloc[1] >= 0.95
        assert ets.iloc[2] <= 0.75
        assert ets.iloc[3] <= 0.60


def test_the_default_rule_keeps_a_rare_class_and_many_classes():
    X = np.random.default_rng(0).uniform(size=(3000, 1))
    for y in (X[:, 0] > 0.97, (X[:, 0] * 200).astype(int)):
        task = Task(X, y)
        assert empirical_similarity(task, task).cells.ts > 0.99


@pytest.mark.parametrize("rule", [rules.PrunedTree(), rules.Tree(3), rules.PrunedTree(1.0)])
def test_cells_fitted_to_shuffled_labels_are_equally_fine(rule):
    task = d.rotated_xor().sample(500)
    X = np.asarray(task.X)
    real = rule.fit(X, task.codes)
    shuffled = rule.fit_like(real, X, np.random.default_rng(0).permutation(task.codes))
    assert shuffled.n_leaves == real.n_leaves
