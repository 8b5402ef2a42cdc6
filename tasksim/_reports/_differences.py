"""How two tables differ, as one HTML file that needs no network."""

from __future__ import annotations

import pandas as pd

from tasksim._differences import Differences
from tasksim._reports import _wording as text
from tasksim._reports._comparison import unless_refused
from tasksim._reports._document import render_document
from tasksim._tasks import Task
from tasksim.plots import difference_caption
from tasksim.similarity import cell_plane

_MOST_COLUMNS = 200
_SMALLEST_P = 0.001


def differences_report(
    found: Differences, target: Task, source: Task, seed: int, code: str | None = None
) -> str:
    """Return the report of ``found``, with the source's cells over the target if it has labels."""
    figures = {kind: found.plot(kind=kind) for kind in found.figures}
    notes, plane = list(found.notes), None
    if source.labelled:
        plane = unless_refused(notes, lambda: cell_plane(target, source, seed=seed))
    if plane is not None:
        figures["plane"] = plane.plot()
        notes += plane.notes
    columns = found.columns.head(_MOST_COLUMNS)
    table = {
        "Shift": columns["shift"].map("{:.0%}".format),
        "p-value": columns["p_value"].map(p_value_text),
        "Finding": columns["sentence"].where(columns["differs"], "no difference found"),
    }
    return render_document(
        "_differences.html",
        title=f"{found.target} against {found.source}",
        figures=figures,
        notes=notes,
        code=code,
        found=found,
        plane=plane,
        columns=pd.DataFrame(table).rename_axis("Column"),
        seed=seed,
        text=text,
        caption=difference_caption,
        p_value=p_value_text,
    )


def p_value_text(value: float) -> str:
    """Write a p-value to three places."""
    return f"below {_SMALLEST_P}" if value < _SMALLEST_P else f"{value:.3f}"
