"""The sentences and tables that the Compare page and the report share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from tasksim._base import amount, count, quote
from tasksim.plots import MOST_CELLS, MOST_SOURCES
from tasksim.similarity import CELLS_OR_RULE, SIMILARITY_CAPTION
from tasksim.transfer import BASELINES, TITLES, source_figures

if TYPE_CHECKING:
    from tasksim._differences import Differences
    from tasksim._tasks import Task
    from tasksim.similarity import CellPlane, RuleMatrix
    from tasksim.transfer import Comparison, Explanation

MATRIX_CAPTION = f"{SIMILARITY_CAPTION} Grey is “cannot tell”."
ETS_CAPTION = f"{CELLS_OR_RULE} Chance alone can make ETS high."
RECOVERED = (
    "Task similarity (TS) is the share of the target that the source's true cells can label "
    "rightly. Adjusted task similarity (ATS) leaves out the cells that are tied. Both are "
    "estimates, with 95% intervals."
)
CURVE = (
    "The learning curve. The gap between the lines is what the sources are worth at each size of "
    "the target. With few rows to judge by, expect wobbles."
)
RANKING = "The figures are for each source by itself. Brackets hold 90% intervals."
SCORES = (
    "Published transferability scores, from what each source's model says of the target's rows. "
    "Higher is better. They rank sources, but have no chance level."
)

_FEW_OUTSIDE = 0.03
_NOT_MEASURED = "–"


def task_size(task: Task) -> str:
    """Describe a task in a few words, such as "90 rows, 2 classes"."""
    outcome = (
        "a numeric outcome"
        if task.outcome == "number"
        else count(len(task.classes), "class", "classes")
    )
    return f"{count(len(task), 'row')}, {outcome if task.labelled else 'no labels'}"


def family_table(found: RuleMatrix, target: str) -> pd.DataFrame:
    """List each task's family, and its similarity as a source for the target."""
    alike = {source: pair.brief for (name, source), pair in found.pairs.items() if name == target}
    rows = [
        (name, title, alike.get(name, _NOT_MEASURED))
        for title, own in found.sections.items()
        for name in own
    ]
    columns = ["Task", "Family", f"Similarity to {target} (90% interval)"]
    return pd.DataFrame(rows, columns=columns).set_index("Task")


def errors_caption(result: Comparison) -> str:
    """Say how to read the comparison's main figure."""
    if result.measured:
        text = "The error to expect on new rows, with 90% intervals. Lower is better."
        text += " Each class counts equally." if result.balanced else ""
    else:
        text = "How much the model draws on each source."
    if len(result.details) > MOST_SOURCES:
        text += f" The first {MOST_SOURCES} of {len(result.details)} sources are drawn."
    return text


def against_baselines(result: Comparison) -> str:
    """Say how the recommended model did beside the best plain one, whichever won."""
    errors = result.baselines["error"]
    plain = errors[[BASELINES[name][0] != "tasksim" for name in errors.index]]
    ours, theirs = map(result.format_error, (errors["tasksim, recommended"], plain.min()))
    kind, rows = BASELINES[str(plain.idxmin())]
    rival = f"{'' if kind.startswith('your') else 'a '}{kind} on "
    rival += "all rows pooled" if rows == "pooled" else "the target alone"
    return (
        f"On the same held-out rows, the recommended model measured {ours}. The best plain model, "
        f"{rival}, measured {theirs}."
    )


def baseline_table(result: Comparison) -> pd.DataFrame:
    """Return each model's measured error and score in words, and the headline's errors too."""
    found, (error, score) = result.recommendation, (c for _, c in result.baselines.items())
    expected = {"tasksim, recommended": found.error, "tasksim, target alone": found.error_alone}
    columns = {
        f"Measured {result.error_name}": _written(error, result.format_error),
        result.score_name: _written(score, "{:z.2f}".format),
        "Expected on new rows": _written(
            pd.Series(expected, dtype=float).reindex(error.index), result.format_error
        ),
    }
    return pd.DataFrame(columns).rename_axis("Model")


