"""The one look: colours, the similarity scale, and safe text."""

from __future__ import annotations

import html
from collections.abc import Iterable

import plotly.graph_objects as go
from plotly.io import templates

from tasksim._base import shorten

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


def class_colour(index: int, opacity: float = 1.0) -> str:
    """Return the colour of the class at this position in a task's sorted classes."""
    return translucent(CLASS_COLOURS[index % len(CLASS_COLOURS)], opacity)


def translucent(colour: str, opacity: float) -> str:
    """Return ``#RRGGBB`` as an rgba colour."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:g})"


def plain(text: object) -> str:
    """Escape users' text for Plotly. Never put the result in a ``hovertemplate``."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def name_ticks(names: Iterable[object]) -> dict[str, object]:
    """Return the settings of an axis that shows users' names at 0, 1, 2 and so on."""
    texts = [plain(shorten(name, _LONGEST_TICK, keep_end=True)) for name in names]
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
