"""A target and its sources, checked and scaled, with the rows that each split may learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tasksim._base import Booleans, InputError, Note, distinct_notes, listing
from tasksim._columns import all_classes, matching_classes, winsorised
from tasksim._tasks import Holdout, PreparedTasks, Split, Task, check_tasks, is_imbalanced
from tasksim.transfer._features import Features, Rows
from tasksim.transfer._learners import Settings
from tasksim.transfer._outcomes import Classes, Numbers, Outcome, Scale, are_amounts, outcome_of

#: A source's further classes can be predicted if it has this share of the target's by name.
_NAMED_CLASSES = 0.75
_MOST_FURTHER_CLASSES = 20
#: An error of a numeric outcome takes this many groups that can be held out.
_FEWEST_GROUPS = 4


@dataclass(frozen=True, eq=False)
class Source:
    """A source in the shared encoding.

    Attributes
    ----------
    coverage : float
        The share of the target's columns that it has. The others are constant in ``rows``.
    allowed : list of ndarray of bool
        For each split, its rows that are neither in a tested group nor from a later time.
    overlap : int
        How many of the target's rows have a group or a copy in it.
    """

    name: str
    rows: Rows
    outcome: Outcome
    coverage: float
    allowed: list[Booleans]
    overlap: int

    def usable(self, split: int | None) -> Booleans:
        """Return the rows that a split may learn from. The final model, None, may use all."""
        return np.ones(len(self.rows), dtype=bool) if split is None else self.allowed[split]


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that the models of one target are fitted to and judged on.

    The target is encoded twice. Its own models see ``own_rows``, which no source affects.
    The sources' models see ``shared_rows``, in one encoding for all tasks.

    Attributes
    ----------
    measured : bool
        False if the target has no labels, or one class. ``outcome`` then has no rows to learn
        from, and only names the classes or the units.
    """

    own_features: Features
    own_rows: Rows
    shared_features: Features
    shared_rows: Rows
    outcome: Outcome
    measured: bool
    balanced: bool
    holdout: Holdout
    splits: list[Split]
    sources: list[Source]
    settings: Settings
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    leaking: bool

    @classmethod
    def of(cls, prepared: PreparedTasks, balanced: bool, settings: Settings) -> Problem:
        """Scale the tasks, of which the first is the target, and plan the splits."""
        target, *sources = prepared.tasks
        measured, holdout = is_measurable(target), prepared.holdout(0)
        everything = np.ones(len(target), dtype=bool)
        splits = holdout.splits() if measured else [Split(~everything, everything)]
        outcome, outcomes = _outcomes(target, sources, measured)

        wide, alone = prepared.widened(), prepared.select(0)
        shared = Features(wide)
        shared_rows = shared.transform(target.X, wide.X[0])
        own, own_rows = shared, shared_rows
        if sources and measured:
            own = Features(alone)
            own_rows = own.transform(target.X, alone.X[0])

        # Notes on the widened tasks would speak of gaps that only the widening made.
        complete = [k for k, task in enumerate(prepared.tasks) if wide.tasks[k] is task]
        notes = list(prepared.select(*complete).encoder.notes)
        groups, scaled_sources = [alone.groups], []
        for k, (task, own_outcome) in enumerate(zip(sources, outcomes, strict=True), 1):
            # One search for shared rows serves all the sources that have every column.
            company = complete if k in complete else [0, k]
            found, place, coverage = prepared.select(*company), company.index(k), 1.0
            if k not in complete:
                notes += found.encoder.notes
                coverage = len(found.encoder.columns) / len(wide.encoder.columns)
            groups.append(found.groups)
            ours, theirs = found.groups.numbers[0], found.groups.numbers[place]
            allowed, paired = [np.ones(len(task), dtype=bool)], replace(holdout, groups=ours)
            if measured:
                allowed = [paired.allowed(split, theirs, found.times[place]) for split in splits]
            rows = shared.transform(wide.tasks[k].X, wide.X[k])
            overlap = int(np.isin(ours, theirs).sum())
            scaled_sources.append(Source(task.name, rows, own_outcome, coverage, allowed, overlap))
        return cls(
            own,
            own_rows,
            shared,
            shared_rows,
            outcome,
            measured,
            balanced,
            holdout,
            splits,
            scaled_sources,
            settings,
            (*notes, *(note for found in groups for note in found.notes)),
            distinct_notes(
                [*(w for found in groups for w in found.warnings), *_outlier_warning(target)]
            ),
            any(found.leaking for found in groups),
        )

    def draws(self, rows: Booleans) -> int:
        """Return how many independent draws these target rows amount to."""
        return len(np.unique(self.holdout.clusters[rows]))


