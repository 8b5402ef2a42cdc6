import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB

import tasksim
from tasksim import InputError, Task
from tasksim._base._output import to_json
from tasksim._tasks import prepare
from tasksim.transfer import Recommendation, _wording
from tasksim.transfer._errors import gain_interval
from tasksim.transfer._problem import _outlier_warning
from tests.transfer.tasks import measured, risk, square


def shuffled(task, name="noise"):
    return task.relabel(np.random.default_rng(0).permutation(task.y), name)


@pytest.fixture(scope="module")
def clinics():
    other = risk(300, 4)
    unrelated = Task(other.X, np.where(other.X.f > 0, "yes", "no"), "Bath")
    sources = [risk(300, 1, "Leeds"), risk(300, 2, "York"), shuffled(risk(300, 3)), unrelated]
    return tasksim.compare(risk(50, 0, "Hull"), sources)


def test_like_sources_are_used_together_and_the_others_are_left_out(clinics):
    found, new = clinics.recommendation, risk(3000, 9)
    assert set(found.sources) == set(found.weights) == {"Leeds", "York"}
    assert found.verdict == "helps"
    assert found.left_out["noise"].kind == "noise"
    assert clinics.headline.startswith(f"Learn from {' and '.join(found.sources)} together: ")
    assert clinics.headline.endswith(" Leave out noise and Bath.")
    assert found.error == pytest.approx(found.error_alone - found.gain)
    assert clinics.details["used"].to_dict() == {
        name: name in found.sources for name in clinics.table.index
    }
    model, alone = clinics.model(), clinics.model([])
    assert set(model.weights_) == {"Leeds", "York"}
    assert 0 < model.score(new.X, new.y) - alone.score(new.X, new.y) < found.gain_high
    score = balanced_accuracy_score if clinics.balanced else accuracy_score
    wrong = 1 - score(new.y, model.predict(new.X))
    assert found.error_low < wrong < found.error_high < found.error_low + 0.25


@pytest.mark.parametrize("z", [-3, -1, 0.5, 1.5, 1.8, 4])
def test_a_gains_interval_excludes_zero_when_its_chance_does(z):
    low, high = gain_interval(0.02 * z, 0.02, stats.norm.cdf(z))
    assert (low > 0, high < 0) == (z > 1.645, z < -1.645)
    assert gain_interval(0.02 * z, 0.02, 0.8 * stats.norm.cdf(z))[0] <= 0


def test_the_chart_draws_the_headlines_errors_with_their_own_intervals(clinics):
    found, (alone, recommended, *singly) = clinics.recommendation, clinics.plot().data
    assert recommended.x == (found.error_low, found.error, found.error_high)
    assert alone.x[0] < alone.x[1] == found.error_alone < alone.x[2]
    assert [line.x[1] for line in singly] == clinics.details.query("used")[
        "expected_error"
    ].tolist()
    assert all(why in clinics.details["reason"][name] for name, why in found.left_out.items())


def test_many_sites_too_small_to_learn_from_are_pooled():
    result, new = tasksim.compare(risk(25, 0), [risk(20, n) for n in range(1, 16)]), risk(2000, 99)
    assert len(result.recommendation.sources) == 15
    assert result.model().score(new.X, new.y) > 0.75


def test_baselines_are_on_the_same_folds_and_in_the_json(clinics):
    baselines = clinics.baselines
    assert baselines.loc["tasksim, target alone", "error"] == clinics.table["error_alone"].iloc[0]
    assert baselines["auc"].between(0.6, 1).all()
    fields = json.loads(to_json(clinics.to_dict()))
    assert "random forest, pooled" in [row["model"] for row in fields["baselines"]]
    assert fields["recommendation"]["sources"] == list(clinics.recommendation.sources)


@pytest.mark.slow
def test_swapped_labels_are_matched_and_reported():
    source = risk(400, 1)
    swapped = source.relabel(np.where(source.y == "yes", "no", "yes"), "swapped")
    result, new = tasksim.compare(risk(50, 0), swapped, estimator=GaussianNB()), risk(1000, 2)
    assert result.recommendation.sources == ("swapped",)
    assert any("reads 'yes' as 'no' and 'no' as 'yes'" in note for note in result.notes)
    assert result.model().score(new.X, new.y) > 0.75
    assert "your estimator, target alone" in result.baselines.index


def test_a_narrow_source_changes_nothing_for_the_target_alone(clinics):
    narrow = risk(200, 1)
    result = tasksim.compare(risk(50, 0), Task(narrow.X[["a", "b"]], narrow.y, "narrow"))
    assert result.recommendation.measured_error_alone == clinics.recommendation.measured_error_alone
    assert result.details["score_with"]["narrow"] > 0.8


def test_a_target_with_rows_enough_is_told_what_size_would_have_gained():
    def line(rows, seed):
        X = np.random.default_rng(seed).normal(size=(rows, 12))
        return Task(X, X.sum(axis=1) > 0, f"{rows} rows")

    result = tasksim.compare(line(1200, 0), line(200, 1))
    assert result.recommendation.helped_up_to in (30, 100, 300)
    assert "rows enough" in result.headline + result.advice


