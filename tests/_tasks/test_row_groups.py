"""Which rows are held out together, and by which times."""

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


def kinds(found):
    return [warning.kind for warning in found.warnings]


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
    assert mentions(found.warnings, "a: rows are far more like rows of b", "Task(groups='none')")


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
    assert kinds(found) == ["detected groups"]
    assert find(Task(X.iloc[order], y[order], groups=WHO[order])).warnings == ()


def test_looser_visits_are_found_by_order_column_or_cluster():
    X, y = visits(0, 0.5)
    assert find(Task(X, y)).times[0].tolist() == list(range(len(X)))
    order = np.random.default_rng(0).permutation(len(X))
    X, y, who = X.iloc[order], y[order], WHO[order]
    ages = np.random.default_rng(0).permutation(50)[who]
    by_age = find(Task(visits(0, 0.9)[0].iloc[order].assign(age=ages), y)).numbers[0]
    assert pd.crosstab(who, by_age).max(axis=1).tolist() == [8] * 30
    found = find(Task(X, y))
    assert (kinds(found), found.times) == (["detected groups"], [None])
    assert pd.crosstab(who, found.numbers[0]).max(axis=1).mean() > 7
    declined = find(Task(X.assign(age=ages), y, groups="none"))
    assert (size(declined), declined.times, declined.warnings) == (len(X), [None], ())


def test_a_source_with_no_ids_joins_the_groups_that_its_rows_lie_in():
    X, y = visits(0, 0.4)
    target = Task(X[::2], y[::2], groups=WHO[::2])
    ours, theirs = find(target, Task(X[1::2], y[1::2], "b")).numbers
    assert np.mean(ours == theirs) > 0.95
    ours, strangers = find(target, Task(X[1::2] + 9, y[1::2], "b")).numbers
    assert not np.isin(strangers, ours).any()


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
    assert (kinds(found), found.leaking) == (["open leak"], True)
    assert mentions(find(coins(people(0, 240), groups=WHO // 10)).warnings, "are 3 groups")


def drifting(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    if kind == "spells":
        return frame(X.cumsum(axis=0), label=rng.integers(2, size=20).repeat(15))
    return frame(X, label=(X[:, 0] > 0) ^ (np.arange(300) > 200))


@pytest.mark.parametrize("kind", ["spells", "reversal"])
def test_time_that_flatters_decides_the_folds_unless_declined(kind):
    rows = drifting(kind)
    dated = rows.assign(seen=pd.date_range("2024", periods=300)).sample(frac=1, random_state=0)
    for table in (rows, dated):
        prepared = prepare(read_tasks(table, "label"), 0)
        assert kinds(prepared.groups) == ["detected time"]
        for split in prepared.holdout(0).splits():
            assert table.index[split.train].max() < table.index[split.test].min()
    declined = find(*read_tasks(dated, "label", time="none"))
    assert (declined.times, declined.warnings) == ([None], ())


@pytest.mark.parametrize("dated", ["both", "target", "neither"])
def test_a_sources_rows_take_their_place_in_the_targets_time(dated):
    rows = drifting("spells").assign(seen=pd.to_datetime(np.arange(300), unit="D"))
    target = rows[::2] if dated != "neither" else rows[::2].drop(columns="seen")
    source = rows[1::2] if dated == "both" else rows[1::2].drop(columns="seen")
    ours, theirs = find(*read_tasks([target, source.iloc[::-1]], "label")).times
    assert np.median(np.abs(theirs[::-1] - ours)) <= 2
    assert np.corrcoef(theirs[::-1], ours)[0, 1] > 0.95


def test_the_order_that_is_named_is_the_targets_own():
    rows = frame(people(0), label=[0, 1] * 40)
    first, second = read_tasks([rows, rows[:50] * 2], "label", time="row")
    assert find(second, first).times[0].tolist() == list(range(50))


def test_tasks_that_are_all_judged_share_one_scale_of_time():
    rows = drifting("reversal")
    tasks = [
        Task(rows.iloc[:, :4].assign(on=pd.date_range(year, periods=300)), rows["label"], year)
        for year in ("2020", "2024")
    ]
    times = prepare(tasks, 0, targets=2).times
    assert np.allclose(times, np.arange(1, 301) / 300)


def test_independent_rows_keep_their_folds_though_dated_or_sorted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    rows = frame(X, site=rng.choice(list("abcdef"), 400), label=X[:, 0] * X[:, 1] > 0)
    tables = [rows.sort_values(key) for key in ("x0", "label", ["site", "x1"], ["site", "label"])]
    for table in [*tables, rows.assign(seen=pd.date_range("2024", periods=400))]:
        found = find(*read_tasks(table, "label"))
        assert (size(found), found.times, found.warnings) == (400, [None], ())


def test_sources_that_cannot_be_placed_before_the_target():
    days = np.arange(80)
    sources = {"undated": None, "later": days + 100, "earlier": days - 100}
    tasks = [coins(people(k), name, times=own) for k, (name, own) in enumerate(sources.items())]
    warnings = find(coins(people(9), times=days), *tasks).warnings
    about = [(warning.subject, warning.kind) for warning in warnings]
    assert about == [("undated", "undated source"), ("later", "later source")]


def test_parkinsons_patients(real_data):
    rows = pd.read_csv(real_data / "parkinsons" / "parkinsons.csv").sample(900, random_state=0)
    assert size(find(*read_tasks(rows, "total_UPDRS", cut="median"))) == 42
    hidden = read_tasks(rows, "total_UPDRS", cut="median", drop="subject")
    assert (
        pd.Series(find(*hidden).numbers[0]).groupby(rows["subject"].to_numpy()).nunique() == 1
    ).all()
