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
    expected = figure3(languages=["fin", "est", "deu"], max_rows=100).ets.to_numpy()
    np.testing.assert_array_equal(np.frombuffer(base64.b64decode(drawn["bdata"])), expected.ravel())
    again = open_app("languages", **query(app))
    np.testing.assert_array_equal(run_python(again)["result"].ets, expected)

    app.select_slider("figure3.sample").set_value(1000)
    app.selectbox("figure3.rule").set_value("forest").run()
    assert not app.get("plotly_chart")
    assert app.button("languages_start").label == "Run"
    app.multiselect("figure3.languages").set_value(["fin"]).run()
    assert "at least two" in app.info[0].value


def test_a_tie_is_no_nearest_neighbour(open_app):
    app = open_app("languages", **{"figure3.sample": "50"})
    said = text_of(app)
    assert "**6 of 8**" in said
    assert "Several tie as the nearest to Russian and Ukrainian" in said
    assert "**Russian**" not in said
    assert "nearest neighbour\\: Russian and Ukrainian" in said
    assert app.table[0].value.loc["Russian"].str.endswith("(a tie)").all()


def with_table(open_app, frame):
    app = open_app("languages", tab="classes", **{"classes.rule": "forest:16"})
    assert "digit" in app.get("plotly_chart")[0].proto.alt  # a picture while the example waits
    app.selectbox("classes.rule").set_value("tree")
    app.file_uploader[0].upload("mine.csv", frame.to_csv(index=False).encode())
    return app.run()


def test_sentences_that_repeat_are_offered_for_embedding(open_app):
    frame = pd.DataFrame(corpora.sentences(), columns=["label", "words"])
    frame = pd.concat([frame.groupby("label").head(12).replace("aa1", "![a](b)")] * 10)
    app = with_table(open_app, frame)
    assert "Most alike" not in text_of(app)
    app.button("uploads_embed").click().run()
    assert "Most alike" in text_of(app)
    assert "![a](b)" not in text_of(app)


def test_no_pair_is_named_at_chance(open_app):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "label": rng.choice(list("abcd"), 200)})
    assert "No two classes are clearly alike" in text_of(with_table(open_app, frame))
