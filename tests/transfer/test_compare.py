import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import tasksim
from tasksim import InputError, Task, rules
from tasksim._base import as_note, to_json
from tasksim.similarity import rule_similarity
from tests.transfer.tasks import square

COLUMNS = (
    "ets ets_chance similarity similarity_low similarity_high error_alone error_with "
    "transfer_efficiency verdict"
)


def noted(result, kind):
    return [note for note in result.notes if as_note(note).kind == kind]


@pytest.fixture(scope="module")
def tasks():
    rng = np.random.default_rng(0)
    made = [square("xor", 60, 0), square("noise", 200, 1), square("quads", 300, 2)]
    return [
        Task(t.X.assign(**{c: rng.random(len(t)) for c in "cdefgh"}), t.y, t.name) for t in made
    ]


@pytest.fixture(scope="module")
def result(tasks):
    return tasksim.compare(tasks[0], tasks[1:])


def test_quads_help_xor_and_noise_does_not(result, tasks):
    table = result.table
    assert list(table) == COLUMNS.split()
    assert table["verdict"].to_dict() == {"quads": "helps", "noise": "unclear"}
    assert result.best == table.index[0] == "quads"
    assert result.headline.startswith("Learn from quads: error falls from about ")
    assert table.loc["quads", "similarity"] == rule_similarity(tasks[0], tasks[2]).value
    assert result.similarities["noise"].cannot_tell
    assert np.allclose(table["transfer_efficiency"], table["error_with"] / table["error_alone"])
    for source in tasks[1:]:
        assert table.loc[source.name, "ets"] == tasksim.empirical_similarity(tasks[0], source).ets
    assert json.loads(to_json(result.to_dict()))["sources"][0]["name"] == "quads"


def test_the_model_is_a_classifier_of_raw_columns_and_own_labels(result, tasks):
    new = square("xor", 300, 5)
    rows = new.X.assign(**dict.fromkeys("hgfedc", 0.5), extra="ignored").iloc[:, ::-1]
    model = pickle.loads(pickle.dumps(result.model()))
    assert model.score(rows, new.y) > 0.95 > result.model("xor").score(rows, new.y)
    assert set(model.predict(rows)) == {"same", "other"}
    refitted = clone(model).fit(tasks[0].X, tasks[0].y)
    assert np.array_equal(refitted.predict_proba(rows), model.predict_proba(rows))
    assert sum(model.strategies_.values()) == pytest.approx(1)
    with pytest.raises(InputError, match="lack 1 column"):
        model.predict(rows.drop(columns="a"))
    with pytest.raises(InputError, match="'quads', 'noise'"):
        result.model("absent")


def test_the_explanation_describes_the_quadrants(result, tasks):
    why, X = result.explain(), tasks[0].X
    assert len(why.cells) == 4
    assert why.cells["ambiguity"].max() < 0.2
    assert why.outside < 0.1
    for conditions, rows in why.cells[["conditions", "rows"]].to_numpy():
        assert len(X.query(conditions.replace("≤", "<="))) == rows


def test_the_curve_and_the_matrix_agree_with_the_table(result):
    curve = result.learning_curve()
    assert curve.index.is_monotonic_increasing
    assert curve.index[-1] == 48
    assert curve.iloc[-1].tolist() == result.table.iloc[0][["error_alone", "error_with"]].tolist()
    assert (curve["error_with"] < curve["error_alone"]).iloc[2:].all()
    assert result.matrix().loc["xor", "quads"] == result.table.loc["quads", "similarity"]


def test_workers_change_nothing_and_progress_completes(result, tasks):
    steps = []
    again = tasksim.compare(tasks[0], tasks[1:], n_jobs=2, progress=lambda *s: steps.append(s))
    pd.testing.assert_frame_equal(again.to_frame(), result.to_frame(), check_exact=True)
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]


def test_copies_within_the_target_and_in_a_source_do_not_leak():
    noise = square("noise", 110, 3)
    target = noise.take(np.tile(np.arange(110), 3))
    result = tasksim.compare(target, noise, rule=rules.Tree(max_depth=None))
    row = result.table.iloc[0]
    assert row["ets"] == 1
    assert min(row["error_alone"], row["error_with"]) > 0.35
    assert row["similarity_low"] == 0
    assert row["verdict"] != "helps"
    assert "220" in noted(result, "repeated rows")[0]
    assert "noise (2) (330)" in noted(result, "shared rows")[0]


def test_rare_classes_balance_the_error():
    rows = square("noise", 320, 4).X
    target = Task(rows, ["lone"] + ["rare"] * 4 + ["common"] * 315, "uneven")
    result = tasksim.compare(target, square("noise", 100, 5))
    assert result.balanced
    assert result.table["error_alone"].iloc[0] > 0.25
    assert np.isfinite(result.to_frame().select_dtypes("number")).all(axis=None)
    assert result.recommendation.verdict == "unclear"
    assert "'lone'" in noted(result, "classes not judged")[0]


def test_ets_is_the_pairs_own_when_sources_differ_in_columns_and_sampling_is_stated():
    target, narrow, large = square("xor", 8, 1), square("turned", 60, 1), square("quads", 400, 2)
    narrow = Task(narrow.X[["a"]].mask(narrow.X.b > 0.5), narrow.y, "narrow")
    result = tasksim.compare(target, [narrow, large], max_rows=100)
    assert result.table.loc["narrow", "ets"] == tasksim.empirical_similarity(target, narrow).ets
    assert [note.subject for note in noted(result, "sampled")] == ["quads"]


def test_a_perfect_target_needs_no_source():
    target = Task(np.repeat([[0.0], [1.0]], 160, axis=0), np.repeat([0, 1], 160))
    result = tasksim.compare(target, Task(np.linspace(0, 1, 40)[:, None], np.arange(40) % 2, "s"))
    assert result.table.iloc[0][["error_alone", "transfer_efficiency"]].tolist() == [0, 1]
    assert result.best is None
    assert result.model().source is None
    assert result.recommendation.error_low == 0 < result.recommendation.error_high


@pytest.mark.parametrize(
    ("target", "sources", "options", "message"),
    [
        (square("xor", 20, 0), [], {}, "no source"),
        (square("xor", 20, 0), ["file.csv"], {}, "Expected a Task"),
        (square("noise", 3, 0), [square("xor", 20, 0)], {}, "at least 2 different rows"),
        (square("xor", 20, 0), [square("xor", 20, 1)], {"balanced": "yes"}, "balanced"),
        (square("xor", 20, 0), [square("xor", 20, 1)], {"max_rows": 5}, "max_rows"),
    ],
)
def test_bad_input_is_refused(target, sources, options, message):
    with pytest.raises(InputError, match=message):
        tasksim.compare(target, sources, **options)


def test_the_swiss_hospital_gets_a_usable_answer(real_data):
    names = ["switzerland", "cleveland", "hungarian", "va"]
    files = {name: real_data / "heart_disease" / f"processed.{name}.data" for name in names}
    target, *sources = tasksim.read_tasks(files, "last", cut=0)
    result = tasksim.compare(target, sources)
    assert result.balanced
    assert np.isfinite(result.to_frame().select_dtypes("number")).all(axis=None)
    assert result.recommendation.error_high - result.recommendation.error_low > 0.2
    assert noted(result, "ETS at chance")
