"""A result's figure and frame hold the result's own numbers, in the right places."""

import numpy as np
import pytest

import tasksim
from tasksim import InputError
from tasksim import distributions as d
from tasksim.experiments import figure1, figure3, recorded_run


def test_figure_1_has_a_panel_and_a_column_for_each_matrix():
    result = figure1([d.xor(), d.finer_xor()], rows=30)
    panels = {trace.xaxis: trace.z for trace in reversed(result.plot().data)}
    matrices = result.ts, result.ats, result.ets_coarse, result.ets_fine
    for axis, matrix in zip(["x", "x2", "x3", "x4"], matrices, strict=True):
        np.testing.assert_array_equal(panels[axis], matrix)
    np.testing.assert_allclose(result.plot(measure="ats").data[0].z, [[1, 1], [0, 1]], atol=1e-9)
    assert result.to_frame().loc[("F-XOR", "XOR"), "ts"] == pytest.approx(0.5)
    with pytest.raises(InputError, match="measure must be one of"):
        result.plot(measure="ets")


def test_figure_2_draws_the_method_asked_for_under_one_legend():
    result = recorded_run()
    for method, options in ("frozen", {}), ("fine-tuned", {"method": "fine-tuned"}):
        expected = result.summary.loc[method].xs("similar", level="source")["ets"]
        np.testing.assert_array_equal(result.plot(**options).data[0].y, expected)
    legend = [trace.name for trace in result.plot().data if trace.showlegend]
    assert len(legend) == len(set(legend)) == 3


def test_figure_3_draws_the_share_asked_for():
    result = figure3(languages=["por", "spa"], max_rows=40)
    np.testing.assert_array_equal(result.plot().data[0].z, result.ets)
    np.testing.assert_array_equal(result.plot(share=0.1).data[0].z, result.by_share[0.1])
    with pytest.raises(InputError, match="share must be one of"):
        result.plot(share=0.3)


def test_a_large_table_draws_its_largest_cells_and_says_so():
    mass = np.arange(1, 21)[:, None] / 210
    figure = tasksim.CellTable(mass, ["only"]).plot()
    assert figure.data[0].x == tuple(range(13, 21))
    assert "8 of 20" in figure.layout.xaxis.title.text


def test_a_ranking_puts_the_best_model_on_top():
    models = {"x alone": lambda X: X[:, :1], "product": lambda X: X.prod(axis=1)}
    result = tasksim.rank_models(d.xor().sample(60), models, by="accuracy")
    figure = result.plot()
    assert figure.layout.yaxis.ticktext == ("product", "x alone")
    assert list(figure.data[0].x) == result.table["accuracy"].tolist()
    with pytest.raises(InputError, match="by must be one of"):
        result.plot(by="leep")


def test_an_unreliable_estimate_is_not_drawn():
    result = tasksim.recovered_similarity(d.xor().sample(20), d.quads().sample(20))
    assert {trace.marker.opacity for trace in result.plot().data} == {0}
    assert (result.ts_low, result.ts_high) == (0, 1)
    assert result.reason in result._repr_html_()
