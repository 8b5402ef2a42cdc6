"""Convergence, transfer rates and chosen columns of an evolutionary search."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import check_choice
from tasksim.plots._theme import ACCENT, NEUTRAL, name_ticks, new_figure, plain, translucent

if TYPE_CHECKING:
    from tasksim.multitask import Evolution, FeatureSelection

_MOST_COLUMNS = 30
_SPENT = "Evaluations, all tasks"


def convergence(result: Evolution, task: str | None = None, height: int = 380) -> go.Figure:
    """Draw the best cost so far, together and alone: one task's, or the mean of all."""
    if task is not None:
        check_choice("task", task, result.solutions)
    figure = new_figure(
        height, "Best cost so far" if task is None else f"{plain(task)}: best so far"
    )
    for search, name, colour, dash in (
        (result, "Together", ACCENT, "solid"),
        (result.alone, "Alone", NEUTRAL, "dash"),
    ):
        if search is not None:
            costs = search.history.mean(axis=1) if task is None else search.history[task]
            line = {"color": colour, "dash": dash, "width": 3}
            figure.add_scatter(x=costs.index, y=costs, mode="lines", name=name, line=line)
    figure.update_xaxes(title=_SPENT)
    if task is None:
        return figure.update_yaxes(title="Mean cost")
    if any(np.any(np.asarray(trace.y) < 0) for trace in figure.data):
        return figure.update_yaxes(title="Cost")
    return figure.update_yaxes(title="Cost (log scale)", type="log", minorloglabels="complete")


def rate_curve(result: Evolution, height: int) -> go.Figure:
    """Draw the transfer rate between two tasks, generation by generation and smoothed."""
    figure = new_figure(height, "Transfer rate")
    both_ways = result.rate_history[1:, [0, 1], [1, 0]]
    rates = pd.Series(both_ways.mean(axis=1), result.history.index[1:])
    smooth = rates.rolling(max(len(rates) // 10, 1), min_periods=1, center=True).mean()
    for values, name, line in (
        (rates, "Each generation", {"color": translucent(ACCENT, 0.3), "width": 1}),
        (smooth, "Smoothed", {"color": ACCENT, "width": 3}),
    ):
        figure.add_scatter(x=values.index, y=values, mode="lines", name=name, line=line)
    figure.update_xaxes(title=_SPENT)
    return figure.update_yaxes(range=[-0.03, 1.03])


def chosen_columns(result: FeatureSelection) -> go.Figure:
    """Mark the columns that each task keeps: a dot together, and a ring alone."""
    votes = pd.concat([result.selected, result.selected_alone]).sum()
    shown = votes.sort_values(ascending=False, kind="stable").index[:_MOST_COLUMNS]
    title = "Columns kept" + (f" (the top {len(shown)})" if len(shown) < len(votes) else "")
    figure = new_figure(min(200 + 30 * len(result.selected), 900), title)
    dot = {"color": ACCENT, "size": 9, "line_width": 0}
    ring = {"color": NEUTRAL, "size": 17, "symbol": "circle-open", "line_width": 2}
    marks = [(result.selected, "Together", dot), (result.selected_alone, "Alone", ring)]
    for kept, name, marker in marks:
        rows, columns = np.nonzero(kept[shown].to_numpy())
        figure.add_scatter(
            x=columns, y=rows, mode="markers", name=name, marker=marker, hoverinfo="skip"
        )
    figure.update_xaxes(range=[-0.6, len(shown) - 0.4], zeroline=False, **name_ticks(shown))
    figure.update_yaxes(
        range=[len(result.selected) - 0.4, -0.6],
        zeroline=False,
        **name_ticks(result.selected.index),
    )
    return figure.update_layout(showlegend=True)
