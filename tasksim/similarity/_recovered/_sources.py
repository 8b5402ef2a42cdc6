"""Recovered similarity of several sources to one target, for Compare and the command."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tasksim._base import Note, ProgressOption, as_note, distinct_notes, tracked
from tasksim._tasks import Task, check_tasks
from tasksim.similarity._recovered._fit import RecoveredTask, prepare_recovery
from tasksim.similarity._recovered._pair import (
    RecoveredSimilarity,
    recovered_pair,
    unreliable_task_reason,
)

#: Here the estimate is an aside to other work, so it may not take long.
_MOST_ROWS = 20_000
#: More reasons, or more sources with one reason, are summed up and not listed.
_MOST_REASONS = 3
_MOST_NAMED = 4
#: The kinds of note that recovery adds to those of the tasks and their columns.
_OWN_NOTES = ("sampled", "copies counted once", "classes not recovered")


@dataclass(frozen=True, eq=False)
class RecoveredSources:
    """By source name: the estimates that are reliable, and why the others are withheld."""

    reliable: dict[str, RecoveredSimilarity]
    withheld: dict[str, str]

    @property
    def reasons(self) -> list[str]:
        """Each reason for withholding once, after the sources that it applies to."""
        groups: dict[str, list[str]] = {}
        for name, reason in self.withheld.items():
            groups.setdefault(reason, []).append(name)
        return [f"{self._list(names)}: {reason}" for reason, names in groups.items()]

    @property
    def notes(self) -> list[str]:
        """What was withheld, and what the reliable estimates left out."""
        lines = [f"No recovered TS or ATS for {reason}" for reason in self.reasons]
        if len(lines) > _MOST_REASONS:
            lines = [
                f"No recovered TS or ATS for {self._list(list(self.withheld))}: the estimates "
                "are not reliable. tasksim.recovered_similarity gives each one's reason."
            ]
        return [*(Note(line, kind="not recovered") for line in lines), *self.remarks]

    @property
    def remarks(self) -> list[str]:
        """The reliable estimates' own notes, without those of their tasks and columns."""
        notes = (note for result in self.reliable.values() for note in result.notes)
        return [note for note in distinct_notes(notes) if as_note(note).kind in _OWN_NOTES]

    def _list(self, names: list[str]) -> str:
        if len(names) > 1 and len(names) == len(self.withheld) + len(self.reliable):
            return "any source"
        return ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} sources"

    def entry(self, name: str) -> dict[str, Any] | None:
        """Return what the command's JSON holds for this source."""
        return self.reliable[name].to_dict() if name in self.reliable else None

    def frame(self) -> pd.DataFrame:
        """Return the reliable estimates, worded for display."""
        rows = {
            name: {
                "TS": "{:.2f} ({:.2f} to {:.2f})".format(result.ts, *result.ts_interval),
                "ATS": "{:.2f} ({:.2f} to {:.2f})".format(result.ats, *result.ats_interval),
                "cells": len(result.cells),
                "tied": int(result.cells.tied.sum()),
                "columns": ", ".join(result.source_columns),
            }
            for name, result in self.reliable.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("source")

    def text(self) -> str:
        """Return what the command prints; nothing if no estimate is reliable."""
        if not self.reliable:
            return ""
        frame = self.frame().reset_index().astype(str)
        lines = [list(frame.columns), *frame.to_numpy().tolist()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        title = (
            "Recovered similarity, with 95% intervals. TS is the share of the target that the\n"
            "source's true cells can label rightly; ATS leaves out the cells that are tied."
        )
        return "\n".join([title, *table])


def recover_sources(
    target: Task,
    sources: Sequence[Task],
    *,
    seed: int = 0,
    progress: ProgressOption = None,
) -> RecoveredSources:
    """Estimate each source's similarity to ``target``, fitting no source if that is hopeless."""
    tasks = check_tasks([target, *sources], one_class=True, numbers=True, unlabelled=True)
    prepared = prepare_recovery(tasks, seed, _MOST_ROWS)
    fitted = RecoveredTask(prepared.tasks[0], prepared.encoder, seed)
    reason = unreliable_task_reason(fitted)
    if reason:
        return RecoveredSources({}, dict.fromkeys(prepared.names[1:], reason))
    found = RecoveredSources({}, {})
    for source in tracked(prepared.tasks[1:], progress):
        other = RecoveredTask(source, prepared.encoder, seed)
        reason = unreliable_task_reason(other)
        if reason:  # its cells are not worth tracing
            found.withheld[source.name] = reason
            continue
        result = recovered_pair(fitted, other)
        if result.reliable:
            found.reliable[source.name] = result
        else:
            found.withheld[source.name] = result.reason
    return found
