"""The Lessons page: its numbers, its Python, its links and its controls."""

import json
import re

import pytest

from tasksim._lessons import LESSONS
from tasksim.dashboard.lessons._settings import FIELDS
from tasksim.dashboard.shell._messages import MEASURES
from tasksim.dashboard.toys._spec import DistributionField
from tests.dashboard.helpers import private_names, query

QUICK = {
    "rules": {"rules.draws": "5", "rules.rows": "40", "rules.rule": "histogram:4"},
    "transfer": {"transfer.draws": "5", "transfer.rule": "histogram:4"},
}
ONE_CLASS = "painted~rows_3.x.3"


def text(app):
    assert not app.exception
    assert not app.error
    assert not app.warning
    return "\n".join(element.value for element in app.markdown)


def reading(app, lesson):
    """Return what the page says of its figure, without the lesson's fixed words."""
    shown = text(app)
    for fixed in (lesson.lead, lesson.try_this, lesson.formula):
        shown = shown.replace(fixed, "")
    return shown


@pytest.mark.slow
@pytest.mark.parametrize("key", LESSONS)
def test_the_python_prints_the_pages_numbers(open_app, capsys, key):
    app = open_app("lessons", lesson=key, **QUICK.get(key, {}))
    assert private_names(app) == []
    assert all(chart.proto.alt for chart in app.get("plotly_chart"))
    exec(app.code[0].value, {})
    printed = capsys.readouterr().out
    charts = [json.loads(chart.proto.spec)["layout"] for chart in app.get("plotly_chart")]
    shown = reading(app, LESSONS[key]) + str([chart.get("annotations") for chart in charts])
    numbers = re.findall(r"(?:\*\*|ATS |it is )(\d\.\d+|\d+%)(?:\*\*|<|\))", shown)
    assert numbers
    assert [number for number in numbers if number not in printed] == []


@pytest.mark.parametrize("key", ["why", "cells", "ties", "finer", "transfer", "challenges"])
def test_a_drawing_with_one_class_and_the_fewest_rows_can_be_presented(open_app, key):
    fields = [name for name in FIELDS if name.startswith(key)]
    settings = QUICK.get(key, {}) | {"why.rows": "10", "transfer.rows": "10"}
    settings = {name: value for name, value in settings.items() if name in fields}
    settings |= {name: ONE_CLASS for name in fields if name.endswith(("target", "source"))}
    app = open_app("lessons", lesson=key, present="1", **settings)
    assert "nan" not in reading(app, LESSONS[key]).lower().split()
    assert app.get("plotly_chart")
    assert not app.sidebar.children
    assert LESSONS[key].try_this in text(app)
    assert app.select_slider or app.button_group or app.button(key="cells.All")


def test_the_page_opens_on_the_settings_of_the_handout():
    for name, field in FIELDS.items():
        key, _, setting = name.partition(".")
        if setting and name != "challenges.source":
            opening = (
                field.default.build() if isinstance(field, DistributionField) else field.default
            )
            assert opening == getattr(LESSONS[key], setting), name


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_lead_spells_out_the_measures_that_its_lesson_is_about(lesson):
    for short in MEASURES:
        if re.search(rf"\b{short}\b", f"{lesson.title} {lesson.lead} {lesson.try_this}"):
            assert f"({short})" in lesson.lead


def test_stepping_through_the_cells_adds_up_to_ts(open_app):
    app = open_app("lessons", lesson="cells")
    assert "**0.7668**" in text(app)
    app.button(key="cells.Restart").click().run()
    assert "Right so far: **0.1917**" in text(app.button(key="cells.Next cell").click().run())
    assert "0.1917 + 0.1917 = **0.3834**" in text(app.button(key="cells.Next cell").click().run())
    # Turned by 25°, TS is 1 - tan(25°) / 2.
    assert re.search(r"TS: .* = \*\*0.7668\*\*", text(app.button(key="cells.All").click().run()))
    assert app.query_params["cells.step"] in ("4", ["4"])


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("XOR and Quads", "The same cells"),
        ("XOR and R-XOR", "Orthogonal"),
        ("F-XOR and XOR", "Swapped, ATS is 1.000"),
        ("F-XOR and R-XOR", "Swapped, ATS is 0.500"),
    ],
)
def test_the_four_cases(open_app, case, words):
    app = open_app("lessons", lesson="ties")
    assert words in text(app.button_group(key="ties.case").set_value(case).run())


def test_a_presenter_moves_between_lessons(open_app):
    app = open_app("lessons", lesson="cells", present="1")
    assert "Ties and ATS" in app.button(key="lesson_forward").click().run().subheader[0].value


def test_slow_settings_wait_for_a_button(open_app):
    settings = {"transfer.rule": "knn:1", "transfer.draws": "5"}
    app = open_app("lessons", lesson="transfer", **settings)
    assert "ETS averages" not in text(app)
    assert "Target: XOR" in app.get("plotly_chart")[0].proto.spec
    assert "ETS averages" in text(app.button(key="lesson_start").click().run())
    assert len(app.run().get("plotly_chart")) == 2


@pytest.mark.parametrize("settings", [{"finer.side": "8"}, {"present": "1", "seed": "77"}])
def test_no_slide_and_no_usual_stop_waits_for_a_button(open_app, monkeypatch, settings):
    monkeypatch.setattr("tasksim._lessons._finer._Boards.seconds", 60)
    monkeypatch.setattr("tasksim.dashboard.shell._computing._SHARED_CACHES", {})
    assert "checkerboard gets" in text(open_app("lessons", lesson="finer", **settings))


def test_a_slide_is_drawn_once_for_all_visitors(open_app, monkeypatch):
    first = open_app("lessons", lesson="ties", seed="78")
    monkeypatch.setattr(type(LESSONS["ties"]), "slide", None)
    assert text(open_app("lessons", lesson="ties", seed="78")) == text(first)


def test_each_challenge_keeps_its_own_answer(open_app):
    answer = "painted~rows_01x01"
    app = open_app("lessons", lesson="challenges", **{"challenges.source": answer})
    app.button_group(key="challenges.task").set_value("bridge").run()
    assert "1" not in query(app)["challenges.source"]
    app.button_group(key="challenges.task").set_value("adversarial").run()
    assert query(app)["challenges.source"] == answer
    assert app.success


def test_a_challenge_is_solved_by_a_link_with_the_drawing(open_app):
    assert not open_app("lessons", lesson="challenges").success
    app = open_app("lessons", lesson="challenges", **{"challenges.source": "painted~rows_01x01"})
    assert app.success[0].value == "Solved."


@pytest.mark.parametrize("source", ["stripes~n_2", "painted"])
def test_a_ready_made_source_solves_no_challenge(open_app, source):
    app = open_app("lessons", lesson="challenges", **{"challenges.source": source})
    assert "Not yet" not in text(app)
    assert not app.success
    assert "paint your own" in app.info[0].value


def test_the_handout_waits_for_its_button_and_is_then_a_download(open_app, monkeypatch):
    monkeypatch.setattr(
        "tasksim.dashboard.lessons._page.render_handout", lambda **options: "<html>"
    )
    app = open_app("lessons", lesson="ties")
    app.session_state["handout"] = True
    assert not app.run().get("download_button")
    app.session_state["handout"] = True
    assert app.button(key="handout_start").click().run().get("download_button")


def test_a_damaged_link_falls_back_with_a_notice(open_app):
    app = open_app("lessons", lesson="finer", **{"finer.side": "7"})
    assert "could not be used" in app.warning[0].value
    assert app.select_slider(key="finer.side").value == 4
