"""A numeric outcome in a source's cells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from tasksim.plots._theme import ACCENT, NEUTRAL, new_figure

if TYPE_CHECKING:
    from tasksim.similarity import CellMeans

_MOST_CELLS = 12
_HEIGHT = 380


def cell_means(table: CellMeans) -> go.Figure:
    """Show the mean and spread of the largest cells, numbered from 1, lowest mean first."""
    cells = np.argsort(-table.total, kind="stable")[:_MOST_CELLS]
    cells = cells[np.argsort(table.mean[cells], kind="stable")]
    title = "Source cell and its share of the target"
    if len(cells) < len(table):
        title += f" (the largest {len(cells)} of {len(table):,})"
    figure = new_figure(_HEIGHT)
    figure.add_scatter(
        x=[f"{cell + 1}<br>{table.total[cell]:.0%}" for cell in cells],
        y=table.mean[cells].tolist(),
        error_y={"array": table.spread[cells].tolist(), "color": NEUTRAL},
        mode="markers",
        marker={"color": ACCENT, "size": 11},
        name="Mean and standard deviation",
    )
    figure.add_hline(
        float(table.total @ table.mean),
        line={"color": NEUTRAL, "dash": "dot"},
        annotation={"text": "the whole target"},
        annotation_position="top left",
    )
    return figure.update_layout(
        showlegend=False,
        xaxis={"type": "category", "title": title},
        yaxis={"title": "Mean ± standard deviation"},
    )
