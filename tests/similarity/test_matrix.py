import numpy as np
import pytest

from tasksim import InputError, Task, rules, similarity_matrix
from tasksim import distributions as d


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
