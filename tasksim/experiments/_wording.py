"""The experiments' notes, and what a run of Figure 2 says, which follows from its intervals."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from tasksim._base import Note, listing

_MEASURES = {"ets": "ETS", "accuracy": "accuracy"}
#: Messages list up to this many languages, which is more than are shipped.
MOST_LISTED = 40
ONE_REPLICATION = Note("One replication gives no intervals.", kind="one replication")


def few_sentences(wanted: int, used: Mapping[str, int]) -> Note:
    listed = listing((f"{name} ({n:,})" for name, n in used.items()), MOST_LISTED, quoted=False)
    return Note(f"Fewer than {wanted:,} sentences could be used for: {listed}.", kind="few rows")


def capped_pool(used: int, others: int) -> Note:
    return Note(f"The pool is the {used} commonest of {others:,} other languages.", kind="pool")


def skipped_lines(lines: int) -> Note:
    remark = f"Lines left out for want of a language or a sentence: {lines:,}."
    return Note(remark, kind="skipped lines")


def answer(overall: pd.DataFrame) -> tuple[str, str]:
    """Say whether ETS chose the better network: in a few words, and then for each method."""
    if overall["gain_low"].isna().any():
        return "One replication cannot say.", "Run more, to see how much the result varies."
    chose = overall["gain_low"] > 0
    if chose.all():
        verdict = "Yes, more often than not."
    elif chose.any():
        verdict = f"Only for {overall.index[chose][0]} networks."
    else:
        verdict = "Not in this run."
    return verdict, " ".join(_choice(str(method), row) for method, row in overall.iterrows())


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


def _choice(method: str, row: pd.Series[float]) -> str:
    chosen = f"{method.capitalize()}, the network of greater ETS was the more accurate"
    if row["gain_low"] > 0:
        worth = f"which gains {100 * row['gain']:.1f} points of accuracy over a coin"
    else:
        worth = "which is worse than a coin" if row["gain_high"] < 0 else "within noise of a coin"
    return f"{chosen} {row['right']:.0%} of the time, {worth}."
