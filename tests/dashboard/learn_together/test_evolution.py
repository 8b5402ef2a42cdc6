import pytest

from tests.dashboard.helpers import bold_numbers, run_python


def shown_and_recomputed(open_app, **query):
    """Return the numbers in the tab's sentence, and the result of the Python that it shows."""
    app = open_app("learn_together", tab="evolution", **query)
    assert app.get("download_button")
    shown = bold_numbers(app)
    app.session_state["how"] = True
    assert not app.run().exception
    return shown, run_python(app)["result"]


def test_opens_on_a_benchmark_pair(open_app):
    shown, result = shown_and_recomputed(open_app)
    assert shown == pytest.approx(result.table.to_numpy().ravel(), rel=0.005)


@pytest.mark.slow
def test_selects_the_toy_familys_columns(open_app):
    shown, result = shown_and_recomputed(open_app, **{"evolution.view": "selection"})
    assert shown == pytest.approx(100 * result.table[["together", "alone"]].mean().values, abs=0.06)


def test_a_long_search_waits_for_its_button(open_app):
    app = open_app("learn_together", tab="evolution", **{"evolution.evaluations": "100000"})
    assert app.button("evolution_start").label == "Evolve"
    assert not app.get("plotly_chart")
