"""The shell of an HTML report: one file that needs no network, in which users' text stays text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.io import templates
from plotly.offline import get_plotlyjs

import tasksim
from tasksim._base import Option, merged_notes, worded


def render_document(
    template: str,
    *,
    title: str,
    figures: Mapping[str, go.Figure],
    notes: Iterable[str],
    code: str | None = None,
    **values: Any,
) -> str:
    """Fill a template of this package that extends ``_document.html``.

    The template calls ``figure(name, caption)`` for each of ``figures``, ``table(frame)`` for a
    DataFrame of text, and ``warn(warnings)``. The shell adds the notes and the Python.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tasksim._reports", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["worded"] = lambda note: worded(note, _as_setting)
    return environment.get_template(template).render(
        title=title,
        figures={name: _embed(name, figure) for name, figure in figures.items()},
        notes=merged_notes(notes),
        code=code,
        plotly=get_plotlyjs(),
        version=tasksim.__version__,
        **values,
    )


def _as_setting(option: Option) -> str:
    """Word an option for a reader who may have used the page, the command or Python."""
    name = option.name.replace("_", " ")
    return f"“{name}: {option.typed_value}”" if option.typed_value else f"the “{name}” option"


def _embed(name: str, figure: go.Figure) -> str:
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]], "responsive": True}
    figure.update_layout(template=templates["plotly_white"])
    return str(figure.to_html(config, include_plotlyjs=False, full_html=False, div_id=name))
