"""What a run of Figure 2 says in words. Each statement follows from its 90% intervals."""

from __future__ import annotations

import pandas as pd

from tasksim._base import listing

_MEASURES = {"ets": "ETS", "accuracy": "accuracy"}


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
