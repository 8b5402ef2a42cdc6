"""The sentences and tables that the Compare page and the report share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from tasksim._base import amount, count, listing, quote
from tasksim.plots import MOST_CELLS, MOST_SOURCES
from tasksim.transfer import BASELINES, TITLES

if TYPE_CHECKING:
    from tasksim._differences import Differences
    from tasksim._tasks import Task
    from tasksim.similarity import CellPlane
    from tasksim.transfer import Comparison, Explanation

MATRIX_CAPTION = (
    "How well each source's cells, over all columns, predict each target: 0 is no better than "
    "random cells, and 1 is perfect."
)
ETS_CAPTION = (
    "Empirical task similarity (ETS) is how far the source's cells agree with the target's own "
    "rule. Chance alone can make it high, so trust the corrected similarity."
)
RECOVERED = (
    "Task similarity (TS) is the share of the target that the source's true cells can label "
    "rightly. Adjusted task similarity (ATS) leaves out the cells that are tied. Both are "
    "estimates, with 95% intervals."
)
CURVE = (
    "The learning curve. The gap between the lines is what the sources are worth at each size of "
    "the target. With few rows to judge by, expect wobbles."
)
SCORES = (
    "Published transferability scores, from what each source's model says of the target's rows. "
    "Higher is better. They rank sources, but have no chance level."
)

#: Similarities up to this are called no better than chance.
_CHANCE = 0.05
#: Sources within this share of the best similarity are named together.
_NEAR_BEST = 0.75
_MOST_NAMED = 3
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


def likeness(similarity: pd.DataFrame, target: str) -> str:
    """Say which sources are most and least like the target."""
    if target not in similarity.index:
        return f"{target} has too few labels to measure a similarity, so only the sources have one."
    row = similarity.T[target].drop(target).sort_values(ascending=False, kind="stable")
    best, worst = row.iloc[0], row.iloc[-1]
    if best <= _CHANCE:
        whose = row.index[0] if len(row) == 1 else "every source"
        return (
            f"The cells of {whose} predict {target} no better than chance, though a finer model "
            "may do better."
        )
    if len(row) == 1:
        return (
            f"The similarity of {row.index[0]} to {target} is {best:.2f}, where 0 is chance and 1 "
            "is perfect."
        )
    near = row[row >= _NEAR_BEST * best]
    if len(near) == len(row):
        return f"The sources are about equally similar to {target}, from {worst:.2f} to {best:.2f}."
    named = listing(
        (f"{name} ({value:.2f})" for name, value in near.items()), _MOST_NAMED, quoted=False
    )
    return (
        f"{named} {'is' if len(near) == 1 else 'are'} most similar to {target}, and "
        f"{row.index[-1]} ({worst:z.2f}) least."
    )


def yardstick_sentence(self_similarity: float | None, target: str) -> str:
    """Say how similar the target is to itself."""
    if self_similarity is None:
        return ""
    return (
        f"As a yardstick, one half of {target} scores {self_similarity:z.2f} on the other half. A "
        "similar source with more rows can score more."
    )


def similarity_caption(self_similarity: float | None, target: str) -> str:
    """Say how to read the similarities with their intervals."""
    yardstick = yardstick_sentence(self_similarity, target)
    return f"Each source's similarity, with its 90% interval. {yardstick}"


def errors_caption(result: Comparison) -> str:
    """Say how to read the comparison's main figure."""
    if result.measured:
        text = "The error to expect on new rows, with 90% intervals. Lower is better."
        text += " Each class counts equally." if result.balanced else ""
    else:
        text = "How much the model draws on each source."
    if len(result.table) > MOST_SOURCES:
        text += f" The first {MOST_SOURCES} of {len(result.table)} sources are drawn."
    return text


def against_baselines(result: Comparison) -> str:
    """Say how the recommended model did beside the best plain one, whichever won."""
    errors = result.baselines["error"]
    plain = errors[[BASELINES[name][0] != "tasksim" for name in errors.index]]
    ours, theirs = (
        result.format_error(e, 1) for e in (errors["tasksim, recommended"], plain.min())
    )
    kind, rows = BASELINES[str(plain.idxmin())]
    rival = f"{'' if kind.startswith('your') else 'a '}{kind} on "
    rival += "all rows pooled" if rows == "pooled" else "the target alone"
    if ours == theirs:
        return f"On the same held-out rows, {rival} ties with the recommended model at {ours}."
    if plain.min() < errors["tasksim, recommended"]:
        return f"On the same held-out rows, {rival} did better than ours: {theirs} against {ours}."
    return (
        f"On the same held-out rows, ours measured {ours}. The best plain model, {rival}, "
        f"measured {theirs}."
    )


def baseline_table(result: Comparison) -> pd.DataFrame:
    """Return each model's error and score, in words."""
    error, score = (column for _, column in result.baselines.items())
    columns = {
        _capitalised(result.error_name): _written(error, lambda v: result.format_error(v, 1)),
        result.score_name: _written(score, "{:z.3f}".format),
    }
    return pd.DataFrame(columns).rename_axis("Model")


def curve_sources(result: Comparison) -> list[str]:
    """Return the sources that the learning curve is drawn for: those recommended, or else all."""
    return list(result.recommendation.sources or result.table.index)


def ranking(result: Comparison) -> pd.DataFrame:
    """Return a row for each source, in words and rounded numbers."""
    rows, found = result.to_frame(), result.recommendation
    uses = {name: f"use ({share:.0%} of the evidence)" for name, share in found.weights.items()}
    uses |= {name: f"leave out: {why}" for name, why in found.left_out.items()}
    columns: dict[str, Any] = {"Advice": [uses[name] for name in rows.index]}
    if result.measured:
        interval = rows[["similarity", "similarity_low", "similarity_high"]].to_numpy()
        no_gain = rows["verdict"].eq("unclear") & rows["probability"].eq(0)
        columns |= {
            "By itself": rows["verdict"].mask(no_gain, "no gain"),
            "Chance of a gain": _written(rows["probability"], _chance),
            f"Measured {result.error_name}": _written(
                rows["error_with"], lambda error: result.format_error(error, 1)
            ),
            result.score_name: _written(rows["score_with"], "{:z.2f}".format),
            "Similarity": ["{:z.2f} ({:z.2f} to {:z.2f})".format(*row) for row in interval],
        }
    return pd.DataFrame(columns, index=rows.index).rename_axis("Source")


def column_meanings(result: Comparison) -> dict[str, str]:
    """Explain the columns of :func:`ranking`."""
    meanings = {"Advice": "whether the recommended model uses the source, and how heavily."}
    if not result.measured:
        return meanings
    scores = {
        "AUC": "how well the model ranks rows by class; 0.5 is chance and 1 is perfect.",
        "R²": "the share of the outcome's variance that the model explains.",
    }
    return meanings | {
        "By itself, Chance of a gain": "whether this one source beats the target alone.",
        f"Measured {result.error_name}": "cross-validated on the target, with this one source. On "
        "few rows it is noisier than the expected figure in the picture, so the two can differ.",
        result.score_name: scores[result.score_name],
        "Similarity": "0 is no better than random cells and 1 is perfect; with its 90% interval.",
    }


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


def _chance(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
