"""Recovered similarity: intervals by source, and its convergence beside ETS."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from tasksim.plots._lesson_curves import CONTRAST, axis_style
from tasksim.plots._theme import ACCENT, NEUTRAL, name_ticks, new_figure, translucent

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
    figure = interval_figure({result._source.name: result}).update_layout(height=220)
    if not result.reliable:
        figure.update_traces(marker_opacity=0)
        figure.update_layout(title_text="Not reliable, so no estimate is drawn", margin_t=40)
    return figure


def convergence_figure(
    curves: pd.DataFrame, truth: float, *, height: int, type_size: int
) -> go.Figure:
    """Draw ETS and recovered TS against the rows drawn, over the exact TS.

    ``curves`` has the columns ets, ts, ts_low, ts_high and reliable, and is indexed by rows.
    """
    figure = new_figure(height)
    rows, sure = curves.index.tolist(), curves[curves["reliable"]]
    figure.add_scatter(
        x=[*sure.index, *sure.index[::-1]],
        y=[*sure["ts_low"], *sure["ts_high"][::-1]],
        mode="none",
        fill="toself",
        fillcolor=translucent(CONTRAST, 0.18),
        hoverinfo="skip",
        showlegend=False,
    )
    figure.add_scatter(
        x=[rows[0], rows[-1]],
        y=[truth, truth],
        name="Exact TS",
        mode="lines",
        line={"color": NEUTRAL, "dash": "dash", "width": 2},
        hovertemplate="%{y:.2f}",
    )
    hollow = ["circle" if reliable else "circle-open" for reliable in curves["reliable"]]
    for name, column, colour, symbol in (
        ("ETS", "ets", ACCENT, "square"),
        ("Recovered TS", "ts", CONTRAST, hollow),
    ):
        figure.add_scatter(
            x=rows,
            y=curves[column].tolist(),
            name=name,
            line={"color": colour, "width": 3},
            marker={"size": 10, "symbol": symbol},
            hovertemplate="%{y:.2f} from %{x:,} rows",
            cliponaxis=False,
        )
    figure.update_xaxes(
        axis_style("Rows a task", type_size), type="log", tickvals=rows, tickformat=","
    )
    figure.update_yaxes(axis_style("Similarity", type_size), range=[0, 1.03], dtick=0.25)
    legend = {"font": {"size": type_size}, "y": 1, "yanchor": "top"}
    return figure.update_layout(font_size=type_size, legend=legend)
