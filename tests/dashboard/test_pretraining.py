from tasksim._utils.output import to_json
from tasksim.experiments import figure2_miniature
from tasksim.experiments._pretraining import recorded_run


def run_tab(app, tab):
    app.session_state["pretraining_tab"] = tab
    assert not app.run().exception
    return app


def test_the_recorded_run_is_labelled_and_its_numbers_are_the_files(open_app):
    app = open_app("pretraining")
    assert "A recorded run" in app.caption[0].value
    assert app.code[0].value.startswith("tasksim reproduce figure2 --data")
    for method in ("frozen", "fine-tuned"):
        app.radio("recorded_method").set_value(method).run()
        lead = recorded_run().lead.loc[(method, 125), "ets"]
        assert any(f"**{abs(lead):.3f}**" in element.value for element in app.markdown)


def test_the_miniature_runs_on_opening(open_app):
    app = run_tab(open_app("pretraining"), "Live miniature")
    assert len(app.get("plotly_chart")) == 2


def test_an_uploaded_run_is_drawn_even_with_one_replication(open_app):
    app = run_tab(open_app("pretraining"), "Your run")
    content = to_json(figure2_miniature(replications=1, sizes=[5]).to_dict()).encode()
    app.file_uploader[0].upload("run.json", content)
    run_tab(app, "Your run")
    assert len(app.get("plotly_chart")) == 2
    assert "nan" not in app.table[0].value.to_string()


def test_another_file_is_refused(open_app):
    app = run_tab(open_app("pretraining"), "Your run")
    app.file_uploader[0].upload("run.json", b"[1, 2")
    assert "not JSON" in run_tab(app, "Your run").error[0].value
