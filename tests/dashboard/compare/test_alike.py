from streamlit.testing.v1 import AppTest


def page():
    from tasksim import Task
    from tasksim import distributions as d
    from tasksim.dashboard.compare._alike import show_recovered
    from tasksim.similarity import recover_sources

    good, few = d.quads().sample(400, seed=1), d.quads().sample(20, seed=2)
    sources = [Task(good.X, good.y, "*good*"), Task(few.X, few.y, "few")]
    show_recovered(recover_sources(d.xor().sample(400), sources))


def test_the_panel_shows_reliable_estimates_and_reasons_for_the_rest():
    app = AppTest.from_function(page, default_timeout=60).run()
    assert not app.exception
    assert list(app.dataframe[0].value.index) == ["*good*"]
    assert app.dataframe[0].value["cells"].item() == 4
    assert "too few rows" in app.expander[0].markdown[0].value
