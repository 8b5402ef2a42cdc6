"""Pictures of a comparison of sources, and of the cells that explain it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
import plotly.graph_objects as go

from tasksim._base import count, shorten, shorten_apart
from tasksim.plots._theme import (
    ACCENT,
    CLASS_COLOURS,
    NEUTRAL,
    class_colour,
    class_slots,
    new_figure,
    plain,
    translucent,
)

if TYPE_CHECKING:
    from tasksim.transfer import Comparison, Explanation

MOST_SOURCES = 8

_LONGEST_NAME = 20
MOST_CELLS = 8


def comparison_figure(result: Comparison) -> go.Figure:
    """Draw the errors to expect, with 90% intervals, or else each source's weight."""
    if not result.measured:
        return _weights(result)
    found = result.recommendation
    (_, *alone), *singly = result.expected_errors.itertuples(name=None)
    same_digits = result.format_error(alone[0]) == result.format_error(found.error)
    finer = int(same_digits and alone[0] != found.error)
    # Each line has a name, an error with its interval, and a colour. The accent is recommended.
    lines: list[tuple[str, Sequence[Any], str]] = [
        ("Target alone", alone, NEUTRAL if found.sources else ACCENT)
    ]
    if found.sources:
        lines.append(("Recommended", (found.error, found.error_low, found.error_high), ACCENT))
    if len(found.sources) != 1:
        drawn = [row for row in singly if row[0] in found.sources or not found.sources]
        colour = translucent(ACCENT if found.sources else NEUTRAL, 0.6)
        short = _short(result)
        lines += [(f"With {short[row[0]]} only", row[1:], colour) for row in drawn[:MOST_SOURCES]]
    figure = _listed(
        [f"<b>{name}</b>" if colour == ACCENT else name for name, _, colour in lines],
        [result.format_error(error[0], finer) for _, error, _ in lines],
    )
    for row, (_, (value, low, high), colour) in enumerate(lines):
        size = 16 if colour == ACCENT else 10
        figure.add_scatter(
            x=[low, value, high],
            y=[row] * 3,
            mode="lines+markers",
            line={"color": colour, "width": size / 3},
            marker={"size": [0, size, 0], "opacity": 1, "line_width": 0},
            cliponaxis=False,
            hoverinfo="x",
        )
    figure.add_vline(alone[0], line={"color": NEUTRAL, "dash": "dot", "width": 1.5})
    return figure.update_xaxes(title=f"Expected {result.error_name}", **_error_axis(result))


def _weights(result: Comparison) -> go.Figure:
    weights = result.recommendation.weights
    names = result.details.index[:MOST_SOURCES].tolist()
    words = [f"{weights[name]:.0%}" if name in weights else "left out" for name in names]
    figure = _listed([_short(result)[name] for name in names], words)
    shares = [weights.get(name, 0.0) for name in names]
    figure.add_bar(x=shares, orientation="h", marker_color=ACCENT, width=0.6, hoverinfo="skip")
    return figure.update_xaxes(title="Share of the evidence", tickformat=".0%", rangemode="tozero")


def _error_axis(result: Comparison) -> dict[str, object]:
    return {"nticks": 5, "tickangle": 0} | (
        {} if result.outcome == "number" else {"tickformat": ".1~%"}
    )


def _listed(names: Sequence[str], words: Sequence[str]) -> go.Figure:
    """Return a figure with a line for each name, and its words in a column clear of every mark."""
    figure = new_figure(min(max(100 + 40 * len(names), 260), 380))
    for row, text in enumerate(words):
        figure.add_annotation(
            x=1, xref="paper", xanchor="left", xshift=4, y=row, text=text, showarrow=False
        )
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=names,
        range=[len(names) - 0.5, -0.5],
        zeroline=False,
        showgrid=False,
        fixedrange=True,
    )
    figure.update_xaxes(zeroline=False, fixedrange=True, showline=True)
    return figure.update_layout(showlegend=False, margin_r=16 + 9 * max(map(len, words)))


def _short(result: Comparison) -> dict[str, str]:
    names = result.details.index
    return dict(zip(names, map(plain, shorten_apart(names, _LONGEST_NAME)), strict=True))


def learning_curves(result: Comparison, curve: pd.DataFrame, sources: Sequence[str]) -> go.Figure:
    """Draw error against target rows, alone and with these sources."""
    figure = new_figure(320)
    helpers = _short(result)[sources[0]] if len(sources) == 1 else count(len(sources), "source")
    lines = (
        ("error_alone", "alone", NEUTRAL, "dash"),
        ("error_with", f"with {helpers}", ACCENT, None),
    )
    for column, name, colour, dash in lines:
        figure.add_scatter(
            x=curve.index,
            y=curve[column],
            mode="lines+markers",
            name=name,
            line={"color": colour, "dash": dash, "width": 3},
        )
    figure.update_xaxes(title="Target rows learned from", type="log", tickvals=curve.index)
    title = f"Measured {result.error_name}"
    span = "normal" if result.outcome == "number" else "tozero"  # an RMSE seldom comes near 0
    return figure.update_yaxes(title=title, rangemode=span, **_error_axis(result))


def explanation_figure(explanation: Explanation) -> go.Figure:
    """Draw each of the largest cells' target rows by class, or their mean and spread."""
    cells, mix = explanation.cells.head(MOST_CELLS), explanation.mix.head(MOST_CELLS)
    names = [f"Cell {cell}" for cell in cells.index]
    figure = new_figure(130 + 30 * len(cells)).update_yaxes(autorange="reversed")
    if explanation.outcome == "number":
        figure.add_scatter(
            x=mix["mean"],
            y=names,
            mode="markers",
            marker={"color": ACCENT, "size": 11},
            error_x={"array": mix["spread"], "color": ACCENT},
        )
        return figure.update_xaxes(title="The target's mean, ± a standard deviation")
    slots = class_slots(mix.columns.to_numpy())
    for (label, shares), slot in zip(mix.items(), slots, strict=True):
        rows = (shares * cells["rows"]).round()
        if rows.any():
            figure.add_bar(
                x=rows,
                y=names,
                orientation="h",
                name=plain(shorten(label, _LONGEST_NAME)),
                marker_color=class_colour(slot),
            )
    figure.update_layout(
        barmode="stack", showlegend=mix.shape[1] <= len(CLASS_COLOURS), legend_traceorder="normal"
    )
    return figure.update_xaxes(title="Target rows")
