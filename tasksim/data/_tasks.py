"""From files to tasks: the Python form of the command's options."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tasksim._encoding.cells import CellFormat, as_text
from tasksim._encoding.labels import MOST_CLASSES, as_vector, merged_note, read_labels
from tasksim._encoding.spelling import match_names
from tasksim._encoding.survey import ColumnHints, Embedder, survey
from tasksim._task import Task
from tasksim._utils.errors import InputError, check_choice
from tasksim._utils.notes import Option
from tasksim._utils.seeds import check_seed
from tasksim._utils.text import count, distinct_names, listing, quote
from tasksim._utils.types import Integers
from tasksim.data._align import align, find_all, task_names
from tasksim.data._code import read_tasks_code
from tasksim.data._collection import ReadSettings, Tasks
from tasksim.data._cut import parse_cut
from tasksim.data._formats._bytes import File
from tasksim.data._labels import LabelColumn, label_columns, read_label_columns
from tasksim.data._limits import check_task_count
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
    *,
    by: str | int | None = None,
    cut: float | str | Sequence[float | str] | None = None,
    drop: Columns = (),
    keep: Columns = (),
    rename: Mapping[str, str] | None = None,
    text: Columns = (),
    text_model: str | None = None,
    seed: int = 0,
    **options: Any,
) -> Tasks:
    """Read files as tasks over their shared columns.

    A column is given by name, by position from 1, or as "first" or "last".

    Parameters
    ----------
    files : one or several of path, bytes, open file, Table or DataFrame
        A file's task is named after its stem, or after its key if ``files`` is a mapping.
    label : column, list of columns, or mapping
        Each file makes a task of each of these columns that it has. A mapping gives them
        file by file, with the key "*" for the rest.
    by : column
        Makes a task of each of this column's values.
    cut : number, str or list
        Cuts numeric labels into classes: ``5`` (above 5 against the rest), ``">=6"``,
        ``[4, 6]``, ``"median"``, ``"quartiles"``, ``"q0.9"``. ``"none"`` insists that each of
        many values is a class.
    drop, keep : columns
        Columns to leave out, and columns to use though they look like identifiers, free text
        or constants.
    rename : mapping
        Old column names to new ones, for files that name a column differently.
    text : columns
        Free text to embed as features, without looking at labels.
    text_model : str
        The ``model`` of :class:`TextEmbedder`.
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
    labels = label_columns(tables, names, label)
    groups = find_all(tables, as_list(by))
    frames = _features(tables, labels, groups, find_all(tables, drop))
    targets, notes = read_label_columns(tables, labels, thresholds)

    if not thresholds:
        tables = [table._with_labels(own) for table, own in zip(tables, labels, strict=True)]
    style = _shared_style(tables, options)
    kept, embedded = (
        [n for found in find_all(tables, keys) for n in found] for keys in (keep, text)
    )
    found = survey(frames, [table.name for table in tables], {*kept, *embedded}, style)
    used = list(found.readings)
    if unusable := [n for n in (*kept, *embedded) if not match_names([n], used)]:
        raise InputError(
            f"Column {quote(unusable[0])} cannot be a feature: it is a label, the task column, "
            "dropped, or absent from a file."
        )
    frames = [
        frame.iloc[:, [positions[name] for name in used]].set_axis(used, axis=1)
        for frame, positions in zip(frames, found.positions, strict=True)
    ]
    embedders = {
        name: _fit_embedder(name, frames, text_model, check_seed(seed))
        for name in match_names(used, list(dict.fromkeys(embedded)))
    }
    aliases = {old: name for old, new in rename.items() for name in match_names(used, [new])}
    hints = ColumnHints(frozenset(used), embedders, aliases, style)
    tasks, refused = _build(tables, names, frames, targets, groups, hints, notes + found.notes)

    choices = {"label": label, "by": by, "cut": cut, "drop": drop or None, "keep": keep or None}
    choices |= {"rename": rename or None, "text": text or None, "text_model": text_model}
    choices["seed"] = seed if text and seed else None
    code = read_tasks_code(given, names if isinstance(files, Mapping) else None, options, choices)
    columns = tables[0]._names
    layouts = [
        [n for n in columns if n not in gone] for gone in ([], labels[0], labels[0] + groups[0])
    ]
    cell_options = {
        k: v for k, v in tables[0]._call.items() if k in ("decimal", "dates", "missing")
    }
    settings = ReadSettings(cell_options | options, conventions(tables), rename, layouts)
    return Tasks(tuple(tasks), code, settings, refused)


