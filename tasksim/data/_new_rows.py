"""Read rows to predict as a task's file was read, and refuse those that are certainly wrong."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Booleans,
    InputError,
    Integers,
    Note,
    Option,
    about,
    count,
    distinct_names,
    listing,
)
from tasksim._columns import (
    PLACEHOLDERS,
    Encoder,
    Form,
    as_text,
    find_name,
    match_names,
    name_key,
    read_column,
    spelled_as,
    trim,
    value_key,
)
from tasksim._tasks import Task
from tasksim.data._body import NamedCells
from tasksim.data._by_position import named_by_position
from tasksim.data._cut import Cut
from tasksim.data._files import File
from tasksim.data._formats._grid import RawTable
from tasksim.data._header import RawRow
from tasksim.data._matching import renamed
from tasksim.data._plan import PlannedTask
from tasksim.data._reader import read_with_cells, without_total
from tasksim.data._table import Table

#: About this many rows of a file show what its columns hold.
_SAMPLE_ROWS = 200
#: Beyond chance, this share of rows that the tasks also have spoils a score.
_SEEN_SHARE = 0.1
_LAYOUT_OPTIONS = ("header", "separator", "sheet")


@dataclass(frozen=True, eq=False)
class WrittenCells:
    """Unconverted cells under their titles, which may be empty or repeat.

    ``cells`` has the table's rows, and also its index column. ``remarks`` marks the rows that
    hold no data, such as footnotes, and ``odd`` also those that may be totals.
    """

    cells: pd.DataFrame
    remarks: Booleans
    odd: Booleans

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> WrittenCells:
        """Keep a frame's values, and its index unless that merely counts from 0."""
        counts = frame.index.equals(pd.RangeIndex(len(frame))) and frame.index.name is None
        titles = [name or "" for name in frame.index.names]
        cells = frame.reset_index(drop=counts, allow_duplicates=True, names=titles)
        return cls(cells.rename(columns=str), *np.zeros((2, len(frame)), bool))

    @classmethod
    def of_grid(cls, body: NamedCells) -> WrittenCells:
        """Keep the columns from the first to the last that holds anything."""
        grid, header = body.grid, body.top.header
        used = np.array([trim(column.iloc[body.rows]).any() for _, column in grid.cells.items()])
        titles = [""] * len(used) if header is None else _titles(grid, header, body.data)
        used |= np.array(titles) != ""
        if header is None:
            used[-len(body.columns) :] = True
        columns = np.arange(used.argmax(), np.flatnonzero(used)[-1] + 1)
        written = grid.cells if grid.as_written is None else grid.as_written()
        cells = written.iloc[body.rows, columns].reset_index(drop=True)
        odd = np.isin(body.rows, body.odd)
        remarks = odd & ~np.isin(body.rows, body.data)
        return cls(cells.set_axis([titles[k] for k in columns], axis=1), remarks, odd)

    def titled(self, names: list[str]) -> WrittenCells:
        """Give the last columns these titles."""
        titles = [*self.cells.columns[: -len(names)], *names]
        return replace(self, cells=self.cells.set_axis(titles, axis=1))

    def places(self, names: list[str]) -> list[int | None]:
        """Return the position of each named column among the cells, if its title shows it."""
        found = match_names(names, distinct_names(list(self.cells.columns)))
        return [found.get(name) for name in names]


def _titles(grid: RawTable, header: RawRow, rows: Integers) -> list[str]:
    written = grid.cells.iloc[header.position].tolist()
    titles = [
        raw if raw.strip() == title else title
        for raw, title in zip(written, header.cells, strict=True)
    ]
    if grid.lengths is not None:
        width = grid.lengths[header.position]
        if np.all(grid.lengths[rows] == width + 1) and trim(grid.cells[width].iloc[rows]).any():
            return ["", *titles[:-1]]  # R writes no name above its row names
    return titles


