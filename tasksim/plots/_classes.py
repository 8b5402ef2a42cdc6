"""ETS between classes: a heatmap with some pairs outlined, and a tree."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go
from scipy.cluster import hierarchy

from tasksim._base import Floats, InputError, check_choice
from tasksim.plots._heatmap import heatmap
from tasksim.plots._theme import CLASS_COLOURS, name_ticks, new_figure
from tasksim.similarity import ClassSimilarity, all_nearest

if TYPE_CHECKING:
    from tasksim.experiments import LanguageSimilarity

CLOSENESS_READING = (
    "Closeness is 1 if two classes have the same rows, and 0.5 for a typical pair. Pairs that are "
    "closer than that beyond noise are outlined, up to three."
)
ETS_READING = (
    "ETS is how often what was learned to spot the source reproduces the decisions learned for the "
    "target. It is also high for any two classes that are easy to spot, so it names no pair."
)


def _outlined_heatmap(
    ets: pd.DataFrame, title: str, pairs: Iterable[tuple[str, str]], height: int | None
) -> go.Figure:
    """Outline the entries of these (target, source) pairs."""
    names = list(ets.index)
    marked = [(names.index(target), names.index(source)) for target, source in pairs]
    figure = heatmap(ets, title, marked=marked, height=height)
    return figure.update_yaxes(scaleanchor=None)  # entries may be wide, to fill the page


def class_figure(result: ClassSimilarity, kind: str = "heatmap") -> go.Figure:
    """Draw ETS as a heatmap or a tree, or the classes' closeness. All have one order."""
    kinds = ["heatmap", "dendrogram"] + ([] if result.closeness.empty else ["closeness"])
    linkage, names = result.linkage, list(result.ets.index)
    if check_choice("kind", kind, kinds) == "dendrogram":
        return dendrogram(linkage, names, "Classes of greater ETS join first")
    height = min(max(400, 120 + 26 * len(names)), 900)
    order = hierarchy.leaves_list(linkage).tolist()
    alike = [
        (row["first"], row["second"]) for row in result.closest.to_dict("records") if row["alike"]
    ]
    pairs = alike + [(second, first) for first, second in alike]
    if kind == "heatmap":
        ets = result.ets.iloc[order, order]
        return _outlined_heatmap(ets, "ETS between classes", pairs, height)
    closeness = result.closeness.iloc[order, order]
    figure = _outlined_heatmap(closeness, "How close the classes' rows lie", pairs, height)
    return figure.update_xaxes(title=None).update_yaxes(title=None)


def share_heatmap(ets: pd.DataFrame, share: float, height: int | None = None) -> go.Figure:
    """Draw one matrix of Figure 3, with each target's nearest sources outlined."""
    pairs = [(str(name), source) for name, near in all_nearest(ets).items() for source in near]
    return _outlined_heatmap(ets, f"ETS with {100 * share:g}% of the target's rows", pairs, height)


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