def curve_sources(result: Comparison) -> list[str]:
    """Return the sources that the learning curve is drawn for: those recommended, or else all."""
    return list(result.recommendation.sources or result.details.index)


def ranking(result: Comparison) -> pd.DataFrame:
    """Return a row for each source, in words and rounded numbers."""
    found = result.recommendation
    uses = {name: f"use ({share:.0%} of the evidence)" for name, share in found.weights.items()}
    uses |= {name: f"leave out: {why}" for name, why in found.left_out.items()}
    table = pd.DataFrame({"Advice": uses}).loc[result.details.index]
    return (table.join(source_figures(result)) if result.measured else table).rename_axis("Source")


def other_scores(result: Comparison) -> pd.DataFrame:
    """Return ETS and the published scores under their usual names."""
    ours = result.table[["ets", "ets_chance"]].set_axis(["ETS", "ETS by chance"], axis=1)
    scores = ours.join(result.scores.rename(columns=TITLES)).dropna(axis=1, how="all")
    return scores.apply(_written, args=("{:z.3f}".format,)).rename_axis("Source")


def finding_title(found: Differences, question: str) -> str:
    """Give one of the three findings a heading."""
    shares = "Level and spread" if found.outcome == "number" else "Class shares"
    return {"inputs": "Inputs", "shares": shares, "rule": "Rule"}[question]


def cells_caption(explanation: Explanation) -> str:
    """Say how to read the largest cells."""
    weighed = ", with all classes weighed equally" if explanation.balanced else ""
    use = (
        "the target's outcome varies little within each. Ambiguity is a cell's spread over the "
        "whole target's"
        if explanation.outcome == "number"
        else "each holds mostly one target class. Ambiguity runs from 0 (unanimous) to 1 (a tie)"
        + weighed
    )
    return f"The rule cut these cells from the source. They help where {use}."


def largest_cells(explanation: Explanation) -> pd.DataFrame:
    """Return the largest cells in words."""
    cells, mix = explanation.cells.head(MOST_CELLS), explanation.mix.head(MOST_CELLS)
    table = pd.DataFrame({"Conditions": cells["conditions"], "Rows": cells["rows"]})
    if explanation.outcome == "number":
        table["Mean"] = _written(mix["mean"], amount)
    else:
        table["Target classes"] = _mixes(mix)
    table["Ambiguity"] = _written(cells["ambiguity"], "{:.2f}".format)
    return table.rename_axis("Cell")


def plane_cells(plane: CellPlane) -> pd.DataFrame:
    """Return the cells of the picture in words."""
    cells = plane.cells
    table = pd.DataFrame({"Conditions": cells["conditions"], "Target rows": cells["rows"]})
    if plane.outcome == "number":
        table[f"Mean in {plane.voter}"] = _written(cells["mean"], amount)
    else:
        table[f"Classes in {plane.voter}"] = _mixes(plane.mix)
    return table.rename_axis("Cell")


def reach(explanation: Explanation) -> str:
    """Say how much of the target lies outside the source's data."""
    text = (
        f"{explanation.outside:.0%} of the target lies where the source has no rows, and there "
        "its cells are guesses."
        if explanation.outside >= _FEW_OUTSIDE
        else "Nearly all of the target lies where the source has rows."
    )
    column, share = next(iter(explanation.out_of_range.items()), ("", 0))
    if share >= 0.05:
        text += f" In {column}, {share:.0%} are beyond the source's range."
    return text


def _mixes(mix: pd.DataFrame) -> list[str]:
    return [
        ", ".join(
            f"{share:.0%} {quote(label)}" for label, share in row[row > 0].nlargest(3).items()
        )
        or _NOT_MEASURED
        for _, row in mix.iterrows()
    ]


def _written(values: pd.Series[Any], form: Callable[[float], str]) -> pd.Series[str]:
    return values.map(lambda value: _NOT_MEASURED if pd.isna(value) else form(value))
