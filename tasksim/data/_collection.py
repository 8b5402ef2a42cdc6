"""The tasks that came from some files, with what is needed to read more rows like theirs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import pandas as pd

from tasksim._encoding.cells import Form, read_column, stray_note
from tasksim._encoding.encoder import Encoder
from tasksim._encoding.spelling import match_names, value_key
from tasksim._task import Task, column_names
from tasksim._utils.errors import InputError
from tasksim._utils.notes import distinct_notes
from tasksim._utils.text import count, listing, quote
from tasksim.data._align import renamed
from tasksim.data._formats._bytes import File
from tasksim.data._reader import read
from tasksim.data._table import Table


@dataclass(frozen=True)
class ReadSettings:
    """How the files were read. ``layouts`` lists the columns that a headerless file may have."""

    options: Mapping[str, Any] = field(default_factory=dict)
    conventions: Mapping[Form, str] = field(default_factory=dict)
    rename: Mapping[str, str] = field(default_factory=dict)
    layouts: Sequence[Sequence[str]] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Tasks(Sequence[Task]):
    """The result of :func:`read_tasks`: a sequence of tasks with distinct names.

    Attributes
    ----------
    names : list of str
        The tasks' names, in order.
    notes : tuple of str
        What was left out, converted or guessed, and what looks wrong. Results repeat these.
    warnings : tuple of str
        Those of the notes that say what looks wrong.
    code : str
        A Python statement that makes these tasks again from the same files.

    Examples
    --------
    >>> import tasksim
    >>> rows = b"site,dose,cured\\nA,1.5,no\\nA,2.5,yes\\nB,1.2,no\\nB,3.5,yes\\n"
    >>> tasks = tasksim.read_tasks(rows, "cured", by="site")
    >>> tasks.names, tasks.named("b")
    (['A', 'B'], Task('B', rows=2, columns=1, classes=2))
    """

    _tasks: tuple[Task, ...]
    code: str
    _settings: ReadSettings = field(default_factory=ReadSettings)
    _refused: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._tasks)

    @overload
    def __getitem__(self, index: int) -> Task: ...
    @overload
    def __getitem__(self, index: slice) -> list[Task]: ...
    def __getitem__(self, index: int | slice) -> Task | list[Task]:
        return list(self._tasks[index]) if isinstance(index, slice) else self._tasks[index]

    def __repr__(self) -> str:
        return f"Tasks({listing(self.names)})"

    @property
    def names(self) -> list[str]:
        return [task.name for task in self]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        own = [note for task in self for note in task.notes]
        return distinct_notes(own + [note for each in self._encoders for note in each.notes])

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        own = [note for task in self for note in task.warnings]
        return distinct_notes(own + [note for each in self._encoders for note in each.warnings])

    @cached_property
    def _encoders(self) -> list[Encoder]:
        """An encoder for each set of columns, over the first task and the tasks with that set."""
        alike: dict[frozenset[str], list[Task]] = {}
        for task in self:
            alike.setdefault(frozenset(column_names(task.X)), []).append(task)
        own, *others = alike.values()
        return [Encoder(own), *(Encoder([self[0], *tasks]) for tasks in others)]

    @property
    def _encoder(self) -> Encoder:
        return self._encoders[0]

    def named(self, name: object) -> Task:
        """Return the task with this name, whatever its case or spacing, or its first words."""
        found = [task for task in self if task.name == str(name)]
        found = found or [task for task in self if value_key(task.name) == value_key(name)]
        for refused, reason in self._refused.items():
            if not found and value_key(refused) == value_key(name):
                raise InputError(f"{refused}: {reason}. Choose another task.")
        opening = f"{str(name).strip().casefold()} "
        found = found or [task for task in self if task.name.casefold().startswith(opening)]
        if len(found) == 1:
            return found[0]
        raise InputError(
            f"There is no task {quote(name)}. The tasks are {listing(self.names, 30)}."
        )

    def read_rows(
        self, file: File | pd.DataFrame, name: str | None = None, *, target: Task | None = None
    ) -> Table:
        """Read new rows, with or without a label, as the tasks' files were read.

        A model that was fitted to these tasks can predict the result's ``frame``.
        """
        settings, needed = self._settings, column_names((target or self[0]).X)
        options = {key: value for key, value in settings.options.items() if key != "names"}
        table = read(file, name, options, [*needed, *settings.rename])._settled(
            settings.conventions
        )
        if not table.has_header:
            table = table._renamed(self._layout_for(table, needed))
        elif len(match_names(needed, table._names)) < len(needed):
            table = renamed(table, settings.rename)
        found = match_names(needed, table._names)
        if absent := [column for column in needed if column not in found]:
            raise InputError(
                f"{table.name} lacks {count(len(absent), 'column')} that the tasks have: "
                f"{listing(absent, 12)}. Its columns are {listing(table.frame, 12)}."
            )
        return replace(table, _remarks=(*table._remarks, *self._unknown_cell_notes(table, found)))

    def _layout_for(self, table: Table, needed: list[str]) -> Sequence[str]:
        layouts = [*self._settings.layouts, needed]
        for layout in layouts:
            if len(layout) == table.frame.shape[1]:
                return layout
        widths = " or ".join(map(str, dict.fromkeys(map(len, layouts))))
        raise InputError(
            f"{table.name} has no header and {count(table.frame.shape[1], 'column')}, but the "
            f"tasks need {widths}. Give it a header, or the columns of the tasks' files."
        )

    def _unknown_cell_notes(self, table: Table, positions: dict[str, int]) -> list[str]:
        """Note the cells that a model must treat as missing or as no known category."""
        notes, style = [], self[0]._hints.style
        kinds = {f.column: f.kind for f in self._encoder.features if f.kind != "missing"}
        for name, kind in kinds.items():
            cells = table.frame.iloc[:, positions[name]]
            if kind == "level":
                known = {
                    value_key(value)
                    for task in self
                    for value in pd.DataFrame(task.X).get(name, pd.Series()).dropna().unique()
                }
                if new := [v for v in cells.dropna().unique() if value_key(v) not in known]:
                    notes.append(
                        f"column {quote(name)} has categories that no task has: {listing(new)}."
                    )
            elif kind in ("number", "date"):
                notes += stray_note(name, read_column(cells, style, kind), style)
        return notes
