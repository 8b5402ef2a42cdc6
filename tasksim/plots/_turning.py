"""A source turning over its target. Every angle is a frame, so the browser needs no server."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

from tasksim._base import Progress
from tasksim._tasks import Task
from tasksim.plots._lesson_curves import CONTRAST, axis_style
from tasksim.plots._panels import Dots, Panel, partition_figure
from tasksim.plots._partitions import Bounds, common_bounds, overlay_panel, true_panel
from tasksim.plots._theme import ACCENT, NEUTRAL, translucent
from tasksim.similarity import ExactSimilarity

_MILLISECONDS_A_DEGREE = 70
#: Playing lingers for this many frames wherever ATS is 0.
_LINGER = 12
CONTROLS_PIXELS = 70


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
    for done, result in enumerate(results, 1):
        panel = overlay_panel("", result.target, result.source, result, bounds=bounds)
        frames.append(_shapes(panel.layers))
        progress(done, len(results))
    # Frames are merged into the layout by position, so each must overwrite the last in full.
    most = max(map(len, frames))
    return Turning(results, bounds, [f + [{"visible": False}] * (most - len(f)) for f in frames])


def turning_figure(
    turning: Turning, task: Task, angle: int, *, height: int, type_size: int
) -> go.Figure:
    """Show the picture beside TS and ATS, with a slider at ``angle`` and a play button."""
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
    layout = partition_figure([Panel("", [])]).layout.to_plotly_json()
    layout["xaxis"] |= {"domain": [0, 0.44]}
    layout["yaxis"] |= {"range": [-8, 1008]}
    font = {"size": type_size}
    layout |= {
        "height": height,
        "margin": {"l": 0, "r": 16, "t": 2.6 * type_size, "b": CONTROLS_PIXELS + 2 * type_size},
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
    return _Film(traces, layout, frames)


class _Film(go.Figure):  # type: ignore[misc]
    """A figure whose frames stay plain data: Plotly would take a second to check them."""

    def __init__(self, data: list[Any], layout: dict[str, Any], frames: list[Any]) -> None:
        super().__init__({"data": data, "layout": layout}, _validate=False)
        self._plain_frames = frames

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "frames": self._plain_frames}


def _shapes(layers: Any) -> list[dict[str, Any]]:
    shapes = partition_figure([Panel("", layers)]).layout.to_plotly_json()["shapes"]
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
                "font": {"size": 14, "color": "#262B34"},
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
                "pad": {"t": top + 8, "l": 150},
                **below,
            }
        ],
    }
