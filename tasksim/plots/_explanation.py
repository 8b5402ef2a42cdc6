"""The target's rows in a source's largest cells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from tasksim._base import shorten
from tasksim.plots._partitions import class_slots
from tasksim.plots._theme import ACCENT, CLASS_COLOURS, class_colour, new_figure, plain

if TYPE_CHECKING:
    from tasksim.transfer import Explanation

MOST_CELLS = 8

_LONGEST_NAME = 20


def explanation_figure(explanation: Explanation) -> go.Figure:
    """Draw each of the largest cells' target rows by class, or their mean and spread."""
    cells, mix = explanation.cells.head(MOST_CELLS), explanation.mix.head(MOST_CELLS)
    names = [f"Cell {cell}" for cell in cells.index]
    figure = new_figure(130 + 30 * len(cells)).update_yaxes(autorange="reversed")
    if explanation._target.outcome == "number":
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
        if (rows := (shares * cells["rows"]).round()).any():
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
