import base64
import json

import numpy as np
import pandas as pd
import pytest

from tasksim.experiments import figure3
from tests.dashboard.helpers import query, run_python
from tests.experiments import corpora


def text_of(app):
    assert not app.exception
    return " ".join(element.value for element in app.markdown)


def test_the_page_opens_on_the_papers_pairs_and_follows_its_controls(open_app):
    app = open_app("languages")
    assert text_of(app).count("** with **") == 4
    assert "**Portuguese** with **Spanish**" in text_of(app)
    assert len(app.get("plotly_chart")) == 1

    app.multiselect("figure3.languages").set_value(["fin", "est", "deu"])
    app.select_slider("figure3.sample").set_value(100).run()
    drawn = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]["z"]
    expected = figure3(languages=["fin", "est", "deu"], max_rows=100).ets.to_numpy()
    assert sorted(np.frombuffer(base64.b64decode(drawn["bdata"]))) == sorted(expected.ravel())
    again = open_app("languages", **query(app))
    np.testing.assert_array_equal(run_python(again)["result"].ets, expected)

    app.select_slider("figure3.sample").set_value(1000)
    app.selectbox("figure3.rule").set_value("forest").run()
    assert not app.get("plotly_chart")
    assert app.button("languages_start").label == "Run"
    app.multiselect("figure3.languages").set_value(["fin"]).run()
    assert "at least two" in app.info[0].value


@pytest.mark.parametrize(("codes", "alike"), [("por spa", True), ("por hun", False)])
def test_two_languages_are_judged_against_the_others(open_app, codes, alike):
    app = open_app("languages", **{"figure3.languages": codes, "figure3.sample": "500"})
    assert ("No pair stands out" not in text_of(app)) == alike
    app.session_state["tree"] = True
    assert len(app.run().get("plotly_chart")) == 2


def with_table(open_app, frame):
    app = open_app("languages", tab="classes", **{"classes.rule": "forest:16"})
    app.selectbox("classes.rule").set_value("tree")
    app.file_uploader[0].upload("mine.csv", frame.to_csv(index=False).encode())
    return app.run()


def test_sentences_that_repeat_are_offered_for_embedding(open_app):
    frame = pd.DataFrame(corpora.sentences(), columns=["label", "words"])
    frame = pd.concat([frame.groupby("label").head(12).replace("aa1", "![a](b)")] * 10)
    app = with_table(open_app, frame)
    app.button("uploads_remedy_0_0").click().run()
    app.session_state["tree"] = True
    assert "![a](b)" not in text_of(app.run())
    drawn = json.loads(app.get("plotly_chart")[1].proto.spec)["data"][0]["z"]
    ets = np.frombuffer(base64.b64decode(drawn["bdata"]))
    assert np.sum(ets > 0.95) >= 7 + 4  # the diagonal, and two pairs of twins both ways


def test_a_label_of_two_classes_is_refused_beside_its_control(open_app):
    rows = np.arange(90)
    frame = pd.DataFrame(
        {"x": np.sin(rows), "kind": np.array(list("abc"))[rows % 3], "label": rows % 2}
    )
    app = with_table(open_app, frame)
    assert "has 2 classes" in app.error[0].value
    assert app.multiselect("uploads_label").set_value(["kind"]).run().get("plotly_chart")


def test_no_pair_is_named_at_chance(open_app):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "label": rng.choice(list("abcd"), 200)})
    assert "No pair is clearly more alike" in text_of(with_table(open_app, frame))
