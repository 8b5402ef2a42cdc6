import pandas as pd

import tasksim
from tasksim.cli import main


def test_the_files_are_the_example_and_a_changed_one_is_never_replaced(tmp_path, capsys):
    folder = tmp_path / "some" / "clinics"
    assert main(["example", str(folder)]) == main(["example", str(folder)]) == 0
    assert f"tasksim compare {folder.as_posix()}/*.csv --label outcome" in capsys.readouterr().out

    read = tasksim.read_tasks(sorted(folder.glob("*.csv")), "outcome")
    example = tasksim.data.example_tasks("clinics")
    assert read.names == example.names
    for ours, theirs in zip(read, example, strict=True):
        pd.testing.assert_frame_equal(ours.X, theirs.X)
        assert ours.y.tolist() == theirs.y.tolist()
    assert len(read.read_rows(folder / "new" / "rows.csv").frame) == 12

    (folder / "Elm.csv").write_text("mine")
    assert main(["example", str(folder)]) == 2
    assert "Elm.csv exists" in capsys.readouterr().err
    assert (folder / "Elm.csv").read_text() == "mine"
    assert main(["example", str(folder / "Elm.csv")]) == 2
