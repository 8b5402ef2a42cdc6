import pytest
from scipy import stats

from tasksim._base._output import to_json
from tasksim.experiments import figure2_miniature, recorded_run


def test_the_recorded_run_is_labelled_and_its_numbers_are_the_files(open_app):
    app = open_app("pretraining")
    assert any("A recorded run" in caption.value for caption in app.caption)
    app.session_state["python"] = True
    assert "tasksim reproduce figure2 --data" in app.run().code[0].value
    for method in ("frozen", "fine-tuned"):
        app.radio("method").set_value(method).run()
        lead = recorded_run().lead.loc[(method, 125), "ets"]
        assert any(f"**{abs(lead):.3f}**" in element.value for element in app.markdown)


def test_the_miniature_runs_on_opening(open_app):
    app = open_app("pretraining", tab="miniature")
    assert len(app.get("plotly_chart")) == 2


def test_an_uploaded_run_is_drawn_even_with_one_replication(open_app):
    app = open_app("pretraining", tab="uploaded")
    content = to_json(figure2_miniature(replications=1, sizes=[5]).to_dict()).encode()
    app.file_uploader[0].upload("run.json", content)
    app.run()
    assert len(app.get("plotly_chart")) == 2
    assert any("One replication cannot say" in element.value for element in app.markdown)
    assert "nan" not in app.table[0].value.to_string()


def test_another_file_is_refused(open_app):
    app = open_app("pretraining", tab="uploaded")
    app.file_uploader[0].upload("run.json", b"[1, 2")
    assert "not JSON" in app.run().error[0].value


def test_the_page_answers_its_question_and_owns_up_to_the_difference_from_the_paper(open_app):
    said = " ".join(element.value for element in open_app("pretraining").markdown)
    assert "**Only for frozen networks.**" in said
    assert "only partly agrees with the paper" in said
    assert "no clear lead in ETS when fine-tuned." in said


def test_the_overall_interval_counts_replications_and_not_sizes():
    records = recorded_run().records.query("method == 'frozen'")
    leads = records.pivot_table("ets", "replication", "source").eval("similar - dissimilar")
    expected = stats.ttest_1samp(leads, 0).confidence_interval(0.9)
    found = recorded_run().overall.loc["frozen", ["ets_low", "ets_high"]]
    assert found.tolist() == pytest.approx(expected)
