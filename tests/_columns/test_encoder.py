import io
import pickle
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, Task, read_tasks
from tasksim._base import distinct_notes
from tasksim._columns._encoder import Encoder
from tests.data.clean import as_csv, clean_frame, mentions, noted

A, B = clean_frame(60, seed=1), clean_frame(60, seed=2)


def encoder(*frames, **options):
    pairs = zip(frames, "AB", strict=False)
    return Encoder([Task(f.drop(columns="outcome"), f["outcome"], n, **options) for f, n in pairs])


def test_each_kind_of_column_has_readable_features():
    rows = pd.DataFrame(
        {
            "dose": [1.0, np.inf, 5.0, 2.0],
            "sex": ["m", "F", None, "m"],
            "day": ["2024-01-03", "2024-01-01", "2024-02-01", "2024-01-01"],
            "fit": [True, False, True, True],
        }
    )
    fitted = Encoder([Task(rows, [0, 1, 0, 1])])
    assert dict(zip(fitted.feature_names, fitted.transform(rows).T.tolist(), strict=True)) == {
        "dose": [1, 2, 5, 2],
        "dose is missing": [0, 1, 0, 0],
        "sex = F": [0, 1, 0, 0],
        "sex = m": [1, 0, 0, 1],
        "sex is missing": [0, 0, 1, 0],
        "day (days since 2024-01-01)": [2, 0, 31, 0],
        "fit": [1, 0, 1, 1],
    }
    assert mentions(fitted.notes, "'dose'", "'inf'")


def test_plain_arrays_pass_through_untouched():
    X = np.column_stack([np.arange(30.0), np.zeros(30)])
    fitted = Encoder([Task(X, [0, 1] * 15), Task(X + 0.5, [0, 1] * 15)])
    assert fitted.transform(X) is X
    assert fitted.transform([[np.nan, 1]]).tolist() == [[14.75, 1]]


def test_values_beyond_float32_are_capped():
    X = np.array([[1e308], [-1e300], [0], [1]])
    fitted = Encoder([Task(X, [0, 1, 0, 1])])
    assert fitted.transform(X).ravel().tolist() == [1e30, -1e30, 0, 1]
    assert noted(fitted.notes, "capped values")


def test_labels_change_no_number():
    shuffled = A.assign(outcome=A["outcome"].to_numpy()[::-1])
    assert np.array_equal(encoder(A, B).transform(A), encoder(shuffled, B).transform(A))


def test_frames_match_by_name_and_arrays_by_position():
    other = B.iloc[:, ::-1].rename(columns={"weight": " Weight", "town": "TOWN"}).assign(extra=1)
    fitted = encoder(A, other)
    assert np.array_equal(fitted.transform(other), encoder(A, B).transform(B))
    assert noted(fitted.notes, "unshared columns", "'extra'", subject="B")

    bare = B.iloc[:, :-1].to_numpy()
    mixed = Encoder([Task(bare, B["outcome"]), Task(A.iloc[:, :-1], A["outcome"])])
    assert np.array_equal(mixed.transform(bare), fitted.transform(B))


def test_names_that_differ_only_by_case_stay_apart_within_a_frame():
    rows = pd.DataFrame({"x": [1.5, 2], "X": [30.5, 40]})
    assert Encoder([Task(rows, [0, 1])]).transform(rows[["X", "x"]])[0].tolist() == [30.5, 1.5]


def test_the_order_of_columns_changes_no_number():
    mirrored = encoder(A.iloc[:, ::-1], B)
    assert np.array_equal(mirrored.transform(A), encoder(A, B).transform(A))
    assert mirrored.columns == list(A.columns[-2::-1])
    X = np.random.default_rng(0).normal(size=(9, 12))
    numbered, mirrored = (pd.DataFrame(X).add_prefix("x").iloc[:, ::step] for step in (1, -1))
    assert np.array_equal(Encoder([Task(mirrored, None)]).transform(numbered), X)
    assert np.array_equal(Encoder([Task(mirrored, None)]).transform(X[:, ::-1]), X)
    assert np.array_equal(
        Encoder([Task(mirrored, None)], as_given=True).transform(numbered), X[:, ::-1]
    )