@dataclass(frozen=True, eq=False)
class TaskFile:
    """Some rows of the file that a task came from, and how its label was cut."""

    sample: pd.DataFrame = field(default_factory=pd.DataFrame)
    has_header: bool = True
    by: str | None = None
    labels: Sequence[str] = ()
    label: str | None = None
    cut: Cut | None = None

    @classmethod
    def of(cls, task: PlannedTask) -> TaskFile:
        table, roles = task.table, task.roles
        sample = table.frame.iloc[:: 1 + len(table.frame) // _SAMPLE_ROWS].copy()
        return cls(sample, table.has_header, roles.by, roles.labels, task.label, task.cut)

    def name_columns(self, table: Table, needed: list[str]) -> Table:
        """Name rows without a header, which have this file's columns or only the used ones."""
        columns = list(self.sample.columns)
        features = {columns[k] for k in match_names(needed, columns).values()}
        absent: list[Collection[str | None]] = [set(), set(self.labels), {*self.labels, self.by}]
        absent += [set(columns) - features - {self.label}, set(columns) - features]
        layouts = [[name for name in columns if name not in some] for some in absent]
        return named_by_position(table, layouts, self.sample, features, self.label)


@dataclass(frozen=True)
class ReadSettings:
    """How the tasks' files were read. ``files`` goes by the name of the task."""

    options: Mapping[str, Any] = field(default_factory=dict)
    conventions: Mapping[Form, str] = field(default_factory=dict)
    rename: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, TaskFile] = field(default_factory=dict)

    def origin(self, task: Task | None) -> TaskFile:
        """Return a task's file. If that has no label, new rows may have the other tasks'.

        With no task, it is the first file, with no label unless all tasks have the same one.
        """
        files = list(self.files.values()) or [TaskFile()]
        own = files[0] if task is None else self.files.get(task.name, files[0])
        labelled = [file for file in (own, *files) if file.label] or [own]
        kinds = {(name_key(file.label), file.cut) for file in labelled}
        like = TaskFile() if task is None and len(kinds) > 1 else labelled[0]
        return replace(own, label=like.label, cut=like.cut)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NewRows(Table):
    """A table of rows to predict.

    ``_truth`` holds their labels, if they have any, and ``_seen`` marks those that are rows of
    the tasks. ``_faults`` are the notes of checking them against the tasks.
    ``_used`` names the features and the label.
    """

    _cells: WrittenCells
    _truth: pd.Series[Any] | None
    _seen: Booleans
    _faults: tuple[str, ...]
    _used: tuple[str, ...]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        # Other columns than those used only pass through.
        return (*self._notes_on(self._used), *(about(self.name, note) for note in self._faults))


def read_new_rows(
    file: File | pd.DataFrame,
    name: str | None,
    settings: ReadSettings,
    tasks: Sequence[Task],
    target: Task | None,
    encoder: Encoder,
) -> NewRows:
    """Read rows that have the columns of ``encoder``, and perhaps the label of ``target``."""
    origin, needed = settings.origin(target), encoder.columns
    target = target or tasks[0]
    options = {key: value for key, value in settings.options.items() if key != "names"}
    table, cells = read_with_cells(file, name, options, [*needed, *settings.rename])
    if isinstance(cells, pd.DataFrame):
        written = WrittenCells.of_frame(cells)
    else:
        written = WrittenCells.of_grid(cells)
    table, by_position = table._settled(settings.conventions), not table.has_header

    if by_position:
        _refuse_forced_header(table, options)
        table = origin.name_columns(table, needed)
        written = written.titled(table._names)
    places = written.places(table._names)
    if not by_position and len(match_names(needed, table._names)) < len(needed):
        table = renamed(table, settings.rename)
    _refuse_absent_columns(table, needed, origin, options)
    words = {feature.column for feature in encoder.features if feature.kind in ("level", "text")}
    if origin.label and not origin.cut and target.classes.dtype.kind == "O":
        words.add(origin.label)
    table = _as_words(table, written, places, sorted(words))

    truth = _labels(table, origin, target)
    if truth is not None:
        truth = truth.mask(written.odd).iloc[: len(without_total(table).frame)]
    try:
        table = _on_their_scale(table, encoder)
        check = encoder.check_rows(table.frame)
    except InputError as error:
        raise InputError(f"{table.name}: ", error) from error
    if check.all_blank:
        raise InputError(
            f"{table.name}: no row has a value in any column that the model uses "
            f"({listing(needed)}). Fill them in, or choose another file."
        )
    if truth is not None and origin.label is not None and not origin.cut:
        table = table._with_labels([table.column(origin.label)])
    seen = np.zeros(0, bool) if truth is None else _training_rows(table.frame, tasks)
    places_used = match_names([*needed, *filter(None, [origin.label])], table._names).values()
    used = tuple(table._names[place] for place in sorted(places_used))
    own = {each.name: getattr(table, each.name) for each in fields(Table)}
    return NewRows(**own, _cells=written, _truth=truth, _seen=seen, _faults=check.notes, _used=used)


