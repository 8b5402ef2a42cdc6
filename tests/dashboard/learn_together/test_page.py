import re

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim.dashboard.learn_together._page import FIELDS, TABS
from tasksim.dashboard.uploads._files import TABLES
from tasksim.multitask import toy_family
from tests.dashboard.helpers import (
    bold_numbers,
    give_uploads,
    private_names,
    query,
    run_python,
    text,
)


@pytest.fixture
def with_uploads(pytestconfig):
    """Open a tab as a visitor who has uploaded tasks in Compare."""
    from streamlit.testing.v1 import AppTest

    def run(tasks, cut="", **settings):
        app = AppTest.from_file(
            str(pytestconfig.rootpath / "pages/learn_together.py"), default_timeout=200
        )
        frames = {t.name: pd.DataFrame(t.X).add_prefix("x").assign(y=t.y) for t in tasks}
        files = {f"{name}.csv": rows.to_csv(index=False).encode() for name, rows in frames.items()}
        give_uploads(app, files, label=["y"], cut=cut)
        app.query_params.update(settings)
        return app.run()

    return run


def started(app):
    """Press the button of any work that waits for one."""
    waiting = [button for button in app.button if str(button.key).endswith("_start")]
    return started(waiting[0].click().run()) if waiting else app


def numeric_tasks(rows=50):
    X = np.random.default_rng(0).normal(size=(2, rows, 2))
    return [
        tasksim.Task(x, level + x[:, 0] * x[:, 1], name, outcome="number")
        for x, level, name in zip(X, (0, 0.5), ("north", "south"), strict=True)
    ]


def assert_result(app):
    assert not app.exception
    assert not app.error
    assert app.get("plotly_chart")
    assert all(chart.proto.alt for chart in app.get("plotly_chart"))
    assert app.get("download_button")
    assert not re.search(r"\bnan\b", text(app))


def test_kernel_tab_opens_on_a_gain_and_admits_a_loss(open_app):
    app = open_app("learn_together")
    assert_result(app)
    together, alone = bold_numbers(app)
    assert together > alone
    assert app.tabs[0].selectbox(key="kernel.structure")
    app.selectbox(key="kernel.structure").set_value("pooled").run()
    assert "**Learning together hurts** on the toy family" in text(app)
    app.session_state["how"] = True
    assert len(app.run().get("plotly_chart")) == 3
    scores = run_python(app)["result"].table[["together", "alone"]].mean()
    assert bold_numbers(app) == pytest.approx(100 * scores.to_numpy(), abs=0.06)


@pytest.mark.slow
def test_tuning_tab_in_every_mode(open_app):
    app = open_app("learn_together", tab="tuning")
    assert_result(app)
    assert bold_numbers(app)[0] == round(100 * run_python(app)["result"].together.value, 1)
    assert private_names(app) == []
    app.slider(key="tuning.budget").set_value(4)
    for mode in ("average", "cost_aware"):
        assert_result(started(app.selectbox(key="tuning.mode").set_value(mode).run()))
        app.session_state["how"] = True
        assert "Alone spent 4 evaluations and together" in text(app.run())


def test_one_class_upload_is_named_and_the_toy_family_remains(with_uploads):
    first, second = toy_family()[:2]
    app = with_uploads([first, second.relabel([1] * len(second), "flat")])
    assert "flat" in app.error[0].value
    assert app.radio(key="toy").options == ["Your uploads", "Toy family"]


def test_a_reload_says_that_the_uploads_are_gone_and_shows_toys_only_on_request(
    with_uploads, open_app
):
    before = with_uploads(numeric_tasks(), cut="median")
    assert re.search(r"north.*south.*label.*y.*cut at median", text(before))
    app = open_app("learn_together", **query(before))
    assert "no longer here" in app.warning[0].value
    assert not app.get("plotly_chart")
    assert "toy family" in text(app.button("use_toy").click().run())
    assert query(app)["uploads"] == "0"


def test_a_new_upload_wins_over_an_earlier_choice_of_the_toy_family(with_uploads):
    app = with_uploads(numeric_tasks(), cut="nonsense")
    assert "toy family" in text(app.radio("toy").set_value(True).run().run())
    app.session_state["uploads_held"][TABLES].add("east.csv", b"x0,x1,y\n1,2,3\n4,5,6\n")
    assert "nonsense" in app.run().error[0].value
    assert query(app)["toy"] == "0"


def test_an_address_from_before_an_upload_keeps_its_view(with_uploads):
    before = {"tab": "gradients", "uploads": "0", "gradients.view": "arrows"}
    app = with_uploads(numeric_tasks(), **before)
    assert (query(app)["uploads"], query(app)["gradients.own_view"]) == ("1", "arrows")


def test_a_fault_in_the_uploads_is_shown_and_no_toy_stands_in(with_uploads):
    app = with_uploads(numeric_tasks(), cut="nonsense")
    assert "nonsense" in app.error[0].value
    assert not app.get("plotly_chart")


@pytest.mark.parametrize("tab", ["tuning", "evolution", "gradients"])
def test_a_view_that_needs_classes_says_how_to_get_them(with_uploads, tab):
    app = with_uploads(numeric_tasks(), tab=tab)
    assert re.search(r"needs classes.*Cut.*median", app.info[0].value)


def test_the_kernel_tab_takes_numbers(with_uploads):
    app = started(with_uploads(numeric_tasks()))
    assert_result(app)
    assert "R² is" in text(app)
    assert bold_numbers(app)[0] > 0.5


def test_a_leak_is_named_beside_the_headline(with_uploads):
    tasks = [tasksim.Task(np.column_stack([t.X, t.y]), t.y, t.name) for t in toy_family(60)[:2]]
    app = started(with_uploads(tasks))
    assert bold_numbers(app)
    assert "gives the label away" in app.warning[0].value


def test_a_view_without_tasks_does_not_describe_the_uploads(with_uploads):
    said = text(with_uploads(numeric_tasks(), tab="gradients", **{"gradients.own_view": "arrows"}))
    assert "uses no tables" in said
    assert "north" not in said


@pytest.mark.parametrize("tab", TABS)
def test_heart_files_go_through_every_tab(real_data, with_uploads, tab):
    paths = sorted((real_data / "heart_disease").glob("processed.*.data"))
    assert len(paths) == 4
    app = with_uploads(tasksim.read_tasks(paths, "last", cut=0), tab=tab)
    assert_result(started(app))
    assert "**No clear difference**" in text(app)
    assert "always guessing gives 50.0%" in text(app)


def test_the_link_holds_keys_and_a_damaged_one_falls_back_with_a_notice(open_app):
    damaged = {"tab": "gradients", "gradients.method": "mgda", "gradients.angle": "999"}
    app = open_app("learn_together", **damaged)
    assert "gradients" in app.warning[0].value
    assert app.slider("gradients.angle").value == FIELDS["gradients.angle"].default
    app.slider("gradients.angle").set_value(60).run()
    again = open_app("learn_together", **app.query_params)
    assert not again.warning
    assert again.selectbox("gradients.method").value == "mgda"
    assert bold_numbers(again) == bold_numbers(app)
