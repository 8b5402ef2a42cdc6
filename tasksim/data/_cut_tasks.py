"""Cut the numeric labels of several tasks so that their classes correspond."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tasksim._base import Floats, InputError, Note, Option, listing, quote
from tasksim._columns import name_key
from tasksim.data._cut import WITHIN, Threshold, apply_cut, class_names, resolve
from tasksim.data._plan import PlannedTask

#: A class's shares in two tasks earn a note if they differ by this much, or by this ratio.
_SHARE_DIFFERENCE = 0.35
_SHARE_RATIO = 5
#: They must also be this many standard errors apart.
_STANDARD_ERRORS = 3


def cut_tasks(plan: Sequence[PlannedTask], cut: list[Threshold]) -> list[str]:
    """Replace each task's numbers by classes, and return notes.

    Labels of one name share their quantiles, unless these are to be taken within each task.
    """
    families: dict[str, dict[PlannedTask, Floats]] = {}
    for task in plan:
        if task.y is not None and task.y.count():
            values = task.y.to_numpy(float, na_value=np.nan)
            families.setdefault(name_key(task.label), {})[task] = values
    notes = []
    for family in families.values():
        notes += _cut_within(family, cut) if cut[0].within else _cut_together(family, cut)
    return notes


def _cut_together(family: dict[PlannedTask, Floats], cut: list[Threshold]) -> list[str]:
    pooled = np.concatenate(list(family.values()))
    thresholds = sorted(set(resolve(cut, pooled)))
    classes, first = class_names(thresholds), next(iter(family))
    all_alike = apply_cut(thresholds, pooled, classes).nunique() < 2
    for task, values in family.items():
        task.y, task.cut = apply_cut(thresholds, values, classes), (thresholds, classes)
        required = task.rows is None and not task.optional
        if task.y.nunique() < 2 and (required or all_alike):
            own = values if task.rows is None else pooled
            raise InputError(
                f"{task.table.name}: the cut leaves one class only, as {quote(task.label)} runs "
                f"from {np.nanmin(own):g} to {np.nanmax(own):g}. Cut inside that range, or "
                "within each task, as with ",
                Option("cut", f"{WITHIN}median"),
                ".",
            )
    notes = [f"Cut the label {quote(first.label)} into {listing(classes)}."]
    return notes + _uneven_note(list(family))


def _cut_within(family: dict[PlannedTask, Floats], cut: list[Threshold]) -> list[str]:
    classes, places = class_names(cut), []
    for task, values in family.items():
        thresholds = resolve(cut, values)
        task.y, task.cut = apply_cut(thresholds, values, classes), (thresholds, classes)
        places.append(f"{'/'.join(f'{t.value:.6g}' for t in thresholds)} in {task.name}")
    return [
        f"Cut the label {quote(next(iter(family)).label)} within each task into "
        f"{listing(classes)}: at {listing(places, quoted=False)}."
    ]


def _uneven_note(plan: list[PlannedTask]) -> list[str]:
    """Name the class and the two tasks whose shares differ most surely, if they differ greatly."""
    table = pd.DataFrame([task.y.value_counts() for task in plan if task.y is not None]).fillna(0)
    counts = table.to_numpy(float)
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / sizes
    low, high = shares[:, None], shares[None]
    mean = (counts[:, None] + counts[None] + 0.5) / (sizes[:, None] + sizes[None] + 1)
    errors = np.sqrt(mean * (1 - mean) * (1 / sizes[:, None] + 1 / sizes[None]))
    great = (high - low > _SHARE_DIFFERENCE) | (high > _SHARE_RATIO * low)
    gaps = (high - low) * (great & (high - low > _STANDARD_ERRORS * errors))
    if not gaps.any():
        return []
    rare, common, column = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
    return [
        Note(
            f"The cut leaves tasks with very different shares: {quote(table.columns[column])} is "
            f"{shares[rare, column]:.1%} of {plan[rare].name} but {shares[common, column]:.1%} "
            f"of {plan[common].name}. If high and low are relative to each task, set ",
            Option("cut", f"{WITHIN}median"),
            ".",
        )
    ]
