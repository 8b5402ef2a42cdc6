"""Several figures as the panels of one."""

from __future__ import annotations

from collections.abc import Sequence

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tasksim.plots._theme import new_figure

_COLUMNS = 2


def combined(figures: Sequence[go.Figure]) -> go.Figure:
    """Lay figures out two to a row under their titles, with one legend. One stays as it is."""
    if len(figures) == 1:
        return figures[0]
    rows = -(-len(figures) // _COLUMNS)
    whole = make_subplots(
        rows,
        _COLUMNS,
        figure=new_figure(rows * figures[0].layout.height).update_layout(margin_t=40),
        subplot_titles=[figure.layout.title.text for figure in figures],
        horizontal_spacing=0.16,
        vertical_spacing=0.4 / rows,
    )
    named = set()
    for position, figure in enumerate(figures):
        place = {"row": position // _COLUMNS + 1, "col": position % _COLUMNS + 1}
        for trace in figure.data:
            whole.add_trace(trace, **place)
            listed = bool(trace.name) and trace.name not in named
            whole.data[-1].update(legendgroup=trace.name, showlegend=listed)
            named.add(trace.name)
        whole.update_xaxes(figure.layout.xaxis, **place)
        whole.update_yaxes(figure.layout.yaxis, **place)
        if figure.layout.yaxis.scaleanchor:
            whole.update_yaxes(scaleanchor=whole.data[-1].xaxis, **place)
    return whole
