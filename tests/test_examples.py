"""The worked examples run, reach their known answers, and write figures that open offline."""

import re
import runpy
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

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


#: What the notebook's text says of its results.
CLAIMS = """
assert (round(exact.ts, 9), exact.ats) == (0.5, 0)
assert (round(two_from_three.ts, 2), round(two_from_three.reverse.ts, 2)) == (1, 0.5)
ets = sweep.groupby(["name", "target_rows"]).ets.mean()
assert ets["pruned", 30] - 0.1 > ets["pruned", 3000] > 0.5
assert ets["knn:1", 30] < ets["knn:1", 3000] > 0.99
assert found.ets.loc["Group 1", "Group 2"] - found.ets.loc["Group 1", "Shuffled"] < 0.1
assert found.similarity.loc["Group 1", "Group 2"] > 0.8
assert abs(found.similarity.loc["Group 1", "Shuffled"]) < 0.3
"""


@pytest.mark.slow
def test_the_notebook_ships_without_outputs_and_draws_what_it_says():
    notebook = nbformat.read(EXAMPLES / "class.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS))
    NotebookClient(notebook).execute()
    for cell in code:
        shown = {kind for output in cell.outputs for kind in output.get("data", ())}
        assert (
            "application/vnd.plotly.v1+json" if ".plot(" in cell.source else "text/html"
        ) in shown
