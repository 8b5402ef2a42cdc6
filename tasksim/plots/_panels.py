"""Square panels of regions, lines and dots, laid out as one light figure.

A browser pays for every axis and every SVG node, so all panels share one pair of hidden
axes, and all regions or dots of one colour are a single path.
"""

from __future__ import annotations

import math
import pickle
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import contourpy
import numpy as np
import shapely

from tasksim._base import Booleans, Floats, Integers
from tasksim.plots._theme import NEUTRAL

#: A panel's side on the hidden axes. Positions are rounded to whole units, to keep paths short.
SIDE = 1000
_GAP = 50
_TITLE_PIXELS = 26
#: A circle of radius 1, as the points of one quadratic curve and three smooth continuations.
_CIRCLE = np.array([(1, 0), (1, 1), (0, 1), (-1, 0), (0, -1), (1, 0)])
_CIRCLE_PATH = "M%d,%dQ%d,%d %d,%dT%d,%dT%d,%dT%d,%d"
_DOT_PIXELS = 2.0
_FEW_DOTS = 100
#: Detail finer than this share of a panel's side cannot be seen.
_INVISIBLE = 0.0007
_HATCH_LINES = 44


@dataclass(frozen=True, eq=False)
class Paths:
    """Lines, or the rings of a region if ``fill`` is given, in the unit square."""

    parts: Sequence[Floats]
    fill: str | None = None
    stroke: str = NEUTRAL
    width: float = 0.0


@dataclass(frozen=True, eq=False)
class Dots:
    """Points in the unit square, drawn at ``size`` times the usual radius."""

    points: Floats
    colour: str
    size: float = 1.0


@dataclass(frozen=True, eq=False)
class Panel:
    """What one square shows: layers from the bottom up, then (x, y, text) labels.

    A click reports the ``numbers`` entry of the nearest of ``hotspots``.
    """

    title: str
    layers: Sequence[Paths | Dots]
    labels: Sequence[tuple[float, float, str]] = ()
    hotspots: Floats | None = None
    numbers: Integers | None = None

    @property
    def n_dots(self) -> int:
        return sum(len(layer.points) for layer in self.layers if isinstance(layer, Dots))

    def thinned(self, most: int) -> Panel:
        """Return the panel with about ``most`` dots, if it has more, and every colour kept."""
        share = most / max(self.n_dots, most)
        layers = [
            replace(layer, points=layer.points[: math.ceil(share * len(layer.points))])
            if isinstance(layer, Dots)
            else layer
            for layer in self.layers
        ]
        return replace(self, layers=layers)


_FRAME = Paths([np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])], width=1)


