"""Recovered similarity: intervals by source, and its convergence beside ETS."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from tasksim.plots._theme import ACCENT, CONTRAST, name_ticks, new_figure

if TYPE_CHECKING:
    from tasksim.similarity import RecoveredSimilarity


def interval_figure(results: Mapping[str, RecoveredSimilarity]) -> go.Figure:
    """Draw each source's TS and ATS with their intervals."""
    figure = new_figure(height=120 + 44 * len(results))
    measures = (
        ("TS", [(r.ts, *r.ts_interval) for r in results.values()], ACCENT, "circle", -0.16),
        ("ATS", [(r.ats, *r.ats_interval) for r in results.values()], CONTRAST, "diamond", 0.16),
    )
    for name, rows, colour, symbol, offset in measures:
        figure.add_scatter(
            x=[value for value, _, _ in rows],
            y=[place + offset for place in range(len(rows))],
            error_x={
                "array": [high - value for value, _, high in rows],
                "arrayminus": [value - low for value, low, _ in rows],
            },
            name=name,
            mode="markers",
            marker={"color": colour, "size": 11, "symbol": symbol},
            hovertemplate="%{x:.2f}",
        )
    figure.update_xaxes(range=[-0.02, 1.02], title="Similarity to the target", showgrid=True)
    figure.update_yaxes(
        **name_ticks(results),
        range=[len(results) - 0.5, -0.5],
        zeroline=False,
        showgrid=False,
    )
    return figure


def recovered_figure(result: RecoveredSimilarity) -> go.Figure:
    """Draw one pair's TS and ATS. An estimate that is not reliable says so in its title."""
    figure = interval_figure({result.source_fit.name: result}).update_layout(height=220)
    if not result.reliable:
        figure.update_traces(marker_opacity=0)
        figure.update_layout(title_text="Not reliable, so no estimate is drawn", margin_t=40)
    return figure
