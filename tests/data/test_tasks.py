"""From files to tasks."""

import pickle

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim import InputError, read_table, read_tasks, similarity_matrix
from tasksim._base._output import to_csv
from tasksim._columns._encoder import Encoder
from tasksim.data._roles import suggest_by, suggest_label
from tests.data.clean import as_csv, clean_frame, mentions, noted

A, B = clean_frame(80, seed=1), clean_frame(80, seed=2)
FEATURES = ["weight", "income", "change", "town", "visit"]
#: Features are encoded in order of name, which breaks ties between equally good splits.
HEADERLESS = [as_csv(rows[[*sorted(FEATURES), "outcome"]], header=False) for rows in (A, B)]


def read(a=A, b=B, label="outcome", **options):
    files = {name: f if isinstance(f, bytes) else as_csv(f) for name, f in (("a", a), ("b", b))}
    return read_tasks(files, label, **options)


def ets(tasks):
    return similarity_matrix(tasks).ets.to_numpy().tolist()


@pytest.fixture(scope="module")
def clean_ets():
    expected = ets([tasksim.Task(frame[FEATURES], frame["outcome"]) for frame in (A, B)])
    assert max(expected[0][1], expected[1][0]) < 1
    return expected


@pytest.mark.parametrize(
    "pair", [("a", "b"), (0, 1), (-1, 1), (5, 9), (False, True), ("None", "Some"), ("+", "-")]
)
def test_the_names_of_labels_change_no_number(pair, clean_ets):
    renamed = A.assign(outcome=A["outcome"].map(dict(zip(["ill", "well"], pair, strict=True))))
    tasks = read(renamed)
    assert tasks[0].classes.tolist() == list(pair)
    assert ets(tasks) == clean_ets


@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        (A.assign(void=None), B.assign(void=None), {}),
        (A.assign(only_here=A["weight"].head(9)), B, {}),
        (A.assign(x=A["weight"].head(9)), B.assign(x=2), {"drop": "x"}),
        (
            A.assign(id=np.where(np.arange(80) % 9, np.arange(80), np.nan)),
            B.assign(id=range(80)),
            {},
        ),
        (A, B.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()}"), {}),
        (A, B.rename(columns={"weight": "mass"}), {"rename": {"mass": "weight"}}),
        (A, B.rename(columns={"outcome": "y"}), {"label": ["outcome", "y"]}),
        (A, B.rename(columns={"outcome": "y"}), {"label": {"b": "y", "*": "outcome"}}),
        (A, as_csv(B, header=False), {}),
        (*HEADERLESS, {"label": "last"}),
        (*HEADERLESS, {"label": 6}),
        (as_csv(A, header=False), as_csv(B, header=False), {"names": list(A)}),
        (pd.concat([A, B.head(3).assign(outcome="?")]), B, {}),
    ],
)
def test_untidy_tasks_give_the_numbers_of_clean_ones(a, b, options, clean_ets):
    assert ets(read(a, b, **options)) == clean_ets


def test_none_is_a_class_even_among_numbers():
    tasks = read(A.assign(outcome=["None", "NA"] + ["1", "2"] * 39))
    assert tasks[0].classes.tolist() == ["1", "2", "None"]
    assert noted(tasks.notes, "no label", "1 row", subject="a")
    assert not mentions(tasks.notes, "'None'", "missing")


def test_a_name_like_a_formula_is_exported_as_text():
    tasks = read_tasks(as_csv(A.assign(site=["=1+1", "<b>x</b>"] * 40)), "outcome", by="site")
    assert to_csv(similarity_matrix(tasks).ets).startswith("target,<b>x</b>,'=1+1\n")


def test_a_class_is_spelled_alike_in_all_files():
    tasks = read(b=B.assign(outcome=B["outcome"].str.upper()))
    assert tasks[1].y.tolist() == B["outcome"].tolist()
    assert noted(tasks.notes, "merged spellings", "'ILL' = 'ill'")


def test_one_file_settles_the_dates_of_another():
    vague = B.assign(visit=pd.Timestamp("2024-02-01"))
    tasks = read(*(as_csv(frame, date_format="%d/%m/%Y") for frame in (A, vague)))
    assert tasks[1].X["visit"].tolist() == vague["visit"].tolist()
    assert not noted(tasks.notes, "ambiguous")


@pytest.mark.parametrize(
    ("cut", "sizes"),
    [
        (6, {"<= 6": 48, "> 6": 32}),
        (">=6", {"< 6": 40, ">= 6": 40}),
        ([7, 2], {"<= 2": 16, "> 2, <= 7": 40, "> 7": 24}),
        ("median", {"<= 5": 40, "> 5": 40}),
        ("q0.99", {"< 10": 72, ">= 10": 8}),
    ],
)
def test_cuts(cut, sizes):
    scored = A.assign(outcome=np.arange(80) % 10 + 1)
    assert pd.Series(read(scored, scored, cut=cut)[0].y).value_counts().to_dict() == sizes


