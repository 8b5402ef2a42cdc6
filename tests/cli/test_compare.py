import contextlib
import html
import io
import json

import pandas as pd
import pytest

from tasksim._base._output import to_json
from tests.transfer.tasks import as_csv, square


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = {"xor": square("xor", 24, 0), "quads": square("quads", 120, 1)}
    for name, task in tasks.items():
        (tmp_path / f"{name}.csv").write_text(as_csv(task))
    both = [task.X.assign(label=task.y, site=f"<b>{name}") for name, task in tasks.items()]
    pd.concat(both[::-1]).to_csv("both.csv", index=False)
    (tmp_path / "new.csv").write_text("b,a,who\n0.5,0.5,=1+1\n-0.5,0.5,x\n")
    return tmp_path


@pytest.mark.slow
def test_json_report_and_its_python_give_the_same_numbers(command, files):
    options = ["--by", "site", "--target", "<b>xor", "--label", "label", "--seed", 3, "--json"]
    code, out, _ = command("compare", "both.csv", *options, "--report", "report.html")
    assert code == 0
    printed = json.loads(out)
    assert printed["best"] == printed["sources"][0]["name"] == "<b>quads"
    page = (files / "report.html").read_text("utf-8").partition("<body>")[2]
    assert "<b>quads" not in page
    assert "&lt;b&gt;quads" in page

    scope = {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(html.unescape(page.partition("<pre>")[2].partition("</pre>")[0]), scope)
    del printed["sources"][0]["recovered"]
    assert json.loads(to_json(scope["result"].to_dict()))["sources"] == printed["sources"]


def test_predictions_go_to_standard_output(command, files):
    code, out, err = command(
        "compare", "xor.csv", "quads.csv", "--label=label", "--predict=new.csv"
    )
    assert code == 0
    rows = pd.read_csv(io.StringIO(out))
    assert rows["prediction"].tolist() == ["same", "other"]
    assert rows["who"][0] == "'=1+1"
    assert "for xor (24 rows)" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("xor.csv", "no source to compare"),
        ("both.csv --by site", "--target"),
        ("xor.csv quads.csv --target absent", "no task 'absent'"),
        ("xor.csv quads.csv --use absent", "--use: There is no task"),
        ("xor.csv quads.csv --output out.csv", "--predict"),
        ("xor.csv quads.csv --report quads.csv", "would overwrite"),
        ("xor.csv quads.csv --report absent/report.html", "no folder"),
        ("xor.csv quads.csv --predict absent.csv", "absent.csv"),
        ("xor.csv quads.csv --max-rows 3", "--max-rows"),
    ],
)
def test_refusals_come_before_the_work(command, files, arguments, message):
    code, out, err = command("compare", *arguments.split(), "--label", "label")
    assert (code, out) == (2, "")
    assert message in err
