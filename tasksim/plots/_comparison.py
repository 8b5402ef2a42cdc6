"""Pictures of a comparison of sources."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from tasksim.plots._heatmap import heatmap
from tasksim.plots._theme import (
    ACCENT,
    CLASS_COLOURS,
    NEUTRAL,
    class_colour,
    new_figure,
    plain,
    translucent,
)

if TYPE_CHECKING:
    from tasksim._task import Task
    from tasksim.transfer import Comparison, Explanation

MOST_SOURCES = 15
MOST_CELLS = 8
MOST_POINTS = 600
_LONGEST_NAME = 20
_VERDICTS = {"helps": ACCENT, "unclear": NEUTRAL, "hurts": CLASS_COLOURS[5]}


def comparison_figure(result: Comparison) -> go.Figure:
    """Draw a comparison's answer."""
    return error_intervals(result)


def explanation_figure(explanation: Explanation) -> go.Figure:
    """Draw the target's classes in the source's largest cells."""
    return cell_mixes(explanation)


def error_intervals(result: Comparison) -> go.Figure:
    """Draw the error with each source against a line at the error alone."""
    rows = result.to_frame().head(MOST_SOURCES)
    alone = rows["error_alone"].iloc[0]
    low, high = alone - rows["gain_high"], alone - rows["gain_low"]
    labels = [f"{row.error_with:.1%} {row.verdict}" for row in rows.itertuples()]
    title = "Balanced error" if result.balanced else "Error"
    figure = _intervals(rows["error_with"], low, high, labels, rows["verdict"].map(_VERDICTS))
    _reference(figure, alone, f"alone: {alone:.1%}")
    return figure.update_xaxes(title=f"{title} with the source", tickformat=".1~%", nticks=5)


def similarity_intervals(result: Comparison) -> go.Figure:
    """Draw each source's chance-corrected similarity against a line at chance."""
    rows = result.table.head(MOST_SOURCES)
    low, high = rows["similarity_low"], rows["similarity_high"]
    labels = [f"{value:z.2f}" for value in rows["similarity"]]
    colours = (low > 0).map({True: ACCENT, False: NEUTRAL})
    figure = _intervals(rows["similarity"], low, high, labels, colours)
    _reference(figure, 0, "chance")
    least = min(max(low.min(), -1), rows["similarity"].min(), 0)
    return figure.update_xaxes(title="Similarity", range=[least - 0.12, 1.12])


def _intervals(
    value: pd.Series[float],
    low: pd.Series[float],
    high: pd.Series[float],
    labels: list[str],
    colours: pd.Series[str],
) -> go.Figure:
    figure = new_figure(max(110 + 44 * len(value), 190))
    for colour in colours.unique():
        chosen = np.flatnonzero(colours == colour)
        figure.add_scatter(
            x=value.iloc[chosen],
            y=chosen,
            mode="markers",
            cliponaxis=False,
            marker={"color": colour, "size": 11},
            error_x={
                "array": (high - value).iloc[chosen],
                "arrayminus": (value - low).iloc[chosen],
                "color": colour,
                "thickness": 2.5,
            },
            hovertext=[plain(name) for name in value.index[chosen]],
            hoverinfo="text",
        )
    for row, label in enumerate(labels):  # in a column of their own, clear of every line
        figure.add_annotation(
            x=1, xref="paper", xanchor="left", xshift=4, y=row, text=label, showarrow=False
        )
    figure.update_yaxes(
        tickvals=list(range(len(value))),
        ticktext=[plain(_short(name)) for name in value.index],
        range=[len(value) - 0.5, -0.5],
        zeroline=False,
        showgrid=False,
        fixedrange=True,
    )
    figure.update_xaxes(zeroline=False, fixedrange=True, showline=True)
    return figure.update_layout(
        showlegend=False, margin={"t": 28, "r": 12 + 7 * max(map(len, labels))}
    )


