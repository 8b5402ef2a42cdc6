"""Gradients as arrows, and paths over the two-loss landscape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import Floats
from tasksim.plots._heatmap import heatmap
from tasksim.plots._theme import ACCENT, CLASS_COLOURS, CONTRAST, NEUTRAL, new_figure, translucent

if TYPE_CHECKING:
    from tasksim.multitask import Aggregation

_ORANGE = CLASS_COLOURS[1]
_GREEN = CLASS_COLOURS[2]
#: Half the side of the square in which Navon et al. (2022) draw their two losses.
_REACH = 12


def aggregation_figure(result: Aggregation, height: int = 400) -> go.Figure:
    """Draw two gradients and their direction in the plane they span; for more, their cosines."""
    from tasksim.multitask import AGGREGATORS

    lengths = result.relative_lengths
    if len(lengths) != 2 or not lengths.any():
        names = [f"Task {number}" for number in range(1, len(lengths) + 1)]
        cosines, title = pd.DataFrame(result.cosines, names, names), "Agreement of gradients"
        return heatmap(cosines, title, signed=True, axes=("Task", "Task"), height=height)
    half = np.arccos(result.cosines[0, 1]) / 2
    units = np.array([[-np.sin(half), np.cos(half)], [np.sin(half), np.cos(half)]])
    gradients, parts = lengths[:, None] * units, lengths * result.weights
    directions = {AGGREGATORS[result.method]: parts / (np.abs(parts).max() or 1) @ units}
    directions.setdefault("Mean", gradients.mean(axis=0))
    return arrows(gradients, directions, height=height)


def arrows(gradients: Floats, directions: Mapping[str, Floats], *, height: int = 340) -> go.Figure:
    """Draw two gradients in the plane, the directions that help both, and those chosen.

    The first of ``directions`` stands out. All are drawn at one length, since a learning rate
    would undo any difference.
    """
    figure = new_figure(height)
    reach = float(np.linalg.norm(gradients, axis=1).max())
    low, high = sorted(np.arctan2(gradients[:, 1], gradients[:, 0]))
    if high - low < np.pi - 1e-9:
        angles = np.linspace(high - np.pi / 2, low + np.pi / 2, 40)
        figure.add_scatter(
            x=[0, *(reach * np.cos(angles)), 0],
            y=[0, *(reach * np.sin(angles)), 0],
            mode="none",
            fill="toself",
            fillcolor=translucent(_GREEN, 0.18),
            name="Helps both",
            hoverinfo="skip",
        )
    for number, (gradient, colour) in enumerate(zip(gradients, (ACCENT, _ORANGE), strict=True), 1):
        _arrow(figure, gradient, f"Task {number}", colour, 4)
    styles = [(_GREEN, 5, "solid"), (NEUTRAL, 2.5, "dot")]
    for (name, direction), style in zip(directions.items(), styles, strict=False):
        length = float(np.linalg.norm(direction))
        _arrow(figure, direction * (0.8 * reach / length if length > 1e-9 else 0), name, *style)
    shared = {"showticklabels": False, "showgrid": False, "zeroline": False, "fixedrange": True}
    figure.update_xaxes(range=[-1.08 * reach, 1.08 * reach], **shared)
    figure.update_yaxes(range=[-0.4 * reach, 1.08 * reach], scaleanchor="x", **shared)
    return figure


def _arrow(
    figure: go.Figure, tip: Floats, name: str, colour: str, width: float, dash: str = "solid"
) -> None:
    moves = bool(tip.any())
    figure.add_scatter(
        x=[0, tip[0]],
        y=[0, tip[1]],
        name=name if moves else f"{name}: no step",
        mode="lines+markers",
        line={"color": colour, "width": width, "dash": dash},
        marker={
            "symbol": ["circle", "arrow" if moves else "circle"],
            "angleref": "previous",
            "size": [4, 10 + 2.5 * width],
            "opacity": 1,
            "line": {"width": 0},
        },
        hoverinfo="name",
    )


def paths(
    routes: Sequence[Floats], arrived: Sequence[bool], front: Floats, title: str
) -> go.Figure:
    """Draw descents over the contours of the two losses' sum. Arrays start with x and y."""
    from tasksim.multitask import loss

    figure = new_figure(360, title)
    axis = np.linspace(-_REACH, _REACH, 73).tolist()
    figure.add_contour(
        x=axis,
        y=axis,
        z=[[loss(0, x, y)[0] + loss(1, x, y)[0] for x in axis] for y in axis],
        contours={"coloring": "none"},
        ncontours=18,
        line={"color": translucent(NEUTRAL, 0.45), "width": 1},
        showlegend=False,
        hoverinfo="skip",
    )
    line = {"color": translucent(_GREEN, 0.55), "width": 9}
    figure.add_scatter(x=front[:, 0], y=front[:, 1], mode="lines", name="Front", line=line)
    figure.add_scatter(
        x=front[[0, -1], 0],
        y=front[[0, -1], 1],
        mode="markers",
        name="Best alone",
        marker={"symbol": "star", "size": 15, "color": _ORANGE},
    )
    for route, success in zip(routes, arrived, strict=True):
        between = len(route) - 2
        figure.add_scatter(
            x=route[:, 0],
            y=route[:, 1],
            mode="lines+markers",
            line={"color": ACCENT if success else CONTRAST, "width": 2.5},
            marker={
                "size": [10, *[0] * between, 11],
                "symbol": ["circle-open", *["circle"] * between, "circle" if success else "x"],
                "opacity": 1,
                "line": {"width": [2, *[0] * (between + 1)]},
            },
            showlegend=False,
            hoverinfo="x+y",
        )
    shared = {"range": [-_REACH, _REACH], "showgrid": False, "zeroline": False}
    figure.update_xaxes(constrain="domain", **shared)
    figure.update_yaxes(scaleanchor="x", constrain="domain", **shared)
    return figure
