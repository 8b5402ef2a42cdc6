import json

import numpy as np
from streamlit.testing.v1 import AppTest

from tasksim._base._paths import APP_ROOT
from tests.dashboard.helpers import query, run_python, text


def printed(app):
    """Return the entries of each heatmap."""
    specs = [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")[1:]]
    inked = [np.char.add(spec["data"][1]["text"], spec["data"][2]["text"]) for spec in specs]
    return [np.char.rstrip(entries, "? ").astype(float).tolist() for entries in inked]


def test_the_python_gives_the_six_heatmaps(open_app):
    app = open_app("figure1", tasks="xor rxor~angle_30 painted", rows="100", fine="knn:1", seed="2")
    made = run_python(app.toggle("recovered").set_value(True).run())
    result, recovered = made["result"], made["recovered"]
    expected = (
        result.ts,
        result.ats,
        result.ets_coarse,
        result.ets_fine,
        recovered.ts,
        recovered.ats,
    )
    np.testing.assert_allclose(printed(app), expected, atol=0.0051)
    assert "the paper has them the other way round" in text(app)


def test_one_distribution_gets_guidance(open_app):
    app = open_app("figure1", tasks="xor")
    assert "at least two" in app.info[0].value
    assert len(printed(app.pills("tasks").set_value(["xor", "quads"]).run())) == 4


def test_a_ninth_distribution_is_refused_in_words(open_app):
    eight = ["xor", "quads", "rxor", "fxor", "checkerboard", "stripes", "wedges", "voronoi"]
    app = open_app("figure1", tasks=" ".join(eight), rows="10000", coarse="forest")
    app.pills("tasks").set_value([*eight, "rings"]).run()
    assert query(app)["tasks"].split() == app.pills("tasks").value == eight
    assert "8 is the most" in app.warning[0].value


def test_it_opens_on_its_matrices_without_a_button(open_app):
    assert len(printed(open_app("figure1"))) == 4


def test_long_work_waits_for_a_button(open_app):
    app = open_app("figure1", rows="10000", coarse="forest")
    assert app.button("figure1_start")
    assert len(app.get("plotly_chart")) == 1  # the samples, and no matrix


def test_a_drawing_from_explore_is_on_offer():
    app = AppTest.from_file(str(APP_ROOT / "pages" / "explore.py"), default_timeout=120)
    app.query_params["source"] = "painted~rows_01x10"
    app.run()
    other = AppTest.from_file(str(APP_ROOT / "pages" / "figure1.py"), default_timeout=120)
    other.session_state["specs"] = app.session_state["specs"]
    other.query_params.update(tasks="xor", rows="10")
    other.run().pills("tasks").set_value(["xor", "painted~rows_01x10"]).run()
    assert query(other)["tasks"] == "xor painted~rows_01x10"
    assert printed(other)[0] == [[1, 1], [1, 1]]