@pytest.mark.parametrize("tick", ["Yes", "x", 1, True])
def test_a_box_that_is_ticked_or_empty_is_one_flag(tick):
    ticked = np.arange(60) >= np.array([[2], [45]])
    frames = [
        f.assign(box=[tick if t else None for t in own])
        for f, own in zip((A, B), ticked, strict=True)
    ]
    tasks = read_tasks(list(map(as_csv, frames)), "outcome")
    for fitted in (encoder(*frames), Encoder(tasks)):
        (flag,) = (k for k, feature in enumerate(fitted.features) if feature.column == "box")
        assert np.array_equal([fitted.transform(f)[:, flag] for f in frames], ticked)
        assert fitted.warnings == []


@pytest.mark.parametrize(
    ("ours", "theirs", "categories"),
    [
        (["AA", "Aa", "aa"], ["AA", "aa "], [0, 1, 2, 0, 2]),
        (["AaBb", "AABB", "aabb"], ["AABB"], [0, 1, 2, 1]),
        (["A", "a", "B", "b"], ["b"], [0, 1, 2, 3, 3]),
        (["AA", "UA"], ["aa", "ua"], [0, 1, 0, 1]),
        (["M", "m", "F", "f"], ["F"], [0, 0, 1, 1, 1]),
        (["North", "north", "NY", "ny"], ["NORTH "], [0, 0, 1, 1, 0]),
    ],
)
def test_only_evident_respellings_are_one_category(ours, theirs, categories):
    tables = [pd.DataFrame({"c": values}) for values in (ours, theirs)]
    fitted = Encoder([Task(table, None) for table in tables])
    flags = np.concatenate([fitted.transform(table) for table in tables])
    assert flags.sum(axis=1).tolist() == [1] * len(flags)
    assert pd.factorize(flags.argmax(axis=1))[0].tolist() == categories
    assert pd.factorize(fitted.categories(tables)["c"])[0].tolist() == categories


@pytest.mark.parametrize("name", ["outlet_id", "StoreID", "id", "name"])
@pytest.mark.parametrize("ids", [np.arange(60) % 10, [f"OUT{k}" for k in range(10)] * 6])
def test_a_few_ids_with_many_rows_are_categories(name, ids):
    frames = A.assign(**{name: ids}), B.assign(**{name: ids})
    fitted = Encoder(read_tasks(frames, "outcome"))
    flags = [feature.column == name for feature in fitted.features]
    assert fitted.transform(frames[0])[:, flags].sum(axis=0).tolist() == [6] * 10


def test_every_column_that_is_left_out_is_recorded():
    a, b = (
        A.assign(id=range(60), unit="kg", dose=A["weight"] / 7),
        B.assign(id=range(60), unit="kg"),
    )
    for fitted in (encoder(a, b), Encoder(read_tasks({"A": a, "B": b}, "outcome"))):
        assert [astuple(each) for each in fitted.left_out] == [
            ("dose", "B", "absent"),
            ("id", None, "id"),
            ("unit", None, "constant"),
        ]


def test_new_rows_may_be_raw():
    fitted = pickle.loads(pickle.dumps(encoder(A, B)))
    raw = pd.read_csv(io.BytesIO(as_csv(A.iloc[:3, ::-1], sep=";", decimal=",")), sep=";")
    assert np.array_equal(fitted.transform(raw), fitted.transform(A)[:3])
    odd = fitted.transform(A.head(1).assign(town="Oslo", weight="?"))[0]
    odd = pd.Series(odd, fitted.feature_names)
    assert odd["weight"] == pd.concat([A, B])["weight"].median()
    assert odd.filter(like="town").tolist() == [0, 0, 0]


def test_raw_rows_follow_the_conventions_of_the_files():
    files = [
        as_csv(frame, date_format="%d/%m/%Y") for frame in (A, B.rename(columns={"town": "city"}))
    ]
    fitted = Encoder(read_tasks(files, "outcome", rename={"city": "town"}))
    clean = B.head(1).assign(visit=pd.Timestamp("2024-02-01"))
    raw = clean.assign(visit="01/02/2024").rename(columns={"town": "city"})
    assert np.array_equal(fitted.transform(raw), fitted.transform(clean))