@pytest.mark.slow
@pytest.mark.parametrize("y", [None, ["yes"] * 40])
def test_a_target_without_two_classes_gets_the_sources_model_and_a_caveat(y):
    sources, new = [risk(250, 1), risk(250, 2), shuffled(risk(100, 3))], risk(2000, 4)
    result = tasksim.compare(Task(risk(40, 0).X, y, "new"), sources)
    assert not result.measured
    assert set(result.recommendation.sources) == {"site 1", "site 2"}
    error = 1 - result.model().score(new.X, new.y)
    assert result.recommendation.error == pytest.approx(error, abs=0.06)
    assert result.recommendation.error_low < error < result.recommendation.error_high
    assert "NaN" not in to_json(result.to_dict())
    with pytest.raises(InputError, match="needs labels"):
        result.learning_curve()


def test_a_numeric_target_gets_rmse_in_its_units_and_borrows_a_class_sources_cells():
    target = measured(50, 0)
    sources = [risk(500, 1, "classes"), shuffled(measured(100, 2))]
    result = tasksim.compare(target.relabel(1000 * target.y), sources)
    found = result.recommendation
    assert found.sources == ("classes",)
    assert "RMSE falls from about" in result.headline
    assert found.score == pytest.approx(1 - found.measured_error**2 / np.var(1000 * target.y))
    assert list(result.scores) == ["logme"]
    assert list(result.explain().mix) == ["mean", "spread"]


def test_groups_are_held_out_from_the_target_and_from_every_source():
    rng = np.random.default_rng(0)
    people, labels = rng.normal(size=(60, 4)), rng.permutation(60) % 2

    def visits(name):
        who = np.repeat(np.arange(60), 3)
        return Task(people[who] + rng.normal(0, 0.05, (180, 4)), labels[who], name, groups=who)

    result = tasksim.compare(visits("first"), visits("second"))
    assert result.table[["error_alone", "error_with"]].min(axis=None) > 0.3
    assert result.recommendation.verdict != "helps"


def test_with_times_a_source_from_the_future_teaches_nothing():
    target, source = square("xor", 60, 0), square("xor", 200, 1)
    timed = Task(target.X, target.y, "now", times=np.arange(60))
    later, earlier = (
        Task(source.X, source.y, name, times=start + np.arange(200))
        for name, start in (("later", 100), ("earlier", -300))
    )
    found = tasksim.compare(timed, [later, earlier]).recommendation
    assert found.sources == ("earlier",)
    assert "later than the target's" in found.left_out["later"]


def test_text_is_learned_and_explained_by_its_words():
    rng = np.random.default_rng(0)
    filler = [f"w{number}" for number in range(200)]
    frame = pd.DataFrame({"site": ["a"] * 30 + ["b"] * 200, "y": rng.permutation(230) % 2})
    frame["text"] = [" ".join([*rng.choice(filler, 6), ["dull", "great"][y]]) for y in frame["y"]]
    result = tasksim.compare(*tasksim.read_tasks(frame, "y", by="site", text="text"))
    assert result.recommendation.measured_error < 0.05
    why, found = result.explain(), tasksim.differences(*result.tasks)
    assert why.cells["conditions"].str.fullmatch("the text has (no )?“(great|dull)”").all()
    assert found.columns["condition"]["text"].startswith("text has “")
    assert why.outside == found.outside


def test_flags_are_one_set_of_labels_however_a_task_spells_them():
    X = np.random.default_rng(0).normal(size=(90, 2))
    target = Task(X[:30], np.where(X[:30, 0] > 0, "yes", "no"), "a")
    source = Task(X[30:], (X[30:, 0] > 0).astype(int), "b")
    spelled = prepare([target.relabel(None), target, source], 0).tasks[2]
    assert spelled.y.tolist() == ["yes" if flag else "no" for flag in source.y]
    assert spelled.notes[-1].kind == "respelled labels"
    assert tasksim.differences(target, source).labels == ()


def test_an_outlier_that_decides_the_rmse_is_warned_of():
    X = np.arange(40.0)[:, None]
    assert not _outlier_warning(Task(X, X[:, 0], outcome="number"))
    (warning,) = _outlier_warning(Task(X, [*X[1:, 0], 1e9], outcome="number"))
    assert warning.kind == "extreme outcomes"


def test_the_headline_has_the_interval_and_is_no_bolder_than_the_evidence():
    units = _wording.Units(numeric=False, balanced=False)
    found = Recommendation(("A",), {"A": 1}, 0.28, 0.7, 0.31, error_low=0.2, error_high=0.37)
    unclear = _wording.headline(found, "T", units, guessing=False)
    helps = _wording.headline(replace(found, verdict="helps"), "T", units, guessing=False)
    assert all("28% (90% interval 20% to 37%)" in sentence for sentence in (unclear, helps))
    assert ("falls" in helps, "falls" in unclear) == (True, False)


def test_labels_that_only_come_in_spells_are_stated_to_be_a_guess():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 3)).cumsum(axis=0), rng.integers(2, size=40).repeat(10)
    result = tasksim.compare(Task(X[::2], y[::2], "even"), Task(X[1::2], y[1::2], "odd"))
    assert result.warnings
    assert result.recommendation.verdict == result.table["verdict"].iloc[0] == "unclear"
    assert result.recommendation.error == pytest.approx(0.5, abs=0.05)
