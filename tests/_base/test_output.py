import csv
import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, read_table
from tasksim._base._output import check_writable, to_csv, to_json, without_formulas, write_file


def test_json_is_strict():
    value = {"a": np.array([1.0, np.nan, np.inf]), "b": np.int64(2), "c": pd.NA, "d": np.True_}
    assert json.loads(to_json(value)) == {"a": [1, None, None], "b": 2, "c": None, "d": True}


def test_csv_has_no_live_formulas_and_keeps_negative_numbers():
    frame = pd.DataFrame({"=1+1": ["@a", "-1"], "n": [-2, 3]}, pd.Index(["+x", "y"], name="=i"))
    assert to_csv(frame) == "'=i,'=1+1,n\n'+x,'@a,-2\ny,-1,3\n"


def test_a_carriage_return_stays_inside_its_cell():
    assert to_csv(pd.DataFrame({"a": ["x\ry"], "n": 1}), index=False) == '"a","n"\n"x\ry",1\n'


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_import_of_the_csv_finds_a_formula(separator):
    hidden = ["", "\n", "\xa0", "\u200b", "\ufeff ", "x;", 'x;"', "x\t", "x\n", "x; ", ";;"]
    cells = [before + sign + "SUM(A1)" for before in hidden for sign in "=+-@＝＋－＠"]
    text = to_csv(pd.DataFrame({"n": 1, "a": cells}), index=False)
    read = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    starts = {cell.lstrip("\n\xa0\u200b\ufeff ")[:1] for cell in read}
    assert not starts & set("=+-@＝＋－＠")


def test_ordinary_text_is_not_changed():
    cells = ["a;b", "x; -5", "to do:\n- buy milk", "-1e-3", "a=b", "me@example.org", "\tx", "-"]
    assert without_formulas(pd.DataFrame({"a": cells}))["a"].tolist() == cells


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_that_was_read_is_not_written_under_any_name(tmp_path, link):
    path, other = tmp_path / "in.csv", tmp_path / "other.csv"
    path.write_text("a,b\n1,2\n")
    link(path, other)
    with path.open() as file:
        read_table(file)
    with pytest.raises(InputError, match="overwrite an input"):
        write_file(other, "lost")
    assert other.read_text() == "a,b\n1,2\n"


def test_an_interrupted_write_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "out.csv"
    write_file(path, "old")

    def interrupt(draft, data):
        draft.write_text("ha")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(path, "half")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        write_file(tmp_path / "absent" / "out.csv", "")
    with pytest.raises(InputError, match="is a folder"):
        write_file(tmp_path, "")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path, mode):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.write_text("old")
    path.chmod(mode)
    link.symlink_to(path)
    write_file(link, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", mode, True)


def test_the_longest_name_is_written_and_a_longer_one_refused(tmp_path):
    write_file(tmp_path / ("a" * 255), "rows")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["rows"]
    with pytest.raises(InputError, match="shorter name"):
        check_writable(tmp_path / ("a" * 256))


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs Linux")
def test_a_folder_that_takes_no_files_is_refused_in_advance():
    with pytest.raises(InputError, match="Cannot write /proc/out"):
        check_writable("/proc/out.csv")
