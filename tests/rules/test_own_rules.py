"""A rule that a user writes gives the same answer however it is written."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from tasksim import InputError, Task, empirical_similarity, rules, similarity_matrix
from tasksim import distributions as d
from tasksim._base import as_note


@pytest.fixture(scope="module")
def pair():
    """XOR and Quads, moved so that the borders lie at 10."""
    samples = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    return [Task(task.X + 10, task.y, task.name) for task in samples]


def kinds(result):
    return {as_note(note).kind for note in result.notes}


def written_as(method, cells, base=object):
    members = {"fit": lambda self, X, y, seed=0: self, method: lambda self, X: cells(X)}
    return type("Mine", (base,), members)()


IDS = {
    "integers": lambda X: (X > 10) @ [1, 2],
    "floats": lambda X: (X > 10) @ [0.1, 0.2],
    "strings": lambda X: [f"{a} {b}" for a, b in X > 10],
    "tuples": lambda X: [tuple(row) for row in X > 10],
    "bits": lambda X: (X > 10).astype(int),
    "signs": lambda X: np.sign(X - 10),
    "in place": lambda X: np.subtract(X, 10, out=X) > 0,
}


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize(
    ("method", "base"),
    [("predict", object), ("apply", object), ("apply", BaseEstimator), ("transform", rules.Rule)],
)
def test_the_quadrants_are_found_under_any_method_and_ids(pair, method, base, ids):
    result = empirical_similarity(*pair, written_as(method, IDS[ids], base))
    assert (result.ets, len(result.cells)) == (1, 4)
    assert result.cells.ts == pytest.approx(1)


def test_a_subclass_of_a_tree_sees_the_users_values(pair):
    class Mine(DecisionTreeClassifier):
        def apply(self, X):
            return IDS["integers"](X)

    assert empirical_similarity(*pair, Mine()).cells.ts == pytest.approx(1)


@pytest.mark.parametrize("base", [object, rules.Rule])
def test_each_task_keeps_its_own_fit(base):
    class Threshold(base):
        steps = 3  # as in a pipeline, which this is not

        def fit(self, X, y, seed=0):
            self.cut = X[y == 0].max()
            return self

        def predict(self, X):
            return self.cut < X

    X = np.arange(100.0)[:, None]
    tasks = [Task(X, X[:, 0] >= cut) for cut in (50, 80)]
    assert empirical_similarity(*tasks, Threshold()).ets == 0.7
    assert similarity_matrix(tasks, Threshold()).ets.to_numpy().tolist() == [[1, 0.7], [0.8, 1]]


@pytest.mark.parametrize("forest", [RandomForestClassifier, GradientBoostingClassifier])
def test_each_tree_of_a_forest_is_a_partition(pair, forest):
    result = empirical_similarity(*pair, forest(n_estimators=3, max_depth=1))
    assert result.target_transformer.transform(pair[0].X).shape == (300, 3)


@pytest.mark.parametrize("rule", [LinearRegression(), written_as("predict", lambda X: X[:, 0])])
def test_predicted_quantities_are_cut_into_bands(pair, rule):
    assert len(empirical_similarity(*pair, rule).cells) == 8


class Hyperplanes:
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.normals = np.random.default_rng(self.random_state).normal(size=(2, 20))

    def predict(self, X):
        return (X - 10) @ self.normals > 0


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (Hyperplanes(), {"rule ignores labels"}),
        (KMeans(4, n_init=1), {"rule ignores labels"}),
        (written_as("transform", IDS["bits"], rules.Rule), {"rule ignores labels"}),
        (DecisionTreeClassifier(), set()),
        (GaussianNB(), set()),
    ],
)
def test_a_rule_that_ignores_labels_is_found_out(pair, rule, expected):
    for result in (empirical_similarity(*pair, rule), similarity_matrix(pair, rule)):
        assert kinds(result) - {"trivial target"} == expected


def test_a_rule_that_ignores_the_seed_is_found_out(pair):
    rng = np.random.default_rng(0)
    rule = written_as("predict", lambda X: (X - 10) @ rng.normal(size=(2, 20)) > 0)
    assert "rule not seeded" in kinds(empirical_similarity(*pair, rule))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (written_as("predict", lambda X: X[0]), r"Mine.predict .* 300 rows; got shape \(2,\)"),
        (written_as("apply", lambda X: None), r"Mine.apply .* got shape \(\)"),
        (written_as("cells", IDS["bits"], rules.Rule), "fit must return an object whose transform"),
    ],
)
def test_what_is_no_cell_is_refused(pair, rule, message):
    with pytest.raises(InputError, match=message):
        empirical_similarity(*pair, rule)
