import io
import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from tasksim import InputError, NewRowsWarning, Task
from tasksim.transfer import TransferClassifier, TransferRegressor, _members
from tasksim.transfer._outcomes import Numbers, Scale
from tasksim.transfer._stacking import Stack
from tests.transfer.tasks import measured, risk, square


@pytest.mark.slow
@pytest.mark.parametrize("estimator", [TransferClassifier(), TransferRegressor()])
def test_scikit_learn_checks(estimator, monkeypatch):
    monkeypatch.setattr(_members, "_FOLD_TREES", 2)
    monkeypatch.setattr(_members, "_FINAL_TREES", 4)
    check_estimator(estimator, on_skip=None)


def test_class_probabilities_are_at_the_real_shares_and_predict_proba_at_even_ones():
    target, new = risk(150, 0, level=-2.5), risk(3000, 1, level=-2.5)
    model = TransferClassifier([risk(500, seed) for seed in (2, 3)]).fit(target.X, target.y)
    event, chances = new.y == "yes", model.class_probabilities(new.X)["yes"]
    assert chances.mean() == pytest.approx(event.mean(), abs=0.04)
    assert np.mean((chances - event) ** 2) < 0.8 * event.var()
    assert model.balanced_
    assert model.predict_proba(new.X)[:, 1].mean() > chances.mean() + 0.1


@pytest.mark.filterwarnings("ignore::tasksim.NewRowsWarning")
def test_a_class_that_only_a_source_has_is_predicted_where_the_others_correspond():
    def species(names, seed):
        rng = np.random.default_rng(seed)
        y = rng.choice(list(names), 120)
        return Task(rng.normal(size=(120, 2)) + 6 * np.c_[y == "b", y == "c"], y)

    target, new = species("ab", 0), species("abc", 1)
    model = TransferClassifier(species("abc", 2)).fit(target.X, target.y)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.score(new.X, new.y) > 0.95


def test_classes_that_share_names_by_accident_add_none():
    target, quads = square("xor", 40, 0), square("quads", 300, 1)
    model = TransferClassifier(quads).fit(target.X, (target.y == "same").astype(int))
    assert model.classes_.tolist() == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize(("level", "scale"), [(0, 1), (1e6, -300)])
def test_the_regressor_borrows_across_units_and_its_interval_holds(level, scale):
    target, new = measured(60, 0), measured(2000, 1)
    source = measured(500, 2)
    model = TransferRegressor(source.relabel(level + scale * source.y)).fit(target.X, target.y)
    alone = TransferRegressor().fit(target.X, target.y)
    assert model.score(new.X, new.y) > alone.score(new.X, new.y) + 0.05
    low, high = model.predict_interval(new.X).to_numpy().T
    assert np.mean((low <= new.y) & (new.y <= high)) == pytest.approx(0.9, abs=0.07)


@pytest.mark.parametrize("zeros", [0, 0.7])
def test_amounts_are_never_negative_and_their_intervals_hold_at_every_size(zeros):
    def costs(rows, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, 3))
        y = np.exp(X[:, 0] + rng.normal(0, 0.4, rows)) * (rng.random(rows) > zeros)
        return Task(X, y, outcome="number")

    target, new = costs(120, 0), costs(2000, 1)
    model = TransferRegressor(costs(500, 2)).fit(target.X, target.y)
    predicted, (low, high) = model.predict(new.X), model.predict_interval(new.X).to_numpy().T
    assert predicted.min() > 0 <= low.min()
    held = ((low <= new.y) & (new.y <= high))[np.argsort(predicted)].reshape(5, -1).mean(axis=1)
    assert held.min() > 0.8


def test_a_blend_of_amounts_does_not_overshoot_its_members():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = rng.poisson(np.exp(1.5 * x)).astype(float)
    outcome = Numbers.of(y, Scale.of(y, amounts=True))
    timid = np.repeat(x[:, None, None] / 2, 2, axis=2)  # invites weights that sum to about 3
    stack = Stack(timid, outcome, 300, np.array([0.5, 0.5]), np.zeros(1))
    usual, extreme = stack.scores(np.array([[[0.0, 0.0]], [[4.0, 4.0]]]))[:, 0]
    assert extreme - usual == pytest.approx(4)
    assert np.exp(stack.scores(timid)).mean() == pytest.approx(outcome.y.mean(), rel=0.1)


