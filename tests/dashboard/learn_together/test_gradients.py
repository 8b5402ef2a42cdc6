import pytest

from tests.dashboard.helpers import private_names, run_python


@pytest.fixture
def tab(open_app):
    def run(**query):
        app = open_app("learn_together", tab="gradients", **query)
        assert not app.exception
        assert not app.error
        assert app.get("download_button")
        return app

    return run


def values(app):
    return [metric.value for metric in app.metric]


def test_sliders_set_the_gradients(tab):
    app = tab()
    app.slider("gradients.angle").set_value(120).run()
    assert values(app) == ["50%", "50%"]  # Nash bisects the angle, and cos 60° is a half
    assert len(run_python(app)["gradients"]) == 2
    app.slider("gradients.angle").set_value(180).run()
    assert values(app) == ["0%", "0%"]
    assert any("Pareto-stationary" in caption.value for caption in app.caption)
    app.selectbox("gradients.method").set_value("mean").run()
    assert values(app) == ["−100%", "100%"]
    app.slider("gradients.length").set_value(0.0).run()
    assert values(app) == ["100%"]


@pytest.mark.slow
def test_paths_count_the_arrivals(tab):
    app = tab(**{"gradients.view": "paths"})
    assert values(app) == ["5 of 5", "3 of 5"]
    assert private_names(app) == []
    assert run_python(app)["method"] == "mean"


def test_the_network_stands_beside_its_baseline(tab):
    app = tab(**{"gradients.view": "network", "gradients.trunks": "similarity"})
    alone, together, gain = (float(value.rstrip("%")) for value in values(app))
    assert gain == pytest.approx(together - alone, abs=0.11)
    assert any("Trunks:" in caption.value for caption in app.caption)
