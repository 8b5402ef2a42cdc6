import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError
from tasksim._base._output import check_writable, to_csv, to_json, write_file


def test_json_is_strict():
    value = {"a": np.array([1.0, np.nan, np.inf]), "b": np.int64(2), "c": pd.NA, "d": np.True_}
    assert json.loads(to_json(value)) == {"a": [1, None, None], "b": 2, "c": None, "d": True}


def test_csv_has_no_live_formulas_and_keeps_negative_numbers():
    frame = pd.DataFrame({"=1+1": ["@a", "-1"], "n": [-2, 3]}, pd.Index(["+x", "y"], name="=i"))
    assert to_csv(frame) == "'=i,'=1+1,n\n'+x,'@a,-2\ny,-1,3\n"


def test_a_carriage_return_stays_inside_its_cell():
    assert to_csv(pd.DataFrame({"a": ["x\r=1+1"], "n": 1}), index=False) == '"a","n"\n"x\r=1+1",1\n'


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