def test_intervals_widen_where_the_noise_does_though_the_mean_is_level():
    def noisy(rows, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, 2))
        return Task(X, X[:, 0] + rng.normal(0, np.where(X[:, 1] > 0, 1, 0.2)), outcome="number")

    target = noisy(80, 0)
    model = TransferRegressor(noisy(500, 1)).fit(target.X, target.y)
    low, high = model.predict_interval([[0, -1], [0, 1]]).to_numpy().T
    assert high - low == pytest.approx(3.29 * np.array([0.2, 1]), rel=0.3, abs=0.4)


def test_every_source_that_is_given_is_used_and_noise_does_no_harm():
    target, new, noise = risk(80, 0), risk(2000, 1), risk(400, 2)
    noise = noise.relabel(np.random.default_rng(0).permutation(noise.y), "noise")
    model = TransferClassifier(noise).fit(target.X, target.y)
    alone = TransferClassifier().fit(target.X, target.y)
    assert 0 < model.weights_["noise"] < 0.2
    assert model.score(new.X, new.y) > alone.score(new.X, new.y) - 0.02


def test_a_model_that_only_guesses_says_so():
    noise = square("noise", 300, 0)
    assert [note.kind for note in TransferClassifier().fit(noise.X, noise.y).caveats_] == [
        "guessing"
    ]


def test_one_wild_outcome_does_not_spoil_the_other_predictions():
    target, new = measured(100, 0), measured(500, 1)
    spoilt = TransferRegressor().fit(target.X, np.r_[1e12, target.y[1:]])
    assert spoilt.score(new.X, new.y) > 0


def test_units_of_columns_change_no_prediction():
    target, source, new = risk(60, 0), risk(200, 1), risk(100, 2)

    def chances(change):
        model = TransferClassifier(Task(change(source.X), source.y)).fit(change(target.X), target.y)
        return model.class_probabilities(change(new.X))

    pd.testing.assert_frame_equal(
        chances(lambda X: X), chances(lambda X: X * 1e-9 + 1e-6), atol=0.02
    )


def test_a_users_estimator_joins_in_and_must_suit_the_outcome():
    def ring(rows, seed):
        X = np.random.default_rng(seed).normal(size=(rows, 6))
        return Task(X, (X**2).sum(axis=1) > 5.35)

    target, new = ring(140, 0), ring(1000, 1)
    scores = [
        TransferClassifier(estimator=own).fit(target.X, target.y).score(new.X, new.y)
        for own in (None, SVC(C=10))
    ]
    assert scores[1] > scores[0] + 0.03
    with pytest.raises(InputError, match="scikit-learn classifier"):
        TransferClassifier(estimator=Ridge()).fit(target.X, target.y)


def test_a_model_without_rows_holds_none_and_predicts_the_same():
    target, source = risk(60, 0), risk(300, 1)
    model = TransferClassifier(source).fit(target.X, target.y)
    joblib.dump(model.without_rows(), file := io.BytesIO())
    values = np.concatenate([task.X.to_numpy().ravel() for task in (target, source)])

    def found(content):
        return np.mean([value.tobytes() in content for value in values[::7]])

    assert found(pickle.dumps(model)) > 0.8
    assert found(file.getvalue()) < 0.05  # a median or an end of a range may be some row's value
    loaded = joblib.load(io.BytesIO(file.getvalue()))
    assert np.array_equal(loaded.predict_proba(target.X), model.predict_proba(target.X))


def test_gaps_that_are_usual_in_the_target_draw_no_warning():
    def patchy(task):
        return Task(task.X.assign(b=task.X.b.where(task.X.f > 0.5)), task.y, task.name)

    model = TransferClassifier([risk(400, 1)]).fit(patchy(risk(60, 0)).X, risk(60, 0).y)
    new = patchy(risk(200, 2)).X
    with warnings.catch_warnings(action="error", category=NewRowsWarning):
        model.predict(new)
    with pytest.warns(NewRowsWarning, match="'b' has no value"):
        model.predict(new.assign(b=np.nan))
