"""The tasks that came from some files, with what is needed to read more rows like theirs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import pandas as pd

from tasksim._base import InputError, distinct_notes, listing, quote
from tasksim._columns import Encoder, column_names, value_key
from tasksim._tasks import Task
from tasksim.data._formats._bytes import File
from tasksim.data._new_rows import ReadSettings, read_new_rows
from tasksim.data._table import Table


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
    guessed_group : str or None
        The id column that was taken as the group, if none was named.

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
    guessed_group: str | None = None

    @property
    def _guessed_group(self) -> str | None:
        return self.guessed_group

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
        """The tasks' names, in order."""
        return [task.name for task in self]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was guessed, converted or left out in making the tasks."""
        own = [note for task in self for note in task.notes]
        return distinct_notes(own + [note for each in self._encoders for note in each.notes])

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """The notes that are grave enough to stand beside a headline."""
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
        """Find a task by its name.

        Parameters
        ----------
        name : str
            The name, whatever its case or spacing, or its first words.

        Returns
        -------
        Task
            The only task that matches. Otherwise an ``InputError`` lists the names.
        """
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

        Parameters
        ----------
        file : path, bytes, open file or DataFrame
            The rows to predict.
        name : str, optional
            What messages call the file.
        target : Task, optional
            The task whose model will predict them. The rows need its columns, and are checked
            against its rows. By default, they need the columns that all tasks share.

        Returns
        -------
        Table
            A model's ``predict`` takes it. Its ``notes`` say what looks wrong in the rows.

        Examples
        --------
        >>> import tasksim
        >>> tasks = tasksim.read_tasks(b"dose,cured\\n1.5,no\\n2.5,yes\\n3.1,yes\\n", "cured")
        >>> tasks.read_rows(b"dose\\n2500\\n", "new.csv").notes[0][:55]
        "new.csv: column 'dose' is far outside the training data"
        """
        if target is not None:
            encoder = Encoder([target])
        else:
            encoder = self._encoder if len(self._encoders) == 1 else self._shared_encoder()
        return read_new_rows(file, name, self._settings, self, target, encoder)

    def _shared_encoder(self) -> Encoder:
        """Encode the columns of all tasks, or the first task's if no column is in them all."""
        common = set.intersection(*(set(column_names(task.X)) for task in self))
        return Encoder(self._tasks) if common else self._encoder
