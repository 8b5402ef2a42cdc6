"""Convergence, transfer rates and chosen columns of an evolutionary search."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim.plots._theme import ACCENT, NEUTRAL, class_colour, new_figure, plain

if TYPE_CHECKING:
    from tasksim.multitask._evolution._search import Evolution
    from tasksim.multitask._evolution._selection import FeatureSelection

_MOST_COLUMNS = 30


def convergence(result: Evolution, *, average: bool = False, height: int = 340) -> go.Figure:
    """Draw the best cost so far, together and alone: for each task, or averaged over them."""
    figure = new_figure(height, "Best cost so far")
    searches = [(result, "together", "solid"), (result.alone, "alone", "dot")]
    for position, task in enumerate([None] if average else result.history.columns):
        for search, label, dash in searches:
            if search is None:
                continue
            costs = search.history.mean(axis=1) if task is None else search.history[task]
            colour = NEUTRAL if average and label == "alone" else class_colour(position)
            figure.add_scatter(
                x=costs.index,
                y=costs,
                mode="lines",
                name=label.capitalize() if task is None else f"{plain(task)}, {label}",
                line={"color": colour, "dash": dash, "width": 2.5},
            )
    figure.update_xaxes(title="Evaluations, all tasks")
    if average:
        figure.update_yaxes(title="Mean cost")
    else:
        figure.update_yaxes(title="Cost (log scale)", type="log", exponentformat="SI")
    return figure


def rate_curve(result: Evolution, *, height: int = 340) -> go.Figure:
    """Draw the transfer rate between two tasks, generation by generation."""
    figure = new_figure(height, "Transfer rate")
    rates = result.rate_history[1:]
    figure.add_scatter(
        x=result.history.index[1:],
        y=(rates[:, 0, 1] + rates[:, 1, 0]) / 2,
        mode="lines",
        name="Rate",
        line={"color": ACCENT, "width": 1.5},
    )
    figure.update_xaxes(title="Evaluations, all tasks")
    figure.update_yaxes(range=[-0.03, 1.03])
    return figure


def chosen_columns(result: FeatureSelection) -> go.Figure:
    """Mark the columns that each task keeps: a dot together, and a ring alone."""
    votes = pd.concat([result.selected, result.selected_alone]).sum()
    shown = votes.sort_values(ascending=False, kind="stable").index[:_MOST_COLUMNS]
    title = "Columns kept" + (f" (the top {len(shown)})" if len(shown) < len(votes) else "")
    figure = new_figure(min(200 + 30 * len(result.selected), 900), title)
    for kept, name, marker in [
        (result.selected, "Together", {"color": ACCENT, "size": 9}),
        (result.selected_alone, "Alone", {"color": NEUTRAL, "size": 17, "symbol": "circle-open"}),
    ]:
        rows, columns = np.nonzero(kept[shown].to_numpy())
        marker["line"] = {"width": 2 if name == "Alone" else 0}
        figure.add_scatter(
            x=columns, y=rows, mode="markers", name=name, marker=marker, hoverinfo="skip"
        )
    figure.update_xaxes(range=[-0.6, len(shown) - 0.4], **_ticks(shown))
    figure.update_yaxes(range=[len(result.selected) - 0.4, -0.6], **_ticks(result.selected.index))
    return figure.update_layout(showlegend=True)


def _ticks(names: pd.Index) -> dict[str, object]:
    short = [name if len(name) <= 24 else f"{name[:12]}…{name[-11:]}" for name in map(str, names)]
    text = [plain(name) for name in short]
    return {"tickvals": list(range(len(text))), "ticktext": text, "zeroline": False}
