"""Figure 2: a measure against the number of target rows, for both kinds of source."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import check_choice
from tasksim.plots._theme import CLASS_COLOURS, NEUTRAL, combined, new_figure

if TYPE_CHECKING:
    from tasksim.experiments import Pretraining

_HEIGHT = 330
_TITLES = {
    "ets": "ETS on held-out rows",
    "ets_in_sample": "ETS on the training rows",
    "accuracy": "Accuracy on held-out rows",
    "transfer_efficiency": "Transfer efficiency (lower is better)",
}
_STYLES = {
    "similar": ("Similar source", CLASS_COLOURS[0], "circle", -0.06),
    "dissimilar": ("Dissimilar source", CLASS_COLOURS[1], "square", 0.06),
}


def pretraining_figure(
    result: Pretraining, measure: str | None = None, *, method: str | None = None
) -> go.Figure:
    """Draw ETS beside transfer efficiency, or one ``measure``; by default for frozen networks."""
    summary = result.summary
    methods = summary.index.unique("method").tolist()
    part = pd.DataFrame(summary.loc[check_choice("method", method or methods[0], methods)])
    if measure is not None:
        return pretraining_curves(part, check_choice("measure", measure, _TITLES))
    return combined([pretraining_curves(part, name) for name in ("ets", "transfer_efficiency")])


def pretraining_curves(summary: pd.DataFrame, measure: str) -> go.Figure:
    """Draw means and intervals from one method's summary, indexed by rows and source."""
    sizes = summary.index.unique("rows").tolist()
    places = np.arange(len(sizes))
    figure = new_figure(_HEIGHT, _TITLES[measure])
    for source, (name, colour, symbol, shift) in _STYLES.items():
        part = summary.xs(source, level="source")
        figure.add_scatter(
            x=places + shift,
            y=part[measure],
            error_y={
                "array": part[f"{measure}_high"] - part[measure],
                "arrayminus": part[measure] - part[f"{measure}_low"],
                "thickness": 1.5,
            },
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 2.5},
            marker={"symbol": symbol, "size": 9},
            hovertemplate="%{y:.3f}",
        )
    if measure in ("accuracy", "transfer_efficiency"):
        figure.add_scatter(
            x=places,
            y=part["accuracy_alone"] if measure == "accuracy" else np.ones(len(sizes)),
            name="No pre-training",
            mode="lines" if len(sizes) > 1 else "markers",
            line={"color": NEUTRAL, "dash": "dash"},
            hovertemplate="%{y:.3f}",
        )
    figure.update_xaxes(
        title="Target rows",
        tickvals=places,
        ticktext=[f"{size:,}" for size in sizes],
        zeroline=False,
        fixedrange=True,
    )
    figure.update_yaxes(fixedrange=True)
    return figure
