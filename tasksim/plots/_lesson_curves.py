"""The bars and curves that stand beside the lessons' pictures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim.plots._cell_means import cell_means
from tasksim.plots._partitions import class_slots
from tasksim.plots._theme import ACCENT, NEUTRAL, class_colour, new_figure, plain, translucent
from tasksim.similarity import CellTable, EmpiricalSimilarity

#: The share of draws that a band holds.
BAND = 0.9
#: The second colour of a chart of measures; ACCENT is the first.
CONTRAST = "#D55E00"

_MOST_BARS = 8


def cell_bars(
    table: CellTable,
    done: int | None = None,
    *,
    digits: int = 3,
    height: int = 380,
    type_size: int = 14,
) -> go.Figure:
    """Show the class masses of the largest cells, numbered from 1, with each winner in full colour.

    With ``done``, show the cells around that number, and the winners of the first ``done`` only.
    """
    title = "Source cell"
    if done is None:
        done, cells = len(table), np.sort(np.argsort(-table.total, kind="stable")[:_MOST_BARS])
        if len(cells) < len(table):
            title += f" (the largest {len(cells)} of {len(table):,})"
    else:
        first = min(max(done - _MOST_BARS // 2 - 1, 0), max(len(table) - _MOST_BARS, 0))
        cells = np.arange(first, min(first + _MOST_BARS, len(table)))
    masses = table.mass[cells].toarray()
    figure = _figure(height, type_size, title, "Share of the target")
    for code, slot in enumerate(class_slots(table.classes)):
        counted = (cells < done) & (table.winner[cells] == code)
        figure.add_bar(
            x=(cells + 1).tolist(),
            y=masses[:, code].tolist(),
            name=f"Class {plain(table.classes[code])}",
            marker={
                "color": [class_colour(slot, 1 if chosen else 0.25) for chosen in counted],
                "line": {"color": class_colour(slot), "width": 1.5},
            },
            text=np.where(counted, np.char.mod(f"%.{digits}f", masses[:, code]), "").tolist(),
            textposition="outside",
            constraintext="none",
            cliponaxis=False,
        )
    figure.update_layout(xaxis={"type": "category"}, yaxis={"range": [0, 1.15 * table.best.max()]})
    return figure


def empirical_bars(result: EmpiricalSimilarity) -> go.Figure:
    """Show how the target's rows vote in the largest of the source's learned cells."""
    cells = result.cells
    figure = cell_bars(cells) if isinstance(cells, CellTable) else cell_means(cells)
    return figure.update_layout(
        title_text=f"ETS {result.ets:.3f}", margin_t=40, legend={"x": 1, "xanchor": "right"}
    )


def refinement_curve(
    ts: Mapping[int, float], chosen: int, *, height: int, type_size: int
) -> go.Figure:
    """Show TS against the squares a side of a checkerboard; a line joins the nested ones."""
    figure = _figure(height, type_size, "Squares a side", "TS")
    nested = [k for k in ts if k.bit_count() == 1]
    others = [k for k in ts if k not in nested]
    figure.add_scatter(
        x=nested,
        y=[ts[k] for k in nested],
        name="Each splits the last",
        mode="lines+markers",
        line={"color": ACCENT, "width": 3},
        marker={"size": 9},
    )
    figure.add_scatter(
        x=others,
        y=[ts[k] for k in others],
        name="Others",
        mode="markers",
        marker={"color": NEUTRAL, "size": 9, "symbol": "diamond"},
    )
    ring = {"symbol": "circle-open", "size": 20, "color": CONTRAST, "line": {"width": 3}}
    figure.add_scatter(x=[chosen], y=[ts[chosen]], mode="markers", marker=ring, showlegend=False)
    figure.update_layout(xaxis={"type": "log", "tickvals": nested}, yaxis={"range": [0, 1.05]})
    return figure


def band_figure(
    table: pd.DataFrame,
    by: str,
    ticks: Sequence[str],
    lines: Mapping[str, tuple[str, str]],
    *,
    titles: tuple[str, str],
    chosen: int,
    exact: float | None = None,
    height: int,
    type_size: int,
) -> go.Figure:
    """Show means over draws, with bands that hold the middle 90% of them.

    Parameters
    ----------
    table : DataFrame
        A row for each draw and value of ``by``; ``ticks`` names those values in rising order.
    lines : mapping
        From a column of ``table`` to its name and colour.
    titles : (str, str)
        The titles of the axes.
    chosen : int
        The position of the tick to mark.
    exact : float, optional
        TS, drawn as a level line.
    """
    figure = _figure(height, type_size, *titles)
    x = list(range(len(ticks)))
    for column, (name, colour) in lines.items():
        groups = table.groupby(by)[column]
        low, high = (groups.quantile((1 + side * BAND) / 2).tolist() for side in (-1, 1))
        figure.add_scatter(
            x=x + x[::-1],
            y=low + high[::-1],
            mode="none",
            fill="toself",
            fillcolor=translucent(colour, 0.2),
            showlegend=False,
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=x,
            y=groups.mean().tolist(),
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 3},
            hovertemplate="%{y:.3f}",
        )
    if exact is not None:
        line = {"color": NEUTRAL, "dash": "dash"}
        figure.add_scatter(x=[0, x[-1]], y=[exact] * 2, name="Exact TS", mode="lines", line=line)
    figure.add_vline(chosen, line={"color": NEUTRAL, "width": 1, "dash": "dot"})
    figure.update_layout(xaxis={"tickvals": x, "ticktext": ticks}, yaxis={"range": [-0.02, 1.04]})
    return figure


def axis_style(title: str, type_size: int) -> dict[str, object]:
    """Return a fixed axis with a title."""
    font = {"size": type_size}
    return {"title": {"text": title, "font": font}, "tickfont": font, "fixedrange": True}


def _figure(height: int, type_size: int, x_title: str, y_title: str) -> go.Figure:
    return new_figure(height).update_layout(
        font={"size": type_size},
        legend={"font": {"size": type_size}, "y": 1, "yanchor": "top"},
        xaxis=axis_style(x_title, type_size),
        yaxis=axis_style(y_title, type_size),
    )
