"""A comparison as one HTML file that needs no network."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go

from tasksim import plots
from tasksim._base import InputError, Note, ProgressOption, check_choice, stages
from tasksim._differences import Differences, differences
from tasksim._reports import _wording as text
from tasksim._reports._document import render_document
from tasksim.plots import difference_caption, explanation_figure
from tasksim.similarity import CellPlane, RecoveredSources, SimilarityMatrix, cell_plane
from tasksim.transfer import Comparison, Explanation, all_pairs, comparison_fields, describe_model

Part = TypeVar("Part")

#: A report shows how the target differs from this many sources at most.
_MOST_DIFFERENCES = 3


@dataclass(frozen=True, eq=False)
class ReportParts:
    """The finished work that a report shows beside a comparison.

    ``plane`` and ``explanation`` are those of the source called ``source``, and the model learns
    from the sources ``use``. A part is None if it does not apply or was refused, and
    ``omissions`` gives the refusals.
    """

    source: str
    use: Sequence[str]
    matrix: SimilarityMatrix | None
    plane: CellPlane | None
    differences: Mapping[str, Differences]
    explanation: Explanation | None
    curve: pd.DataFrame | None
    recovered: RecoveredSources | None
    omissions: tuple[str, ...] = ()

    @classmethod
    def compute(
        cls,
        result: Comparison,
        source: str | None = None,
        use: Sequence[str] | None = None,
        columns: tuple[str, str] | None = None,
        *,
        max_rows: int = 10_000,
        recovered: RecoveredSources | None = None,
        n_jobs: int | None = None,
        progress: ProgressOption = None,
    ) -> ReportParts:
        """Work out the parts and the baselines.

        ``source`` is by default the first, and ``use`` as recommended. ``columns`` are those of
        the plane, and ``max_rows`` is that of the differences.
        """
        names, target, seed = result.table.index.tolist(), result.whole_tasks[0], result.seed
        source = check_choice("source", names[0] if source is None else source, names)
        tasks = {task.name: task for task in result.whole_tasks}
        contrasted = [*dict.fromkeys([source, *result.recommendation.left_out])][:_MOST_DIFFERENCES]
        plain, pairs, curve, *each = stages(progress, 3, 2, 2, *[1] * len(contrasted))
        omissions: list[str] = []
        attempt = partial(unless_refused, omissions)
        contrast = partial(differences, target, max_rows=max_rows, seed=seed)

        result.measure_baselines(n_jobs=n_jobs, progress=plain)
        matrix = attempt(lambda: all_pairs(result, n_jobs=n_jobs, progress=pairs))
        found = {
            name: attempt(partial(contrast, tasks[name], progress=step))
            for name, step in zip(contrasted, each, strict=True)
        }
        return cls(
            source,
            result.recommendation.sources if use is None else use,
            matrix,
            attempt(lambda: cell_plane(target, tasks[source], columns, result.rule, seed)),
            {name: part for name, part in found.items() if part is not None},
            result.explain(source) if result.measured else None,
            result.learning_curve(use or text.curve_sources(result), n_jobs=n_jobs, progress=curve)
            if result.measured
            else None,
            recovered,
            tuple(omissions),
        )


def unless_refused(omissions: list[str], work: Callable[[], Part]) -> Part | None:
    """Return a part of the report, or else None after noting why these tasks do not allow it."""
    try:
        return work()
    except InputError as error:
        omissions.append(Note("A part of this report is missing. ", error))
        return None


def report_fields(result: Comparison, parts: ReportParts) -> dict[str, Any]:
    """Return the comparison's dictionary, with the report's other answers."""
    return comparison_fields(result, parts.recovered) | {
        "model": {"sources": list(parts.use), "headline": describe_model(result, parts.use)},
        "matrix": None if parts.matrix is None else parts.matrix.to_dict(),
        "differences": [found.to_dict() for found in parts.differences.values()],
    }


def render_report(result: Comparison, parts: ReportParts, code: str | None = None) -> str:
    """Return the report. It computes nothing once ``result`` has measured its baselines.

    ``code`` is a script that reproduces it.
    """
    results = [result, parts.plane, *parts.differences.values(), parts.explanation, parts.recovered]
    notes = [note for each in results if each is not None for note in each.notes]
    return render_document(
        "_comparison.html",
        title=f"Sources for {result.tasks[0].name}",
        figures=dict(_figures(result, parts)),
        notes=[note for note in (*notes, *parts.omissions) if note not in result.warnings],
        code=code,
        result=result,
        target=result.tasks[0],
        parts=parts,
        text=text,
        model=describe_model(result, parts.use),
        caption=difference_caption,
    )


def _figures(result: Comparison, parts: ReportParts) -> Iterator[tuple[str, go.Figure]]:
    yield "errors", plots.comparison_figure(result)
    if parts.curve is not None:
        sources = parts.use or text.curve_sources(result)
        yield "curve", plots.learning_curves(result, parts.curve, sources)
    if parts.plane is not None:
        yield "plane", parts.plane.plot(height=460)
    if parts.matrix is not None:
        rules = parts.matrix.measure_rules()
        yield "similarity", plots.family_heatmap(rules)
        yield "ets", plots.heatmap(parts.matrix.ets.loc[rules.order, rules.order], "ETS")
    if parts.explanation is not None:
        yield "cells", explanation_figure(parts.explanation)
    for number, found in enumerate(parts.differences.values(), 1):
        for kind in found.figures:
            yield f"{kind}{number}", found.plot(kind=kind)
