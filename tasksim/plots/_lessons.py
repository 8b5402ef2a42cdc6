"""The lessons' curves, and a source turning over its target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tasksim._base import Progress, tracked
from tasksim._tasks import Task
from tasksim.plots._panels import Dots, Panel, partition_figure
from tasksim.plots._partitions import Bounds, common_bounds, overlay_panel, true_panel
from tasksim.plots._theme import (
    ACCENT,
    CONTRAST,
    NEUTRAL,
    add_band,
    axis_style,
    titled_figure,
    translucent,
)
from tasksim.similarity import ExactSimilarity

#: The share of draws that a band holds.
_BAND = 0.9
_MILLISECONDS_A_DEGREE = 70
#: Playing lingers for this many frames wherever ATS is 0.
_LINGER = 12
#: The height of the slider and its buttons, over the size of the type.
_CONTROL_LINES = 3.5


def refinement_curve(
    ts: Mapping[int, float], chosen: int, *, height: int, type_size: int
) -> go.Figure:
    """Show TS against the squares a side of a checkerboard; a line joins the nested ones."""
    figure = titled_figure(height, type_size, "Squares a side", "TS")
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
    figure = titled_figure(height, type_size, *titles)
    x = list(range(len(ticks)))
    for column, (name, colour) in lines.items():
        groups = table.groupby(by)[column]
        low, high = (groups.quantile((1 + side * _BAND) / 2).tolist() for side in (-1, 1))
        add_band(figure, x, low, high, translucent(colour, 0.2))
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


def convergence_figure(
    curves: pd.DataFrame, truth: float, *, height: int, type_size: int
) -> go.Figure:
    """Draw ETS and recovered TS against the rows drawn, over the exact TS.

    ``curves`` has the columns ets, ts, ts_low, ts_high and reliable, and is indexed by rows.
    """
    figure = titled_figure(height, type_size, "Rows a task", "Similarity")
    rows, sure = curves.index.tolist(), curves[curves["reliable"]]
    add_band(figure, sure.index, sure["ts_low"], sure["ts_high"], translucent(CONTRAST, 0.18))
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
    figure.update_xaxes(type="log", tickvals=rows, tickformat=",")
    return figure.update_yaxes(range=[0, 1.03], dtick=0.25)


@dataclass(frozen=True, eq=False)
class Turning:
    """The similarity at each whole degree from 0, and the shapes that picture it."""

    results: Sequence[ExactSimilarity]
    bounds: Bounds
    shapes: Sequence[list[dict[str, Any]]]


def draw_turning(results: Sequence[ExactSimilarity], progress: Progress) -> Turning:
    """Draw each result's source cells over its target."""
    bounds = common_bounds(*(result.source for result in results))
    frames = []
    for result in tracked(results, progress):
        panel = overlay_panel("", result.target, result.source, result, bounds=bounds)
        frames.append(_shapes(panel.layers))
    # Frames are merged into the layout by position, so each must overwrite the last in full.
    most = max(map(len, frames))
    return Turning(results, bounds, [f + [{"visible": False}] * (most - len(f)) for f in frames])