def _refuse_forced_header(table: Table, options: Mapping[str, Any]) -> None:
    numbers = [c for c in table._columns.values() if c.reading.form in ("number", "date")]
    worded = [c.reading.values.iloc[:1].isna().all() and c.lost_words() for c in numbers]
    if options.get("header") is False and numbers and all(worded):
        raise InputError(
            f"{table.name} begins with a header, but ",
            Option("header", False),
            " holds for it too. Remove that row.",
        )


def _refuse_absent_columns(
    table: Table, needed: list[str], origin: TaskFile, options: Mapping[str, Any]
) -> None:
    found = match_names(needed, table._names)
    absent = [column for column in needed if column not in found]
    if not absent:
        return
    if not origin.has_header:
        raise InputError(
            f"{table.name} has a header ({listing(table._names, 3)}), but the tasks' files have "
            "none, so their columns cannot be matched by name. Remove the header, or name all "
            f"{origin.sample.shape[1]:,} columns of the tasks' files with ",
            Option("names", function="read_tasks"),
            ".",
        )
    remedy: str = Note(
        "Add or rename them in the file, or learn without a column with ",
        Option("drop", function="read_tasks"),
        ".",
    )
    forced = [key for key in _LAYOUT_OPTIONS if key in options]
    if not found and forced:
        remedy = Note("It was read with the same ", Option(forced[0]), " as the tasks' files.")
    elif not found:
        remedy = "Check that it is the right file."
    raise InputError(
        f"{table.name} lacks {count(len(absent), 'column')} that the tasks have: "
        f"{listing(absent, 12)}. Its columns are {listing(table._names, 12)}. ",
        remedy,
    )


def _as_words(
    table: Table, written: WrittenCells, places: list[int | None], names: list[str]
) -> Table:
    """Undo conversions of categories and text, of which a few may look like numbers or dates."""
    for position in match_names(names, table._names).values():
        name, place = table._names[position], places[position]
        if table.forms[name] != "words" and place is not None:
            cells = written.cells.iloc[:, place].mask(written.remarks)
            reading = read_column(cells, table._columns[name].style, "words")
            table = table._with_reading(name, reading)
    return table


def _on_their_scale(table: Table, encoder: Encoder) -> Table:
    """Match percentages and fractions to the tasks', while the cells' units are still known."""
    spellings = encoder.spellings
    for name, position in match_names(list(spellings), table._names).items():
        own = table._names[position]
        reading = table._columns[own].reading
        rescaled = spellings[name].rescaled(own, reading) if reading.form == "number" else reading
        if rescaled is not reading:
            table = table._with_reading(own, rescaled)
    return table


def _labels(table: Table, origin: TaskFile, target: Task) -> pd.Series[Any] | None:
    """Return the rows' outcomes as the target has them, or None if they have none."""
    name = find_name(origin.label, table._names) if origin.label else None
    if name is None:
        return None
    if origin.cut or target.outcome == "number":
        numbers = read_column(table.frame[name], table._columns[name].style, "number").values
        labels = origin.cut.apply(numbers.to_numpy()) if origin.cut else numbers
    else:
        known = {value_key(label) for label in target.classes}
        labels = table._labels(name, known)
        labels = labels.mask(trim(as_text(labels)).str.lower().isin(PLACEHOLDERS - known))
        labels = spelled_as(labels, target.classes.tolist())
    return labels if labels.count() else None


def _training_rows(frame: pd.DataFrame, tasks: Sequence[Task]) -> Booleans:
    """Mark the rows that equal a training row, if far more do than equal each other there."""
    tables = [pd.DataFrame(task.X) for task in tasks]
    shared = [str(name) for name in tables[0] if all(name in table for table in tables)]
    found = match_names(shared, list(frame.columns))
    if not found:
        return np.zeros(len(frame), bool)

    def fingerprints(rows: pd.DataFrame) -> pd.Series[Any]:
        alike = {k: c.astype(float) if c.dtype.kind in "biuf" else c for k, c in rows.items()}
        return pd.util.hash_pandas_object(pd.DataFrame(alike), index=False)

    known = pd.concat([fingerprints(table[list(found)]).drop_duplicates() for table in tables])
    by_chance = np.mean([fingerprints(t[list(found)]).duplicated(False).mean() for t in tables])
    matched = fingerprints(frame.iloc[:, list(found.values())]).isin(known).to_numpy()
    return np.asarray(matched & (matched.mean() > len(tasks) * 2 * by_chance + _SEEN_SHARE))
