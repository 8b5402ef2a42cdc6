"""How two tables differ, as one HTML file that needs no network."""

from __future__ import annotations

import pandas as pd

from tasksim._differences import Differences, Finding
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
    return render_document(
        "_differences.html",
        title=f"{found.target} against {found.source}",
        figures=figures,
        notes=notes,
        code=code,
        found=found,
        plane=plane,
        columns=column_findings(found).head(_MOST_COLUMNS),
        seed=seed,
        text=text,
        caption=difference_caption,
        size_and_p_value=size_and_p_value,
    )


def column_findings(found: Differences) -> pd.DataFrame:
    """Return each column's shift and change of effect in words, the changed effects first."""
    columns, effects = found.columns, found.effects
    table = {"Values": columns["sentence"].where(columns["differs"], "no difference found")}
    if len(effects):
        changes = effects["verdict"].str.capitalize() + ". " + effects["sentence"]
        table["Effect"] = changes.where(effects["direction"] != "", effects["verdict"])
    order = dict.fromkeys([*effects.index[effects["direction"] != ""], *columns.index])
    return pd.DataFrame(table, index=pd.Index(list(order), name="Column")).fillna("not tested")


def size_and_p_value(finding: Finding) -> str:
    """Give a finding's figures in a sentence, if it has any."""
    if finding.p_value is None:
        return ""
    p_value = f"below {_SMALLEST_P}" if finding.p_value < _SMALLEST_P else f"{finding.p_value:.3f}"
    return f"The size is {finding.size:.2f}, and the p-value is {p_value}."
