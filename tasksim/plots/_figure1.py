"""The pictures of Figure 1: a strip of samples, and heatmaps whose entries can be clicked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._utils.types import Booleans
from tasksim.plots._heatmap import heatmap
from tasksim.plots._partitions import partition_figure, true_panel
from tasksim.plots._theme import plain

if TYPE_CHECKING:
    from tasksim._task import Task
    from tasksim.distributions import Distribution

_LONGEST_NAME = 13


def samples_figure(
    distributions: Sequence[Distribution], samples: Sequence[Task], type_size: int
) -> go.Figure:
    """Draw each sample over its distribution's cells."""
    panels = [
        true_panel(plain(_short(sample.name)), distribution, sample)
        for distribution, sample in zip(distributions, samples, strict=True)
    ]
    size = type_size if len(panels) <= 4 else type_size - 3
    return partition_figure(panels, height=12 * type_size, type_size=size)


def choosable_heatmap(
    matrix: pd.DataFrame, title: str, type_size: int, doubtful: Booleans | None = None
) -> go.Figure:
    """Draw similarities. A click reports x = column and y = row; ``doubtful`` entries get a ?."""
    size = len(matrix)
    short = matrix.rename(index=_short, columns=_short)
    figure = heatmap(short, title, doubtful=doubtful, height=max(20 * type_size, 130 + 34 * size))
    figure.update_traces(hoverinfo="skip", textfont_size=type_size - 1)
    rows, columns = np.indices(matrix.shape).reshape(2, -1).tolist()
    figure.add_scatter(
        x=columns,
        y=rows,
        mode="markers",
        marker_opacity=0,
        hovertext=[
            f"Explore target {plain(matrix.index[row])},<br>source {plain(matrix.columns[column])}"
            for row, column in zip(rows, columns, strict=True)
        ],
        hoverinfo="text",
    )
    axis: dict[str, object] = {
        "tickfont_size": type_size - 2,
        "title_font_size": type_size - 1,
        "title_standoff": 8,
    }
    axis["ticks"] = ""
    figure.update_xaxes(range=[-0.5, size - 0.5], **axis)
    figure.update_yaxes(range=[size - 0.5, -0.5], autorange=False, **axis)
    return figure.update_layout(
        title={"font_size": type_size + 1, "x": 0.58, "xanchor": "center"},
        margin={"t": 2 * type_size + 4, "b": 0, "l": 0, "r": 0},
        hoverdistance=-1,
        showlegend=False,
    )


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:7].rstrip()}…{name[-5:].lstrip()}"
