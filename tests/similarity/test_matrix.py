import numpy as np
import pytest

from tasksim import InputError, Task, rules, similarity_matrix
from tasksim import distributions as d
from tasksim.similarity import _matrix
from tests.similarity.test_rule import turned
from tests.transfer.tasks import risk


def test_one_transformer_is_fitted_a_task():
    fitted = []

    class Counting(rules.Tree):
        def fit(self, X, codes, seed=0):
            fitted.append(len(X))
            return super().fit(X, codes, seed)

    similarity_matrix([d.xor().sample(n) for n in (50, 60, 70)], Counting())
    assert fitted == [50, 60, 70]


def test_rows_are_targets_and_columns_are_sources():
    X = np.arange(80.0)[:, None]
    halves, eighths = Task(X, X[:, 0] // 40, "halves"), Task(X, X[:, 0] // 10, "eighths")
    ets = similarity_matrix([halves, eighths]).ets
    assert (ets.index.name, ets.columns.name) == ("target", "source")
    assert ets.loc["halves", "eighths"] == 1
    assert ets.loc["eighths", "halves"] == 0.25


def test_repeated_names_are_made_distinct_and_progress_is_reported():
    X, steps = np.arange(8.0)[:, None], []
    tasks = [Task(X, X[:, 0] > 3, name) for name in ("a", "a", "a (2)")]
    result = similarity_matrix(tasks, progress=lambda *step: steps.append(step))
    assert result.to_dict()["tasks"] == ["a", "a (3)", "a (2)"]
    assert steps == [(1, 3), (2, 3), (3, 3)]


def test_a_target_whose_rule_predicts_one_class_is_noted():
    source = d.xor().sample(200)
    rare = Task(source.X, np.arange(200) % 40 == 0, "rare")
    result = similarity_matrix([rare, source], rules.Histogram(2))
    assert result.ets.iloc[0, 1] == 1
    assert [note.subject for note in result.notes if note.kind == "trivial target"] == ["rare"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tasks": []}, "at least two"),
        ({"tasks": [d.xor(), d.xor()]}, "sample"),
        ({"seed": -1}, "seed"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        similarity_matrix(**{"tasks": [d.xor().sample(20)] * 2} | options)


def test_ets_pays_nothing_for_similarity(monkeypatch):
    monkeypatch.setattr(_matrix, "rule_matrix", lambda *_: pytest.fail("It was measured."))
    assert similarity_matrix([risk(50, 1), risk(50, 2)]).ets.shape == (2, 2)


def test_planted_families_an_odd_one_a_reversed_one_and_noise():
    angles = {"a": 0, "b": 60, "c": 0, "d": 60, "e": 180, "odd": 120}
    tasks = [turned(angle, 300, k, name=name) for k, (name, angle) in enumerate(angles.items())]
    found = similarity_matrix([turned(0, 300, 9, noise=1e6, name="noise"), *tasks])
    assert found.families == [["a", "c", "e"], ["b", "d"], ["odd"], ["noise"]]
    assert (found.unplaced, found.measure_rules().swapped) == (["noise"], ["e"])
    assert found.swapped.loc["a"].tolist() == [False, False, False, False, False, True, True]
    assert found.similarity.loc[["a", "c"], ["b", "d"]].mean(axis=None) == pytest.approx(
        0.5, abs=0.15
    )
    assert found.similarity_low.loc["a", "b"] < found.similarity_high.loc["a", "b"] < 0.8
    assert found.to_dict()["similarity_high"][0] == [1] * 7


@pytest.mark.parametrize("first", [100, 500])
def test_sites_too_small_to_compare_in_pairs_make_one_family(first):
    found = similarity_matrix([turned(0, 20, first + k, noise=1.5) for k in range(12)])
    assert (found.similarity_low == 0).to_numpy().mean() > 0.3
    assert len(found.families[0]) + len(found.unplaced) == 12
    assert len(found.unplaced) <= 1


def test_sites_of_noise_make_no_family():
    found = similarity_matrix([turned(0, 40, k, noise=1e6) for k in range(6)])
    assert len(found.unplaced) == len(found.families) == 6
