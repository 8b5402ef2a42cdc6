"""Groups, times, numeric outcomes, unlabelled targets and columns that only some files have."""

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim import InputError, read_table, read_tasks
from tasksim.data import outcome_choices, suggest_renames
from tests.data.clean import as_csv, mentions, noted
from tests.data.test_tasks import FEATURES, A, B, read

WARD = np.arange(80) // 4
WARDS = A.assign(ward=WARD)


def test_groups_and_times_leave_the_features_unless_kept():
    tasks = read(A.assign(ward=WARD), B, group="ward", time="visit")
    assert list(tasks[0].X) == FEATURES[:-1]
    assert (tasks[0].groups.tolist(), tasks[1].groups) == ([str(k) for k in WARD], None)
    assert np.array_equal(
        np.argsort(tasks[1].times, kind="stable"), B["visit"].argsort(kind="stable")
    )
    assert "visit" in read(time="visit", keep="visit")[0].X


def test_the_code_repeats_the_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    A.assign(ward=WARD).to_csv("a.csv", index=False)
    B.drop(columns="weight").assign(ward=WARD).to_csv("b.csv", index=False)
    tasks = read_tasks(["a.csv", "b.csv"], "weight", "ward", "visit", "number", unlabelled=True)
    exec(tasks.code, scope := {"tasksim": tasksim})
    again = scope["tasks"]
    assert (again.notes, again[1].labelled) == (tasks.notes, False)
    for field in ("groups", "times", "y"):
        assert np.array_equal(getattr(again[0], field), getattr(tasks[0], field))


def test_many_numeric_values_are_a_number_and_a_small_file_follows():
    tasks = read(A.head(12), B, "weight")
    assert [task.outcome for task in tasks] == ["number"] * 2
    assert tasks[0].y.tolist() == A["weight"].head(12).tolist()
    assert noted(tasks.notes, "numeric label", "'weight'", "outcome='class'")


