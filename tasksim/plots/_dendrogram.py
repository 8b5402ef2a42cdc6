"""Classes as a tree in which the most alike join first."""

from __future__ import annotations

from collections.abc import Sequence

import plotly.graph_objects as go
from scipy.cluster import hierarchy

from tasksim._base import Floats
from tasksim.plots._theme import CLASS_COLOURS, name_ticks, new_figure


def dendrogram(linkage: Floats, names: Sequence[str], title: str | None = None) -> go.Figure:
    """Draw a linkage whose distances are 1 minus ETS, with its leaves from top to bottom."""
    tree = hierarchy.dendrogram(linkage, no_plot=True)
    x: list[float | None] = []
    y: list[float | None] = []
    for heights, places in zip(tree["dcoord"], tree["icoord"], strict=True):
        x += [1 - height for height in heights] + [None]
        # SciPy puts leaves at 5, 15, 25 and so on.
        y += [(place - 5) / 10 for place in places] + [None]
    figure = new_figure(max(380, 100 + 18 * len(names)), title)
    figure.add_scatter(
        x=x, y=y, mode="lines", line={"color": CLASS_COLOURS[4], "width": 2.5}, hoverinfo="x"
    )
    leaves = [names[leaf] for leaf in hierarchy.leaves_list(linkage).tolist()]
    figure.update_xaxes(
        title="Mean ETS at which groups join",
        range=[1, min(0.95, 0.98 - linkage[:, 2].max())],
        hoverformat=".3f",
        showgrid=True,
        fixedrange=True,
    )
    figure.update_yaxes(
        **name_ticks(leaves),
        range=[len(leaves) - 0.5, -0.5],
        showgrid=False,
        zeroline=False,
        fixedrange=True,
    )
    return figure
