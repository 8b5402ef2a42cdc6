"""Line up the columns of several tables and choose those that can serve as features."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tasksim._base import Floats, InputError, Note, Option, count, listing
from tasksim._columns._cells import (
    CellFormat,
    ParsedColumn,
    doubt_note,
    read_column,
    stray_note,
)
from tasksim._columns._ids import names_individuals
from tasksim._columns._kinds import kind_of
from tasksim._columns._pooling import read_pooled
from tasksim._columns._spelling import match_names, value_key

_REASONS = {
    "empty": "empty",
    "constant": "constant",
    "id": "identifying rows",
    "text": "free text",
}
_ENOUGH_TO_JUDGE = 50
# These notes also reach users who built a Task themselves, and Task lacks these options.
_TEXT, _RENAME = (Option(name, function="read_tasks") for name in ("text", "rename"))
_REMEDIES = {
    "id": Note(" ", Option("keep"), " overrules this."),
    "text": Note(" ", _TEXT, " embeds it as features."),
}


class Embedder(Protocol):
    """A fitted map from strings to vectors."""

    def transform(self, X: list[str], /) -> Floats: ...


@dataclass(frozen=True)
class ColumnHints:
    """What a task tells the encoder of its columns.

    ``keep`` names those never to set aside, ``embedders`` those to embed, and ``aliases`` maps
    other names that new rows may use to the task's. ``independent`` says that no two rows are
    of one individual, and ``from_files`` that the task came through ``read_tasks``.
    """

    keep: frozenset[str] = frozenset()
    embedders: Mapping[str, Embedder] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    style: CellFormat = field(default_factory=CellFormat)
    independent: bool = False
    from_files: bool = False


@dataclass(frozen=True)
class SharedColumns:
    """The usable columns, each under the name that it has in the first table that has it.

    ``readings`` holds each over the rows of the tables that have it, ``positions`` its place in
    each table, and ``aside`` the reason why another column is not used.
    """

    readings: dict[str, ParsedColumn]
    positions: list[dict[str, int]]
    aside: dict[str, str]
    notes: list[str]


def survey(
    frames: Sequence[pd.DataFrame],
    owners: Sequence[str],
    keep: Collection[str],
    style: CellFormat,
    *,
    shared_only: bool = True,
) -> SharedColumns:
    """Match the columns of ``frames``, whose names are distinct strings, and judge each.

    Unless ``shared_only``, columns that some tables lack are judged too, and a table need only
    share a usable one with the first.
    """
    headers = [frame.columns.tolist() for frame in frames]
    positions = _match_headers(headers)
    teams = [list(range(len(frames)))]
    if not shared_only and any(found.keys() != positions[0].keys() for found in positions):
        teams = [[0, k] for k in range(1, len(frames))]
    shared = [[n for n in headers[0] if all(n in positions[k] for k in team)] for team in teams]
    for team, names in zip(teams, shared, strict=True):
        if not names:
            raise InputError(_nothing_shared(team, headers, owners, positions))
    notes = _unshared_notes(headers, owners, positions, shared[0]) if shared_only else []

    judged = shared[0] if shared_only else list({n: 0 for found in positions for n in found})
    kept = match_names(judged, list(keep))
    columns = [split_columns(frame) for frame in frames]
    readings, aside = {}, {}
    for name in judged:
        parts = [
            c[found[name]] for c, found in zip(columns, positions, strict=True) if name in found
        ]
        readings[name], respelled = read_pooled(name, parts, style)
        notes += respelled
        if name not in kept and (reason := _unusable(name, readings[name], list(map(len, parts)))):
            aside[name] = reason
    for team, names in zip(teams, shared, strict=True):
        if all(name in aside for name in names):
            # Numbers that only look like a row count are better than nothing.
            counters = [n for n in names if aside[n] == "id" and readings[n].form == "number"]
            if not counters:
                raise InputError(_nothing_usable([owners[k] for k in team], names, aside))
            aside = {name: why for name, why in aside.items() if name not in counters}
    for reason, wording in _REASONS.items():
        if names := [name for name in aside if aside[name] == reason]:
            remedy = _REMEDIES.get(reason, "")
            notes.append(f"Set aside as {wording}: {listing(names, 12)}." + remedy)
    readings = {name: reading for name, reading in readings.items() if name not in aside}
    for name, reading in readings.items():
        found_notes = stray_note(name, reading, style) + doubt_note(
            name, reading, style, "read_tasks"
        )
        notes += map(_capitalised, found_notes)
    return SharedColumns(readings, positions, aside, notes)


def id_columns(frame: pd.DataFrame, used: Collection[str]) -> list[str]:
    """Return the identifiers among the columns of ``frame`` that are not ``used`` as features."""
    taken = set(match_names(list(used), frame.columns.tolist()).values())
    spare = [name for position, name in enumerate(frame.columns) if position not in taken]
    readings = {name: read_column(frame[name], CellFormat()) for name in spare}
    return [name for name, each in readings.items() if _unusable(name, each, [len(frame)]) == "id"]


def _match_headers(headers: list[list[str]]) -> list[dict[str, int]]:
    """Return where each table has each column, named as in the first table that has it."""
    known: list[str] = []
    positions = []
    for header in headers:
        found = match_names(known, header)
        taken = set(found.values())
        new = {name: position for position, name in enumerate(header) if position not in taken}
        positions.append({name: found[name] for name in known if name in found} | new)
        known += new
    return positions


def _capitalised(note: str) -> Note:
    opening, *rest = Note(note).parts
    return Note(str(opening)[0].upper(), str(opening)[1:], *rest)


def _is_numeric(frame: pd.DataFrame) -> bool:
    """Return whether every column has one of NumPy's numeric dtypes."""
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)