def test_a_task_column_accounts_for_every_row():
    site = [10] * 40 + [2] * 35 + [None] * 4 + [7]
    tasks = read_tasks(as_csv(A.assign(site=site)), "outcome", by="site")
    assert (tasks.names, [len(task) for task in tasks]) == (["2", "10"], [35, 40])
    assert list(tasks.named(10.0).X) == FEATURES
    assert noted(tasks.notes, "no task", "4 rows", "'site'")
    assert noted(tasks.notes, "task left out", "'7' (1 row)")
    with pytest.raises(InputError, match=r"7: .* one class"):
        tasks.named(7)
    with pytest.raises(InputError, match="The tasks are '2' and '10'"):
        tasks.named(3)


def test_several_labels_are_several_tasks_and_no_features():
    tasks = read_tasks(A, ["outcome", "town"])
    assert tasks.names == ["outcome", "town"]
    assert [list(task.X) for task in tasks] == [["weight", "income", "change", "visit"]] * 2


def test_the_same_file_twice(tmp_path):
    (tmp_path / "x").mkdir()
    for path in (paths := [tmp_path / "d.csv", tmp_path / "x" / "d.csv"]):
        path.write_bytes(as_csv(A))
    result = similarity_matrix(read_tasks([paths[0]] * 2, "outcome"))
    assert result.ets.to_dict("list") == {"d": [1, 1], "d (2)": [1, 1]}
    assert noted(result.notes, "identical tasks")
    assert read_tasks(paths, "outcome").names == [f"{tmp_path.name}/d", "x/d"]


def test_a_tiny_task_runs_with_notes():
    result = similarity_matrix(read(A.head(4).assign(outcome=list("aaab"))))
    assert np.isfinite(result.ets.to_numpy()).all()
    assert noted(result.notes, "rare class", "'b'", subject="a")
    assert mentions(result.notes, "a: there are fewer rows (4) than columns (5)")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label": None}, "In a, 'outcome' looks likely"),
        ({"label": "outcom"}, "a has no column 'outcom'. Did you mean 'outcome'"),
        ({"label": 0}, "a has no column '0'"),
        ({"b": B.drop(columns="outcome")}, "b has no column 'outcome'"),
        ({"b": B.assign(outcome="ill")}, "b: .* one class only"),
        ({"b": B.assign(outcome=None)}, "b: .* empty in every row"),
        ({"b": B.add_prefix("z").rename(columns={"zoutcome": "outcome"})}, "b and a .* no shared"),
        ({"b": B[["outcome"]]}, "b: there is no column besides the label"),
        ({"b": as_csv(B.iloc[:, 1:], header=False)}, "b has no header.* 5 columns and a has 6"),
        ({"b": as_csv(B, header=False), "names": ["x"]}, "b has 6 columns, but names= gives 1"),
        ({"label": "weight", "cut": 500}, "a: the cut leaves one class"),
        ({"label": "weight", "cut": "half"}, "Cannot cut at 'half'"),
        ({"cut": 1}, "a: .* not numeric"),
        ({"by": "outcome"}, "both the label and the task column"),
        ({"drop": "nothing"}, "no column 'nothing'"),
        ({"keep": "outcome"}, "'outcome' cannot be a feature"),
        ({"rename": {"nothing": "x"}}, "No file has a column 'nothing'"),
        ({"rename": {"town": "weight"}}, "two columns the name 'weight'"),
        ({"a": clean_frame(250), "by": "income"}, "250 tasks; the limit is 200"),
        ({"a": clean_frame(1100), "label": "income", "cut": "none"}, "limit is 1,000 classes"),
        ({"sep": ";"}, "'separator'"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InputError, match=cause):
        read(**options)


def test_new_rows_need_no_label_and_no_header():
    tasks = read()
    expected = B[FEATURES].head(3)
    for rows in (
        as_csv(B.head(3)),
        as_csv(B.head(3), header=False),
        as_csv(expected, header=False),
    ):
        pd.testing.assert_frame_equal(tasks.read_rows(rows).frame[FEATURES], expected)
    notes = tasks.read_rows(as_csv(expected.assign(town="Oslo", weight=[1, "x", 2]))).notes
    assert mentions(notes, "'Oslo'")
    assert mentions(notes, "'weight'", "'x'")
    with pytest.raises(InputError, match=r"new lacks 1 column .* 'town'"):
        tasks.read_rows(as_csv(B.drop(columns="town")), "new")


def test_the_code_makes_the_same_tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label = 'it\'s "odd"\\'
    for name, frame in (("a'.csv", A), ("b.csv", B)):
        frame.rename(columns={"weight": label}).to_csv(name, index=False)
    files = ["a'.csv", read_table("b.csv", missing=["Zürich"])]
    tasks = read_tasks(files, label, cut=np.float64(70), drop=("visit",))
    exec(tasks.code, scope := {"tasksim": tasksim})
    assert (scope["tasks"].names, scope["tasks"].notes) == (tasks.names, tasks.notes)
    assert scope["tasks"][1].X.equals(tasks[1].X)


