"""``tasksim diff``."""

import json

import numpy as np
import pandas as pd
import pytest

import tasksim


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("diff"), {}
    for year in (2023, 2024, 2025):
        rng = np.random.default_rng(year)
        X = pd.DataFrame({"dose": rng.integers(10, 60, 300), "<i>age": rng.normal(50, 9, 300)})
        chance = np.where((X["dose"] > 40) & (year == 2025), 0.9, 0.2)
        frames[year] = X.assign(outcome=np.where(rng.random(300) < chance, "relapse", "well"))
        frames[year].to_csv(folder / f"{year}.csv", index=False)
    frames[2025].drop(columns="outcome").to_csv(folder / "new.csv", index=False)
    pd.concat(frames, names=["year"]).droplevel(1).to_csv(folder / "all.csv")
    return folder


@pytest.fixture
def diff(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda line: command("diff", *line.split(), "--label", "outcome")


def test_the_summary_answers_three_questions(diff):
    code, out, _ = diff("2025.csv 2024.csv")
    assert code == 0
    assert out.startswith("Same inputs, different rule. Where dose > ")
    for line in ("Inputs: no difference found", "Class shares: different", "Rule: different"):
        assert line in out.splitlines()


def test_json_is_what_python_gives(diff):
    found = tasksim.differences(*tasksim.read_tasks(["2025.csv", "2024.csv"], "outcome"), seed=3)
    assert json.loads(diff("2025.csv 2024.csv --json --seed 3")[1]) == found.to_dict()


def test_a_file_without_labels_gets_the_first_answer(diff):
    code, out, _ = diff("new.csv 2024.csv")
    assert code == 0
    assert "Rule: not tested" in out


def test_without_a_label_only_the_inputs_are_compared(command, folder):
    code, out, err = command("diff", str(folder / "new.csv"), str(folder / "2024.csv"))
    assert code == 0
    assert "Rule: not tested" in out
    assert "--label" in err


def test_tasks_of_one_file_are_chosen_by_name(diff):
    fields = json.loads(diff("all.csv --by year --target 2025 --source 2023 --json")[1])
    assert (fields["target"], fields["source"]) == ("2025", "2023")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2025.csv", "makes one task"),
        ("all.csv --by year --target 2025", "--target and --source from '2023'"),
        ("2025.csv 2024.csv --target 2025 --source 2025", "both name 2025"),
        ("2025.csv 2024.csv --report 2024.csv", "would overwrite"),
    ],
)
def test_refusals(diff, line, message):
    code, out, err = diff(line)
    assert (code, out) == (2, "")
    assert message in err


def test_the_report_is_one_offline_file(diff, folder):
    assert diff("2025.csv 2024.csv --report changes.html")[0] == 0
    head, body = (folder / "changes.html").read_text("utf-8").rsplit("<body>", 1)
    assert "default-src 'none'" in head
    assert "Where dose &gt; " in body
    assert body.count("<figure>") == 3
    assert "<i>age" not in body