def split_columns(frame: pd.DataFrame) -> list[Any]:
    """Return the columns, as bare arrays if possible, which cost far less than Series."""
    if _is_numeric(frame):
        return list(frame.to_numpy(float).T)
    return [column for _, column in frame.items()]


def _unusable(name: str, reading: ParsedColumn, sizes: list[int]) -> str | None:
    values = reading.values
    gaps = values.isna().to_numpy()
    if gaps.all():
        return "empty"
    # One value among many gaps is a tick box, and informative.
    if gaps.mean() <= 0.5:
        if reading.form == "words":
            distinct = values.dropna().unique()[:10]
            if len({value_key(value) for value in distinct}) == 1:
                return "constant"
        elif np.nanmin(values.to_numpy()) == np.nanmax(values.to_numpy()):
            return "constant"
    if reading.form in ("number", "words") and names_individuals(name, values):
        return "id"
    # Identifiers may repeat from one table to the next, so the largest is also judged alone.
    start = sum(sizes[: int(np.argmax(sizes))])
    largest = slice(start, start + max(sizes))
    kinds = {kind_of(name, reading.form, values)}
    present = int(np.sum(~gaps[largest]))
    enough = present > 1 if reading.form == "number" else present >= _ENOUGH_TO_JUDGE
    if present < np.sum(~gaps) and (enough or present >= 0.25 * len(values)):
        kinds.add(kind_of(name, reading.form, values.iloc[largest]))
    return next((kind for kind in ("text", "id") if kind in kinds), None)


def _unshared_notes(
    headers: list[list[str]],
    owners: Sequence[str],
    positions: list[dict[str, int]],
    shared: list[str],
) -> list[str]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for header, owner, found in zip(headers, owners, positions, strict=True):
        used = {found[name] for name in shared}
        if extra := tuple(name for k, name in enumerate(header) if k not in used):
            groups.setdefault(extra, []).append(owner)
    notes: list[str] = []
    for extra, names in groups.items():
        columns, others = count(len(extra), "column"), [o for o in owners if o not in names]
        what = f"left out {columns} that not every task has"
        if len(owners) == 2 and others:
            what = f"left out {columns} that {others[0]} lacks, where the two are compared"
        opening = f"{listing(names, quoted=False)}: {what}: {listing(extra, 12)}. "
        notes.append(Note(opening, _RENAME, " matches names that differ."))
    return notes


def _nothing_usable(owners: list[str], names: list[str], aside: dict[str, str]) -> str:
    found = listing((f"{name!r} is {_REASONS[aside[name]]}" for name in names), quoted=False)
    return Note(
        f"{listing(owners, quoted=False)}: no shared column can serve as a feature ({found}). "
        "Use one all the same with ",
        Option("keep"),
        ", or embed free text with ",
        _TEXT,
        ".",
    )


def _nothing_shared(
    team: list[int],
    headers: list[list[str]],
    owners: Sequence[str],
    positions: list[dict[str, int]],
) -> str:
    remaining = set(headers[0])
    for header, owner, found in ((headers[k], owners[k], positions[k]) for k in team):
        if not header:
            return f"{owner}: there is no column besides the label to serve as a feature."
        if not remaining & found.keys():
            return Note(
                f"{owner} and {owners[0]} have no shared columns: the one "
                f"has {listing(header)}, the other {listing(headers[0])}. Tasks must describe "
                "their rows with the same columns. Match names that differ with ",
                _RENAME,
                ".",
            )
        remaining &= found.keys()
    raise AssertionError("every table shares a column")