def _reference(figure: go.Figure, x: float, label: str) -> None:
    figure.add_vline(x, line={"color": NEUTRAL, "dash": "dot", "width": 1.5})
    figure.add_annotation(x=x, y=1, yref="paper", yanchor="bottom", text=label, showarrow=False)


def _short(name: object) -> str:
    text, half = str(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def clustered_heatmaps(similarity: pd.DataFrame, ets: pd.DataFrame) -> tuple[go.Figure, go.Figure]:
    """Draw both matrices with alike tasks side by side."""
    values = similarity.to_numpy().clip(0, 1)
    distances = squareform(1 - (values + values.T) / 2, checks=False)
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True))
    off_diagonal = similarity.mask(np.eye(len(values), dtype=bool))
    height = min(300 + 25 * len(values), 900)
    corrected, raw = (
        # Labels that lean to the right run off a narrow screen.
        heatmap(matrix.iloc[order, order], title, height=height).update_xaxes(tickangle=-35)
        for matrix, title in (
            (off_diagonal, "Similarity, corrected for chance"),
            (ets, "ETS, as in the paper"),
        )
    )
    return corrected, raw


def cell_mixes(explanation: Explanation) -> go.Figure:
    """Draw the target rows in each of the largest cells, stacked by class."""
    cells, mix = explanation.cells.head(MOST_CELLS), explanation.mix.head(MOST_CELLS)
    figure = new_figure(130 + 28 * len(cells))
    for number, label in enumerate(mix.columns):
        rows = (mix.iloc[:, number] * cells["rows"]).round()
        if rows.any():
            figure.add_bar(
                x=rows,
                y=[f"Cell {cell}" for cell in cells.index],
                orientation="h",
                name=plain(_short(label)),
                marker_color=class_colour(number),
            )
    figure.update_layout(barmode="stack", showlegend=mix.shape[1] <= len(CLASS_COLOURS))
    figure.update_layout(legend_traceorder="normal")
    return figure.update_xaxes(title="Target rows").update_yaxes(autorange="reversed")


def flat_view(explanation: Explanation, columns: list[str] | None) -> go.Figure:
    """Draw the target's rows by class over the source's, in two columns or a projection."""
    target, source = explanation._view(columns)
    figure = new_figure(400)
    _points(figure, _thinned(source), "source rows", translucent(NEUTRAL, 0.35), 5)
    shown = _thinned(target.reset_index(drop=True))
    task: Task = explanation._target
    for number, label in enumerate(task.classes):
        rows = shown[task.codes[shown.index] == number]
        _points(figure, rows, plain(_short(label)), class_colour(number), 7)
    figure.update_layout(showlegend=len(task.classes) <= len(CLASS_COLOURS))
    figure.update_xaxes(title=plain(target.columns[0]), zeroline=False)
    return figure.update_yaxes(title=plain(target.columns[-1]), zeroline=False)


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if len(rows) <= MOST_POINTS else rows.sample(MOST_POINTS, random_state=0)


def _points(figure: go.Figure, rows: pd.DataFrame, name: str, colour: str, size: int) -> None:
    figure.add_scatter(
        x=rows.iloc[:, 0],
        y=rows.iloc[:, -1],
        mode="markers",
        name=name,
        marker={"color": colour, "size": size},
    )


def learning_curves(curve: pd.DataFrame, source: str, balanced: bool) -> go.Figure:
    """Draw error against target rows, alone and with the source."""
    figure = new_figure(400)
    lines = (
        ("error_alone", "alone", NEUTRAL, "dash"),
        ("error_with", f"with {source}", ACCENT, None),
    )
    for column, name, colour, dash in lines:
        figure.add_scatter(
            x=curve.index,
            y=curve[column],
            mode="lines+markers",
            name=plain(name),
            line={"color": colour, "dash": dash, "width": 3},
        )
    figure.update_xaxes(title="Target rows learned from", type="log", tickvals=curve.index)
    title = "Balanced error" if balanced else "Error"
    return figure.update_yaxes(title=title, tickformat=".1~%", rangemode="tozero")
