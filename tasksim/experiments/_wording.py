"""The experiments' notes, and what a run of Figure 2 says, which follows from its intervals."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from tasksim._base import Note, listing

_MEASURES = {"ets": "ETS", "accuracy": "accuracy"}
#: Messages list up to this many languages, which is more than are shipped.
MOST_LISTED = 40
ONE_REPLICATION = Note("One replication gives no intervals.", kind="one replication")
ALL_POOLED = Note(
    "Fewer languages remain than are chosen, so each is set against all the others.", kind="pool"
)


def few_sentences(wanted: int, used: Mapping[str, int]) -> Note:
    listed = listing((f"{name} ({n:,})" for name, n in used.items()), MOST_LISTED, quoted=False)
    return Note(f"Fewer than {wanted:,} sentences could be used for: {listed}.", kind="few rows")


def capped_pool(used: int, others: int) -> Note:
    return Note(f"The pool is the {used} commonest of {others:,} other languages.", kind="pool")


def skipped_lines(lines: int) -> Note:
    remark = f"Lines left out for want of a language or a sentence: {lines:,}."
    return Note(remark, kind="skipped lines")


def answer(overall: pd.DataFrame, method: str) -> str:
    """Say, in Markdown, whether ETS picked the better network and pre-training beat none."""
    row = overall.T[method]
    if pd.isna(row["gain_low"]):
        return "**One replication cannot say** whether ETS picks well or pre-training helps."
    picked = _by_interval(row, "gain", "more often", "less often", "not clearly more often")
    fared = _by_interval(
        row, "benefit", "beat none", "did worse than none", "did not clearly beat none"
    )
    return (
        f"With {method} networks, **ETS picked the better one {picked} than chance** "
        f"({row['right']:.0%} of the time), and **pre-training {fared}** "
        f"({100 * row['benefit']:+z.1f} points of accuracy with the similar source)."
    )


def _by_interval(row: pd.Series[float], measure: str, above: str, below: str, unclear: str) -> str:
    if row[f"{measure}_low"] > 0:
        return above
    return below if row[f"{measure}_high"] < 0 else unclear


def against_paper(overall: pd.DataFrame) -> str:
    """Say how far the similar source leads in both ETS and accuracy, as it does in the paper."""
    if overall["gain_low"].isna().any():
        return ""
    lacking = [
        f"in {name} when {method}"
        for method, row in overall.iterrows()
        for measure, name in _MEASURES.items()
        if row[f"{measure}_low"] <= 0
    ]
    if not lacking:
        return "As in the paper, the similar source leads in both ETS and accuracy."
    extent = "only partly agrees" if len(lacking) < 2 * len(overall) else "does not agree"
    return (
        f"This run {extent} with the paper, where the similar source leads in both ETS and "
        f"accuracy: here it has no clear lead {listing(lacking, quoted=False)}."
    )
