"""A target and its sources, encoded, with the rows that each split may learn from."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tasksim._base import Booleans, Floats, listing
from tasksim._columns import (
    Encoder,
    all_classes,
    column_names,
    has_names,
    match_names,
    match_values,
    matching_classes,
    winsorised,
)
from tasksim._tasks import Holdout, RowGroups, Split, Task, row_groups
from tasksim.similarity import EncodedRows
from tasksim.transfer._features import Features, Rows
from tasksim.transfer._learners import Settings
from tasksim.transfer._outcomes import Classes, Numbers, Outcome, outcome_of

#: A source's further classes can be predicted if it has this share of the target's by name.
_NAMED_CLASSES = 0.75
_MOST_FURTHER_CLASSES = 20
_MOST_REUSED_VALUES = 100_000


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
    pair : EncodedRows or None
        It and the target as they would be encoded alone, if that is at hand and small.
    """

    name: str
    rows: Rows
    outcome: Outcome
    coverage: float
    allowed: list[Booleans]
    overlap: int
    pair: EncodedRows | None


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
    def of(
        cls, target: Task, sources: Sequence[Task], balanced: bool, settings: Settings
    ) -> Problem:
        """Encode the tasks, whose names must be distinct, and plan the splits."""
        measured = is_measurable(target)
        widened = [_with_columns_of(target, source) for source in sources]
        encoder = Encoder([target, *widened])
        encoded = [encoder.transform(task.X) for task in (target, *widened)]
        shared = Features(encoder, [task.X for task in (target, *widened)], encoded)
        own, own_X = shared, encoded[0]
        if sources and measured:
            own_X = (own_encoder := Encoder([target])).transform(target.X)
            own = Features(own_encoder, [target.X], [own_X])

        groups = [row_groups([target], [own_X], own.encoder)]
        holdout = Holdout.plan(target.codes, groups[0].numbers[0], settings.seed, target.times)
        everything = np.ones(len(target), dtype=bool)
        splits = holdout.splits() if measured else [Split(~everything, everything)]
        outcome, outcomes = _outcomes(target, sources, measured)
        complete = [task for task, wide in zip(sources, widened, strict=True) if task is wide]
        notes = (
            encoder.notes if len(complete) == len(sources) else Encoder([target, *complete]).notes
        )

        encoded_sources = []
        for task, wide, X, own_outcome in zip(sources, widened, encoded[1:], outcomes, strict=True):
            pair = encoder if task is wide else Encoder([target, task])
            both = (
                [encoded[0], X] if task is wide else [pair.transform(t.X) for t in (target, task)]
            )
            groups.append(row_groups([target, task], both, pair))
            notes = notes if task is wide else [*notes, *pair.notes]
            encoded_sources.append(
                Source(
                    task.name,
                    shared.transform(wide.X, X),
                    own_outcome,
                    len(pair.columns) / len(encoder.columns),
                    _allowed(holdout, splits, groups[-1], task, measured),
                    int(np.isin(groups[-1].numbers[0], groups[-1].numbers[1]).sum()),
                    EncodedRows(both, groups[-1]) if _reusable(pair, both, len(sources)) else None,
                )
            )
        return cls(
            own,
            own.transform(target.X, own_X),
            shared,
            shared.transform(target.X, encoded[0]),
            outcome,
            measured,
            balanced,
            holdout,
            splits,
            encoded_sources,
            settings,
            (*notes, *(note for found in groups for note in found.notes)),
            (*(w for found in groups for w in found.warnings), *_outlier_warning(target)),
            any(found.leaking for found in groups),
        )


def is_measurable(target: Task) -> bool:
    """Return whether the target's own labels can teach or judge anything."""
    return target.labelled and bool(
        np.ptp(target.y if target.outcome == "number" else target.codes)
    )


def _outlier_warning(target: Task) -> list[str]:
    """Warn if extreme outcomes hold over half of the variance, and so decide the RMSE."""
    if target.outcome != "number" or not target.labelled:
        return []
    return [
        f"{target.name}: a few extreme outcomes make up most of the RMSE and R², which therefore "
        "say little about the other rows. If they are mistakes, correct them."
    ] * bool(target.y.var() > 2 * winsorised(target.y).var())


def spelled_alike(tasks: Sequence[Task]) -> list[Task]:
    """Give the tasks the first labelled one's names for its classes, such as yes for 1."""
    classified = [task for task in tasks if task.labelled and task.outcome == "class"]
    return [_spelled_as(classified[0], task) if task in classified else task for task in tasks]


def _spelled_as(model: Task, task: Task) -> Task:
    own, names = task.classes.tolist(), model.classes.tolist()
    found = match_values(own, names)
    if len(found) < len(own) or (spelled := [names[found[name]] for name in own]) == own:
        return task
    changed = task.relabel(model.classes[[found[name] for name in own]][task.codes])
    note = f"{task.name}: read its labels {listing(own)} as {model.name}'s {listing(spelled)}."
    changed.notes, changed.warnings = (*task.notes, note), task.warnings
    return changed


def _with_columns_of(target: Task, source: Task) -> Task:
    """Return the source with an empty column for each of the target's that it lacks."""
    if not (has_names(target.X) and has_names(source.X)):
        return source
    wanted, names = column_names(target.X), column_names(source.X)
    found = match_names(wanted, names)
    if len(found) in (0, len(wanted)):  # with no column in common, the encoder refuses it
        return source
    given = pd.DataFrame(source.X).reset_index(drop=True)
    frame = pd.DataFrame(target.X).iloc[:0].set_axis(wanted, axis=1).reindex(given.index)
    for name, position in found.items():
        frame[name] = given.iloc[:, position]
    wide = copy.copy(source)
    wide.X = frame
    return wide


def _reusable(encoder: Encoder, both: list[Floats], n_sources: int) -> bool:
    """Return whether a pair's rows are small, and the other sources left no mark on them."""
    if sum(X.size for X in both) > _MOST_REUSED_VALUES:
        return False
    varied = np.ptp(np.concatenate(both), axis=0).all()
    return n_sources == 1 or bool(varied and all(f.kind != "missing" for f in encoder.features))


def _allowed(
    holdout: Holdout, splits: list[Split], groups: RowGroups, source: Task, measured: bool
) -> list[Booleans]:
    if not measured:
        return [np.ones(len(source), dtype=bool)]
    paired = replace(holdout, groups=groups.numbers[0])
    return [paired.allowed(split, groups.numbers[1], source.times) for split in splits]


def _outcomes(
    target: Task, sources: Sequence[Task], measured: bool
) -> tuple[Outcome, list[Outcome]]:
    """Return the target's outcome, with room for classes that only sources have, and theirs."""
    if target.outcome == "number":
        if measured:
            return outcome_of(target), [outcome_of(source) for source in sources]
        # With no labels to show the target's level, it is taken to be the sources' common one.
        every = np.concatenate([source.y for source in sources])
        unknown = Numbers.of(np.zeros(len(target)), every)
        return unknown, [Numbers.of(source.y, every) for source in sources]
    names = target.classes.tolist()
    further = [
        source.classes.tolist()
        for source in sources
        if np.sum(matching_classes(names, source.classes.tolist()) >= 0)
        >= _NAMED_CLASSES * len(names)
        and (not measured or len(source.classes) <= len(names) + _MOST_FURTHER_CLASSES)
    ]
    every_name = np.array(all_classes([names, *further]), dtype=object)
    return Classes(every_name, target.codes), [outcome_of(source) for source in sources]
