"""What a comparison says in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.errors import InputError
from tasksim._utils.folds import Holdout
from tasksim._utils.intervals import Gain
from tasksim._utils.notes import Note, Option
from tasksim._utils.text import count, listing, quote
from tasksim.transfer._source import Pair
from tasksim.transfer._validation import Target

_FEW_IN_A_CLASS = 20
_FEW_ROWS = 150
_HIGH_ETS = 0.8
_NO_GAIN = "no gain was measured"
_FEW = "there are only"


def require_rows(task: Task, holdout: Holdout) -> None:
    """Refuse a target from which nothing can be held out."""
    if not holdout.usable:
        single = task.classes[holdout.class_sizes < 2].tolist()
        raise InputError(
            f"{task.name}: to measure an error, two classes need at least 2 different rows each, "
            f"but there is only 1 of {listing(single)}. Add rows, or merge rare classes."
        )


def reason(gain: Gain, error_alone: float, task: Task, plan: Target, n_sources: int) -> str:
    """Say why the verdict is what it is, as a clause."""
    if gain.verdict != "unclear":
        return f"the {'gain' if gain.mean > 0 else 'loss'} is more than chance would give"
    if error_alone == 0:
        return "the target alone makes no errors"
    sizes = plan.holdout.class_sizes
    rarest = int(np.where(sizes > 1, sizes, sizes.max() + 1).argmin())
    if plan.balanced and sizes[rarest] < _FEW_IN_A_CLASS:
        label = task.classes.tolist()[rarest]
        shown = quote(label) if isinstance(label, str) else label
        return f"{_FEW} {sizes[rarest]} rows of class {shown}"
    if gain.mean <= 1e-12:
        return _NO_GAIN
    if gain.clear_by_itself:
        return f"one of {n_sources} sources could gain as much by luck"
    if sizes.sum() < _FEW_ROWS:
        return f"{_FEW} {sizes.sum()} target rows"
    return "the gain is small enough to be chance"


def percents(first: float, second: float) -> tuple[str, str]:
    """Write two shares as the table does, or more finely if that would hide the step."""
    step = abs(first - second)
    decimals = 2 if 1e-9 < step < 0.001 else 1
    before, after = (f"{share:.{decimals}%}".replace(".0%", "%") for share in (first, second))
    return before, after


def error_name(balanced: bool) -> str:
    """Return what the errors are called."""
    return "balanced error" if balanced else "error"


def headline(leader: pd.Series[Any], balanced: bool, n_sources: int) -> str:
    """Answer in one sentence."""
    if leader["verdict"] == "helps":
        before, after = percents(leader["error_alone"], leader["error_with"])
        return f"Use {leader.name}: {error_name(balanced)} falls from {before} to {after}."
    if n_sources > 1:
        return "None of these clearly helps."
    return f"{leader.name} {'hurts' if leader['verdict'] == 'hurts' else 'does not clearly help'}."


def advice(leader: pd.Series[Any], balanced: bool, n_sources: int, has_best: bool) -> str:
    """Say what to do next, naming the leader and what limits the verdict."""
    name, why = leader.name, leader["reason"]
    if leader["verdict"] == "helps":
        tried = f", allowing for the {n_sources} sources tried" if n_sources > 1 else ""
        low, high = (f"{100 * leader[end]:.1f}" for end in ("gain_low", "gain_high"))
        return f"The gain is between {low} and {high} points, with 90% confidence{tried}."
    before, after = percents(leader["error_alone"], leader["error_with"])
    errors = f"{error_name(balanced)} is {before} alone and {after} with it"
    opening = f"{'The best bet' if has_best else 'The closest'} is {name}: {errors}"
    if n_sources == 1:
        opening = f"{errors.capitalize().removesuffix('it')}{name}"
    limited = leader["verdict"] == "unclear" and why != _NO_GAIN
    sentences = [f"{opening}, but {why}." if limited else f"{opening}."]
    if not has_best:
        sentences.append("No gain is expected, so the model uses the target alone.")
    elif leader["error_with"] > leader["error_alone"]:
        sentences.append(
            "The model uses it all the same: errors on so few rows are rough, and its cells "
            "clearly separate the target's classes."
        )
    else:
        sentences.append("The model uses it.")
    if why.startswith(_FEW):
        rare = "that class" if " of class " in why else "the target"
        sentences.append(f"More labelled rows of {rare} would make the answer surer.")
    return " ".join(sentences)


def encoding_notes(tasks: Sequence[Task], pairs: Sequence[Pair]) -> list[str]:
    """Say what became of the columns: once for all tasks, unless sources differ in them."""
    if len(pairs) > 1 and all(pair.encoder.columns == pairs[0].encoder.columns for pair in pairs):
        return Encoder(tasks).notes
    return [note for pair in pairs for note in pair.encoder.notes]


def sampling_notes(names: list[str], given: Sequence[Task], used: Sequence[Task]) -> list[str]:
    """State any subsampling."""
    return [
        f"{name}: every number and the model use a random subsample of {len(part):,} of its "
        f"{len(whole):,} rows, which spares rare classes. Raise "
        + Note(Option("max_rows"), " to use more.")
        for name, whole, part in zip(names, given, used, strict=True)
        if len(part) < len(whole)
    ]


def holdout_notes(names: list[str], task: Task, plan: Target, pairs: Sequence[Pair]) -> list[str]:
    """State how errors were weighed and which rows were kept apart."""
    notes, holdout, sizes = [], plan.holdout, np.bincount(task.codes)
    if plan.balanced:
        notes.append(
            f"{names[0]}: its classes have from {sizes.min():,} to {sizes.max():,} rows. Errors "
            "are balanced errors, the mean of the classes' error rates, and the model weighs "
            "classes equally."
        )
    if single := task.classes[holdout.class_sizes < 2].tolist():
        notes.append(
            f"{names[0]}: a class with one distinct row cannot be held out, so the errors and "
            f"similarity leave out {listing(single)}."
        )
    if repeats := len(task) - int(holdout.groups.max()) - 1:
        notes.append(
            f"{names[0]}: {count(repeats, 'row repeats', 'rows repeat')} an earlier one. Copies "
            "are held out together."
        )
    if shared := [
        f"{name} ({pair.overlap.in_target.sum():,})"
        for name, pair in zip(names[1:], pairs, strict=True)
        if pair.overlap.in_target.any()
    ]:
        notes.append(
            f"Rows of {names[0]} also appear in {listing(shared, quoted=False)}. Except in ets, "
            "no row is judged by anything learned from its copy."
        )
    return notes


def chance_notes(frame: pd.DataFrame) -> list[str]:
    """Warn where ETS looks like a finding and is not."""
    hollow = frame[(frame["ets"] >= _HIGH_ETS) & (frame["ets_chance"] >= frame["ets"] - 0.03)]
    if hollow.empty:
        return []
    return [
        f"ETS is high for {listing(hollow.index, quoted=False)}, but about as high with the labels "
        "shuffled (ets_chance), so it is no finding. Read similarity and the errors instead."
    ]
