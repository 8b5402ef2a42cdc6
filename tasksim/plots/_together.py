"""Pictures of kernel multi-task learning and of Bayesian tuning."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim.plots._heatmap import task_heatmap
from tasksim.plots._theme import (
    ACCENT,
    CLASS_COLOURS,
    NEUTRAL,
    class_colour,
    name_ticks,
    new_figure,
    plain,
)

if TYPE_CHECKING:
    from tasksim.multitask import BayesianOptimiser, Gains, SimilarityPrior, Tuning

_HEIGHT = 380
#: More tasks' names than this do not fit along an axis.
_MOST_NAMED = 30


def prior_figure(prior: SimilarityPrior, height: int | None = None) -> go.Figure:
    """Draw the signed similarity of every pair of tasks."""
    return task_heatmap(prior.similarity, "Similarity, with signs", height)


def gains_figure(result: Gains, height: int = _HEIGHT) -> go.Figure:
    """Draw each task's gain in its score, with its interval."""
    table = result.table
    gain, low, high = (100 * table[column] for column in ("gain", "gain_low", "gain_high"))
    figure = new_figure(height, "Each task's gain from learning together")
    figure.add_bar(
        y=gain,
        width=0.6,
        marker_color=np.where(gain < 0, CLASS_COLOURS[5], CLASS_COLOURS[4]),
        error_y={
            "array": high - gain,
            "arrayminus": gain - low,
            "color": NEUTRAL,
            "thickness": 1.5,
        },
        hovertext=[plain(name) for name in table.index],
        hoverinfo="text+y",
    )
    figure.add_hline(0, line={"color": NEUTRAL, "width": 1})
    step = math.ceil(len(table) / _MOST_NAMED)
    figure.update_xaxes(name_ticks(table.index[::step]), tickvals=np.arange(0, len(table), step))
    return figure.update_yaxes(title=f"Points of {result.score_name}")


def _add_steps(
    figure: go.Figure, curve: pd.Series, name: str, colour: str, dash: str = "solid"
) -> None:
    line = {"color": colour, "shape": "hv", "width": 3, "dash": dash}
    figure.add_scatter(x=curve.index, y=curve, name=plain(name), mode="lines+markers", line=line)


def tuning_figure(result: Tuning, unit: str = "Cost", height: int = _HEIGHT) -> go.Figure:
    """Draw both searches' best error so far."""
    figure = new_figure(height, "Best so far").update_xaxes(title=unit)
    _add_steps(figure, result.curves["Alone"], "Alone", NEUTRAL, "dash")
    _add_steps(figure, result.curves["Together"], "Together", ACCENT)
    error = "Balanced error" if result.balanced else "Error"
    return figure.update_yaxes(title=f"{error} on held-out rows", tickformat=".1~%")


def optimiser_figure(optimiser: BayesianOptimiser, height: int = _HEIGHT) -> go.Figure:
    """Draw each task's best value so far against the number of evaluations of that task."""
    history, figure = optimiser.history, new_figure(height, "Best so far")
    for number, task in enumerate(optimiser.tasks):
        values = history["value"][[told == task for told in history["task"]]].astype(float)
        best = values.cummax() if optimiser.maximise else values.cummin()
        curve = best.ffill().set_axis(range(1, len(best) + 1))
        _add_steps(figure, curve, str(task), class_colour(number))
    figure.update_xaxes(title="Evaluations of the task")
    return figure.update_yaxes(title="Value", tickformat="~g")


def posterior_figure(
    posterior: pd.DataFrame,
    column: str,
    history: pd.DataFrame,
    judged: Sequence[str],
    best: Mapping[str, float],
    height: int,
) -> go.Figure:
    """Draw the posterior's ``column`` over C and gamma, and where it was evaluated."""
    surface = posterior.pivot_table(column, index="gamma", columns="C").clip(0, 1)
    title = "Predicted validation error" if column == "mean" else "Uncertainty (standard deviation)"
    figure = new_figure(height, title)
    figure.add_contour(
        x=surface.columns,
        y=surface.index,
        z=surface.to_numpy(),
        colorscale="Cividis",
        reversescale=True,
        line_width=0,
        colorbar={"tickformat": ".1~%", "thickness": 12},
        hovertemplate="C %{x:.3g}, gamma %{y:.3g}: %{z:.1%}<extra></extra>",
    )
    own = history["task"].isin(judged)
    marks = {
        "Other tasks": (history[~own], "circle", 6, NEUTRAL, "white"),
        "Tried": (history[own], "circle", 10, "white", "black"),
        "Best": (pd.DataFrame([best]), "star", 18, CLASS_COLOURS[5], "black"),
    }
    for name, (points, symbol, size, colour, edge) in marks.items():
        marker = {
            "symbol": symbol,
            "size": size,
            "color": colour,
            "line": {"color": edge, "width": 1},
        }
        figure.add_scatter(
            x=points["C"],
            y=points["gamma"],
            name=name,
            mode="markers",
            marker=marker,
            cliponaxis=False,
            hoverinfo="x+y",
        )
    for update, name in ((figure.update_xaxes, "C"), (figure.update_yaxes, "gamma")):
        ends = np.log10([posterior[name].min(), posterior[name].max()])
        update(title=name, type="log", range=ends, dtick=1, tickformat="~g", showgrid=False)
    return figure
