"""The kernel estimators as scikit-learn's users meet them."""

import json

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from tasksim import InputError, Task
from tasksim._base._output import to_json
from tasksim.multitask import KernelClassifier, KernelRegressor, kernel_gains, similarity_prior
from tests.multitask.notes import kinds

QUICK = {"gamma": 0.5, "regularisation": 0.01}
FOLDS = KFold(3, shuffle=True, random_state=0)


def opposed(sizes=(40, 40, 40), seed=0):
    """Tasks a and b agree, and c is their opposite."""
    X = np.random.default_rng(seed).normal(size=(sum(sizes), 2))
    task = np.repeat(list("abc"), sizes)
    return X, np.where((X[:, 0] > 0) ^ (task == "c"), "yes", "no"), task


def thirds(rows, labels, seed):
    X = np.random.default_rng(seed).uniform(size=(rows, 2))
    return Task(X, np.array(labels)[(3 * X[:, 0]).astype(int)], "".join(labels))


@pytest.mark.parametrize("kind", [KernelClassifier, KernelRegressor])
def test_scikit_learn_checks(kind):
    for estimator, check in estimator_checks_generator(kind(cv=2, gamma=0.1)):
        if "array_api" not in repr(check):  # needs SciPy to be started in another mode
            check(estimator)


@pytest.mark.parametrize("structure", ["learned", "similarity", "graph", "clustered"])
def test_signs_are_found(structure):
    X, y, task = opposed()
    model = KernelClassifier(structure, gamma=0.2).fit(X, y, task=task)
    assert model.task_matrix_[0, 1] > 0 > model.task_matrix_[0, 2]
    X, y, task = opposed(seed=1)
    assert model.score(X, y, task=task) > 0.9


def test_metadata_routing_reaches_fit_predict_and_score():
    X, y, task = opposed()
    pipeline = make_pipeline(StandardScaler(), KernelClassifier(**QUICK))
    grid = {"kernelclassifier__structure": ["pooled", "independent"]}
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, grid, cv=FOLDS).fit(X, y, task=task)
        assert np.mean(search.best_estimator_.predict(X, task=task) == y) > 0.9
    assert search.best_params_ == {"kernelclassifier__structure": "independent"}


def test_task_column_works_with_any_scorer():
    X, y, task = opposed()
    frame = pd.DataFrame({"site": task, "u": X[:, 0], "v": X[:, 1]})
    columns = make_column_transformer(
        (StandardScaler(), ["u", "v"]), remainder="passthrough", verbose_feature_names_out=False
    ).set_output(transform="pandas")
    pipeline = make_pipeline(columns, KernelClassifier(task_column="site", **QUICK))
    grid = {"kernelclassifier__structure": ["pooled", np.eye(3)]}
    assert (
        GridSearchCV(pipeline, grid, cv=FOLDS, scoring="roc_auc").fit(frame, y).best_score_ > 0.95
    )


def test_task_column_of_an_array_matches_a_labelled_matrix():
    X, y, task = opposed()
    ids = np.unique(task, return_inverse=True)[1] + 1
    A = pd.DataFrame(np.diag([3.0, 9.0, 1.0, 2.0]), [3, 7, 1, 2], [3, 7, 1, 2])
    model = KernelClassifier(A, task_column=-1, **QUICK).fit(np.c_[X, ids], y)
    assert np.diag(model.task_matrix_).tolist() == [1, 2, 3]
    plain = KernelClassifier(np.diag([1, 2, 3]), **QUICK).fit(X, y, task=task)
    assert model.decision_function(np.c_[X, ids]) == pytest.approx(plain.decision_function(X, task))


@pytest.mark.parametrize("labels", ["bca", "xyz"])
def test_many_classes_are_matched_whatever_their_names(labels):
    tasks, fresh = (
        [thirds(150, list("abc"), 0), thirds(45, list(labels), 1)],
        thirds(300, list(labels), 2),
    )
    X, y = np.vstack([t.X for t in tasks]), np.concatenate([t.y for t in tasks])
    model = KernelClassifier("similarity", **QUICK).fit(X, y, task=[0] * 150 + [1] * 45)
    assert [model.prior_.columns["1"][label] for label in labels] == [0, 1, 2]
    assert model.score(fresh.X, fresh.y, task=1) > 0.9


def test_one_class_task_borrows_the_other_class():
    X, y, task = opposed((80, 6, 0))
    X[task == "b", 0], y[task == "b"] = -np.abs(X[task == "b", 0]), "no"
    model = KernelClassifier("mean", coupling=100, **QUICK).fit(X, y, task=task)
    assert model.predict([[-1, 0], [1, 0]], task="b").tolist() == ["no", "yes"]


@pytest.mark.parametrize("structure", ["learned", "similarity", "clustered", "mean"])
def test_tasks_of_one_row_and_constant_columns(structure):
    model = KernelRegressor(structure).fit(np.ones((3, 2)), [1, 2, 3], task=[7, 8, 9])
    low, middle, high = model.predict(np.ones((3, 2)), task=[7, 8, 9])
    assert 1 <= low <= middle <= high <= 3
    assert middle == pytest.approx(2, abs=0.01)


