import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tasksim._base import Note, Option, about
from tasksim.cli import main
from tasksim.cli._output import escaped_output, print_csv, print_notes

TITLE = "\x1b]0;title\x07\x9b2J\rx"
full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
CLASSES = ["classes", "rows.csv", "--label", "kind", "--repeats", "1", "--rule", "tree:2"]


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    columns = {f"dose{TITLE}": rng.normal(size=90), "kind": ["a", "b", f"c{TITLE}"] * 30}
    frame = pd.DataFrame(columns).assign(site=["Łódź"] * 45 + [f"far{TITLE}"] * 45)
    frame.to_csv("rows.csv", index=False, quoting=1)


@pytest.mark.parametrize(
    "line",
    [
        "inspect rows.csv",
        "matrix rows.csv --by site --label kind --rule tree:2",
        " ".join(CLASSES),
        "compare rows.csv --by site --label kind",
        "inspect \x1b[2Jabsent.csv",
    ],
)
def test_escape_codes_do_not_reach_the_terminal(command, line):
    _, out, err = command(*line.split(" "))
    assert "\\x1b" in out + err
    assert not set("\x1b\x07\x9b\r") & set(out + err)


def test_subjects_of_one_remark_share_a_line(capsys):
    remark = Note("set ", Option("header", True), kind="no header")
    print_notes([about("a: 1", remark), "b: plain", about("c", remark), "d: plain"])
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["note: a: 1, c: set --header yes", "note: b: plain", "note: d: plain"]


def test_progress_bars_can_still_redraw(capsys):
    with escaped_output():
        sys.stderr.write("\r10%")
    assert capsys.readouterr().err == "\r10%"


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_csv_is_utf8_in_any_locale(monkeypatch, encoding, terminal):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stdout", stream)
    with escaped_output():
        print_csv("town\x1b\nŁódź\x1b\n")
    cell = "Łódź\\x1b" if terminal else "Łódź\x1b"
    assert stream.buffer.getvalue().decode() == f"town\\x1b\n{cell}\n"


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent/a.html", "no folder"), ("a" * 300, "shorter name"), ("rows.csv", "would overwrite")],
)
@pytest.mark.parametrize(
    "line",
    [
        "classes rows.csv --label absent --html",
        "compare rows.csv --label absent --report",
        "compare rows.csv --label absent --save-model",
        "compare rows.csv --label absent --predict absent.csv --output",
    ],
)
def test_destinations_are_refused_before_anything_is_read(command, line, path, message):
    code, out, err = command(*line.split(), path)
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    "line",
    [
        "compare **/*.csv --label kind --predict rows.csv --output in/deep/a.csv",
        "diff in/**/*.csv rows.csv --report in/deep/../deep/a.csv",
        "reproduce figure3 --data in/deep/a.csv --save-vectors in/deep/a.csv",
        "compare rows.csv --report out --save-model OUT",
    ],
)
def test_no_input_or_other_output_is_overwritten(command, line):
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/a.csv").write_text("mine")
    code, _, err = command(*line.split())
    assert (code, Path("in/deep/a.csv").read_text()) == (2, "mine")
    assert "overwrite an input" in err or "both name" in err


@full_disk
def test_a_full_disk_does_not_cost_the_summary(command):
    code, out, err = command(*CLASSES, "--html", "/dev/full")
    assert (code, out) == (2, command(*CLASSES)[1])
    assert "Cannot write /dev/full: No space left on device" in err


@full_disk
def test_a_full_disk_under_standard_output_gets_a_message(capsys, monkeypatch):
    with open("/dev/full", "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert main(["inspect", "rows.csv"]) == 2
    assert "No space left on device" in capsys.readouterr().err