def turning_figure(
    turning: Turning, task: Task, angle: int, *, height: int, type_size: int
) -> dict[str, Any]:
    """Show the picture beside TS and ATS, with a slider at ``angle`` and a play button.

    Every angle is a frame, so the slider moves without the server. It adds to ``height``.
    """
    results, shapes = turning.results, turning.shapes
    layers = true_panel("", results[0].target, task, turning.bounds).layers
    dots = _shapes([layer for layer in layers if isinstance(layer, Dots)])
    angles = list(range(len(results)))
    frames = [
        {
            "name": str(degrees),
            "data": [{"x": [degrees] * 2, "y": [result.ts, result.ats]}],
            "traces": [2],
            "layout": {"shapes": shapes[degrees], "title": {"text": _reading(degrees, result)}},
        }
        for degrees, result in enumerate(results)
    ]
    on_chart = {"type": "scatter", "xaxis": "x2", "yaxis": "y2", "hoverinfo": "skip"}
    ts, ats = [result.ts for result in results], [result.ats for result in results]
    data = [
        {
            "x": angles,
            "y": ts,
            "name": "TS",
            "line": {"color": translucent(ACCENT, 0.45), "width": 11},
        },
        {
            "x": angles,
            "y": ats,
            "name": "ATS",
            "mode": "markers",  # a line would bridge its jumps
            "marker": {
                "color": CONTRAST,
                "size": [9 if result.adversarial else 4 for result in results],
                "opacity": 1,
                "line": {"width": 0},
            },
            "cliponaxis": False,
        },
        {
            "x": [angle] * 2,
            "y": [ts[angle], ats[angle]],
            "mode": "markers",
            "marker": {"color": [ACCENT, CONTRAST], "size": [20, 12], "opacity": 1},
            "showlegend": False,
            "cliponaxis": False,
        },
    ]
    layout = partition_figure([Panel("", [])])["layout"]
    layout["xaxis"] |= {"domain": [0, 0.44]}
    layout["yaxis"] |= {"range": [-8, 1008]}
    font = {"size": type_size}
    layout |= {
        "height": round(height + _CONTROL_LINES * type_size),
        "margin": {"l": 0, "r": 16, "t": 2.2 * type_size, "b": (_CONTROL_LINES + 1.5) * type_size},
        "title": {"text": _reading(angle, results[angle]), "font": {"size": type_size + 4}},
        "shapes": shapes[angle] + dots,
        "annotations": [],
        "showlegend": True,
        "legend": {
            "x": 1,
            "xanchor": "right",
            "y": 0.04,
            "yanchor": "bottom",
            "font": font,
            "bgcolor": "rgba(0,0,0,0)",
        },
        "xaxis2": axis_style("", type_size)
        | {"domain": [0.56, 1], "anchor": "y2", "range": [0, 90], "dtick": 45, "ticksuffix": "°"}
        | {"ticklabelstandoff": 6},  # clear of the dot where ATS is 0
        "yaxis2": axis_style("", type_size) | {"anchor": "x2", "range": [0, 1.04], "dtick": 0.5},
        **_controls(results, angle, type_size),
    }
    traces = [on_chart | {"mode": "lines"} | trace for trace in data]
    traces.append({"x": [0], "y": [0], "mode": "none", "showlegend": False, "hoverinfo": "skip"})
    return {"data": traces, "layout": layout, "frames": frames}


def _shapes(layers: Any) -> list[dict[str, Any]]:
    shapes = partition_figure([Panel("", layers)])["layout"]["shapes"]
    return [shape | {"visible": True, "xref": "x", "yref": "y"} for shape in shapes]


def _reading(angle: int, result: ExactSimilarity) -> str:
    return f"<b>{angle}°: TS {result.ts:.3f}, ATS {result.ats:.3f}</b>"


def _animate(names: list[str | None], milliseconds: int = 0) -> dict[str, Any]:
    timing = {"frame": {"duration": milliseconds, "redraw": True}, "transition": {"duration": 0}}
    return {"method": "animate", "args": [names, {"mode": "immediate", **timing}]}


def _controls(results: Sequence[ExactSimilarity], angle: int, type_size: int) -> dict[str, Any]:
    names = [str(degrees) for degrees in range(len(results))]
    film: list[str | None] = []
    for name, result in zip(names, results, strict=True):
        film += [name] * (_LINGER if result.adversarial else 1)
    play = {"label": "▶ Play", **_animate(film, _MILLISECONDS_A_DEGREE)}
    pause = {"label": "Pause", **_animate([None])}
    below = {"x": 0, "xanchor": "left", "y": 0, "yanchor": "top"}
    top = 2 * type_size + 8
    return {
        "updatemenus": [
            {
                "type": "buttons",
                "direction": "right",
                "buttons": [play, pause],
                "showactive": False,
                "bgcolor": "#F4F8FB",
                "bordercolor": NEUTRAL,
                "font": {"size": type_size, "color": "#262B34"},
                "pad": {"t": top},
                **below,
            }
        ],
        "sliders": [
            {
                "active": angle,
                "steps": [{"label": f"{name}°", **_animate([name])} for name in names],
                "currentvalue": {"visible": False},
                "transition": {"duration": 0},
                "ticklen": 0,
                "minorticklen": 0,
                "bgcolor": NEUTRAL,
                "activebgcolor": ACCENT,
                "font": {"size": 1, "color": "rgba(0,0,0,0)"},
                "pad": {"t": top + 8, "l": 11 * type_size},
                **below,
            }
        ],
    }
