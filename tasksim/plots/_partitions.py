"""Toy tasks: their true, learned and recovered cells, one's cells over another, and thumbnails."""

from __future__ import annotations

import base64
import copy
import io
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import plotly.graph_objects as go
import shapely
from PIL import Image

from tasksim import rules
from tasksim._base import Array, Floats, Integers, check_integer
from tasksim.plots._panels import (
    Dots,
    Panel,
    Paths,
    grid_points,
    hatching,
    lines,
    partition_figure,
    trace_borders,
    trace_region,
)
from tasksim.plots._theme import (
    CHOSEN,
    CLASS_COLOURS,
    NEUTRAL,
    class_colour,
    class_slots,
    translucent,
)

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.distributions import Cell, Distribution
    from tasksim.similarity import ExactSimilarity, RecoveredTask

#: A square in view: (left, bottom, right, top).
Bounds: TypeAlias = tuple[float, float, float, float]

#: Larger samples are thinned to this for drawing.
MOST_DOTS = 750

_TINT = 0.22
MOST_LABELS = 16
#: A tree of up to this many leaves is drawn box by box. Beyond it, most are too thin to see.
_MOST_BOXES = 300
#: Other learned cells are traced on a grid: coarser where cells overlap, since each point then
#: costs many look-ups.
_GRID = 160
_COARSE_GRID = 80
HOTSPOT_GRID = 48
#: How many distributions' shapes are kept, to be drawn again under another sample.
_KEPT = 64
_THUMBNAIL_PIXELS = 64
_THUMBNAIL_ROWS = 1500
_PALETTE = bytes.fromhex("".join(colour[1:] for colour in CLASS_COLOURS))
_BLANK = len(CLASS_COLOURS)


def common_bounds(*distributions: Distribution) -> Bounds:
    """Return the smallest square that shows all these distributions."""
    corners = np.array([distribution.bounds for distribution in distributions]).reshape(-1, 2)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    reach = np.ptp(corners, axis=0).max() / 2
    left, bottom, right, top = map(float, (*(centre - reach), *(centre + reach)))
    return left, bottom, right, top


def true_panel(
    title: str, distribution: Distribution, task: Task | None = None, bounds: Bounds | None = None
) -> Panel:
    """Show a distribution's optimal cells, paler where it has no mass, under a sample."""
    bounds = bounds or distribution.bounds
    return Panel(title, [*_true_layers(distribution, bounds), *_dots(task, bounds)])


@lru_cache(_KEPT)
def _cells(distribution: Distribution, bounds: Bounds) -> tuple[Sequence[Cell], Array, Paths]:
    """Return the cells in view, their polygons in the unit square, and their outline."""
    cells = distribution.cells(bounds)
    polygons = _scaled([cell.polygon for cell in cells], bounds)
    return cells, polygons, Paths(lines(polygons), width=1)


@lru_cache(_KEPT)
def _true_layers(distribution: Distribution, bounds: Bounds) -> Sequence[Paths]:
    cells, polygons, outline = _cells(distribution, bounds)
    slots = dict(zip(distribution.classes.tolist(), class_slots(distribution.classes), strict=True))
    colours = np.array([slots[cell.label] for cell in cells])
    support = None if distribution.support is None else _scaled(distribution.support, bounds)
    if support is None or shapely.area(support) > 1 - 1e-6:
        layers = _fills(polygons, colours, _TINT)
    else:
        within = shapely.intersection(shapely.make_valid(polygons), shapely.make_valid(support))
        layers = _fills(polygons, colours, _TINT / 3) + _fills(within, colours, _TINT * 2 / 3)
    return [*layers, outline]


