"""The tables and captions that the Compare page and the report share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from tasksim.plots._comparison import MOST_CELLS, MOST_POINTS, MOST_SOURCES
from tasksim.transfer import TITLES

if TYPE_CHECKING:
    from tasksim.transfer import Comparison, Explanation

SIMILARITY = (
    "How well the source's cells separate the target's classes: 0 is no better than random "
    "cells, 1 is perfect. Bars are 90% intervals."
)
MATRICES = (
    "Targets are in rows and sources in columns, with alike tasks side by side. ETS is the share "
    "of rows on which the source's cells agree with the target's own rule; chance alone can make "
    "it high, so trust the corrected figure."
)
CELLS = (
    "The regions that the source's labels call for, largest first. They help where each holds "
    "mostly one target class. Ambiguity runs from 0 (unanimous) to 1 (a tie)."
)
VIEW = f"The target's classes over the source's rows. Up to {MOST_POINTS} rows of each are drawn."
CURVE = (
    "Cross-validated error as the target grows. The gap between the lines is what the source "
    "is worth; with few rows to judge by, expect wobbles."
)
SCORES = (
    "Published transferability scores, from the class probabilities that each source's model "
    "gives the target's rows. Higher is better. They rank sources, but have no chance level."
)
COLUMNS = {
    "Error alone, Error with": "cross-validated error on the target, without and with the source.",
    "Efficiency": "error with the source over error alone; below 1 is a gain.",
    "Verdict": "whether the difference is more than chance, given how many sources were tried.",
    "Similarity": "0 is no better than random cells, 1 is perfect; with its 90% interval.",
    "ETS": "the paper's number. ETS by chance is what shuffled source labels score.",
    "Order": "greatest expected gain first. It also counts how narrowly rows were classed and "
    "how well each source's own model separates them, so it can differ from the order of the "
    "errors.",
}


def errors_caption(result: Comparison) -> str:
    """Say how to read the errors."""
    text = "Lower is better. A source clearly helps if its whole bar lies left of the line."
    if result.balanced:
        text += " The classes are uneven, so each counts equally."
    if len(result.table) > MOST_SOURCES:
        text += f" The first {MOST_SOURCES} of {len(result.table)} sources are drawn."
    return text


def ranking(result: Comparison) -> pd.DataFrame:
    """Return the table in words and rounded numbers."""
    rows = result.to_frame()
    interval = rows[["similarity", "similarity_low", "similarity_high"]].to_numpy()
    return pd.DataFrame(
        {
            "Verdict": rows["verdict"],
            "Error alone": rows["error_alone"].map("{:.1%}".format),
            "Error with": rows["error_with"].map("{:.1%}".format),
            "Efficiency": rows["transfer_efficiency"].map("{:.2f}".format).replace("inf", "∞"),
            "Similarity": ["{:z.2f} ({:z.2f} to {:z.2f})".format(*row) for row in interval],
            "ETS": rows["ets"].map("{:.3f}".format),
            "ETS by chance": rows["ets_chance"].map("{:.3f}".format),
            "Reason": rows["reason"],
        }
    ).rename_axis("Source")


def other_scores(result: Comparison) -> pd.DataFrame:
    """Return the published scores under their usual names."""
    return result.scores.rename(columns=TITLES).round(3).rename_axis("Source")


def largest_cells(explanation: Explanation) -> pd.DataFrame:
    """Return the largest cells in words."""
    cells = explanation.cells.head(MOST_CELLS)
    mixes = [
        ", ".join(f"{label}: {share:.0%}" for label, share in mix[mix > 0].nlargest(3).items())
        for _, mix in explanation.mix.head(MOST_CELLS).iterrows()
    ]
    return pd.DataFrame(
        {
            "Conditions": cells["conditions"],
            "Rows": cells["rows"],
            "Target classes": mixes,
            "Ambiguity": cells["ambiguity"].map("{:.2f}".format),
        }
    ).rename_axis("Cell")


def reach(explanation: Explanation) -> str:
    """Say how much of the target lies outside the source's data."""
    text = (
        f"{explanation.outside:.0%} of the target's rows lie outside the source's data, where its "
        "cells are guesses; like data give about 1%."
    )
    column, share = next(iter(explanation.out_of_range.items()))
    if share >= 0.05:
        text += f" In {column}, {share:.0%} are beyond the source's range."
    return text
