"""A source's cells over a target's rows, on two real columns in their own units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
import shapely
from plotly.colors import sample_colorscale, unlabel_rgb
from scipy import ndimage

from tasksim._base import Array, Booleans, Floats, Integers, check_integer, shorten
from tasksim.plots._panels import (
    SIDE,
    Panel,
    Paths,
    grid_points,
    hatching,
    lines,
    partition_figure,
    trace_borders,
    trace_region,
)
from tasksim.plots._partitions import HOTSPOT_GRID, MOST_DOTS, MOST_LABELS
from tasksim.plots._theme import CHOSEN, NEUTRAL, class_colour, class_slots, plain, translucent

if TYPE_CHECKING:
    from tasksim.similarity import Axis, CellPlane

_TINT = 0.3
_AMBIGUOUS_TINT = 0.12
#: A numeric outcome is drawn in this many steps of a scale whose ends show on both themes.
_STEPS = 16
_SCALE = ["rgb(94,79,190)", "rgb(42,140,190)", "rgb(53,183,121)", "rgb(240,190,30)"]
#: Dots of a column with few values spread over this share of the step between two of them.
_JITTER = 0.7
#: The width of a dot in pixels, up to each number of them.
_DOT_SIZES = ((100, 8), (250, 7), (450, 6), (MOST_DOTS, 5))
_LONGEST_NAME = 40
#: Larger type is for a projector, where the key goes beside the picture to leave it the height.
_USUAL_TYPE = 14
_MOST_TICKS = 7
_LONGEST_LEVEL = 18
#: Steps between dates, as a NumPy unit and a number of them, shortest first.
_DATE_STEPS = (
    *(("m", n) for n in (1, 10, 30, 60, 180, 360, 720)),
    *(("D", n) for n in (1, 2, 7, 14)),
    *(("M", n) for n in (1, 3, 6)),
    *(("Y", n) for n in (1, 2, 5, 10, 25, 50, 100, 1000)),
)
_MINUTES_A_DAY = 1440


@dataclass(frozen=True, eq=False)
class _Palette:
    """Colours, each cell's and each row's place among them (-1 for none), and their key."""

    colours: list[str]
    cells: Integers
    rows: Integers
    key: list[dict[str, Any]]


def plane_figure(
    plane: CellPlane,
    cell: int | None = None,
    *,
    height: int = 520,
    type_size: int = 14,
    numbered: bool = True,
) -> go.Figure:
    """Draw the cells, coloured by their vote and hatched if ambiguous, and outline one ``cell``."""
    drawing, numbers = plane.drawing, plane.cells.index.to_numpy()
    if cell is not None:
        cell = check_integer("cell", cell, 1, len(numbers))
    palette = _scale_palette(plane) if plane.outcome == "number" else _class_palette(plane)
    ambiguous = plane.cells["ambiguous"].to_numpy(bool)
    layers: list[Paths] = []
    for place, colour in enumerate(palette.colours):
        for part, tint in ((~ambiguous, _TINT), (ambiguous, _AMBIGUOUS_TINT)):
            chosen = part & (palette.cells == place)
            if chosen.any():
                layers.append(Paths(_rings(plane, chosen), fill=translucent(colour, tint)))
    rings = _rings(plane, ambiguous)
    if rings:
        area = shapely.build_area(shapely.multilinestrings(list(map(shapely.LineString, rings))))
        layers.append(Paths(hatching([area]), stroke=translucent(NEUTRAL, 0.55), width=1))
    if drawing.boxes is None:
        borders = trace_borders(drawing.grid)
    else:
        borders = lines(shapely.box(*drawing.boxes.T))
    layers.append(Paths(borders, width=2 if len(numbers) <= 40 else 0.75))
    if cell is not None:
        layers.append(Paths(_rings(plane, numbers == cell), stroke=CHOSEN, width=4))

    anchors, roomy = _anchors(plane)
    roomy -= set(numbers[palette.cells < 0].tolist())  # a blank cell has nothing to look up
    labels = [
        (*anchors[number], str(number))
        for number in anchors
        if numbered and (number == cell or (len(numbers) <= MOST_LABELS and number in roomy))
    ]
    lattice = grid_points(HOTSPOT_GRID)
    column, row = (lattice * len(drawing.grid)).astype(np.intp).T
    hotspots = np.concatenate([lattice, list(anchors.values())])
    clicked = np.concatenate([drawing.grid[row, column], list(anchors)])
    panel = Panel("", layers, labels, hotspots, clicked)
    figure = partition_figure([panel], height=height, type_size=min(type_size, _USUAL_TYPE))
    figure["data"] += _dots(plane, palette)
    return _with_axes(figure, plane, palette, type_size)


def _class_palette(plane: CellPlane) -> _Palette:
    drawing, classes = plane.drawing, plane.mix.columns.to_numpy()
    colours = [class_colour(slot) for slot in class_slots(classes)]
    key = [
        _key(name=plain(shorten(name, _LONGEST_NAME)), marker={"color": colour, "size": 12})
        for name, colour in zip(classes, colours, strict=True)
    ]
    rows = np.full(len(drawing.points), -1) if drawing.outcomes is None else drawing.outcomes
    return _Palette(colours, np.nan_to_num(drawing.votes, nan=-1).astype(np.intp), rows, key)


def _scale_palette(plane: CellPlane) -> _Palette:
    drawing = plane.drawing
    spanned = drawing.votes if drawing.outcomes is None else drawing.outcomes
    low, high = np.nanquantile(spanned, [0.03, 0.97])
    low, high = min(low, np.nanmin(drawing.votes)), max(high, np.nanmax(drawing.votes))
    low, high = (low, high) if high > low else (low - 0.5, high + 0.5)

    def places(values: Array) -> Integers:
        steps = np.clip((values - low) / (high - low) * _STEPS, 0, _STEPS - 1)
        return np.asarray(np.nan_to_num(steps, nan=-1), dtype=np.intp)

    shades = sample_colorscale(_SCALE, list((np.arange(_STEPS) + 0.5) / _STEPS))
    colours = ["#" + bytes(map(round, unlabel_rgb(shade))).hex() for shade in shades]
    bar = {"title": {"text": "Outcome"}, "thickness": 14, "len": 0.8, "outlinewidth": 0}
    scale = [[k / (len(_SCALE) - 1), colour] for k, colour in enumerate(_SCALE)]
    marker = {"color": [low], "cmin": low, "cmax": high, "colorscale": scale, "colorbar": bar}
    rows = (
        np.full(len(drawing.points), -1) if drawing.outcomes is None else places(drawing.outcomes)
    )
    key = _key(marker=marker | {"showscale": True}, showlegend=False)
    return _Palette(colours, places(drawing.votes), rows, [key])


def _key(**settings: Any) -> dict[str, Any]:
    """Return a trace that appears in the legend only."""
    return {"x": [None], "y": [None], "mode": "markers", "hoverinfo": "skip", **settings}


def _rings(plane: CellPlane, chosen: Booleans) -> list[Floats]:
    """Return the outline of some cells together."""
    drawing = plane.drawing
    if drawing.boxes is None:
        return trace_region(chosen[drawing.grid - 1])
    boxes = np.asarray(shapely.box(*drawing.boxes[chosen].T))
    area = shapely.union_all(boxes[shapely.area(boxes) > 0])
    return [] if area.is_empty else lines([area])


def _dots(plane: CellPlane, palette: _Palette) -> list[dict[str, Any]]:
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(palette.rows))[:MOST_DOTS]
    points, places = plane.drawing.points[rows], palette.rows[rows]
    for position, axis in enumerate(plane.drawing.axes):
        if axis.marks is not None:
            step = np.diff(axis.to_unit(axis.marks)).min(initial=1)
            points[:, position] += _JITTER * step * (rng.random(len(rows)) - 0.5)
    present, counts = np.unique(places, return_counts=True)
    size = next(size for most, size in _DOT_SIZES if len(rows) <= most)
    # The rarest colour is drawn last, so that it is not buried.
    return [
        {
            "type": "scatter",
            "x": (points[places == place, 0] * SIDE).round(),
            "y": (points[places == place, 1] * SIDE).round(),
            "mode": "markers",
            "marker": {"color": [*palette.colours, NEUTRAL][place], "size": size},
            "unselected": {"marker": {"opacity": 1}},
            "hoverinfo": "skip",
        }
        for place in present[np.argsort(-counts, kind="stable")]
    ]


def _anchors(plane: CellPlane) -> tuple[dict[int, tuple[float, float]], set[int]]:
    """Return a point in each visible cell, and the cells with room for text.

    The point is as near the cell's top left as it can be without its number hiding a row.
    """
    grid = plane.drawing.grid
    side, inset = len(grid), max(1, len(grid) // 32)
    padded = np.pad(grid, inset)
    shifts = [padded[a : a + side, b : b + side] for a in (0, 2 * inset) for b in (0, 2 * inset)]
    roomy = np.all([shift == grid for shift in shifts], axis=0).ravel()
    points = grid_points(side)
    across, up = np.clip(plane.drawing.points * side, 0, side - 1).astype(np.intp).T
    dotted = np.zeros_like(grid, dtype=bool)
    dotted[up, across] = True
    hiding = ndimage.maximum_filter(dotted, size=4 * inset + 1).ravel()
    order = np.lexsort((points[:, 0] - points[:, 1], hiding, ~roomy))
    numbers, first = np.unique(grid.ravel()[order], return_index=True)
    anchors = dict(zip(numbers.tolist(), map(tuple, points[order[first]].tolist()), strict=True))
    return anchors, set(grid.ravel()[roomy].tolist())


def _with_axes(figure: dict[str, Any], plane: CellPlane, palette: _Palette, size: int) -> go.Figure:
    """Give the panel's hidden axes the columns' names and units, and add the key."""
    layout = figure["layout"]
    for name, axis in zip(("xaxis", "yaxis"), plane.drawing.axes, strict=True):
        values, texts = axis_ticks(axis)
        layout[name] |= {
            "visible": True,
            "range": [-0.005 * SIDE, 1.005 * SIDE],
            "scaleanchor": False,  # two columns have no common unit, so the picture may be wide
            "title": {
                "text": plain(shorten(axis.feature.column, _LONGEST_NAME)),
                "standoff": size - 4,
            },
            "tickvals": (axis.to_unit(values) * SIDE).tolist(),
            "ticktext": texts,
            "ticks": "outside",
            "showgrid": False,
            "zeroline": False,
            "automargin": True,
        }
    key = palette.key
    if plane.cells["ambiguous"].any():
        stroke = {"symbol": "line-ne", "size": 10, "line": {"color": NEUTRAL, "width": 2}}
        key = [*key, _key(name="Ambiguous", marker=stroke)]
    place: dict[str, Any] = {
        "orientation": "h",
        "x": 0.5,
        "xanchor": "center",
        "y": 1.01,
        "yanchor": "bottom",
    }
    if size > _USUAL_TYPE and plane.outcome == "class":
        place = {"orientation": "v", "x": 1, "xanchor": "left", "y": 1, "yanchor": "top"}
    layout |= {
        "font": {"size": size},
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "showlegend": True,
        "legend": place | {"itemclick": False, "itemdoubleclick": False},
    }
    traces = [trace | {"showlegend": False} for trace in figure["data"]]
    return go.Figure({"data": traces + key, "layout": layout})


def axis_ticks(axis: Axis) -> tuple[Floats, list[str]]:
    """Return the values at which an axis has ticks, and their texts."""
    if axis.levels:
        names = [plain(shorten(name, _LONGEST_LEVEL)) for name in axis.levels]
        return np.arange(len(names), dtype=float), names
    low, high = axis.limits
    if axis.feature.kind == "date":
        return _dates(low, high, axis.feature.first_day)
    least = (high - low) / _MOST_TICKS
    power = 10 ** np.floor(np.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    values = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
    if axis.marks is not None and len(axis.marks) <= len(values):
        values = axis.marks
    comma = "," if np.abs(values).max(initial=0) >= 10_000 else ""
    return values, [f"{value:{comma}.10g}" for value in values]


def _dates(low: float, high: float, first_day: float) -> tuple[Floats, list[str]]:
    minutes = np.round((np.array([low, high]) + first_day) * _MINUTES_A_DAY).astype(np.int64)
    for unit, step in _DATE_STEPS:
        first, last = minutes.astype("datetime64[m]").astype(f"datetime64[{unit}]").astype(np.int64)
        if (last - first) // step < _MOST_TICKS - 1:
            break
    moments = (np.arange(first // step + 1, last // step + 1) * step).astype(f"datetime64[{unit}]")
    days = moments.astype("datetime64[m]").astype(np.int64) / _MINUTES_A_DAY
    return days - first_day, [str(moment).replace("T", " ") for moment in moments]