def test_regression_ignores_units():
    X, _, task = opposed()
    y, model = np.sin(X[:, 0]) + (task == "c"), KernelRegressor("mean", gamma=0.5)
    plain = model.fit(X, y, task=task).predict(X, task=task)
    scaled = model.fit(X * 1e6 + 1e9, y * 1e-5 + 3, task=task).predict(X * 1e6 + 1e9, task=task)
    assert (scaled - 3) * 1e5 == pytest.approx(plain, abs=1e-5)


def test_unseen_task_is_refused_or_averaged():
    X, y, task = opposed()
    model = KernelClassifier(**QUICK).fit(X, y, task=task)
    with pytest.raises(InputError, match=r"'z' was not seen.*'a'.*'c'.*unseen='average'"):
        model.predict(X, task="z")
    with pytest.raises(InputError, match="needs each row's task"):
        model.predict(X)
    mean = np.mean([model.decision_function(X, task=name) for name in "abc"], axis=0)
    assert model.set_params(unseen="average").decision_function(X, "z") == pytest.approx(mean)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": 2 - np.eye(3)}, "not positive semi-definite.*-1"),
        ({"structure": np.tri(3)}, "not symmetric"),
        ({"structure": np.eye(2)}, "each of the 3 tasks"),
        ({"structure": [[1, 0], [0]]}, "square matrix"),
        ({"structure": np.full((3, 3), np.nan)}, "NaN"),
        ({"structure": np.zeros((3, 3))}, "all zeros"),
        ({"structure": pd.DataFrame(np.eye(3))}, "no entry for the task 'a'"),
        ({"structure": "learnt"}, "'learned'"),
        ({"structure": None}, "'learned'"),
        ({"structure": "clustered", "clusters": [0, 1]}, "each of the 3 tasks"),
        ({"structure": "clustered", "clusters": [0, 1, 1], "coupling": (1, 2)}, "or three"),
        ({"structure": "mean", "coupling": -1}, "coupling"),
        ({"penalty": "prior", "prior": np.ones((3, 3))}, "singular"),
        ({"regularisation": 0}, "above 0"),
        ({"kernel": lambda X, Z: X}, "a column for each row"),
        ({"task_column": "site"}, "not both"),
    ],
)
def test_bad_parameters(options, message):
    X, y, task = opposed()
    with pytest.raises(InputError, match=message):
        KernelClassifier(**QUICK | options).fit(X, y, task=task)


def test_bad_rows():
    X, y, task = opposed()
    for arguments, message in [
        ((X, y, task[:5]), "each of the 120 rows"),
        ((X, y, [None, *task[1:]]), "missing in 1 of"),
        ((X, y, [np.nan, *task[1:].tolist()]), "missing in 1 of"),
        ((X, y[:5], task), "y has 5"),
        ((X * np.nan, y, task), "NaN"),
        ((X, np.ones(120), task), "one class"),
    ]:
        with pytest.raises(InputError, match=message):
            KernelClassifier().fit(*arguments)


def test_unfinished_descent_warns():
    with pytest.warns(ConvergenceWarning):
        KernelClassifier(max_iter=1, **QUICK).fit(*opposed())


def test_gains_show_a_loss_too():
    X, y, ids = opposed((100, 100, 100))
    tasks = [Task(X[ids == name], y[ids == name], name) for name in "cab"]
    steps = []
    result = kernel_gains(
        tasks, structure="pooled", progress=lambda *step: steps.append(step), **QUICK
    )
    assert result.table.index.tolist() == ["c", "a", "b"]
    assert result.table.loc["c", "gain_high"] < -0.5
    assert result.gain_low < result.gain < result.gain_high < 0
    assert json.loads(to_json(result.to_dict()))["tasks"][0]["train_rows"] == 70
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]


def test_gains_take_a_prior_over_differently_named_classes():
    train = [thirds(150, list("abc"), 0), thirds(45, list("zxy"), 1)]
    test = [thirds(200, list("abc"), 2), thirds(200, list("zxy"), 3)]
    result = kernel_gains(
        train, test, structure="similarity", prior=similarity_prior(train), **QUICK
    )
    assert result.table["together"].min() > 0.9
    assert ("classes in order", "") in kinds(result.notes)


def test_landmine_gains_and_shows_its_terrains(real_data):
    from sklearn.metrics import roc_auc_score

    frame = pd.read_csv(real_data / "landmine" / "landmine.csv")
    train = frame.groupby("task").sample(40, random_state=0)
    test, areas = frame.drop(train.index), {}
    for structure in ("independent", "learned"):
        model = KernelClassifier(structure, task_column="task", rank=40)
        model.fit(train.drop(columns="label"), train["label"])
        scored = test.assign(score=model.decision_function(test.drop(columns="label")))
        areas[structure] = np.mean(
            [roc_auc_score(g.label, g.score) for _, g in scored.groupby("task")]
        )
    assert areas["learned"] >= areas["independent"] + 0.05
    A = model.task_matrix_
    assert min(A[:15, :15].mean(), A[15:, 15:].mean()) > 1.1 * A[:15, 15:].mean()
