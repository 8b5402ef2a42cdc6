import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tasksim import InputError, Task
from tasksim.multitask import NetworkClassifier, network_gains, toy_family
from tasksim.multitask._gradients._aggregate import AGGREGATORS
from tasksim.multitask._gradients._network import MultiHeadNetwork
from tasksim.multitask._split import split_tasks
from tests.multitask.notes import kinds


def stack(sizes=(60, 60, 60)):
    """Tasks a and b cut the first column with opposite labels; c has three classes."""
    X = np.random.default_rng(0).uniform(-1, 1, (sum(sizes), 2))
    task = np.repeat(list("abc"), sizes)
    cut = np.where((X[:, 0] > 0) == (task == "a"), "yes", "no")
    return X, np.where(task == "c", np.digitize(X[:, 1], [-0.3, 0.3]).astype(str), cut), task


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    network = MultiHeadNetwork([3, 4, 5], np.array([[True, True, False], [True] * 3]), rng)
    network.heads[:] = rng.normal(size=network.heads.shape)
    batch = rng.normal(size=(2, 6, 3)), rng.integers(2, size=(2, 6)), rng.random((2, 6))
    _, trunk, heads = network.gradients(*batch)

    def differences(weights):
        def losses(values):
            weights.flat = values
            return network.gradients(*batch)[0]

        return approx_fprime(weights.flatten(), losses)

    assert_allclose(trunk, differences(network.trunk), atol=1e-5)
    assert_allclose(heads.ravel(), differences(network.heads).sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("method", AGGREGATORS)
def test_learns_tasks_of_unequal_sizes_with_their_own_classes(method):
    X, y, task = stack((25, 600, 150))
    model = NetworkClassifier(method, max_iter=100).fit(X, y, task=task)
    for name in "abc":
        assert model.score(X[task == name], y[task == name], task=name) > 0.9
    probabilities = pd.DataFrame(model.predict_proba(X, task="a"), columns=model.classes_)
    assert_allclose(probabilities["yes"] + probabilities["no"], 1)


def test_the_baseline_does_not_depend_on_the_method_or_on_other_tasks_labels():
    X, y, task = stack()
    scrambled = np.where(task == "b", np.roll(y, 1), y)
    first, second = (
        NetworkClassifier(method, structure="independent", max_iter=20).fit(X, labels, task=task)
        for method, labels in [("nash", y), ("mgda", scrambled)]
    )
    assert_allclose(first.predict_proba(X, task="a"), second.predict_proba(X, task="a"))
    assert first.groups_ == [["a"], ["b"], ["c"]]
    assert np.isnan(first.cosines_[0, 1])


def test_a_shared_trunk_beats_single_task_networks_on_related_tasks():
    result = network_gains(*split_tasks(toy_family(440), 40), max_iter=100)
    assert result.gain_low > 0


def test_gains_follow_the_order_of_the_tasks_whatever_their_labels():
    X, y, task = stack()
    tasks = [Task(X[task == name], y[task == name], name) for name in "cba"]
    tasks.append(Task(X[:9], np.full(9, 7), "constant"))
    prior = np.eye(4) + np.diag([1, 0, 0], 1) + np.diag([1, 0, 0], -1)
    result = network_gains(tasks, structure="similarity", prior=prior, max_iter=60)
    assert result.groups == [["c", "b"], ["a"]]
    assert result.table.together.min() > 0.8
    assert result.table.gain["a"] == 0
    assert ("one class", "constant") in kinds(result.notes)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["cosines"][0][2] is None


def test_similarity_decides_who_shares_a_trunk():
    X, y, task = stack((150, 150, 150))
    model = NetworkClassifier(structure="similarity", threshold=0.5, max_iter=1)
    assert model.fit(X, y, task=task).groups_ == [["a", "b"], ["c"]]
    not_psd = pd.DataFrame([[1, -1, 0.6], [-1, 1, 0], [0.6, 0, 1]], list("cab"), list("cab"))
    assert model.set_params(prior=not_psd).fit(X, y, task=task).groups_ == [["a", "c"], ["b"]]


@pytest.mark.parametrize("structure", ["shared", "similarity", "independent"])
def test_a_one_class_task_predicts_its_class_and_joins_no_trunk(structure):
    X, y, task = stack()
    y[task == "b"] = "no"
    model = NetworkClassifier(structure=structure, max_iter=5).fit(X, y, task=task)
    assert set(model.predict(X, task="b")) == {"no"}
    assert sorted(name for group in model.groups_ for name in group) == ["a", "c"]


def test_an_unseen_task_is_refused_or_averaged():
    X, y, task = stack()
    model = NetworkClassifier(max_iter=5).fit(X, y, task=task)
    with pytest.raises(InputError, match="'d' was not seen"):
        model.predict(X, task="d")
    mean = np.mean([model.predict_proba(X, task=name) for name in "abc"], axis=0)
    assert_allclose(model.set_params(unseen="average").predict_proba(X, task="d"), mean)


def test_task_ids_come_by_routing_or_in_a_column():
    X, y, task = stack()
    folds = KFold(2, shuffle=True, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), NetworkClassifier())
        routed = GridSearchCV(pipeline, {"networkclassifier__max_iter": [1, 40]}, cv=folds)
        routed.fit(X, y, task=task)
        assert routed.best_estimator_.predict_proba(X, task=task).shape == (180, 5)
    frame = pd.DataFrame({"u": X[:, 0], "site": task, "v": X[:, 1]})
    search = GridSearchCV(NetworkClassifier(task_column="site"), {"max_iter": [1, 40]}, cv=folds)
    search.fit(frame, y)
    assert search.best_score_ == pytest.approx(routed.best_score_)
    assert search.best_score_ > 0.85
    assert (pickle.loads(pickle.dumps(search)).predict(frame) == search.predict(frame)).all()


def test_passes_scikit_learns_checks():
    results = check_estimator(NetworkClassifier(max_iter=15), on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "sum"}, "method must be one of"),
        ({"hidden_layer_sizes": ()}, "no trunk"),
        ({"hidden_layer_sizes": (4, 0)}, "hidden_layer_sizes must be a whole number"),
        ({"prior": np.eye(3)}, "structure='similarity'"),
        ({"learning_rate": 1e200}, "diverged"),
    ],
)
def test_refuses_bad_settings(options, message):
    with pytest.raises(InputError, match=message):
        NetworkClassifier(**options).fit(*stack())
