"""Fitted models in the order of a transferability score."""

from __future__ import annotations

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from tasksim._base import check_choice
from tasksim.plots._theme import ACCENT, name_ticks, new_figure
from tasksim.transfer import TITLES

if TYPE_CHECKING:
    from tasksim.transfer import ModelRanking

_SHARES = {
    "ets": "ETS on held-out rows",
    "ets_in_sample": "ETS on the voting rows",
    "accuracy": "Accuracy on held-out rows",
}


def ranking_bars(result: ModelRanking, by: str | None = None) -> go.Figure:
    """Draw each model that has the score ``by``, the best on top."""
    by = check_choice("by", by or result.by, list(result.table.columns.drop("representation")))
    scores = result.table[by].dropna().astype(float).sort_values(ascending=False, kind="stable")
    figure = new_figure(110 + 36 * len(scores))
    figure.add_bar(
        x=scores.tolist(),
        orientation="h",
        marker_color=ACCENT,
        texttemplate="%{x:.3f}",
        textangle=0,
        hoverinfo="skip",
    )
    figure.update_xaxes(
        title=f"{(_SHARES | TITLES)[by]} (higher is better)",
        range=[0, 1] if by in _SHARES else None,
    )
    return figure.update_yaxes(autorange="reversed", **name_ticks(scores.index))