def test_its_size_does_not_grow_with_the_rows():
    small, large = (len(pickle.dumps(encoder(clean_frame(rows)))) for rows in (60, 6000))
    assert large < small + 100


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (np.arange(60), "identifying"),
        (np.random.default_rng(0).permutation(60) + 500, "identifying"),
        ([f"P{k * 7919}" for k in range(60)], "identifying"),
        ([f"the patient felt like this on day {k}" for k in range(60)], "free text"),
        (["x"] * 59 + ["X"], "constant"),
        (np.nan, "empty"),
    ],
)
def test_useless_columns_are_set_aside_unless_kept(column, reason):
    frames = A.assign(c=column), B.assign(c=column)
    assert encoder(*frames).feature_names == encoder(A, B).feature_names
    assert mentions(encoder(*frames).notes, reason, "'c'")
    assert "c" in encoder(*frames, keep="c").columns


@pytest.mark.parametrize(
    "column", [np.arange(1961, 2021), np.arange(60) % 7, ["x", None, None] * 20]
)
def test_years_small_integers_and_tick_boxes_are_features(column):
    assert "c" in encoder(A.assign(c=column)).columns


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (A, ["A and B", "identical"]),
        (B.assign(weight=B["weight"] * 1000), ["'weight'", "units"]),
        (B.assign(change=B["change"] + 273), ["'change'", "units"]),
        (B.assign(weight=0), ["'weight'", "constant in B (all 0)"]),
        (B.assign(weight=B["weight"].head(12)), ["B: 'weight' is mostly missing"]),
        (B.assign(town=B["town"].str[:2]), ["'town'", "no value in common"]),
        (
            B.assign(change=B["change"].abs() * (B["outcome"] == "ill") - 1),
            ["'change'", "away in B"],
        ),
        (
            B.assign(town=np.where(B["outcome"] == "ill", "Évora", "Zürich")),
            ["'town'", "away in B"],
        ),
    ],
)
def test_warnings(other, words):
    assert mentions(encoder(A, other).warnings, *words)


def test_a_note_is_not_repeated_with_the_figures_of_a_sample():
    other = B.assign(weight=B["weight"].head(12), change=B["change"] + 273)
    whole, part = encoder(A, other), encoder(A[:40], other[:40])
    assert set(whole.notes) != set(part.notes)
    assert distinct_notes([*whole.notes, *pickle.loads(pickle.dumps(part.notes))]) == (
        *whole.notes,
    )


def test_sound_tasks_get_no_notes_even_if_sorted_by_label():
    assert encoder(A.sort_values("outcome"), B).notes == []


def test_a_later_year_and_a_site_of_one_usual_category_are_no_cause_for_warning():
    days = pd.date_range("2020-01-01", periods=12).repeat(2)
    first = pd.DataFrame({"day": days, "island": ["Dream", "Biscoe", "Biscoe"] * 8})
    later = pd.DataFrame({"day": days + pd.Timedelta(days=730), "island": "Dream"})
    assert Encoder([Task(frame, [0, 1] * 12) for frame in (first, later)]).warnings == []


def test_refusals():
    with pytest.raises(InputError, match="B and A have no shared columns"):
        encoder(A[["weight", "outcome"]], B[["town", "outcome"]])
    with pytest.raises(InputError, match="b has 3 columns but a has 2"):
        Encoder([Task(np.eye(2), [0, 1], "a"), Task(np.eye(2, 3), [0, 1], "b")])
    with pytest.raises(InputError, match="lack 1 column that the tasks have: 'town'"):
        encoder(A).transform(A.drop(columns="town"))
    with pytest.raises(InputError, match="'weight' should hold numbers"):
        encoder(A).transform(A.assign(weight="heavy"))
    with pytest.raises(InputError, match="2 columns without names"):
        encoder(A).transform(np.eye(2))
