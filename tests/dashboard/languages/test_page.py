import base64
import json

import numpy as np
import pandas as pd

from tasksim.experiments import figure3
from tests.dashboard.helpers import query, run_python
from tests.experiments import corpora


def text_of(app):
    assert not app.exception
    return " ".join(element.value for element in app.markdown)


def test_the_page_opens_on_the_papers_pairs_and_follows_its_controls(open_app):
    app = open_app("languages")
    assert "**Portuguese** with **Spanish**, **Japanese** with **Mandarin**" in text_of(app)
    assert "**8 of 8**" in text_of(app)

    app.multiselect("figure3.languages").set_value(["fin", "est", "deu"])
    app.select_slider("figure3.sample").set_value(100).run()
    drawn = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]["z"]
    expected = figure3(languages=["fin", "est", "deu"], sample=100).ets.to_numpy()
    np.testing.assert_array_equal(np.frombuffer(base64.b64decode(drawn["bdata"])), expected.ravel())
    again = open_app("languages", **query(app))
    np.testing.assert_array_equal(run_python(again)["result"].ets, expected)

    app.select_slider("figure3.sample").set_value(1000)
    app.selectbox("figure3.rule").set_value("forest").run()
    assert not app.get("plotly_chart")
    assert app.button("languages_start").label == "Run"
    app.multiselect("figure3.languages").set_value(["fin"]).run()
    assert "at least two" in app.info[0].value


def test_a_table_of_text_replaces_the_example(open_app):
    app = open_app("languages", tab="classes")
    assert len(app.get("plotly_chart")) == 2

    frame = pd.DataFrame(corpora.sentences(), columns=["label", "words"]).replace("aa1", "![a](b)")
    app.file_uploader[0].upload("mine.csv", frame.to_csv(index=False).encode())
    assert r"**\!\[a\]\(b\)** and **aa2**" in text_of(app.run())