def _read_all(files: Any, options: dict[str, Any]) -> tuple[list[Table], list[str]]:
    single = isinstance(files, str | os.PathLike | bytes | Table | pd.DataFrame) or hasattr(
        files, "read"
    )
    keys = [str(key) for key in files] if isinstance(files, Mapping) else []
    sources = [files] if single else as_list(files.values() if keys else files)
    if not sources:
        raise InputError("There is no file to read. Name at least one.")
    check_task_count(len(sources), "These files")
    tables = []
    for position, source in enumerate(sources):
        anonymous = keys and isinstance(source, bytes | pd.DataFrame)
        name = keys[position] if anonymous else None
        tables.append(source if isinstance(source, Table) else read(source, name, options))
    return tables, distinct_names(keys) or task_names([table.name for table in tables])


def _features(
    tables: list[Table], labels: list[list[str]], groups: list[list[str]], drop: list[list[str]]
) -> list[pd.DataFrame]:
    frames = []
    for table, label, group, dropped in zip(tables, labels, groups, drop, strict=True):
        if both := set(label) & set(group):
            raise InputError(
                f"{table.name}: {listing(both)} is both the label and the task column. Choose "
                "two different columns."
            )
        frames.append(table.frame.drop(columns=list({*label, *group, *dropped})))
    return frames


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
    )


def _fit_embedder(name: str, frames: list[pd.DataFrame], model: str | None, seed: int) -> Embedder:
    from tasksim.data._text import TextEmbedder

    strings = [cell for frame in frames for cell in as_text(frame[name]).tolist()]
    if not any(strings):
        raise InputError(
            f"Column {quote(name)} holds no text to embed. Name another with ", Option("text"), "."
        )
    embedder: Embedder = TextEmbedder(model, dimensions=_TEXT_DIMENSIONS, random_state=seed).fit(
        strings
    )
    return embedder


def _build(
    tables: list[Table],
    names: list[str],
    frames: list[pd.DataFrame],
    targets: list[LabelColumn],
    groups: list[list[str]],
    hints: ColumnHints,
    shared_notes: list[str],
) -> tuple[list[Task], dict[str, str]]:
    """Return a task for each file, label and group, and why other groups make none."""
    splits = [_split(table, group) for table, group in zip(tables, groups, strict=True)]
    check_task_count(sum(len(splits[t.table][0]) for t in targets), "These files and columns")
    plan = list(_plan(targets, names, [parts for parts, _ in splits]))
    tasks, refused, notes = [], {}, list(shared_notes)
    for name, (_, target, rows) in zip(distinct_names([p[0] for p in plan]), plan, strict=True):
        table, X, y = tables[target.table], frames[target.table], target.y
        if rows is not None:
            X, y = X.iloc[rows], y.iloc[rows]
        own = [*table.notes, *splits[target.table][1]]
        task = Task(X, y, name, notes=own) if y.count() else None
        if task is not None and len(task.classes) > 1:
            task._hints = hints
            tasks.append(task)
            continue
        reason = "no row has a label"
        if task is not None:
            reason = (
                f"the label {quote(target.column)} has one class only ({quote(task.classes[0])})"
            )
        if rows is None:
            raise InputError(f"{table.name}: {reason}. A task needs two; choose another label.")
        refused[name] = reason
        notes.append(f"Left out the task {quote(name)} ({count(len(y), 'row')}): {reason}.")
    if not tasks:
        raise InputError(
            f"{tables[0].name}: every group of the task column has one class only. Choose "
            "another label or task column."
        )
    for task in tasks:
        task.notes += tuple(notes)
    return tasks, refused


def _split(table: Table, group: list[str]) -> tuple[dict[str, Integers | None], list[str]]:
    """Return the rows of each value of the task column, and notes."""
    if not group:
        return {"": None}, []
    if len(group) > 1:
        raise InputError(f"by takes one column; got {listing(group)}.")
    column, values = group[0], table._labels(group[0])
    cause = f"{table.name}: the task column {quote(column)}"
    if (distinct := values.nunique()) > MOST_CLASSES:
        check_task_count(distinct, cause)
    found = read_labels(as_vector(values, table.name), table.name)
    check_task_count(len(found.classes), cause)
    if not len(found.classes):
        raise InputError(f"{cause} is empty in every row. Choose another.")
    notes = [note.replace("a label as one class", "a task as one") for note in merged_note(found)]
    if nameless := int(np.sum(found.codes < 0)):
        notes.append(f"left out {count(nameless, 'row')} with no value in {quote(column)}.")
    parts: dict[str, Integers | None] = {
        str(value): np.flatnonzero(found.codes == code) for code, value in enumerate(found.classes)
    }
    return parts, [f"{table.name}: {note}" for note in notes]


def _plan(
    targets: list[LabelColumn], names: list[str], splits: list[dict[str, Integers | None]]
) -> Iterator[tuple[str, LabelColumn, Integers | None]]:
    """Name each task by as much of its file, group and label as tells it from the others."""
    for target in targets:
        several = sum(other.table == target.table for other in targets) > 1
        for value, rows in splits[target.table].items():
            parts = [names[target.table] * (len(names) > 1), value, target.column * several]
            yield ": ".join(filter(None, parts)) or names[target.table], target, rows
