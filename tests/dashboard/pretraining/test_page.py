import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tasksim.experiments import recorded_run
from tests.dashboard.helpers import text
from tests.experiments import corpora


def test_the_recorded_run_is_labelled_and_its_numbers_are_the_files(open_app):
    app = open_app("pretraining")
    assert any("A recorded run" in caption.value for caption in app.caption)
    app.session_state["python"] = True
    assert "tasksim reproduce figure2 --data" in app.run().code[0].value
    for method in ("frozen", "fine-tuned"):
        app.radio("method").set_value(method).run()
        lead = recorded_run().lead.loc[(method, 125), "ets"]
        assert f"{abs(lead):.3f}" in app.table[0].value.iloc[0, 0]


def test_the_miniature_runs_on_opening(open_app):
    app = open_app("pretraining", tab="miniature")
    assert len(app.get("plotly_chart")) == 2


@pytest.mark.parametrize(("data", "replications"), [("digits", 1), ("digits", 3), ("images", 2)])
def test_what_the_command_writes_opens_on_the_page(open_app, command, tmp_path, data, replications):
    options = ["--miniature"]
    if data == "images":
        pytest.importorskip("torch")
        np.savez(tmp_path / "shard.npz", **corpora.pictures())
        options = ["--data", tmp_path / "shard.npz", "--epochs", 1]
    output = tmp_path / "run.json"
    options += ["--sizes", 10, "--replications", replications, "--output", output]
    assert command("reproduce", "figure2", *options)[0] == 0

    app = open_app("pretraining", tab="uploaded")
    app.file_uploader[0].upload(output.name, output.read_bytes())
    said = text(app.run())
    assert len(app.get("plotly_chart")) == 2
    assert "nan" not in app.table[0].value.to_string().lower()
    records = pd.DataFrame(json.loads(output.read_text())["records"])
    benefit = records.query("method == 'frozen' and source == 'similar'").eval(
        "accuracy - accuracy_alone"
    )
    assert ("cannot say" if replications == 1 else f"{100 * benefit.mean():+z.1f} points") in said


def test_another_file_is_refused(open_app):
    app = open_app("pretraining", tab="uploaded")
    app.file_uploader[0].upload("run.json", b"[1, 2")
    assert "not JSON" in app.run().error[0].value


def test_the_page_answers_its_question_and_owns_up_to_the_difference_from_the_paper(open_app):
    app = open_app("pretraining")
    assert "one more often than chance** (68%" in text(app)
    assert "only partly agrees with the paper" in text(app)
    assert "not clearly more often than chance** (45%" in text(
        app.radio("method").set_value("fine-tuned").run()
    )


def test_the_overall_interval_counts_replications_and_not_sizes():
    records = recorded_run().records.query("method == 'frozen'")
    leads = records.pivot_table("ets", "replication", "source").eval("similar - dissimilar")
    expected = stats.ttest_1samp(leads, 0).confidence_interval(0.9)
    found = recorded_run().overall.loc["frozen", ["ets_low", "ets_high"]]
    assert found.tolist() == pytest.approx(expected)
