"""What a reader should know about how a comparison was made."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tasksim._base import Note, Option, count, listing, quote
from tasksim._columns import matching_classes
from tasksim._tasks import Task
from tasksim.transfer._outcomes import Classes, ClassSummary
from tasksim.transfer._problem import Problem
from tasksim.transfer._stack import Stack
from tasksim.transfer._validation import Validation

NUMERIC_SCORES_NOTE = (
    "LEEP, NCE, the H-scores and TransRate are about classes, so they are left out for a numeric "
    "outcome. LogME takes its regression form."
)
_HIGH_ETS = 0.8
#: ETS is no finding if shuffled labels come this close to it.
_CLOSE_TO_CHANCE = 0.03


def sampling_notes(given: Sequence[Task], used: Sequence[Task], max_rows: int | None) -> list[str]:
    """State any subsampling, and what would lift it."""
    notes: list[str] = []
    for whole, part in zip(given, used, strict=True):
        if len(part) < len(whole):
            remedy = Note("Raise ", Option("max_rows"), " to use more.")
            if max_rows is not None and len(part) < 0.9 * max_rows:
                remedy = Note(
                    "With so many features or classes, more would be slow; a larger ",
                    Option("max_rows"),
                    " allows more all the same.",
                )
            notes.append(
                f"{part.name}: every number and the model use a random subsample of {len(part):,} "
                f"of its {len(whole):,} rows, which spares rare classes. " + remedy
            )
    return notes


def holdout_notes(target: Task, problem: Problem) -> list[str]:
    """State how errors were weighed and which rows were kept apart."""
    notes, holdout, sizes = [], problem.holdout, np.bincount(target.codes)
    if problem.balanced:
        notes.append(
            f"{target.name}: its classes have from {sizes.min():,} to {sizes.max():,} rows. Errors "
            "are balanced errors, the mean of the classes' error rates, and the model weighs "
            "classes equally."
        )
    if target.outcome == "class" and (single := target.classes[holdout.class_sizes < 2].tolist()):
        notes.append(
            f"{target.name}: a class with one distinct row cannot be held out, so the errors and "
            f"similarity leave out {listing(single)}."
        )
    if target.groups is None and (repeats := len(target) - int(holdout.groups.max()) - 1):
        notes.append(
            f"{target.name}: {count(repeats, 'row repeats', 'rows repeat')} an earlier one, or "
            "nearly. Such rows are held out together."
        )
    if target.times is not None:
        notes.append(
            f"{target.name}: {count(int(holdout.scored.sum()), 'row is', 'rows are')} judged, each "
            "by models of earlier rows only."
            if np.ptp(target.times)
            else f"{target.name}: all its rows have one time, so they are held out at random, "
            "and only earlier source rows are used."
        )
    if shared := [f"{s.name} ({s.overlap:,})" for s in problem.sources if s.overlap]:
        notes.append(
            f"Rows of {target.name}, or of their groups, also appear in "
            f"{listing(shared, quoted=False)}. Except in ETS, no row is judged by anything learned "
            "from its copy or its group."
        )
    return notes


def class_notes(
    target: Task, validation: Validation, stack: Stack, used: Sequence[str]
) -> list[str]:
    """Say what became of classes that only a source has, and of labels that had to be matched."""
    problem, notes = validation.problem, []
    if not isinstance(problem.outcome, Classes):
        return []
    own, predicted = target.classes.tolist(), problem.outcome.names[stack.possible].tolist()
    for pool in validation.pools:
        names = [problem.sources[member].name for member in pool.members]
        if not isinstance(pool.outcome, ClassSummary):
            continue
        subject, link = listing(names, quoted=False), stack.links[pool.members]
        further = pool.outcome.names[
            matching_classes(pool.outcome.names.tolist(), own) < 0
        ].tolist()
        if link.kind == "matched" and link.columns is not None and names[0] in used:
            pairs = zip(problem.outcome.names, link.columns, strict=True)
            matches = [
                f"{quote(pool.outcome.names[column])} as {quote(name)}"
                for name, column in pairs
                if column >= 0 and pool.outcome.names[column] != name
            ]
            notes.append(
                f"{subject}: its labels fit {target.name} only when read differently, so the "
                f"model reads {listing(matches, quoted=False)}. Check the file for a mistake."
            )
        elif further and len(further) < pool.outcome.width:
            known = names[0] in used and set(further) <= set(predicted)
            notes.append(
                f"{subject}: {target.name} has no row of {listing(further)}. "
                + (
                    "The classes correspond otherwise, so the model can predict these too, but its "
                    "error on them is unknown."
                    if known
                    else "The recommended model does not predict these."
                )
            )
    return notes


def chance_notes(frame: pd.DataFrame) -> list[str]:
    """Warn where ETS looks like a finding and is not."""
    close = frame["ets_chance"] >= frame["ets"] - _CLOSE_TO_CHANCE
    if (hollow := frame[(frame["ets"] >= _HIGH_ETS) & close]).empty:
        return []
    return [
        f"ETS is high for {listing(hollow.index, quoted=False)}, but about as high with the labels "
        "shuffled (ets_chance), so it is no finding. Read similarity and the errors instead."
    ]
