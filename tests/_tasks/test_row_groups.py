"""Which rows are held out together, and which leaks get a warning."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, make_blobs

from tasksim import Task, read_tasks
from tasksim._columns._encoder import Encoder
from tasksim._tasks import prepare, subsample
from tests.data.clean import mentions

WHO = np.repeat(np.arange(30), 8)


def find(*tasks):
    return prepare(tasks, seed=0).groups


def size(found):
    return len(np.unique(np.concatenate(found.numbers)))


def frame(X, **more):
    return pd.DataFrame(X).add_prefix("x").assign(**more)


def coins(X, name="a", seed=0, **options):
    return Task(X, np.random.default_rng([9, seed]).integers(2, size=len(X)), name, **options)


def people(seed, rows=80, columns=6):
    return np.random.default_rng(seed).normal(50, 10, (rows, columns)).round(1)


def visits(seed, noise, columns=8):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, columns))[WHO] + rng.normal(0, noise, (len(WHO), columns))
    return frame(X), rng.integers(2, size=30)[WHO]


def coarse(seed, rows):
    rng = np.random.default_rng(seed)
    columns = {"age": np.arange(18, 80), "sex": ["f", "m"], "schooling": [1, 2, 3, 4]}
    return pd.DataFrame({name: rng.choice(values, rows) for name, values in columns.items()})


def both_ways(*frames, **options):
    """Make tasks of frames with a label, as files are read and as a user would."""
    yield list(read_tasks(dict(zip("ab", frames, strict=False)), "label", **options))
    groups = options.get("group")
    pairs = zip("ab", frames, strict=False)
    yield [Task(rows.drop(columns="label"), rows["label"], name, groups) for name, rows in pairs]


@pytest.mark.parametrize(
    ("name", "ids"),
    [("subject", WHO + 1), ("PatientID", WHO * 7), ("id", [f"P{k:03}" for k in WHO])],
)
def test_an_id_that_repeats_is_the_group_and_no_feature(name, ids):
    X, y = visits(0, 3)
    for (task,) in both_ways(X.assign(**{name: ids}, label=y)):
        found = find(task)
        assert found.numbers[0].tolist() == WHO.tolist()
        assert name not in Encoder([task]).columns
        assert mentions([*task.notes, *found.notes], f"same {name!r}", "'none'")
        sample = subsample(task, 120, 0)
        assert size(find(sample)) <= 30 < len(sample)
    for (task,) in both_ways(X.assign(**{name: ids}, label=y), group="none"):
        assert size(find(task)) == len(WHO)


@pytest.mark.parametrize(
    "column",
    [
        {"student": ["yes", "no"] * 120},
        {"subject": list("abcdef") * 40},
        {"payment_type_id": np.arange(240) % 12},
        {"id": np.tile(np.arange(80), 3)},
    ],
)
def test_categories_and_counters_that_restart_are_no_groups(column):
    for (task,) in both_ways(frame(people(0, 240), **column, label=coins(people(0, 240)).y)):
        assert size(find(task)) == 240


@pytest.mark.parametrize("ids", [np.arange(80), [f"P{k:03}" for k in range(80)]])
@pytest.mark.parametrize(("same", "groups"), [(True, 80), (False, 160)])
def test_ids_join_files_only_if_their_rows_are_alike(ids, same, groups):
    X, y = people(0), coins(people(0)).y
    other = X + people(1) - 50 if same else people(1)
    for tasks in both_ways(
        frame(X, patient_id=ids, label=y), frame(other, patient_id=ids, label=y)
    ):
        assert size(find(*tasks)) == groups


def test_counters_of_files_that_are_sorted_alike_are_not_people():
    files = [frame(np.sort(people(k), axis=0), id=range(80), label=[0, 1] * 40) for k in (0, 1)]
    assert read_tasks(files, "label")[0].groups is None


def test_ids_that_cannot_coincide_need_no_likeness():
    ids = [f"{k}@example.org" for k in range(120)]
    files = (frame(people(k), email=ids[40 * k : 40 * k + 80], label=[0, 1] * 40) for k in (0, 1))
    for tasks in both_ways(*files):
        assert size(find(*tasks)) == 120


def test_rows_that_match_in_most_columns_are_one_person():
    marks = np.random.default_rng(1).integers(21, size=(2, 80))
    found = find(
        *(coins(frame(people(0), mark=own), n) for n, own in zip("ab", marks, strict=True))
    )
    assert [own.tolist() for own in found.numbers] == [list(range(80))] * 2
    assert mentions(found.warnings, "a: many rows are far more like rows of b", "Task(groups=")


@pytest.mark.parametrize("rows", [200, 1500])
def test_pupils_are_matched_on_coarse_answers(rows):
    rng = np.random.default_rng(0)
    first = rng.integers(3, size=(rows, 28))
    second = np.c_[rng.integers(3, size=(rows, 4)), first[:, 4:]]
    target, source = find(coins(frame(first)), coins(frame(second[::2]), "b")).numbers
    assert np.mean(target[::2] == source) > 0.97
    assert len(np.unique(target)) > 0.97 * rows


@pytest.mark.parametrize("seed", range(3))
def test_noisy_visits_are_grouped_in_any_order(seed):
    X, y = visits(seed, 0.1)
    order = np.random.default_rng(seed).permutation(len(X))
    found = find(Task(X.iloc[order], y[order]))
    assert (pd.Series(found.numbers[0]).groupby(WHO[order]).nunique() == 1).mean() > 0.85
    assert size(found) > 18
    assert mentions(found.warnings, "same individuals")
    assert find(Task(X.iloc[order], y[order], groups=WHO[order])).warnings == ()


def test_visits_too_noisy_to_group_get_a_warning():
    X, y = visits(0, 0.8)
    assert mentions(find(Task(X, y)).warnings, "order of the rows")
    ages = np.random.default_rng(0).permutation(50)[WHO]
    assert mentions(find(Task(X.assign(age=ages), y)).warnings, "'age' seems to identify")


@pytest.mark.parametrize("seed", range(4))
def test_ordinary_rows_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60 * 2**seed, 3)) @ rng.normal(size=(3, 8))
    X = (10 * X + rng.normal(size=X.shape)).round(seed % 2)
    found = find(Task(X[:50], X[:50, 0] > 0), Task(X[50:], X[50:, 1] > 0, "b"))
    assert (size(found), found.notes, found.warnings) == (len(X), (), ())


def test_sorted_files_and_tight_classes_are_no_leak():
    blobs = make_blobs(300, 8, centers=20, random_state=0)
    for X, y in (load_iris(return_X_y=True), load_breast_cancer(return_X_y=True), blobs):
        found = find(Task(X, y))
        assert (size(found), found.warnings) == (len(np.unique(X, axis=0)), ())


@pytest.mark.parametrize("seed", range(5))
def test_coarse_rows_coincide_unless_there_are_too_many_for_chance(seed):
    rows = coarse(seed, 235)
    assert size(find(coins(rows), coins(coarse(seed + 9, 235), "b"))) == 470
    distinct = len(rows.drop_duplicates())
    assert size(find(coins(rows[:100]), coins(rows, "b"))) == distinct
    assert size(find(coins(pd.concat([rows, rows])))) == distinct


def test_a_few_repeated_rows_are_copies_and_give_no_label_away():
    X, y = frame(people(0, 20).repeat(50, axis=0)), coins(people(0, 20)).y.repeat(50)
    assert size(find(Task(X, y))) == 20
    assert Encoder([Task(X, y)]).warnings == []
    (warning,) = Encoder([Task(X.assign(result=y), y)]).warnings
    assert "'result' gives the label away" in warning
    flags = np.random.default_rng(0).integers(2, size=(300, 3))
    assert size(find(coins(flags))) == 300


def test_giant_groups_are_never_silent():
    X = people(0, 240)
    X[::8] = 0  # every patient's first visit is blank, which would chain them all together
    found = find(coins(X, groups=WHO))
    assert found.numbers[0].tolist() == WHO.tolist()
    assert mentions(found.warnings, "identical rows occur in so many")
    assert mentions(find(coins(people(0, 240), groups=WHO // 10)).warnings, "are 3 groups")


@pytest.mark.parametrize("kind", ["spells", "reversal"])
def test_time_that_predicts_the_label_points_to_the_option(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    rows = frame(X, label=(X[:, 0] > 0) ^ (np.arange(300) > 200))
    if kind == "spells":
        rows = frame(X.cumsum(axis=0), label=rng.integers(2, size=20).repeat(15))
    assert mentions(find(*read_tasks(rows, "label")).warnings, "order of the rows", "time='row'")
    assert find(*read_tasks(rows, "label", time="row")).warnings == ()
    dated = rows.assign(seen=pd.date_range("2024", periods=300)).sample(frac=1, random_state=0)
    assert mentions(find(*read_tasks(dated, "label")).warnings, "the date 'seen'", "time=")
    assert find(*read_tasks(dated, "label", time="seen")).warnings == ()


def test_sources_that_cannot_be_placed_before_the_target():
    days = np.arange(80)
    sources = {"undated": None, "later": days + 100, "earlier": days - 100}
    tasks = [coins(people(k), name, times=own) for k, (name, own) in enumerate(sources.items())]
    warnings = find(coins(people(9), times=days), *tasks).warnings
    kinds = [(warning.subject, warning.kind) for warning in warnings]
    assert kinds == [("undated", "undated source"), ("later", "later source")]


def test_parkinsons_patients(real_data):
    rows = pd.read_csv(real_data / "parkinsons" / "parkinsons.csv").sample(900, random_state=0)
    assert size(find(*read_tasks(rows, "total_UPDRS", cut="median"))) == 42
    hidden = read_tasks(rows, "total_UPDRS", cut="median", drop="subject")
    assert mentions(find(*hidden).warnings, "'age' seems to identify")
