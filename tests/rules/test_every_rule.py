"""What must hold for every rule."""

import pickle

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tasksim import InputError, Task, empirical_similarity, rules, similarity_matrix
from tasksim import distributions as d
from tasksim._base import as_note
from tasksim.rules import RULES, as_rule

LEARNED_FROM_LABELS = {
    "pruned": rules.PrunedTree(),
    "tree": rules.Tree(max_depth=3),
    "forest": rules.Forest(max_depth=3, n_trees=10),
    "network": rules.Network(width=4),
    "own pipeline": make_pipeline(StandardScaler(), ExtraTreesClassifier(10, max_depth=3)),
    "own tree": DecisionTreeClassifier(max_depth=3),
}
ALL = LEARNED_FROM_LABELS | {
    "knn": rules.Neighbors(),
    "histogram": rules.Histogram(),
    "own classifier": LogisticRegression(),
    "own clusterer": KMeans(4, n_init=1),
    "own transformer": PCA(1),
}


@pytest.fixture(params=ALL)
def rule(request):
    return ALL[request.param]


@pytest.fixture(scope="module")
def pair():
    return d.quads().sample(201, seed=1), d.rotated_xor(angle=30).sample(150, seed=2)


def test_a_task_is_fully_similar_to_itself(rule, pair):
    assert empirical_similarity(pair[0], pair[0], rule).ets == 1


def test_the_cell_table_holds_the_whole_target(rule, pair):
    target, source = pair
    cells = empirical_similarity(target, source, rule).cells
    np.testing.assert_allclose(cells.mass.sum(axis=0), np.bincount(target.codes) / len(target))


def test_the_matrix_equals_the_pairs_whatever_the_workers(rule, pair):
    ets = similarity_matrix(pair, rule, n_jobs=2, seed=3).ets
    assert ets.iloc[0, 1] == empirical_similarity(*pair, rule, seed=3).ets
    assert ets.iloc[1, 0] == empirical_similarity(*pair[::-1], rule, seed=3).ets


def test_the_names_of_labels_do_not_matter(rule, pair):
    target, source = pair
    words = Task(target.X, np.array(list("abcd"))[target.codes])
    signs = Task(source.X, 2 * source.codes - 1)
    assert empirical_similarity(words, signs, rule).ets == empirical_similarity(*pair, rule).ets


def test_votes_on_new_rows_are_shares_and_survive_pickling(rule, pair):
    target, source = pair
    X = np.asarray(target.X)
    transformer = as_rule(rule).fit(np.asarray(source.X), source.codes)
    voter = transformer.fit_voter(transformer.transform(X[:30]), target.codes[:30], 4)
    shares = voter.vote(transformer.transform(3 * X))
    assert shares.shape == (len(X), 4)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    transformer, voter = pickle.loads(pickle.dumps((transformer, voter)))
    np.testing.assert_array_equal(voter.vote(transformer.transform(3 * X)), shares)


def test_a_target_of_one_class_is_called_trivial(pair):
    for name in RULES:
        target = Task(pair[0].X, np.zeros(len(pair[0])), "flat")
        result = empirical_similarity(target, pair[1], name)
        assert (result.ets, result.trivial) == (1, True)
        assert ("trivial target", "flat") in [
            (n.kind, n.subject) for n in map(as_note, result.notes)
        ]


@pytest.mark.parametrize("name", RULES)
def test_two_rows_are_enough(name):
    task = Task([[0.0, 1.0, 5.0], [1.0, 0.0, 5.0]], [0, 1])
    assert empirical_similarity(task, task, name).ets == 1


@pytest.mark.parametrize("name", LEARNED_FROM_LABELS)
def test_xor_is_closer_to_quads_than_to_rotated_xor(name):
    gaps = []
    for seed in range(4):
        shapes = d.xor(), d.quads(), d.rotated_xor()
        tasks = [shape.sample(500, seed=3 * seed + i) for i, shape in enumerate(shapes)]
        _, quads, rotated = similarity_matrix(tasks, LEARNED_FROM_LABELS[name]).ets.iloc[0]
        gaps.append(quads - rotated)
    assert np.mean(gaps) > 0.05


@pytest.mark.parametrize("name", RULES)
def test_the_size_setting_runs_from_coarse_to_overpartitioning(name):
    target, source = d.xor().sample(300, seed=0), d.rotated_xor().sample(300, seed=1)
    source = Task(source.X, source.codes ^ (np.arange(300) % 10 == 0))
    coarse, fine = (
        empirical_similarity(target, source, f"{name}:{RULES[name].sizes[end]}") for end in (0, -1)
    )
    assert fine.cells.ts > coarse.cells.ts + 0.1
    assert as_rule(name) == RULES[name].build()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("svm", "rule must be one of"),
        ("tree:deep", "not a number"),
        ("tree:0", "max_depth"),
        ("knn:2.5", "whole number"),
        ("pruned:nan", "finite"),
        (DecisionTreeClassifier, "instance"),
        (rules.Tree, "instance"),
        (PCA(5), "could not be fitted"),
    ],
)
def test_a_bad_rule_is_refused(rule, message, pair):
    with pytest.raises(InputError, match=message):
        empirical_similarity(*pair, rule)
