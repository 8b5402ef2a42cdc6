import pandas as pd
import pytest

import tasksim
from tasksim.dashboard.learn_together._page import FIELDS, TABS
from tasksim.multitask import toy_family
from tests.dashboard.helpers import give_uploads, run_python


@pytest.fixture
def with_uploads(pytestconfig):
    """Open a tab as a visitor who has uploaded tasks in Compare."""
    from streamlit.testing.v1 import AppTest

    def run(tasks, **query):
        app = AppTest.from_file(
            str(pytestconfig.rootpath / "pages/learn_together.py"), default_timeout=200
        )
        frames = {t.name: pd.DataFrame(t.X).add_prefix("x").assign(y=t.y) for t in tasks}
        files = {f"{name}.csv": rows.to_csv(index=False).encode() for name, rows in frames.items()}
        give_uploads(app, files, label=["y"])
        app.query_params.update(query)
        return app.run()

    return run


def assert_result(app):
    assert not app.exception
    assert not app.error
    assert app.get("plotly_chart")
    assert app.get("download_button")
    assert not any("nan" in metric.value.lower() for metric in app.metric)


def test_kernel_tab_opens_on_a_gain_and_admits_a_loss(open_app):
    app = open_app("learn_together")
    assert_result(app)
    assert float(app.metric[2].value) > 0
    app.selectbox(key="kernel.structure").set_value("pooled").run()
    assert any("Learning together hurts" in text.value for text in app.caption)
    names = run_python(app)
    assert f"{100 * names['result'].gain:+.1f}" == app.metric[2].value


def test_tuning_tab_in_every_mode(open_app):
    app = open_app("learn_together", tab="tuning")
    assert_result(app)
    assert f"{run_python(app)['result'].together.value:.1%}" == app.metric[1].value
    app.slider(key="tuning.budget").set_value(4)
    for mode in ("average", "cost_aware"):
        app.radio(key="tuning.mode").set_value(mode).run()
        assert not app.metric
        app.button(key="tuning_start").click().run()
        assert_result(app)
        assert [metric.label for metric in app.metric] == [
            "Best error alone",
            "Best error together",
        ]


def test_one_class_upload_is_named_and_the_toy_family_remains(with_uploads):
    first, second = toy_family()[:2]
    app = with_uploads([first, second.relabel([1] * len(second), "flat")])
    assert "flat" in app.error[0].value
    assert app.radio(key="toy").options == ["Your uploads", "Toy family"]


@pytest.mark.parametrize("tab", TABS)
def test_heart_files_go_through_every_tab(real_data, with_uploads, tab):
    paths = sorted((real_data / "heart_disease").glob("processed.*.data"))
    assert len(paths) == 4
    app = with_uploads(tasksim.read_tasks(paths, "last", cut=0), tab=tab)
    for button in app.button:
        if button.key == f"{tab}_start":
            button.click().run()
    assert_result(app)
    assert any("cleveland" in chart.proto.spec for chart in app.get("plotly_chart"))
    if tab == "kernel":
        assert 75 < float(app.metric[1].value.rstrip("%")) < 92


def test_the_link_holds_keys_and_a_damaged_one_falls_back_with_a_notice(open_app):
    query = {"tab": "gradients", "gradients.method": "mgda", "gradients.angle": "999"}
    app = open_app("learn_together", **query)
    assert "gradients" in app.warning[0].value
    assert app.slider("gradients.angle").value == FIELDS["gradients.angle"].default
    app.slider("gradients.angle").set_value(60).run()
    again = open_app("learn_together", **app.query_params)
    assert not again.warning
    assert again.selectbox("gradients.method").value == "mgda"
    assert [metric.value for metric in again.metric] == [metric.value for metric in app.metric]
