"""The one look: colours, the similarity scale, safe text, and the layout of a figure."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import plotly.graph_objects as go
from plotly.io import templates
from plotly.subplots import make_subplots

from tasksim._base import Array, shorten_apart

#: What a page can show. A plain dictionary is far quicker to make, but ``plot()`` never gives one.
Figure: TypeAlias = go.Figure | dict[str, Any]

#: Okabe and Ito's colour-blind safe colours, then some of Paul Tol's. All show on both themes.
CLASS_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#C9BC1F",
    "#7E6BC4",
    "#44AA99",
    "#AA4499",
    "#999933",
    "#CC6677",
)
#: Baselines, outlines and whatever else is not a class.
NEUTRAL = "#808891"
#: What is being shown beside a neutral baseline.
ACCENT = CLASS_COLOURS[0]
#: The second colour of a chart of measures.
CONTRAST = CLASS_COLOURS[5]
#: The outline of a chosen cell, which is no class's colour.
CHOSEN = "#E0245E"
#: Similarities always run from 0 to 1 on this scale.
SIMILARITY_SCALE = ((0.0, "#F4F8FB"), (0.5, "#9CC7E0"), (0.75, "#3F8FC0"), (1.0, "#08396B"))
#: For signed values such as correlations, from -1 to 1.
SIGNED_SCALE = (
    (0.0, "#8C4A00"),
    (0.25, "#F0BE62"),
    (0.5, "#F4F8FB"),
    (0.75, "#9CC7E0"),
    (1.0, "#08396B"),
)

_LONGEST_TICK = 25
_COLUMNS = 2


def class_colour(slot: int) -> str:
    """Return the ``#RRGGBB`` colour of a class, given its entry of :func:`class_slots`."""
    return CLASS_COLOURS[slot % len(CLASS_COLOURS)]


def translucent(colour: str, opacity: float) -> str:
    """Return ``#RRGGBB`` as an rgba colour."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:g})"


def plain(text: object) -> str:
    """Escape users' text for Plotly. Never put the result in a ``hovertemplate``."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def name_ticks(names: Iterable[object]) -> dict[str, object]:
    """Return the settings of an axis that shows users' names at 0, 1, 2 and so on."""
    texts = [plain(name) for name in shorten_apart(names, _LONGEST_TICK)]
    return {"tickvals": list(range(len(texts))), "ticktext": texts}


def new_figure(height: int = 380, title: str | None = None) -> go.Figure:
    """Return an empty figure that takes its text and background colours from the page.

    Outside a page it is white, unless the user has chosen a template.
    """
    return go.Figure(
        layout={
            **({"template": "plotly_white"} if templates.default == "plotly" else {}),
            "height": height,
            "title": {"text": title or "", "font": {"size": 16}},
            "font": {"size": 14},
            "margin": {"l": 10, "r": 10, "t": 40 if title else 10, "b": 10},
            "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
            "xaxis": {"automargin": True},
            "yaxis": {"automargin": True},
            "dragmode": False,
        }
    )


def add_band(
    figure: go.Figure, x: Iterable[float], low: Iterable[float], high: Iterable[float], fill: str
) -> None:
    """Shade the area between two curves."""
    places = list(x)
    figure.add_scatter(
        x=places + places[::-1],
        y=list(low) + list(high)[::-1],
        mode="none",
        fill="toself",
        fillcolor=fill,
        hoverinfo="skip",
        showlegend=False,
    )


def class_slots(classes: Array) -> list[int]:
    """Return each class's place in the palette. Numbered classes keep their own colours."""
    labels = classes.tolist()
    numbered = all(isinstance(label, Integral) for label in labels)
    return list(labels if numbered else range(len(labels)))


def axis_style(title: str, type_size: int) -> dict[str, object]:
    """Return a fixed axis with a title."""
    font = {"size": type_size}
    return {"title": {"text": title, "font": font}, "tickfont": font, "fixedrange": True}


def titled_figure(height: int, type_size: int, x_title: str, y_title: str) -> go.Figure:
    """Return an empty figure with fixed, titled axes, and type of one size."""
    return new_figure(height).update_layout(
        font={"size": type_size},
        legend={"font": {"size": type_size}, "y": 1, "yanchor": "top"},
        xaxis=axis_style(x_title, type_size),
        yaxis=axis_style(y_title, type_size),
    )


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
