"""A comparison as one HTML file that needs no network."""

from __future__ import annotations

from importlib import resources

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

import tasksim
from tasksim._utils.types import Progress
from tasksim.plots import _comparison as draw
from tasksim.plots import _comparison_text as text
from tasksim.transfer import Dossier


def render_report(
    dossier: Dossier,
    *,
    source: str | None = None,
    code: str | None = None,
    progress: Progress | None = None,
) -> str:
    """Return the report; ``code`` is a script that reproduces it."""
    result = dossier.result
    source = str(result.table.index[0]) if source is None else source
    why = dossier.explanation(source)
    similarity, ets = draw.clustered_heatmaps(*dossier.matrices(progress))
    figures = {
        "errors": draw.error_intervals(result),
        "intervals": draw.similarity_intervals(result),
        "similarity": similarity,
        "ets": ets,
        "cells": draw.cell_mixes(why),
        "view": draw.flat_view(why, None),
        "curve": draw.learning_curves(dossier.curve(source, progress), source, result.balanced),
    }
    recovered = dossier.recovered(progress)
    template = resources.files("tasksim.plots").joinpath("_report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(template).render(
        result=result,
        study=dossier.study,
        source=source,
        why=why,
        recovered=recovered,
        code=code,
        text=text,
        figures={name: _embed(name, figure) for name, figure in figures.items()},
        plotly=get_plotlyjs(),
        version=tasksim.__version__,
    )


def _embed(name: str, figure: go.Figure) -> str:
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]], "responsive": True}
    figure.update_layout(template="plotly_white")
    return str(figure.to_html(config, include_plotlyjs=False, full_html=False, div_id=name))