def learned_panel(title: str, transformer: rules.Transformer, task: Task, bounds: Bounds) -> Panel:
    """Show a rule's cells, coloured by the vote of ``task``'s rows.

    Where cells overlap, as in a forest, only the borders of the vote are drawn.
    """
    Z = transformer.transform(np.asarray(task.X, dtype=float))
    overlapping = Z.shape[1] > 1
    voter = transformer.fit_voter(Z, task.codes, len(task.classes))
    if (
        isinstance(transformer, rules.Leaves)
        and not overlapping
        and transformer.n_leaves <= _MOST_BOXES
    ):
        leaves, rings = _leaf_rings(transformer, bounds)
        codes = voter.decide(leaves[:, None])
        regions = [list(rings[codes == code]) for code in range(len(task.classes))]
        return _voted(title, regions, list(rings), task, bounds)
    on_grid = transformer.transform(_grid(_COARSE_GRID if overlapping else _GRID, bounds))
    votes = voter.decide(on_grid)
    return _traced(title, votes if overlapping else on_grid[:, 0], votes, task, bounds)


def _leaf_rings(tree: rules.Leaves, bounds: Bounds) -> tuple[Integers, Floats]:
    """Return the leaves' numbers, and their boxes in the unit square, of shape (leaves, 5, 2)."""
    boxes, whole = tree.boxes(), (-np.inf, np.inf)
    limits = np.array([[box.get(0, whole), box.get(1, whole)] for box in boxes.values()])
    rings = np.stack([limits[:, 0, [0, 1, 1, 0, 0]], limits[:, 1, [0, 0, 1, 1, 0]]], axis=-1)
    return np.array(list(boxes)), _to_unit(rings, bounds).clip(0, 1)


def recovered_panel(title: str, recovery: RecoveredTask, task: Task, bounds: Bounds) -> Panel:
    """Show the connected cells recovered from ``task``."""
    cells = recovery.cell_at(_grid(_GRID, bounds))
    return _traced(title, cells, recovery.cell_labels[cells], task, bounds)


def overlay_panel(
    title: str,
    target: Distribution,
    source: Distribution,
    result: ExactSimilarity,
    chosen: int | None = None,
    task: Task | None = None,
    bounds: Bounds | None = None,
) -> Panel:
    """Show the source's cells over the target, coloured by winning class and hatched if tied.

    ``chosen`` is a row of ``result.cells`` to outline; labels count cells from 1.
    """
    bounds = bounds or common_bounds(target, source)
    _, polygons, outline = _cells(source, bounds)
    layers: list[Paths | Dots] = [
        *_winner_layers(result, bounds),
        replace(_cells(target, bounds)[2], stroke=translucent(NEUTRAL, 0.4)),
        *_dots(task, bounds),
        replace(outline, width=3 if len(polygons) <= 40 else 1.5),
    ]
    if chosen is not None:
        layers.append(Paths(lines(polygons[chosen]), stroke=CHOSEN, width=4))
    centres, hotspots, numbers = _landmarks(source, bounds)
    labels = [
        (x, y, str(number + 1))
        for number, (x, y) in centres.items()
        if len(centres) <= MOST_LABELS or number == chosen
    ]
    return Panel(title, layers, labels, hotspots, numbers)


@lru_cache(_KEPT)
def _winner_layers(result: ExactSimilarity, bounds: Bounds) -> Sequence[Paths]:
    table, polygons = result.cells, _cells(result.source, bounds)[1]
    won = (table.winner >= 0) & ~table.tied
    colours = np.array(class_slots(table.classes))[table.winner[won]]
    return [
        *_fills(polygons[won], colours, 0.36),
        Paths(lines(polygons[table.tied]), fill=translucent(NEUTRAL, 0.1)),
        Paths(hatching(polygons[table.tied]), stroke=translucent(NEUTRAL, 0.55), width=1),
    ]


@lru_cache(_KEPT)
def _landmarks(source: Distribution, bounds: Bounds) -> tuple[dict[int, Floats], Floats, Integers]:
    """Return a point in each visible cell, then some points to click and the cell of each."""
    cells, polygons, _ = _cells(source, bounds)
    seen = np.flatnonzero(~shapely.is_empty(polygons))
    centres = shapely.get_coordinates(shapely.point_on_surface(polygons[seen]))
    if len(seen) <= MOST_LABELS:
        centres = _to_unit(np.array([cells[number].centre for number in seen.tolist()]), bounds)
    hotspots = np.concatenate([grid_points(HOTSPOT_GRID), centres])
    numbers = source.cell_index(_from_unit(hotspots, bounds))
    return dict(zip(seen.tolist(), centres, strict=True)), hotspots, numbers


