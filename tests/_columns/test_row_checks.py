import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim import InputError, NewRowsWarning, Task
from tasksim._columns import _encoder as encoder_module
from tasksim._columns._encoder import Encoder
from tasksim.multitask import KernelClassifier
from tests.data.clean import noted


def people(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "weight": rng.normal(75, 12, rows).round(1),
            "income": rng.lognormal(10, 1, rows).round(),
            "dose": np.where(rng.random(rows) < 0.2, np.nan, rng.uniform(1, 5, rows)),
            "town": rng.choice(["Oslo", "Rome", "Lima"], rows),
            "trade": [f"trade {k}" for k in rng.zipf(1.6, rows)],
            "insured": rng.integers(0, 2, rows),
            "year": rng.integers(2019, 2023, rows),
            "seen": pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
        }
    )


@pytest.fixture(scope="module")
def encoder():
    return Encoder([Task(people(120, 0), None)])


def test_ordinary_rows_raise_no_alarm(encoder):
    for seed, rows in enumerate([1] * 10 + [2, 3, 5, 20, 400], 1):
        check = encoder.check_rows(people(rows, seed))
        assert check.notes == ()
        assert np.mean(check.flags != "") <= 0.01


def test_later_dates_and_one_gap_are_ordinary(encoder):
    later = people(50, 1).assign(year=2025, seen=pd.Timestamp("2025-06-01"))
    assert encoder.check_rows(later).notes == ()
    assert encoder.check_rows(people(1, 1).assign(weight=np.nan)).notes == ()


@pytest.mark.parametrize(
    ("column", "spoil", "message"),
    [
        ("weight", lambda v: np.nan, "no value in all 40 rows"),
        ("town", lambda v: None, "no value in all 40 rows"),
        ("weight", lambda v: v * 2.2, "units"),
        ("income", lambda v: v / 1000, "units"),
        ("income", lambda v: v * 100, "units"),
        ("insured", lambda v: v + 1, "usual range, 0 to 1"),
        ("dose", lambda v: "abc", "40 cells holding no number ('abc')"),
        ("dose", lambda v: ["abc", *v[1:]], "1 cell holding no number ('abc')"),
        ("weight", lambda v: [np.inf, *v[1:]], "('inf')"),
        ("town", lambda v: v.str[0], "has not learned, in all 40 rows"),
        ("trade", lambda v: v + "s", "has not learned"),
        ("seen", lambda v: pd.Timestamp("1970-01-01"), "far outside"),
    ],
)
def test_a_spoiled_column_is_named_alone(encoder, column, spoil, message):
    rows = people(40, 1)
    check = encoder.check_rows(rows.assign(**{column: spoil(rows[column])}))
    (note,) = check.notes
    assert f"'{column}'" in note
    assert message in note
    with pytest.warns(NewRowsWarning, match=column):
        check.warn()


def test_blank_and_far_rows_are_flagged(encoder):
    rows = people(40, 1).reindex(range(41))
    rows.loc[3, "weight"], rows.loc[5, "town"] = 7500, "Oslp"
    flags = encoder.check_rows(rows).flags
    assert {row: flag for row, flag in enumerate(flags) if flag} == {
        3: "far outside the training data: weight",
        5: "unseen category: town",
        40: "blank",
    }


def test_shifted_columns_are_called_so():
    X = np.random.default_rng(0).normal([0, 50, 1000, 5], 1, (200, 4))
    shifted = np.column_stack([np.arange(100) + 9000, X[100:, :-1]])
    assert "leading id" in Encoder([Task(X[:100], None)]).check_rows(shifted).notes[0]


def test_the_encoder_keeps_no_rows():
    small, large = (Encoder([Task(people(n, 0).drop(columns="trade"), None)]) for n in (100, 5000))
    assert len(pickle.dumps(large)) < 1.05 * len(pickle.dumps(small))
    X = np.random.default_rng(0).normal(size=(100, 3))
    stored = pickle.dumps(Encoder([Task(X, None)]))
    assert not any(v.tobytes() in stored or v.tobytes()[::-1] in stored for v in X.ravel())


def test_multitask_estimators_warn_but_allow_each_task_its_own_scale():
    X = np.random.default_rng(0).uniform(1, 2, (80, 2))
    X[60:] *= 100
    model = KernelClassifier("independent", regularisation=0.1).fit(
        X, [0, 1] * 40, task=[0] * 60 + [1] * 20
    )
    assert list(model._ranges.check(X[60:], ["a", "b"], 2)) == []
    with pytest.warns(NewRowsWarning, match="'x1'.*units"):
        model.predict(X[:20] * [1, 1e-3], task=0)


def survey(rows, seed=0):
    levels = np.random.default_rng(seed).integers(40, size=(rows, 3))
    return Task(
        pd.DataFrame(np.char.add("v", levels.astype(str))).add_prefix("q"), levels[:, 0] % 3
    )


def test_categories_are_encoded_without_copies():
    task = survey(5000)
    encoder = Encoder([task])
    tracemalloc.start()
    encoded = encoder.transform(task.X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoded.shape == (5000, 120)
    assert peak < 1.2 * encoded.nbytes


def test_too_many_cells_are_refused_or_sampled(monkeypatch):
    monkeypatch.setattr(encoder_module, "_MOST_CELLS", 120 * 400)
    task = survey(500)
    with pytest.raises(InputError, match=r"at most 400 rows.*drop="):
        Encoder([task]).transform(task.X)
    matrix = tasksim.similarity_matrix([task, survey(500, 1)], "tree:2")
    classes = tasksim.class_similarity(task, rule="tree:2", repeats=1)
    assert noted(matrix.notes, "sampled", "drop=")
    assert noted(classes.notes, "sampled", "drop=")
