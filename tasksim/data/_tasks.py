"""From files to tasks: the Python form of the command's options."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Option,
    check_choice,
    check_seed,
    distinct_names,
    distinct_notes,
    listing,
    quote,
)
from tasksim._columns import (
    CellFormat,
    ColumnHints,
    Embedder,
    Encoder,
    as_text,
    column_names,
    find_name,
    match_names,
    survey,
    value_key,
)
from tasksim._tasks import Outcome, Task
from tasksim.data._cut import parse_cut
from tasksim.data._files import File, expand_wildcards, names_file
from tasksim.data._limits import check_task_count
from tasksim.data._matching import align, task_names, units_of
from tasksim.data._new_rows import ReadSettings, TaskFile, read_new_rows
from tasksim.data._outcomes import read_outcomes
from tasksim.data._plan import build_tasks, guess_groups, is_learnable, plan_tasks
from tasksim.data._reader import as_list, read_table, style_of
from tasksim.data._roles import check_obeyed, find_all, find_roles, is_keyword, label_columns
from tasksim.data._table import Table, shown_in

Source: TypeAlias = File | Table | pd.DataFrame
Columns: TypeAlias = str | int | Sequence[str | int]

_CELL_OPTIONS = ("decimal", "dates", "missing")
_READER_OPTIONS = ("sheet", "header", "names", "separator", "encoding", *_CELL_OPTIONS)
#: The length of the vector that a column of text becomes.
_TEXT_DIMENSIONS = 48


def read_tasks(
    files: Source | Sequence[Source] | Mapping[str, Source],
    label: Columns | Mapping[str, Columns] | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    outcome: Outcome | None = None,
    *,
    by: str | int | None = None,
    cut: float | str | Sequence[float | str] | None = None,
    drop: Columns = (),
    keep: Columns = (),
    rename: Mapping[str, str] | None = None,
    text: Columns = (),
    text_model: str | None = None,
    unlabelled: bool | str | None = None,
    seed: int = 0,
    **options: Any,
) -> Tasks:
    """Read files as tasks, each with all its own usable columns.

    A column is given by name, by position from 1, or as "first" or "last". The target's file
    must have the columns that ``group``, ``time``, ``keep`` and ``text`` name.

    Parameters
    ----------
    files : one or several of path, bytes, open file, Table or DataFrame
        A file's task is named after its stem, or after its key if ``files`` is a mapping.
    label : column, list of columns, or mapping
        Each file makes a task of each of these columns that it has. A mapping gives them
        file by file, with the key "*" for the rest.
    group : column
        Whose each row is, such as a patient's id. A group is held out whole, from every task.
        By default groups are detected, and ``"none"`` turns that off.
    time : column
        Dates or numbers. A row is then judged only by models of earlier rows. ``"row"`` says that
        the target's rows are in order of time. By default a date or the order of the rows is
        used if random folds would flatter the error, and ``"none"`` turns that off.
    outcome : {"class", "number"}
        What the labels hold. By default they are classes, unless they have many numeric values.
    by : column
        Makes a task of each of this column's values.
    cut : number, str or list
        Cuts numeric labels into classes: ``5`` (above 5 against the rest), ``">=6"``,
        ``[4, 6]``, ``"median"``, ``"quartiles"``, ``"q0.9"``. Quantiles are of all tasks
        together; ``"task-median"`` and the like take them within each task. ``"none"`` insists
        that each of many values is a class.
    drop, keep : columns
        Columns to leave out, and columns to use though they look like identifiers, free text
        or constants. The group and time columns are features only if kept.
    rename : mapping
        Old column names to new ones, for files that name a column differently.
    text : columns
        Free text to embed as features, without looking at labels.
    text_model : str
        The ``model`` of :class:`TextEmbedder`.
    unlabelled : bool or str
        Which tasks may have no labels, or one class so far: all, none, or the one with this
        name. By default it is the first file, which is taken to be the target.
    seed : int
        Seeds the text embedder.
    **options
        Those of :func:`read_table`, for every file.

    Returns
    -------
    Tasks
        A sequence of :class:`Task`, one for each file, label and value of ``by``.

    Examples
    --------
    >>> rows = b"site,dose,score\\nA,1.5,2\\nA,2.5,7\\nA,2.1,8\\nB,1.2,3\\nB,3.5,9\\n"
    >>> tasks = read_tasks(rows, "score", by="site", cut=5)
    >>> tasks.names, tasks.named("A").y.tolist()
    (['A', 'B'], ['<= 5', '> 5', '> 5'])
    """
    options = {key: value for key, value in options.items() if value is not None}
    for key in options:
        check_choice("An option of the reader", key, _READER_OPTIONS)
    if not isinstance(rename or {}, Mapping):
        raise InputError(f"rename must map old column names to new ones; got {rename!r}.")
    rename = {str(old): str(new) for old, new in (rename or {}).items()}
    drop, keep, text, thresholds = as_list(drop), as_list(keep), as_list(text), parse_cut(cut)
    if text_model is not None and not text:
        raise InputError(
            Option("text_model"), " needs a column to embed. Name it with ", Option("text"), "."
        )

    # Files to tables, and tables to a plan of tasks with their outcomes.
    given, names = _read_all(files, options)
    tables = align(given, rename)
    labels = label_columns(tables, names, label, unlabelled)
    kept = [name for found in find_all(tables, keep) for name in found]
    embedded = [name for found in find_all(tables, text) for name in found]
    independent = is_keyword(group, "none", tables)
    order = next((word for word in ("none", "row") if is_keyword(time, word, tables)), None)
    named = {"by": by, "drop": drop, "keep": keep, "text": text}
    named |= {"group": None if independent else group, "time": None if order else time}
    roles = find_roles(tables, labels, named, in_order=order == "row")
    parts = plan_tasks(tables, names, roles, unlabelled)
    notes = read_outcomes(parts, thresholds, outcome)

    # The features, under the same names in every table.
    frames = [
        table.frame.drop(columns=list({*own.reserved(kept), *dropped}))
        for table, own, dropped in zip(tables, roles, find_all(tables, drop), strict=True)
    ]
    style = _shared_style(tables, options)
    owners = [table.name for table in tables]
    found = survey(frames, owners, {*kept, *embedded}, style, shared_only=False)
    used = list(found.readings)
    unusable = [name for name in (*kept, *embedded) if not find_name(name, used)]
    if unusable:
        raise InputError(
            f"Column {quote(unusable[0])} cannot be a feature: it is a label, the task column "
            "or dropped."
        )
    ids = None if as_list(group) else guess_groups(parts, frames, found)
    if ids:
        notes.append(ids.note(from_files=True))
    places = [{n: own[n] for n in used if n in own} for own in found.positions]
    frames = [
        frame.iloc[:, list(own.values())].set_axis(list(own), axis=1)
        for frame, own in zip(frames, places, strict=True)
    ]
    embedders = {
        name: _fit_embedder(name, frames, text_model, check_seed(seed))
        for name in match_names(used, list(dict.fromkeys(embedded)))
    }
    aliases = {old: name for old, new in rename.items() for name in match_names(used, [new])}
    hints = ColumnHints(
        frozenset(used), embedders, aliases, style, independent, order, from_files=True
    )
    tasks, refused = build_tasks(parts, frames, hints, notes + found.notes)
    places_of = {part.name: found.positions[part.position] for part in parts}
    for task in tasks:
        aside = {name: why for name, why in found.aside.items() if name in places_of[task.name]}
        task.hints = replace(hints, aside=aside)

    # What is needed to read these files again, and new rows like theirs.
    choices: dict[str, Any] = {"label": label, "group": group, "time": time, "outcome": outcome}
    choices |= {"by": by, "cut": cut, "drop": drop or None, "keep": keep or None}
    choices |= {"rename": rename or None, "text": text or None, "text_model": text_model}
    if unlabelled and not all(map(is_learnable, tasks)):
        choices["unlabelled"] = unlabelled
    choices["seed"] = seed if text and seed else None
    code = _read_tasks_code(given, names if isinstance(files, Mapping) else None, options, choices)
    origins = {part.name: TaskFile.of(part) for part in parts}
    cell_options = {key: value for key, value in tables[0]._call.items() if key in _CELL_OPTIONS}
    settings = ReadSettings(cell_options | options, shown_in(tables), rename, origins)
    result = Tasks(tuple(tasks), code, settings, refused, ids.column if ids else None)

    # The target is the first file's, the task that ``unlabelled`` names, or else any task.
    targets = [0] if unlabelled is None else list(range(len(tables)))
    if isinstance(unlabelled, str):
        target = result.named(unlabelled).name
        targets = [part.position for part in parts if part.name == target]
    check_obeyed(tables, named, targets)
    return result


def _read_all(files: Any, options: dict[str, Any]) -> tuple[list[Table], list[str]]:
    """Return the tables, and a name for each one's task."""
    if isinstance(files, bytes | pd.DataFrame) or hasattr(files, "read"):
        files = [files]
    keys = [str(key) for key in files] if isinstance(files, Mapping) else []
    sources = list(files.values()) if keys else expand_wildcards(as_list(files))
    if not sources:
        raise InputError("There is no file to read. Name at least one.")
    check_task_count(len(sources), "These files")
    tables = []
    for position, source in enumerate(sources):
        anonymous = keys and isinstance(source, bytes | pd.DataFrame)
        name = keys[position] if anonymous else None
        table = source if isinstance(source, Table) else read_table(source, name=name, **options)
        tables.append(table)
    codecs = options.get("encoding")
    for given in codecs.keys() - {"*"} if isinstance(codecs, Mapping) else ():
        # A file that is there may be read later, as rows to predict.
        if not any(names_file(given, table.name) for table in tables) and not Path(given).is_file():
            raise InputError(Option("encoding"), f" names {given}, which is none of the files.")
    return tables, distinct_names(keys) or task_names([table.name for table in tables])


