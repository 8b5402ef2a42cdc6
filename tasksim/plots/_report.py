"""A comparison as one HTML file that needs no network."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import resources

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

import tasksim
from tasksim._utils.notes import Option, distinct_notes, worded
from tasksim._utils.progress import stages
from tasksim._utils.types import Progress
from tasksim.plots import _comparison as draw
from tasksim.plots import _comparison_text as text
from tasksim.similarity import RecoveredSources
from tasksim.transfer import Comparison, Explanation, all_pairs, recover_comparison


@dataclass(frozen=True, eq=False)
class ReportParts:
    """The finished work that a report shows beside a comparison.

    ``explanation`` and ``curve`` are those of the source called ``source``.
    """

    source: str
    explanation: Explanation
    curve: pd.DataFrame
    matrices: tuple[pd.DataFrame, pd.DataFrame]
    recovered: RecoveredSources

    @classmethod
    def compute(
        cls,
        result: Comparison,
        source: str | None = None,
        *,
        recovered: RecoveredSources | None = None,
        n_jobs: int | None = None,
        progress: Progress | None = None,
    ) -> ReportParts:
        """Work out the parts that are not given. ``source`` is by default the first."""
        source = str(result.table.index[0]) if source is None else source
        first, second, third = stages(progress, 1, 1, recovered is None)
        return cls(
            source,
            result.explain(source),
            result.learning_curve(source, n_jobs=n_jobs, progress=first),
            all_pairs(result, n_jobs=n_jobs, progress=second),
            recover_comparison(result, third) if recovered is None else recovered,
        )


def render_report(result: Comparison, parts: ReportParts, code: str | None = None) -> str:
    """Return the report, which computes nothing. ``code`` is a script that reproduces it."""
    source, why, recovered = parts.source, parts.explanation, parts.recovered
    similarity, ets = draw.clustered_heatmaps(*parts.matrices)
    figures = {
        "errors": draw.error_intervals(result),
        "intervals": draw.similarity_intervals(result),
        "similarity": similarity,
        "ets": ets,
        "cells": draw.cell_mixes(why),
        "view": draw.flat_view(why, None),
        "curve": draw.learning_curves(parts.curve, source, result.balanced),
    }
    notes = distinct_notes([*result.notes, *recovered.notes])
    template = resources.files("tasksim.plots").joinpath("_report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(template).render(
        result=result,
        study=result._study,
        source=source,
        why=why,
        recovered=recovered,
        notes=[worded(note, _as_setting) for note in notes],
        code=code,
        text=text,
        figures={name: _embed(name, figure) for name, figure in figures.items()},
        plotly=get_plotlyjs(),
        version=tasksim.__version__,
    )


def _as_setting(option: Option) -> str:
    """Word an option for a reader who may have used the page, the command or Python."""
    name = option.name.replace("_", " ")
    return f"“{name}: {option.typed_value}”" if option.typed_value else f"the “{name}” option"


def _embed(name: str, figure: go.Figure) -> str:
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]], "responsive": True}
    figure.update_layout(template="plotly_white")
    return str(figure.to_html(config, include_plotlyjs=False, full_html=False, div_id=name))
