"""Notes and refusals name options as data, and each front end words them."""

import ast
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim._base._notes import Note, Option, about, as_flag, merged_notes, worded
from tasksim._base._text import shorten_apart
from tasksim._columns._encoder import Encoder

PACKAGE = Path(tasksim.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z]")
WHOLE_COMMAND = re.compile(r"'(tasksim|dask) [^']*'|pip install .*")


def strings_in(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [n.value for n in constants if isinstance(n.value, str) and n not in docstrings]


def test_no_library_message_holds_a_literal_flag():
    # Pages and reports hold CSS, whose variables look like flags.
    front_ends = {"cli", "dashboard", "_lessons", "_reports"}
    found = [
        (path.name, text)
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in front_ends
        for text in strings_in(path)
        if FLAG.search(WHOLE_COMMAND.sub("", text))
    ]
    assert found == []


def test_a_note_keeps_its_option_from_the_table_to_the_tasks():
    tasks = tasksim.read_tasks(b"1.5,0\n2.5,1\n0.5,0\n4.5,1\n", "last")
    for notes in (tasks.notes, tasks[0].notes):
        assert notes[0].endswith("set header=True.")
        assert worded(notes[0], as_flag).endswith("set --header yes.")


def test_a_refusal_keeps_its_options_when_it_is_raised_again():
    with pytest.raises(tasksim.InputError, match=r"no column.*to label=") as refusal:
        tasksim.read_tasks([b"outcome,a\n1,2\n", b"result,a\n1,2\n"], "outcome")
    assert re.search("no column.*to --label", worded(refusal.value, as_flag))


def test_advice_on_a_bare_task_names_the_function_that_has_the_option():
    y = np.arange(60) % 2
    frame = pd.DataFrame({"leak": y + 0.5, "day": ["01/02/2024", "03/04/2024", "05/06/2024"] * 20})
    tasks = [tasksim.Task(frame.assign(extra=y), y, "a"), tasksim.Task(frame, y, "b")]
    notes = Encoder(tasks).notes
    for python, flag in [
        ("read_tasks(drop=", "--drop"),
        ("read_tasks(rename=...)", "--rename"),
        ("read_tasks(dates='day-first')", "--dates day-first"),
    ]:
        assert any(python in note and flag in worded(note, as_flag) for note in notes)


def test_the_command_words_options_as_flags(command, tmp_path):
    path = tmp_path / "bare.csv"
    path.write_text("1.5,0\n2.5,1\n0.5,0\n4.5,1\n")
    _, out, err = command("inspect", path, "--json")
    assert "set --header yes." in err
    assert json.loads(out)["notes"][0].endswith("set --header yes.")
    _, out, err = command("matrix", path, path, "--label", "last", "--json")
    assert "set --header yes." in err
    assert json.loads(out)["notes"][0].endswith("set --header yes.")
    assert "with --label" in command("matrix", path, path)[2]


def test_a_note_keeps_its_kind_subject_and_options_when_extended_or_pickled():
    note = about("a: b.csv", Note("set ", Option("header", True), kind="no header")) + "."
    copied = pickle.loads(pickle.dumps(note))
    assert (copied.kind, copied.subject) == ("no header", "a: b.csv")
    assert copied.remark == "set header=True."
    assert worded(copied, as_flag) == "a: b.csv: set --header yes."


def test_one_remark_on_several_subjects_is_one_note_that_keeps_its_option():
    notes = [Note("see ", Option("drop", "x"), subject=name) for name in "aba"]
    merged, other = merged_notes([*notes, "other"])
    assert (merged.subject, merged.options, other) == ("a and b", (Option("drop", "x"),), "other")


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["winequality-red", "winequality-white"], ["…red", "…white"]),
        (
            ["ChurnNorthExport2024", "ChurnSouthExport2024", "x"],
            ["…North…2024", "…South…2024", "x"],
        ),
        (["data", "data_of_the_west"], ["data", "…of_the_west"]),
        (["site 1", "site 2"], ["site 1", "site 2"]),
    ],
)
def test_names_lose_what_they_share(names, short):
    assert shorten_apart(names, 12) == short