def _shared_style(tables: list[Table], options: dict[str, Any]) -> CellFormat:
    """Return how to read raw rows that a model is given later."""
    style = style_of({**tables[0]._call, **options})
    shown = shown_in(tables)
    guessed = [c.style for t in tables for c in t._columns.values() if c.reading.ambiguous]
    usual = guessed[0] if guessed else style
    return replace(
        style,
        usual_decimal=shown.get("number", usual.usual_decimal),
        usual_order=shown.get("date", usual.usual_order),
        units=tuple(units_of(tables).items()),
    )


def _fit_embedder(name: str, frames: list[pd.DataFrame], model: str | None, seed: int) -> Embedder:
    from tasksim.data._text import TextEmbedder

    strings = [cell for frame in frames if name in frame for cell in as_text(frame[name]).tolist()]
    if not any(strings):
        raise InputError(
            f"Column {quote(name)} holds no text to embed. Name another with ", Option("text"), "."
        )
    return TextEmbedder(model, dimensions=_TEXT_DIMENSIONS, random_state=seed).fit(strings)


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
        self,
        file: File | pd.DataFrame,
        name: str | None = None,
        *,
        target: Task | None = None,
        encoding: str | None = None,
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
        encoding : str, optional
            The file's codec, if it is not that of the tasks' files.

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
        elif len(self._encoders) > 1 and set.intersection(*(set(column_names(t.X)) for t in self)):
            encoder = Encoder(self._tasks)
        else:  # the tasks have the same columns, or none in common
            encoder = self._encoders[0]
        own = {"encoding": encoding} if encoding else {}
        settings = replace(self._settings, options={**self._settings.options, **own})
        return read_new_rows(file, name, settings, self, target, encoder)


def _read_tasks_code(
    tables: Sequence[Table],
    names: Sequence[str] | None,
    shared: Mapping[str, Any],
    options: Mapping[str, Any],
) -> str:
    """Return ``tasks = tasksim.read_tasks(...)``. ``shared`` holds the reader's options."""
    files = [_file(table, shared) for table in tables]
    if names is None:
        listed = f"[{', '.join(files)}]"
    else:
        pairs = (f"{name!r}: {file}" for name, file in zip(names, files, strict=True))
        listed = f"{{{', '.join(pairs)}}}"
    lines = "".join(f"    {line},\n" for line in [listed, *_keywords({**options, **shared})])
    return f"tasks = tasksim.read_tasks(\n{lines})"


def _file(table: Table, shared: Mapping[str, Any]) -> str:
    if not table._call or table._call == shared:
        return repr(table.name)
    return f"tasksim.read_table({', '.join([repr(table.name), *_keywords(table._call)])})"


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_plain(value)!r}" for key, value in options.items() if value is not None]


def _plain(value: Any) -> Any:
    """Return ``value`` in types whose repr is a literal."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else str(value)
