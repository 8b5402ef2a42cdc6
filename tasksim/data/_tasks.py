"""From files to tasks: the Python form of the command's options."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from tasksim._base import InputError, Option, check_choice, check_seed, distinct_names, quote
from tasksim._columns import CellFormat, ColumnHints, Embedder, as_text, match_names, survey
from tasksim._tasks import Outcome, Task
from tasksim.data._align import align, find_all, task_names, units_of
from tasksim.data._build import build_tasks, guess_groups, is_learnable
from tasksim.data._code import read_tasks_code
from tasksim.data._collection import Tasks
from tasksim.data._cut import parse_cut
from tasksim.data._formats._bytes import File, expand_wildcards
from tasksim.data._labels import label_columns
from tasksim.data._limits import check_task_count
from tasksim.data._new_rows import ReadSettings, TaskFile
from tasksim.data._outcomes import read_outcomes
from tasksim.data._plan import find_roles, is_keyword, plan_tasks
from tasksim.data._reader import as_list, read, style_of
from tasksim.data._table import Table, conventions

Source: TypeAlias = File | Table | pd.DataFrame
Columns: TypeAlias = str | int | Sequence[str | int]

_READER_OPTIONS = (
    "sheet",
    "header",
    "names",
    "separator",
    "encoding",
    "decimal",
    "dates",
    "missing",
)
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

    A column is given by name, by position from 1, or as "first" or "last".

    Parameters
    ----------
    files : one or several of path, bytes, open file, Table or DataFrame
        A file's task is named after its stem, or after its key if ``files`` is a mapping.
    label : column, list of columns, or mapping
        Each file makes a task of each of these columns that it has. A mapping gives them
        file by file, with the key "*" for the rest.
    group : column
        Whose each row is, such as a patient's id. A group is held out whole, from every task.
        By default an id column that repeats is the group, and rows far more alike than chance
        allows are held out together; ``"none"`` turns both off.
    time : column
        Dates or numbers. A row is then judged only by models of earlier rows. ``"row"`` says that
        the first file's rows are in order of time.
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
    given, names = _read_all(files, options)
    tables = align(given, rename)
    labels = label_columns(tables, names, label, unlabelled)
    kept, embedded = (
        [n for found in find_all(tables, keys) for n in found] for keys in (keep, text)
    )
    roles = find_roles(tables, labels, by, group, time)
    parts = plan_tasks(tables, names, roles, unlabelled)
    notes = read_outcomes(parts, thresholds, outcome)

    frames = [
        table.frame.drop(columns=list({*own.reserved(kept), *dropped}))
        for table, own, dropped in zip(tables, roles, find_all(tables, drop), strict=True)
    ]
    style = _shared_style(tables, options)
    owners = [table.name for table in tables]
    found = survey(frames, owners, {*kept, *embedded}, style, shared_only=False)
    used = list(found.readings)
    if unusable := [n for n in (*kept, *embedded) if not match_names([n], used)]:
        raise InputError(
            f"Column {quote(unusable[0])} cannot be a feature: it is a label, the task column "
            "or dropped."
        )
    ids = None if as_list(group) else guess_groups(parts, frames, found)
    notes += [ids.note(from_files=True)] if ids else []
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
    independent = is_keyword(group, "none", tables)
    hints = ColumnHints(frozenset(used), embedders, aliases, style, independent, from_files=True)
    tasks, refused = build_tasks(parts, frames, hints, notes + found.notes)

    choices: dict[str, Any] = {"label": label, "group": group, "time": time, "outcome": outcome}
    choices |= {"by": by, "cut": cut, "drop": drop or None, "keep": keep or None}
    choices |= {"rename": rename or None, "text": text or None, "text_model": text_model}
    choices |= {"unlabelled": unlabelled if _needed(tasks, unlabelled) else None}
    choices["seed"] = seed if text and seed else None
    code = read_tasks_code(given, names if isinstance(files, Mapping) else None, options, choices)
    origins = {part.name: TaskFile.of(part) for part in parts}
    cell_options = {
        k: v for k, v in tables[0]._call.items() if k in ("decimal", "dates", "missing")
    }
    settings = ReadSettings(cell_options | options, conventions(tables), rename, origins)
    return Tasks(tuple(tasks), code, settings, refused, ids.column if ids else None)


def _needed(tasks: list[Task], unlabelled: bool | str | None) -> bool:
    """Return whether the same tasks would be refused or left out by default."""
    return bool(unlabelled) and not all(map(is_learnable, tasks))


def _read_all(files: Any, options: dict[str, Any]) -> tuple[list[Table], list[str]]:
    single = isinstance(files, str | os.PathLike | bytes | Table | pd.DataFrame) or hasattr(
        files, "read"
    )
    keys = [str(key) for key in files] if isinstance(files, Mapping) else []
    sources = [files] if single else as_list(files.values() if keys else files)
    sources = sources if keys else expand_wildcards(sources)
    if not sources:
        raise InputError("There is no file to read. Name at least one.")
    check_task_count(len(sources), "These files")
    tables = []
    for position, source in enumerate(sources):
        anonymous = keys and isinstance(source, bytes | pd.DataFrame)
        name = keys[position] if anonymous else None
        tables.append(source if isinstance(source, Table) else read(source, name, options))
    return tables, distinct_names(keys) or task_names([table.name for table in tables])


def _shared_style(tables: list[Table], options: dict[str, Any]) -> CellFormat:
    """Return how to read raw rows that a model is given later."""
    style = style_of({**tables[0]._call, **options})
    shown = conventions(tables)
    guessed = [c.style for t in tables for c in t._columns.values() if c.reading.doubt]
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
    embedder: Embedder = TextEmbedder(model, dimensions=_TEXT_DIMENSIONS, random_state=seed).fit(
        strings
    )
    return embedder