def check_target(target: Task, sources: list[Task]) -> None:
    """Refuse a target that has nothing to learn from: no varied labels, and no like source."""
    if is_measurable(target):
        return
    if target.outcome == "number" and target.labelled and len(target) > 1:
        check_tasks([target], numbers=True)
    if not sources:
        found = "1 sample" if len(target) == 1 else "one class only" if target.labelled else "no y"
        raise InputError(
            f"{target.name} has {found}, and there is no source. Add rows or a source."
        )
    other = [source.name for source in sources if source.outcome != target.outcome]
    if other:
        raise InputError(
            f"{target.name} has too few labels to relate to {other[0]}, whose outcome is of "
            "another kind. Label some of its rows, or leave that source out."
        )


def check_holdout(task: Task, holdout: Holdout) -> None:
    """Refuse a target from which nothing can be held out."""
    if task.outcome == "number":
        groups = len(np.unique(holdout.groups[holdout.scored]))
        if groups < _FEWEST_GROUPS:
            raise InputError(
                f"{task.name}: measuring an error takes at least {_FEWEST_GROUPS} different rows "
                f"or groups that can be held out, but there are {groups}. Add rows."
            )
    elif not holdout.usable:
        single = task.classes[holdout.class_sizes < 2].tolist()
        cause = f"there is only 1 of {listing(single)}" if single else "later rows have one class"
        raise InputError(
            f"{task.name}: to measure an error, two classes need at least 2 different rows or "
            f"groups each, but {cause}. Add rows, or merge rare classes."
        )


def balances(balanced: object, target: Task, sources: Sequence[Task]) -> bool:
    """Return whether errors weigh every class equally.

    For None they do if the target is imbalanced or, if it lacks two classes, if most sources are.
    """
    if balanced is not None and not isinstance(balanced, bool | np.bool_):
        raise InputError(f"balanced must be True, False or None; got {balanced!r}.")
    if target.outcome == "number":
        return False
    if balanced is not None:
        return bool(balanced)
    if len(target.classes) > 1 or not sources:
        return is_imbalanced(target.codes)
    return bool(np.mean([is_imbalanced(source.codes) for source in sources]) > 0.5)


def is_measurable(target: Task) -> bool:
    """Return whether the target's own labels can teach or judge anything."""
    return target.labelled and bool(
        np.ptp(target.y if target.outcome == "number" else target.codes)
    )


def _outlier_warning(target: Task) -> list[str]:
    """Warn if extreme outcomes hold over half of the variance, and so decide the RMSE."""
    if target.outcome != "number" or not target.labelled:
        return []
    if target.y.var() <= 2 * winsorised(target.y).var():
        return []
    remark = (
        "a few extreme outcomes make up most of the RMSE and R², which therefore say little about "
        "the other rows. If they are mistakes, correct them."
    )
    return [Note(remark, kind="extreme outcomes", subject=target.name)]


def _outcomes(
    target: Task, sources: Sequence[Task], measured: bool
) -> tuple[Outcome, list[Outcome]]:
    """Return the target's outcome, with room for classes that only sources have, and theirs."""
    if target.outcome == "number":
        numbers = [source.y for source in sources if source.outcome == "number"]
        # With no labels to show the target's units, they are taken to be the sources'.
        values = target.y if measured else np.concatenate(numbers)
        scale = Scale.of(values, are_amounts([values, *numbers] if measured else numbers))
        outcome = Numbers.of(target.y if measured else np.full(len(target), values.mean()), scale)
        return outcome, [outcome_of(source, scale) for source in sources]
    names = target.classes.tolist()
    further = [
        source.classes.tolist()
        for source in sources
        if np.sum(matching_classes(names, source.classes.tolist()) >= 0)
        >= _NAMED_CLASSES * len(names)
        and (not measured or len(source.classes) <= len(names) + _MOST_FURTHER_CLASSES)
    ]
    every_name = np.array(all_classes([names, *further]), dtype=object)
    return Classes(every_name, target.codes), [outcome_of(source, Scale()) for source in sources]
