import io
import json
import pickle
import zlib

import joblib
import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim.cli._compare import _task_names


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    dose = rng.normal(50, 10, rows)
    words = ["calm", "tired", "dizzy", "well", "sore", "pale", "warm", "slow"]
    return pd.DataFrame(
        {
            "patient": [f"PAT{seed}-{k // 2:04}" for k in range(rows)],
            "dose": dose,
            "age": rng.uniform(20, 80, rows),
            "remark": [" ".join(rng.choice(words, 6)) for _ in range(rows)],
            "cured": np.where(dose > 50, "yes", "no"),
        }
    )


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = {"mine": 30, "a": 80, "b": 80, "new": 20}
    tables = {name: patients(rows, seed) for seed, (name, rows) in enumerate(sizes.items())}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    return tables


@pytest.mark.slow
def test_the_saved_model_predicts_as_the_command_does_and_holds_no_rows(command, tables):
    options = "--label cured --group patient --text remark --use a,b --no-baselines"
    outputs = "--predict new.csv --save-model model.joblib"
    code, out, err = command(*f"compare mine.csv a.csv b.csv {options} {outputs}".split())
    assert code == 0
    assert "learned from the target, a and b" in err
    assert "On the 20 new rows with a label" in err
    printed, model = pd.read_csv(io.StringIO(out)), joblib.load("model.joblib")
    assert printed["prediction"].tolist() == model.predict(tables["new"]).tolist()
    shares = model.class_probabilities(tables["new"])["yes"]
    assert printed["probability of yes"].tolist() == pytest.approx(shares.tolist(), abs=1e-4)

    tasks = tasksim.read_tasks("mine.csv", "cured", group="patient", text="remark")
    assert model.predict(tasks.read_rows("new.csv")).tolist() == printed["prediction"].tolist()
    with pytest.warns(tasksim.NewRowsWarning, match="'dose'.*units") as caught:
        model.predict(tables["new"].assign(dose=lambda rows: rows["dose"] / 1000))
    assert caught[0].filename == __file__

    with open("model.joblib", "rb") as file:
        packed = file.read()
    stored, rows = zlib.decompress(packed), pd.concat(list(tables.values())[:3])
    assert len(packed) < 1_000_000
    assert b"dose" in stored
    assert not any(text.encode() in stored for text in [*rows["patient"], *rows["remark"]])
    values = rows[["dose", "age"]].to_numpy().ravel()
    assert not any(
        v.tobytes() in stored or pickle.dumps(float(v), 2)[2:-1] in stored for v in values
    )


@pytest.mark.slow
def test_numbers_get_an_interval_and_a_score(command, tables):
    line = "compare mine.csv a.csv --label dose --outcome number --drop patient,remark"
    code, out, _ = command(*line.split(), "--predict=new.csv", "--output=out.csv", "--json")
    assert code == 0
    rows, printed = pd.read_csv("out.csv"), json.loads(out)
    assert (
        rows["prediction"].between(rows["low of 90% interval"], rows["high of 90% interval"]).all()
    )
    assert (printed["predictions"], printed["prediction_flags"]) == (
        list(rows["prediction"]),
        [""] * 20,
    )
    error = np.sqrt(np.mean((rows["prediction"] - rows["dose"]) ** 2))
    assert f"the RMSE is {error:.3g}" in printed["prediction_score"]


def test_a_name_may_hold_a_comma():
    names = ["Leeds", "Bath", "Leeds, west", "York"]
    tasks = tasksim.read_tasks({name: patients(10, 0) for name in names}, "cured")
    assert _task_names("leeds, west,York", tasks) == ["Leeds, west", "York"]
    assert _task_names("Leeds, Bath", tasks) == ["Leeds", "Bath"]