@pytest.mark.parametrize(
    ("values", "choices"),
    [
        (np.arange(80) % 2, ["class"]),
        (np.arange(80) % 7, ["class", "number"]),
        (np.arange(80) // 2, ["number", "class"]),
        (np.arange(80) / 7, ["number"]),
        (list("abcd") * 20, ["class"]),
    ],
)
def test_every_offered_outcome_is_read_and_the_first_is_assumed(values, choices):
    table = read_table(as_csv(A.assign(outcome=values)))
    assert outcome_choices([table], "outcome") == choices
    assert read_tasks(table, "outcome")[0].outcome == choices[0]
    assert [read_tasks(table, "outcome", outcome=c)[0].outcome for c in choices] == choices


def test_words_infinities_and_outliers_among_numbers():
    tasks = read(A.assign(weight=["refused", "inf", 1e9, *A["weight"][3:]]), B, "weight")
    assert tasks[0].y.tolist() == [1e9, *A["weight"][3:]]
    assert mentions(tasks.notes, "'refused'", "'inf'")
    assert noted(tasks.notes, "no label", "2 rows", subject="a")
    assert noted(tasks.notes, "extreme outcomes", "1e+09")


def test_a_cut_is_pooled_with_a_note_or_taken_within_each_task():
    pay = np.r_[np.arange(40.0), np.arange(40.0) + 35]
    frame = A.assign(pay=pay, country=np.repeat(["low", "high"], 40))
    pooled = read_tasks(frame, "pay", by="country", cut="median")
    assert noted(pooled.notes, "uneven cut", "cut='task-median'")
    within = read_tasks(frame, "pay", by="country", cut="task-median")
    assert [task.y.tolist() for task in within] == [["<= median"] * 20 + ["> median"] * 20] * 2
    assert noted(within.notes, "cut", "54 in high", "19 in low")
    assert not noted(read(label="weight", cut="median").notes, "uneven cut")


@pytest.mark.parametrize(
    ("a", "label", "warning"),
    [
        (A.drop(columns="outcome"), "outcome", "'outcome'"),
        (A.drop(columns="outcome"), "last", "'outcome'"),
        (A.drop(columns="outcome"), {"b": "outcome"}, "'outcome'"),
        (A.rename(columns={"outcome": "state"}), "outcome", "'state'"),
        (A.assign(outcome=None), "outcome", "empty in every row"),
    ],
)
def test_the_first_file_may_be_unlabelled(a, label, warning):
    target, source = read(a, B, label)
    assert (target.labelled, source.labelled, len(target)) == (False, True, 80)
    assert list(target.X)[:5] == FEATURES
    assert noted(target.warnings, "unlabelled", warning, subject="a")


def test_which_tasks_may_lack_labels():
    assert noted(read(A.assign(outcome="ill"))[0].warnings, "unlabelled", "'ill'")
    assert not read(b=B.drop(columns="outcome"), unlabelled=True)[1].labelled
    assert [task.labelled for task in read(label=None, unlabelled=True)] == [False, False]
    sites = pd.concat([A.assign(site="old"), B.assign(site="new", outcome=None)])
    assert read_tasks(sites, "outcome", by="site").names == ["old"]
    assert read_tasks(sites, "outcome", by="site", unlabelled="New").names == ["new", "old"]


def test_each_task_keeps_its_own_columns():
    files = {"a": A, "b": B[["weight", "outcome"]], "c": B[["town", "change", "visit", "outcome"]]}
    tasks = read_tasks(files, "outcome")
    assert [list(task.X) for task in tasks] == [FEATURES, ["weight"], FEATURES[2:]]
    assert [len(task.warnings) for task in tasks] == [0, 1, 0]
    assert noted(tasks.warnings, "few shared columns", "a and b", "1 column")
    assert noted(tasks.notes, "unshared columns", "2 columns", "c lacks", subject="a")


def test_renames_are_proposed_only_where_they_are_likely():
    renames = {"weight": "Weight (kg)", "income": "inc", "town": "place", "change": "height"}
    other = B.rename(columns=renames)
    tables = [read_table(as_csv(frame)) for frame in (A, other)]
    assert suggest_renames(tables) == {"Weight (kg)": "weight", "inc": "income", "place": "town"}
    assert mentions(read(b=other).warnings, "Perhaps 'Weight (kg)' is 'weight'")
    numbered = [read_table(as_csv(A.rename(columns={"weight": n}))) for n in ("score_1", "score_2")]
    assert suggest_renames(numbered) == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group": "wrd"}, "a has no column 'wrd'"),
        ({"group": "ward", "b": WARDS}, "a has no column 'ward', which group="),
        ({"group": "ward", "a": WARDS, "unlabelled": "b"}, "b has no column 'ward'"),
        ({"group": "ward", "a": WARDS, "unlabelled": False}, "b has no column 'ward'"),
        ({"group": "ward", "a": A.assign(ward=None), "b": WARDS}, "a has no value in 'ward'"),
        ({"group": "ward", "a": WARDS, "b": B.assign(unit=WARD)}, "rename={'unit': 'ward'}"),
        ({"by": "ward", "a": WARDS, "b": B.assign(unit=WARD)}, "rename={'unit': 'ward'}"),
        ({"time": "visit", "a": A.drop(columns="visit")}, "a has no column 'visit', which time="),
        ({"time": "visit", "b": B.rename(columns={"visit": "on"})}, "rename={'on': 'visit'}"),
        ({"keep": "ward", "b": WARDS}, "a has no column 'ward', which keep="),
        ({"text": "town", "a": A.drop(columns="town")}, "a has no column 'town', which text="),
        ({"unlabelled": "c"}, "There is no task 'c'"),
        ({"label": {"a": ["outcome", "wrd"], "b": "outcome"}}, "a has no column 'wrd'"),
        ({"group": "outcome"}, "both the label and the group"),
        ({"time": "town"}, "a: the time 'town' must hold dates or numbers"),
        ({"time": "visit", "b": B.assign(visit=range(80))}, "dates in a but numbers in b"),
        ({"outcome": "number"}, "a: the outcome holds .* not numbers"),
        ({"outcome": "amount"}, "outcome must be one of"),
        ({"label": "weight", "outcome": "number", "cut": 70}, "Choose one of the two"),
        ({"label": "weight", "b": B.assign(weight=5.5)}, "b: the label 'weight' is 5.5 in every"),
        ({"label": "weight", "cut": "task-70"}, "Only quantiles"),
        ({"label": {"a": "outcom", "b": "outcome"}}, "a has no column 'outcom'"),
        ({"a": A.drop(columns="outcome"), "unlabelled": False}, "a has no column 'outcome'"),
        ({"a": A.assign(outcome="ill"), "b": B.assign(outcome="ill")}, "one class only"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InputError, match=cause):
        read(**options)