def partition_figure(
    panels: Sequence[Panel], *, columns: int | None = None, height: int = 420, type_size: int = 14
) -> dict[str, Any]:
    """Lay panels out row by row, as a figure's dictionary. Titles and labels are not escaped."""
    columns = min(columns or len(panels), len(panels))
    rows = -(-len(panels) // columns)
    title_pixels = _TITLE_PIXELS * type_size / 14
    pixel = SIDE / (height / rows - title_pixels)
    headroom = round(title_pixels * pixel)
    shapes, traces, annotations = [], [], []
    for position, panel in enumerate(panels):
        row, column = divmod(position, columns)
        corner = np.array([column * (SIDE + _GAP), (rows - 1 - row) * (SIDE + headroom)])
        # Dots have _DOT_PIXELS where a pixel is 3.5 units, and grow as the root of the side.
        radius = _DOT_PIXELS * (pixel * 3.5) ** 0.5 * (1.6 if panel.n_dots <= _FEW_DOTS else 1)
        for layer in (_FRAME, *panel.layers):
            shape = (
                _dots(layer, corner, radius) if isinstance(layer, Dots) else _paths(layer, corner)
            )
            if shape["path"]:
                shapes.append({"type": "path", "layer": "below", "opacity": 1, **shape})
        annotations.append(_title(panel, corner, type_size))
        if panel.hotspots is not None:
            traces.append(_hotspots(panel.hotspots * SIDE + corner, panel.numbers))
        if panel.labels:
            traces.append(_labels(panel, corner, type_size))

    # Left to widen a range to keep the panels square, Plotly shrinks them at every resize.
    hidden = {"visible": False, "fixedrange": True, "constrain": "domain"}
    width, top = columns * (SIDE + _GAP) - _GAP, rows * (SIDE + headroom)
    layout = {
        "height": height,
        "dragmode": False,
        # Streamlit hands each figure to Plotly twice. This tells it when the data is the same.
        "datarevision": zlib.crc32(pickle.dumps(traces)),
        "template": {},
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "xaxis": {"range": [-8, width + 8], **hidden},
        "yaxis": {"range": [-8, top], "scaleanchor": "x", **hidden},
        "shapes": shapes,
        "annotations": annotations,
        "showlegend": False,
        "hovermode": "closest",
        "hoverdistance": -1,
    }
    return {"data": traces, "layout": layout}


def _format(template: str, points: Floats) -> str:
    return template % tuple(np.rint(points).astype(int).ravel().tolist())


def _paths(layer: Paths, corner: Integers) -> dict[str, Any]:
    parts = [part for part in layer.parts if len(part) > 1]
    template = "".join("M%d,%d" + "L%d,%d" * (len(part) - 1) for part in parts)
    return {
        "path": _format(template, np.concatenate(parts) * SIDE + corner) if parts else "",
        "fillcolor": layer.fill or "rgba(0,0,0,0)",
        "fillrule": "evenodd",
        "line": {"color": layer.stroke, "width": layer.width},
    }


def _dots(layer: Dots, corner: Integers, radius: float) -> dict[str, Any]:
    centres, reach = np.rint(layer.points * SIDE + corner), round(radius * layer.size)
    return {
        "path": _format(_CIRCLE_PATH * len(centres), centres[:, None] + _CIRCLE * reach),
        "fillcolor": layer.colour,
        "fillrule": "nonzero",
        "line": {"width": 0},
    }


def _title(panel: Panel, corner: Integers, size: int) -> dict[str, Any]:
    left, bottom = corner.tolist()
    return {
        "x": left + SIDE / 2,
        "y": bottom + SIDE,
        "yanchor": "bottom",
        "text": panel.title,
        "font": {"size": size},
        "showarrow": False,
    }


def _labels(panel: Panel, corner: Integers, size: int) -> dict[str, Any]:
    """One trace costs the browser far less than an annotation for each label."""
    left, bottom = corner.tolist()
    x, y, texts = zip(*panel.labels, strict=True)
    ink = {"color": "white"}
    return {
        "type": "scatter",
        "x": [left + round(value * SIDE) for value in x],
        "y": [bottom + round(value * SIDE) for value in y],
        "text": list(texts),
        "mode": "markers+text",
        "textfont": {"size": size, **ink},
        "marker": {
            "symbol": "square",
            "size": [round(0.6 * size * max(len(text), 2)) + 4 for text in texts],
            "color": "rgba(38,43,52,0.75)",
            "opacity": 1,
            "line": {"width": 0},
        },
        "unselected": {"marker": {"opacity": 1}, "textfont": ink},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def _hotspots(points: Floats, numbers: Integers | None) -> dict[str, Any]:
    """Plotly reports clicks on markers only. All of these answer, though just one is drawn."""
    x, y = np.rint(points).astype(np.int16).T
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "customdata": None if numbers is None else numbers.astype(np.int32),
        "mode": "markers",
        "marker": {"opacity": 0, "maxdisplayed": 1},
        "hoverinfo": "none",
    }


def grid_points(side: int) -> Floats:
    """Return the centres of a side × side grid's boxes, row by row from the bottom."""
    centres = (np.arange(side) + 0.5) / side
    return np.column_stack([np.tile(centres, side), np.repeat(centres, side)])


def lines(geometries: Any, tolerance: float = _INVISIBLE) -> list[Floats]:
    """Return the points of every line, and of every polygon's rings, in some geometries."""
    parts = shapely.get_parts(shapely.get_parts(geometries))
    curves = np.concatenate([shapely.get_rings(parts), parts[shapely.get_dimensions(parts) == 1]])
    points, owners = shapely.get_coordinates(shapely.simplify(curves, tolerance), return_index=True)
    return np.split(points, np.flatnonzero(np.diff(owners)) + 1)


def hatching(regions: Any) -> list[Floats]:
    """Return diagonal strokes that fill these polygons."""
    starts = np.linspace(-1, 1, _HATCH_LINES, endpoint=False) + 0.5 / _HATCH_LINES
    strokes = shapely.multilinestrings([[(x, 0), (x + 1, 1)] for x in starts])
    return lines(shapely.intersection(shapely.make_valid(regions), strokes))


def trace_region(inside: Booleans) -> list[Floats]:
    """Return the rings around the true boxes of a square grid."""
    side = len(inside)
    centres = (np.arange(-1, side + 1) + 0.5) / side
    contours = contourpy.contour_generator(centres, centres, np.pad(inside, 1).astype(float))
    rings = [shapely.LineString(np.asarray(ring)) for ring in contours.lines(0.5)]
    return lines(rings, 0.45 / side) if rings else []


def trace_borders(numbers: Integers) -> list[Floats]:
    """Return the lines along which neighbouring boxes of a square grid differ."""
    upright = _runs((numbers[:, 1:] != numbers[:, :-1]).T)
    level = _runs(numbers[1:] != numbers[:-1])[:, :, ::-1]
    segments = np.concatenate([upright, level]) / len(numbers)
    if not len(segments):
        return []
    # Joining the steps of a slanting border lets them be straightened.
    return lines(shapely.line_merge(shapely.multilinestrings(segments)), 1.2 / len(numbers))


def _runs(edges: Booleans) -> Integers:
    """Return each row's unbroken runs as ((row + 1, start), (row + 1, stop))."""
    steps = np.diff(np.pad(edges, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    ends = np.stack([np.argwhere(steps == 1), np.argwhere(steps == -1)], axis=1)
    return np.asarray(ends + np.array([1, 0]))
