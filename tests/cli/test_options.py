"""``tasksim inspect``, ``tasksim matrix`` and the options that commands share."""

import json

import pytest

import tasksim
from tasksim.cli._main import build_parser
from tasksim.cli._options import several_tasks_from
from tests.data.clean import clean_frame

A, B = clean_frame(60, seed=1), clean_frame(60, seed=2)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    A.to_csv("a.csv", index=False)
    B.to_csv("b.csv", index=False)
    B.to_csv("bare.csv", index=False, header=False)
    B.rename(columns={"outcome": "ill, or not", "town": "city"}).to_csv("c.csv", index=False)


def test_inspect(command, tmp_path):
    (tmp_path / "t.csv").write_text("Title\nid,n,\x1b[2Jc,void\n7,1.5,x,\n9,?,y,\n")
    code, out, err = command("inspect", "t.csv", "--json")
    report = json.loads(out)
    assert (code, report["rows"], len(report["notes"])) == (0, 2, err.count("note: "))
    assert [(c["kind"], c["missing"]) for c in report["columns"]] == [
        ("id", 0), ("number", 1), ("category", 0), ("empty", 2),
    ]  # fmt: skip
    out = command("inspect", "t.csv")[1]
    assert out.startswith("t.csv: 2 rows, 4 columns")
    assert "\x1b" not in out


@pytest.mark.parametrize(
    "arguments",
    [
        ["b.csv", "--label", "outcome"],
        ["bare.csv", "--label", "last"],
        ["bare.csv", "--label", "6", "--names", ",".join(A)],
        ["c.csv", "--label", "outcome", "--label", "ill, or not", "--rename", "city=town"],
        ["c.csv", "--label", "outcome,c.csv=last", "--rename", "city=town"],
    ],
)
def test_matrix_gives_the_numbers_of_python(command, arguments):
    shared = ["--drop", "income,change", "--rule", "tree:3", "--seed", 4, "--json"]
    code, out, _ = command("matrix", "a.csv", *arguments, *shared)
    kept = ["weight", "town", "visit"]
    tasks = [tasksim.Task(frame[kept], frame["outcome"]) for frame in (A, B)]
    expected = tasksim.similarity_matrix(tasks, "tree:3", seed=4).ets.to_numpy().tolist()
    assert (code, json.loads(out)["ets"]) == (0, expected)


def test_matrix_names_its_axes_and_keeps_notes_apart(command):
    code, out, err = command("matrix", "a.csv", "--by", "town", "--label", "change", "--cut", "-1")
    assert (code, "targets in rows" in out, "Zürich" in out, "note" in out) == (
        0,
        True,
        True,
        False,
    )
    assert "'<= -1' and '> -1'" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("inspect nowhere.csv", "nowhere.csv: there is no such file"),
        ("inspect a.csv --header maybe", "yes, no or a row's number"),
        ("inspect a.csv --encoding klingon", "not a text encoding"),
        ("matrix a.csv --label outcome", "--by"),
        ("matrix a.csv b.csv", "'outcome' looks likely"),
        ("matrix a.csv b.csv --label nothing", "a.csv has no column 'nothing'"),
        ("matrix a.csv b.csv --label outcome --rename town", "OLD=NEW"),
    ],
)
def test_bad_input_gets_one_message(command, arguments, cause):
    code, out, err = command(*arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_the_heart_files_as_published(command, real_data, monkeypatch):
    monkeypatch.chdir(real_data / "heart_disease")
    files = [f"processed.{name}.data" for name in ("switzerland", "cleveland", "hungarian", "va")]
    code, out, err = command("compare", *files, "--label", "last", "--cut", "0")
    assert (code, "processed.hungarian" in out, "(all 0)" in err) == (0, True, True)


def test_each_file_may_have_its_own_encoding(command, tmp_path):
    rows = "wiek,miejscowość,wynik\n" + "28,Łódź,źle\n51,Gdańsk,dobrze\n" * 9
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_bytes(rows.encode("cp1250"))
    new.write_bytes(rows.encode())
    for name in ("old", "old.csv", old):
        line = ["matrix", old, new, "--label", "wynik", "--encoding", f"{name}=cp1250"]
        tasks = several_tasks_from(build_parser().parse_args(map(str, line)))
        assert tasks[0].X.equals(tasks[1].X)
        assert tasks.read_rows(old).frame["miejscowość"][0] == "Łódź"
    assert command("inspect", old, "--encoding", "other.csv=cp1250")[0] == 2
    assert f"--encoding {old}=cp1250" in command("inspect", old)[2]
