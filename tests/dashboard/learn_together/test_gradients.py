import pytest

from tests.dashboard.helpers import bold_numbers, private_names, run_python


@pytest.fixture
def tab(open_app):
    def run(**query):
        app = open_app("learn_together", tab="gradients", **query)
        assert not app.exception
        assert not app.error
        assert app.get("download_button")
        return app

    return run


def test_sliders_set_the_gradients(tab):
    app = tab()
    app.slider("gradients.angle").set_value(120).run()
    assert bold_numbers(app) == [50, 50]  # Nash bisects the angle, and cos 60° is a half
    assert len(run_python(app)["gradients"]) == 2
    app.slider("gradients.angle").set_value(180).run()
    assert app.table[0].value.loc["Nash"].tolist() == ["0%", "0%"]
    app.selectbox("gradients.method").set_value("mean").run()
    assert bold_numbers(app) == [-100, 100]
    app.slider("gradients.length").set_value(0.0).run()
    assert bold_numbers(app) == [100]


@pytest.mark.slow
def test_paths_count_the_arrivals(tab):
    app = tab(**{"gradients.view": "paths"})
    assert bold_numbers(app) == [5, 5, 3, 5]
    assert private_names(app) == []
    assert run_python(app)["method"] == "mean"


def test_the_network_stands_beside_its_baseline(tab):
    app = tab(**{"gradients.view": "network", "gradients.trunks": "similarity"})
    table = app.dataframe[0].value[["Together", "Alone"]]
    assert bold_numbers(app) == pytest.approx(100 * table.mean().to_numpy(), abs=0.11)
    app.session_state["how"] = True
    assert len(app.run().get("plotly_chart")) == 3