def overlay_figure(
    result: ExactSimilarity,
    cell: int | None = None,
    *,
    sample: Task | None = None,
    title: str = "Source cells over the target",
    height: int = 420,
    type_size: int = 14,
) -> go.Figure:
    """Draw the source's cells over the target and a ``sample`` of it, and outline one ``cell``."""
    if cell is not None:
        cell = check_integer("cell", cell, 0, len(result.cells) - 1)
    panel = overlay_panel(title, result.target, result.source, result, cell, sample)
    return go.Figure(partition_figure([panel], height=height, type_size=type_size))


def _to_unit(points: Floats, bounds: Bounds) -> Array:
    return np.asarray((points - bounds[:2]) / (bounds[2] - bounds[0]))


def _from_unit(points: Floats, bounds: Bounds) -> Floats:
    return np.asarray(points * (bounds[2] - bounds[0]) + bounds[:2])


def _grid(side: int, bounds: Bounds) -> Floats:
    return _from_unit(grid_points(side), bounds)


def _scaled(geometries: Any, bounds: Bounds) -> Any:
    return shapely.transform(geometries, lambda points: _to_unit(points, bounds))


def _fills(polygons: Array, colours: Integers, opacity: float) -> list[Paths]:
    return [
        Paths(lines(polygons[colours == slot]), fill=translucent(class_colour(slot), opacity))
        for slot in np.unique(colours)
    ]


def _dots(task: Task | None, bounds: Bounds) -> Sequence[Dots]:
    if task is None:
        return []
    rows = np.linspace(0, len(task) - 1, min(len(task), MOST_DOTS)).astype(int)
    points = _to_unit(np.asarray(task.X, dtype=float)[rows], bounds)
    in_view = ((points >= 0) & (points <= 1)).all(axis=1)
    return [
        Dots(points[in_view & (task.codes[rows] == code)], class_colour(slot))
        for code, slot in enumerate(class_slots(task.classes))
    ]


def _traced(title: str, cells: Integers, codes: Integers, task: Task, bounds: Bounds) -> Panel:
    side = round(len(cells) ** 0.5)
    regions = [trace_region(codes.reshape(side, side) == code) for code in range(len(task.classes))]
    return _voted(title, regions, trace_borders(cells.reshape(side, side)), task, bounds)


def _voted(
    title: str, regions: Sequence[list[Floats]], borders: list[Floats], task: Task, bounds: Bounds
) -> Panel:
    """Show the rings of each class's region and the cells' borders, under the sample."""
    fills = [
        Paths(rings, fill=translucent(class_colour(slot), _TINT))
        for rings, slot in zip(regions, class_slots(task.classes), strict=True)
    ]
    outline = Paths(borders, width=1 if len(borders) < 300 else 0.5)
    return Panel(title, [*fills, outline, *_dots(task, bounds)])


def thumbnail(distribution: Distribution) -> str:
    """Return a PNG data address: Bayes labels over the support, or a sample if it has no edge."""
    bounds = distribution.bounds
    slots = np.array(class_slots(distribution.classes)) % len(CLASS_COLOURS)
    pixels = np.full(_THUMBNAIL_PIXELS**2, _BLANK, dtype=np.uint8)
    if distribution.support is None:
        task = distribution.sample(_THUMBNAIL_ROWS)
        boxes = (_to_unit(np.asarray(task.X), bounds) * _THUMBNAIL_PIXELS).astype(int)
        places, labels = boxes.clip(0, _THUMBNAIL_PIXELS - 1) @ (1, _THUMBNAIL_PIXELS), task.y
    else:
        points = _grid(_THUMBNAIL_PIXELS, bounds)
        # The test prepares its shape in place, which is not safe in one that threads share.
        places = np.flatnonzero(shapely.intersects_xy(copy.copy(distribution.support), points))
        labels = distribution.bayes_label(points[places])
    pixels[places] = slots[np.searchsorted(distribution.classes, labels)]
    image = Image.fromarray(pixels.reshape(_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS)[::-1])
    image.putpalette(_PALETTE + bytes(3))
    file = io.BytesIO()
    image.save(file, "PNG", transparency=_BLANK)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
