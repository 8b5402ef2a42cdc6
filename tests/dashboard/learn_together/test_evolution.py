import pytest

from tests.dashboard.helpers import run_python


def shown_and_recomputed(open_app, **query):
    """Return the tab's headline numbers, and the result of the Python that it shows."""
    app = open_app("learn_together", tab="evolution", **query)
    assert not app.exception
    assert app.get("download_button")
    names = run_python(app)
    return [float(metric.value.strip("%").replace(",", "")) for metric in app.metric], names[
        "result"
    ]


def test_opens_on_a_benchmark_pair(open_app):
    shown, result = shown_and_recomputed(open_app)
    assert shown == pytest.approx(result.table.to_numpy()[:, ::-1].ravel(), rel=0.005)


@pytest.mark.slow
def test_selects_the_toy_familys_columns(open_app):
    shown, result = shown_and_recomputed(open_app, **{"evolution.view": "selection"})
    assert shown[:2] == pytest.approx(
        100 * result.table[["alone", "together"]].mean().values, abs=0.06
    )


def test_a_long_search_waits_for_its_button(open_app):
    app = open_app("learn_together", tab="evolution", **{"evolution.evaluations": "100000"})
    assert app.button("evolution_start").label == "Evolve"
    assert not app.metric