def test_text_serves_as_features_and_stays_raw():
    def told(frame):
        feeling = frame["outcome"].map({"ill": "aching and feverish", "well": "quite happy today"})
        return pd.DataFrame(
            {
                "story": "I feel " + feeling + " at " + frame["income"].astype(str),
                "outcome": frame["outcome"],
            }
        )

    with pytest.raises(InputError, match=r"'story' is free text.*read_tasks\(text="):
        read(told(A), told(B))
    tasks = read(told(A), told(B), text="story")
    assert ets(tasks) == [[1, 1], [1, 1]]
    encoder = pickle.loads(pickle.dumps(Encoder([tasks[0].take(np.arange(20))])))
    assert encoder.transform(pd.DataFrame({"Story": ["new words", None]})).shape[0] == 2
    assert encoder.feature_names[0] == "story (text 1)"


def test_the_example_has_a_small_target_and_one_source_that_helps():
    tasks = tasksim.data.example_tasks()
    assert (tasks.names[0], [len(task) for task in tasks]) == ("Odd or even", [100, 1000, 300, 300])
    assert not pd.concat([task.X for task in tasks]).duplicated().any()
    verdicts = tasksim.compare(tasks[0], tasks[1:]).table["verdict"]
    assert verdicts[verdicts == "helps"].index.tolist() == ["All ten digits"]


def test_wine_as_published(real_data):
    files = sorted((real_data / "wine_quality").glob("*.csv"))
    red, white = read_tasks(files, "quality", cut=">=6")
    assert (red.X.shape, white.X.shape) == ((1599, 11), (4898, 11))
    assert (np.sum(red.y == ">= 6"), np.sum(white.y == ">= 6")) == (855, 3258)


def test_heart_as_published(real_data):
    tasks = read_tasks(sorted((real_data / "heart_disease").glob("*.data")), "last", cut=0)
    assert [task.X.shape for task in tasks] == [(303, 13), (294, 13), (123, 13), (200, 13)]
    assert [np.sum(task.y == "<= 0") for task in tasks] == [164, 188, 8, 51]
    assert noted(tasks.notes, "constant in a task", "Column 5", "switzerland", "all 0")


@pytest.mark.parametrize(("file", "columns"), [("penguins.csv", 6), ("penguins_raw.csv", 10)])
def test_penguins_as_published(real_data, file, columns):
    tasks = read_tasks(real_data / "penguins" / file, "sex", by="species")
    assert [task.X.shape for task in tasks] == [(146, columns), (68, columns), (119, columns)]
    assert noted(tasks.notes, "no label", "Adelie", "6 rows")


def test_letters_and_landmines_as_published(real_data):
    letters = read_table(real_data / "letter_recognition" / "letter-recognition.data")
    (task,) = read_tasks(letters, "first")
    assert (task.X.shape, len(task.classes), suggest_label(letters)) == (
        (20000, 16),
        26,
        "column 1",
    )
    mines = read_table(real_data / "landmine" / "landmine.csv")
    tasks = read_tasks(mines, suggest_label(mines), by=suggest_by(mines))
    assert (tasks.names, sum(map(len, tasks))) == ([str(k) for k in range(1, 30)], 14820)


def test_a_task_is_found_by_the_first_words_of_its_name():
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5], "y": [0, 1, 0, 1]})
    names = ["Gentoo penguin (papua)", "Site 1", "Site 2", "10"]
    tasks = read_tasks(dict.fromkeys(names, frame), "y")
    assert tasks.named("gentoo").name == names[0]
    for unclear in ("Site", "1"):
        with pytest.raises(InputError, match="no task"):
            tasks.named(unclear)


def test_a_label_of_a_few_fractions_is_a_number():
    frame = pd.DataFrame({"x": np.sin(np.arange(80)), "dose": np.arange(80) % 8 / 4})
    assert read_tasks({"a": frame}, "dose")[0].outcome == "number"
    assert not mentions(read_tasks({"a": frame}, "dose", cut="none").notes, "cut=")


def test_a_task_may_be_called_by_a_spelling_of_a_gap():
    rows = "".join(f"{name},{k},{k % 2}\n" for name in ("NA", "Europe", "null", "") for k in (3, 8))
    tasks = tasksim.read_tasks(f"region,x,y\n{rows}".encode(), "y", by="region")
    assert tasks.names == ["Europe", "NA", "null"]


@pytest.mark.parametrize(
    ("others", "is_class"), [(["EU", "APAC"], True), (["YES", "NO"], False), (["a", "b"], False)]
)
def test_na_is_a_class_only_among_codes(others, is_class):
    rows = "".join(f"{k * k},{label}\n" for k, label in enumerate([*others, "NA"] * 3))
    tasks = tasksim.read_tasks(f"x,y\n{rows}".encode(), "y")
    assert ("NA" in tasks[0].classes) == is_class
    assert tasks.read_rows(b"x,y\n2,NA\n3," + others[0].encode())._truth.count() == 1 + is_class
