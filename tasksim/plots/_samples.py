"""What a notebook draws of tasks, distributions and sweeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import InputError, check_choice, listing
from tasksim._tasks import Task, subsample
from tasksim.plots._panels import grid_points, trace_borders
from tasksim.plots._theme import (
    CLASS_COLOURS,
    NEUTRAL,
    class_colour,
    class_slots,
    new_figure,
    plain,
    translucent,
)

if TYPE_CHECKING:
    from tasksim.distributions import Distribution

_HEIGHT = 460
#: Larger tasks are thinned to this for drawing.
_MOST_ROWS = 2000
#: Regions are traced on a grid with this many boxes a side.
_GRID = 256
_MEASURES = {
    "ets": "ETS",
    "error_alone": "Test error in the target's own cells",
    "error_with": "Test error in the source's cells",
}


def task_figure(task: Task, columns: Sequence[str | int] | None = None) -> go.Figure:
    """Draw rows in two columns, coloured by outcome, or in one column against the outcome."""
    shown = subsample(task, _MOST_ROWS, seed=0, stratified=False)
    frame = shown.to_frame()
    chosen = _chosen(list(frame.columns[: task.X.shape[1]]), columns)
    across, up = [*chosen, frame.columns[-1]][:2]
    x, y = _drawable(frame[across]), _drawable(frame[up])
    title = plain(task.name)
    if len(shown) < len(task):
        title += f" ({len(shown):,} of {len(task):,} rows)"
    figure = new_figure(_HEIGHT, title)
    for code, slot in enumerate(class_slots(shown.classes)):
        rows, name = shown.codes == code, plain(shown.classes[code])
        figure.add_scatter(x=x[rows], y=y[rows], name=name, marker_color=class_colour(slot))
    if not task.labelled:
        figure.add_scatter(x=x, y=y, marker_color=NEUTRAL)
    elif task.outcome == "number":
        figure.add_scatter(x=x, y=y, marker={"color": shown.y, "colorscale": "Viridis"})
        figure.update_traces(marker_showscale=True)
    return figure.update_traces(mode="markers", marker_size=6).update_layout(
        xaxis={"title": plain(across), "zeroline": False},
        yaxis={"title": plain(up), "zeroline": False},
        showlegend=bool(len(task.classes)),
        margin_b=90,
    )


def distribution_figure(distribution: Distribution, sample: Task, columns: Any) -> go.Figure:
    """Draw a sample. In the plane, the Bayes labels and the cells' borders lie under it."""
    figure = task_figure(sample, columns)
    order = _chosen(["x0", "x1"], columns) if distribution.dimension == 2 else []
    if len(order) < 2 or not np.ptp(np.asarray(sample.X), axis=0).all():
        return figure
    X = sample.to_frame()[order].to_numpy()
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    grid = low + span * grid_points(_GRID)
    points = grid if order[0] == "x0" else grid[:, ::-1]
    colours = np.array(class_slots(sample.classes)) % len(CLASS_COLOURS)
    slots = pd.Series(distribution.bayes_label(points)).map(
        dict(zip(sample.classes, colours, strict=True))
    )
    figure.add_heatmap(
        x=grid[:_GRID, 0],
        y=grid[::_GRID, 1],
        z=slots.to_numpy().reshape(_GRID, _GRID),
        zmin=0,
        zmax=len(CLASS_COLOURS) - 1,
        colorscale=[translucent(colour, 0.2) for colour in CLASS_COLOURS],
        showscale=False,
        hoverinfo="skip",
    )
    borders = trace_borders(distribution.cell_index(points).reshape(_GRID, _GRID))
    gap = np.full((1, 2), np.nan)
    x, y = (low + span * np.vstack([gap, *(np.vstack([line, gap]) for line in borders)])).T
    line = {"color": NEUTRAL, "width": 1.5}
    figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")
    figure.update_xaxes(range=[low[0], low[0] + span[0]], constrain="domain", showgrid=False)
    figure.update_yaxes(range=[low[1], low[1] + span[1]], constrain="domain", showgrid=False)
    figure.update_yaxes(scaleanchor="x", scaleratio=span[0] / span[1])  # a square
    return figure.update_layout(title_x=0.5, legend={"x": 0.5, "xanchor": "center"})


def sweep_figure(table: pd.DataFrame, measure: str) -> go.Figure:
    """Draw each rule's mean against the rows that vary, with a bar over the range of the draws."""
    title = _MEASURES[check_choice("measure", measure, _MEASURES)]
    by_source = table["source_rows"].nunique() > table["target_rows"].nunique()
    rows = "source_rows" if by_source else "target_rows"
    figure, several = new_figure(_HEIGHT), table[rows].nunique() > 1
    for slot, (name, part) in enumerate(table.groupby("name", sort=False)):
        values = part.groupby(rows)[measure]
        mean = values.mean()
        figure.add_scatter(
            x=mean.index if several else [plain(name)],
            y=mean,
            error_y={"array": values.max() - mean, "arrayminus": mean - values.min()},
            name=plain(name),
            mode="lines+markers",
            line={"color": class_colour(slot), "width": 3},
            marker_size=9,
        )
    if several:
        ticks = table[rows].unique()
        figure.update_xaxes(type="log", tickvals=ticks, title=rows.replace("_", " ").capitalize())
    figure.update_yaxes(title=f"{title}: mean and range")
    return figure.update_layout(showlegend=several, margin_b=90)


def _chosen(names: list[str], columns: Any) -> list[str]:
    """Return the names of the columns to draw, which are given by name or by position."""
    if columns is None:
        return names[:2]
    listed = [columns] if np.isscalar(columns) else list(columns)
    known = dict[object, str](enumerate(names)) | {name: name for name in names}
    if len(listed) not in (1, 2) or not all(column in known for column in listed):
        raise InputError(
            f"columns must be one or two of {listing(names, 20)}, or their positions; "
            f"got {columns!r}."
        )
    return [known[column] for column in listed]


def _drawable(column: pd.Series[Any]) -> Any:
    if column.dtype.kind in "iufM":
        return column.to_numpy()
    return column.map(plain, na_action="ignore").to_numpy()
