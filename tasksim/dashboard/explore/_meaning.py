"""Explore's numbers in plain sentences, as Markdown."""

from __future__ import annotations

from collections import Counter

from tasksim._base import count
from tasksim.dashboard import shell
from tasksim.plots import CLASS_COLOURS, class_slots
from tasksim.similarity import CellTable, EmpiricalSimilarity, ExactSimilarity, RecoveredSimilarity


def verdict(exact: ExactSimilarity) -> str:
    """Name the relation between the two tasks."""
    guess = float(exact.cells.mass.sum(axis=0).max())
    slack = exact.error + 1e-9
    if guess > 1 - 1e-9:
        return "**Trivial:** the target has one best class everywhere, so every source scores 1."
    if exact.orthogonal:
        tied = "**Orthogonal:** every cell of each task is tied between classes of the other"
        if exact.ts > guess + slack:
            return (
                f"{tied}. The source's cells still rule some classes out: they get "
                f"{_percent(exact.ts)} right, and a guess gets {_percent(guess)}."
            )
        return f"{tied}, so none says which class to pick."
    if exact.adversarial:
        return (
            "**Adversarial:** every source cell is tied, so none says which class to pick. "
            f"Swapped, ATS is {exact.reverse.ats:.3f}."
        )
    if exact.ts > 1 - slack:
        if exact.reverse.ts > 1 - exact.reverse.error - 1e-9:
            return "**A perfect match:** relabel either task's cells and you have the other task."
        return (
            "**A perfect source:** relabel its cells and you have the target. "
            f"Swapped, TS is only {exact.reverse.ts:.3f}."
        )
    if exact.ts < guess + slack:
        return "**No help:** the source's cells do no better than always guessing one class."
    return (
        f"**Partly similar:** the source's cells get {_percent(exact.ts)} of the target right; "
        f"always guessing one class gets {_percent(guess)}."
    )


def measures(
    exact: ExactSimilarity, empirical: EmpiricalSimilarity | None
) -> list[tuple[str, float | None, str]]:
    """Return the short name, value and meaning of TS, ATS and ETS, which may be unmeasured."""
    tied = int(exact.cells.tied.sum())
    adjusted = "The same as TS here, since no cell has a tie for its best class."
    if tied == 1:
        adjusted = "The same, but the tied cell, with no single best class, counts for nothing."
    elif tied:
        adjusted = f"The same, but {tied} tied cells, with no single best class, count for nothing."
    estimated = "From samples: how often learned source cells agree with the target's own rule."
    if empirical is None:
        estimated = "It is learned from the samples, which has not been done yet."
    elif empirical.trivial:
        estimated = "**Says nothing here:** the target's own rule predicts one class everywhere."
    return [
        (
            "TS",
            exact.ts,
            "The share of the target that is right if each source cell takes its best class.",
        ),
        ("ATS", exact.ats, adjusted),
        ("ETS", None if empirical is None else empirical.ets, estimated),
    ]


def cell_sentence(table: CellTable, cell: int) -> str:
    """Give one cell's class masses, and what it adds to TS and ATS."""
    if table.winner[cell] < 0:
        return "None of the target lies here, so it adds nothing to TS or ATS."
    slots = class_slots(table.classes)
    masses = ", ".join(
        f':color[■]{{foreground="{CLASS_COLOURS[slot]}"}}&nbsp;class&nbsp;{label}:&nbsp;{mass(share)}'
        for (label, share), slot in zip(table.masses(cell).items(), slots, strict=True)
        if share > 0
    )
    best = mass(table.best[cell])
    if table.tied[cell]:
        return f"{masses}  \nA tie: it adds **{best} to TS** and **0 to ATS**."
    return f"{masses}  \nClass {table.argmax[cell][0]} wins: it adds **{best} to TS and ATS**."


def overlay_in_words(exact: ExactSimilarity) -> str:
    """Say in plain text what the picture of the source's cells over the target shows."""
    table = exact.cells
    won = table.winner[(table.winner >= 0) & ~table.tied]
    wins = Counter(table.classes[won].tolist())
    outcomes = [f"class {label} wins {wins[label]}" for label in sorted(wins)]
    if table.tied.any():
        outcomes.append(f"{table.tied.sum()} tied")
    return (
        f"The {count(len(table), 'cell')} of {exact.source.name} over a sample of "
        f"{exact.target.name}: {'; '.join(outcomes)}."
    )


def recovered_sentence(recovered: RecoveredSimilarity) -> str:
    """Give the recovered estimates, and say whether to trust them."""
    ts, ats = (
        f"{value:.3f}** ({low:.2f} to {high:.2f})"
        for value, (low, high) in (
            (recovered.ts, recovered.ts_interval),
            (recovered.ats, recovered.ats_interval),
        )
    )
    text = f"Estimates of the true values from the samples alone: **TS {ts}, **ATS {ats}."
    return (
        text
        if recovered.reliable
        else f"{text} **Not reliable.** {shell.message(recovered.reason)}"
    )


def precision(exact: ExactSimilarity) -> str:
    """State the error of TS and ATS, and what counts as a tie."""
    error = "TS and ATS are exact, since all borders are straight."
    if exact.error:
        error = f"Curved borders are integrated numerically, to within {exact.error:.1g}."
    return f"{error} Class masses within {exact.tolerance:.1g} of each other can count as tied."


def mass(share: float) -> str:
    """Write a share of the target without rounding a small one to nothing."""
    return "under 0.0001" if 0 < share < 1e-4 else f"{round(share, 5):.4g}"


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"
