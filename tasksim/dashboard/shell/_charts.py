"""Figures on a page: their size, their text equivalent, their legend and what is saved of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import streamlit as st

from tasksim import plots
from tasksim.dashboard.shell._internals import UncheckedFigure
from tasksim.dashboard.shell._link import Link
from tasksim.dashboard.shell._messages import literal
from tasksim.dashboard.shell._web import slide_type

_CAPTIONS = "image_captions"
#: Figures have their own height in a window of this size, and grow with a larger one.
_SMALL_WINDOW = (1280, 760)


def chart(
    figure: plots.Figure,
    key: str,
    *,
    alt: str,
    title: str = "",
    tasks: Mapping[str, str] | None = None,
    numbers: Mapping[str, str] | None = None,
    aspect: float | None = None,
    **options: Any,
) -> Any:
    """Show a figure that grows with the window and that the Share menu can save.

    Parameters
    ----------
    figure : plotly.graph_objects.Figure or dict
        It is not changed, so it may be cached. A dictionary is much quicker to make and send.
    key : str
        Unique on the page. The chart has the CSS class ``st-key-{key}``.
    alt : str
        What the figure shows and what it finds, for someone who cannot see it.
    title : str
        The heading of this figure when it is saved alone. By default it is the page's title.
    tasks, numbers : mapping of str to str
        Written under the heading of a saved image, as in ``{"Target": "XOR"}`` and
        ``{"TS": "0.750"}``. Like ``alt`` and ``title``, they are plain text and need no escape.
    aspect : float or None
        The width of the drawing over its height, for figures of fixed shape. The figure is then
        as large as its column allows, but no taller than the window less the CSS variable
        ``--rest-of-page``. Any other figure grows from its own height, unless the variable
        ``--chart-height`` is set.
    **options
        Passed to ``st.plotly_chart``, whose result is returned.
    """
    facts = [f"{role}: {name}" for role, name in (tasks or {}).items()]
    facts += [f"{name} {value}" for name, value in (numbers or {}).items()]
    _caption(key).update(title=title, facts=facts, alt=alt, legend=[])
    if isinstance(figure, dict):
        height, figure = figure["layout"]["height"], UncheckedFigure(figure)
    else:
        height = figure.layout.height
    st.html(f"<style>div.{_css_class(key)} {{ flex: none; {_size(height, aspect)} }}</style>")
    config = {"displayModeBar": False}
    return st.plotly_chart(figure, key=key, alt=alt, height="stretch", config=config, **options)


def class_legend(key: str, classes: Iterable[object], *, ties: bool = False) -> str:
    """Return a legend of class colours as Markdown, and add it to chart ``key``'s saved image.

    Call it after :func:`chart`. ``classes`` are a task's sorted classes, and ``ties`` adds the
    hatching of tied cells.
    """
    labels = np.array(list(classes))
    numbered = labels.dtype.kind in "iu"
    entries = [
        ("■", f"class {label}" if numbered else str(label), plots.class_colour(slot))
        for label, slot in zip(labels.tolist(), plots.class_slots(labels), strict=True)
    ]
    if ties:
        entries.append(("▨", "a tie", plots.NEUTRAL))
    _caption(key)["legend"] = entries
    return " &ensp;".join(
        f':color[{sign}]{{foreground="{colour}"}}&nbsp;{literal(name).replace(" ", "&nbsp;")}'
        for sign, name, colour in entries
    )


def image_captions() -> dict[str, dict[str, Any]]:
    """Return what a saved image says of each chart, by the chart's CSS class."""
    captions: dict[str, dict[str, Any]] = st.session_state.setdefault(_CAPTIONS, {})
    return captions


def _caption(key: str) -> dict[str, Any]:
    return image_captions().setdefault(_css_class(key), {})


def _css_class(key: str) -> str:
    return "st-key-" + re.sub(r"[^a-zA-Z0-9_-]", "-", key.strip())


def _size(height: int, aspect: float | None) -> str:
    if aspect is not None:
        tallest = "max(18rem, 100vh - var(--rest-of-page))"
        return f"height: auto; aspect-ratio: {aspect:.3f}; min-height: 0; max-height: {tallest};"
    across, down = (100 * height / side for side in _SMALL_WINDOW)
    return f"height: var(--chart-height, max({height}px, min({across:.1f}vw, {down:.1f}vh)));"


def type_size(link: Link) -> int:
    """Return the size of the type in figures. On a slide it grows with the window."""
    return slide_type() if link.presenting else 14
