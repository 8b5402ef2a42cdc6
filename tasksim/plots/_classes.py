"""ETS between classes: a heatmap with each one's nearest neighbour marked, and a tree."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster import hierarchy
from scipy.cluster.hierarchy import leaves_list

from tasksim._base import Floats, InputError, check_choice
from tasksim.plots._heatmap import heatmap
from tasksim.plots._theme import CLASS_COLOURS, SIMILARITY_SCALE, name_ticks, new_figure
from tasksim.similarity import ClassSimilarity, all_nearest

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.experiments import LanguageSimilarity

READING = (
    "For each pair, both classes are set against all the others. ETS is how often cells learned to "
    "spot the source reproduce the decisions learned for the target: near chance they are no help, "
    "and at 1 they are all the help there is. Each target's greatest ETS is outlined."
)


def _neighbour_heatmap(
    ets: pd.DataFrame,
    title: str | None = None,
    *,
    order: list[int] | None = None,
    height: int | None = None,
) -> go.Figure:
    """Outline the greatest entries off the diagonal in each row. ``order`` arranges both axes."""
    shown = ets if order is None else ets.iloc[order, order]
    marked = [
        (row, list(shown).index(name))
        for row, names in enumerate(all_nearest(shown))
        for name in names
    ]
    figure = heatmap(shown, title, marked=marked, height=height)
    return figure.update_yaxes(scaleanchor=None)  # entries may be wide, to fill the page


def class_figures(result: ClassSimilarity) -> tuple[go.Figure, go.Figure]:
    """Return the heatmap and the dendrogram, with the classes in the same order."""
    linkage, names = result.linkage, list(result.ets.index)
    tree = dendrogram(linkage, names, "Alike classes join first")
    height = min(max(400, 120 + 26 * len(names)), 900)
    order = leaves_list(linkage).tolist()
    return _neighbour_heatmap(result.ets, "ETS between classes", order=order, height=height), tree


def class_figure(result: ClassSimilarity, kind: str = "heatmap") -> go.Figure:
    """Return the heatmap or the dendrogram."""
    kinds = ("heatmap", "dendrogram")
    return class_figures(result)[kinds.index(check_choice("kind", kind, kinds))]


def digits_figure(task: Task) -> go.Figure:
    """Draw the mean image of each class of a task whose rows are square images, side by side."""
    X = np.asarray(task.X)
    side = round(X.shape[1] ** 0.5)
    means = [X[task.codes == code].mean(axis=0) for code in range(len(task.classes))]
    strip = np.hstack([mean.reshape(side, side) for mean in means])
    figure = new_figure(140)
    figure.add_heatmap(z=strip, colorscale=SIMILARITY_SCALE, showscale=False, hoverinfo="skip")
    figure.update_yaxes(visible=False, autorange="reversed", scaleanchor="x")
    return figure.update_xaxes(visible=False)


def share_heatmap(ets: pd.DataFrame, share: float, height: int | None = None) -> go.Figure:
    """Draw one matrix of Figure 3."""
    return _neighbour_heatmap(ets, f"ETS with {100 * share:g}% of the target's rows", height=height)


def language_figure(
    result: LanguageSimilarity, kind: str = "heatmap", *, share: float | None = None
) -> go.Figure:
    """Draw the matrix at one share of the target's rows, by default the greatest, or the tree."""
    if kind != "heatmap":
        return class_figure(result, kind)
    share = max(result.by_share) if share is None else share
    if share not in result.by_share:
        raise InputError(f"share must be one of {list(result.by_share)}; got {share!r}.")
    return share_heatmap(result.by_share[share], share)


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
