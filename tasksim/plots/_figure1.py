"""The pictures of Figure 1: a strip of samples, and heatmaps whose entries can be clicked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import Booleans, check_choice, shorten
from tasksim.plots._heatmap import heatmap
from tasksim.plots._panels import partition_figure
from tasksim.plots._partitions import true_panel
from tasksim.plots._theme import Figure, combined, plain

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.distributions import Distribution
    from tasksim.experiments import Figure1, RecoveredMatrices

MATRIX_TITLES = {
    "ts": "TS, exact",
    "ats": "ATS, exact",
    "ets_coarse": "ETS, coarse rule",
    "ets_fine": "ETS, overpartitioning",
}
_LONGEST_NAME = 13
#: In larger type, the names under four matrices in a row run together.
_LARGEST_NAME_TYPE = 15
#: The widths of a heatmap's axis title, a letter of a name, and an entry whose type is 13 px.
_AXIS_PIXELS = 35
_LETTER_PIXELS = 7
_ENTRY_PIXELS = 35


def samples_figure(
    distributions: Sequence[Distribution], samples: Sequence[Task], type_size: int, columns: int
) -> Figure:
    """Draw each sample over its distribution's cells."""
    panels = [
        true_panel(plain(_short(sample.name)), distribution, sample)
        for distribution, sample in zip(distributions, samples, strict=True)
    ]
    size = type_size if len(panels) <= 4 else max(type_size - 4, 12)
    height = 10 * type_size * -(-len(panels) // columns)
    return partition_figure(panels, columns=columns, height=height, type_size=size)


def heatmap_width(names: Sequence[str]) -> int:
    """Return the least width, in pixels, at which :func:`choosable_heatmap` is easy to read."""
    longest = max(len(_short(name)) for name in names)
    return _AXIS_PIXELS + _LETTER_PIXELS * longest + _ENTRY_PIXELS * len(names)


def choosable_heatmap(
    matrix: pd.DataFrame, title: str, type_size: int, uncertain: Booleans | None = None
) -> go.Figure:
    """Draw similarities. A click reports x = column and y = row; ``uncertain`` entries get a ?."""
    size = len(matrix)
    short = matrix.rename(index=_short, columns=_short)
    figure = heatmap(short, title, uncertain=uncertain, height=max(20 * type_size, 130 + 34 * size))
    figure.update_traces(hoverinfo="skip")  # Plotly sizes the values to fit their entries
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
        "tickfont_size": min(type_size - 2, _LARGEST_NAME_TYPE),
        "title_font_size": min(type_size - 1, _LARGEST_NAME_TYPE),
        "title_standoff": 8,
    }
    axis["ticks"] = ""
    figure.update_xaxes(range=[-0.5, size - 0.5], autotickangles=[0, -90], **axis)
    axis["title_standoff"] = 16  # Plotly leaves less beside names than under them
    figure.update_yaxes(range=[size - 0.5, -0.5], autorange=False, **axis)
    return figure.update_layout(
        title={"font_size": type_size + 1, "x": 0.58, "xanchor": "center"},
        margin={"t": 2 * type_size + 4, "b": 0, "l": 0, "r": 0},
        hoverdistance=-1,
        showlegend=False,
    )


def figure1_heatmaps(result: Figure1, measure: str | None = None) -> go.Figure:
    """Draw Figure 1's four matrices, or just one."""
    chosen = MATRIX_TITLES if measure is None else [check_choice("measure", measure, MATRIX_TITLES)]
    return combined([heatmap(getattr(result, name), MATRIX_TITLES[name]) for name in chosen])


def recovered_heatmaps(result: RecoveredMatrices, measure: str | None = None) -> go.Figure:
    """Draw recovered TS and ATS, or just one. Estimates that are not reliable get a ?."""
    both, uncertain = ("ts", "ats"), ~result.reliable.to_numpy()
    return combined(
        [
            heatmap(getattr(result, name), f"{name.upper()}, recovered", uncertain=uncertain)
            for name in (both if measure is None else [check_choice("measure", measure, both)])
        ]
    )


def _short(name: str) -> str:
    return shorten(name.replace("Checkerboard", "Checks"), _LONGEST_NAME, keep_end=True)
