"""The worked examples run, reach their known answers, and write figures that open offline."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    """Run a script in an empty folder, check its figures, and return its variables."""
    monkeypatch.chdir(tmp_path)

    def run(name):
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert Path("output", f"{name}.html").is_file()
        for figure in Path("output").glob("*.html"):
            assert not re.search(r"<script[^>]* src=", figure.read_text(encoding="utf-8"))
        return variables

    return run


def test_figure1_finds_the_exact_values(run_example):
    figure = run_example("figure1")["figure"]
    assert figure.ts.loc["R-XOR"].tolist() == pytest.approx([0.5, 0.5, 1, 0.75])


@pytest.mark.slow
def test_the_clinics_leave_out_the_changed_drug_and_predict_every_patient(run_example):
    result = run_example("clinics")["result"]
    assert set(result.recommendation.sources) == {"Birch", "Cedar", "Elm"}
    predicted = pd.read_csv("output/predictions.csv", dtype={"patient": str})
    assert predicted["patient"].tolist() == [f"{number:04}" for number in range(101, 113)]
    assert set(predicted["prediction"]) == {"recovered", "relapsed"}
    assert predicted["risk"].between(0, 1).all()
