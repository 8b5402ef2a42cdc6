"""Line up the columns of several tables and choose those that can serve as features."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tasksim._encoding.cells import (
    CellFormat,
    ParsedColumn,
    as_text,
    doubt_note,
    read_column,
    stray_note,
)
from tasksim._encoding.kinds import kind_of
from tasksim._encoding.spelling import match_names, value_key
from tasksim._utils.errors import InputError
from tasksim._utils.notes import Note, Option
from tasksim._utils.text import count, listing
from tasksim._utils.types import Floats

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
    other names that new rows may use to the task's.
    """

    keep: frozenset[str] = frozenset()
    embedders: Mapping[str, Embedder] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    style: CellFormat = field(default_factory=CellFormat)


@dataclass(frozen=True)
class SharedColumns:
    """The usable columns, under the first table's names.

    ``readings`` holds each over the rows of all tables, ``positions`` its place in each table,
    and ``aside`` the reason why another shared column is not used.
    """

    readings: dict[str, ParsedColumn]
    positions: list[dict[str, int]]
    aside: dict[str, str]
    notes: list[str]


def survey(
    frames: Sequence[pd.DataFrame], owners: Sequence[str], keep: Collection[str], style: CellFormat
) -> SharedColumns:
    """Match the columns of ``frames``, whose names are distinct strings, and judge each."""
    headers = [frame.columns.tolist() for frame in frames]
    positions = [match_names(headers[0], header) for header in headers]
    shared = [name for name in headers[0] if all(name in found for found in positions)]
    if not shared:
        raise InputError(_nothing_shared(headers, owners, positions))
    notes = _unshared_notes(headers, owners, positions, shared)

    sizes = [len(frame) for frame in frames]
    start = sum(sizes[: int(np.argmax(sizes))])
    largest = slice(start, start + max(sizes))
    kept = match_names(shared, list(keep))
    columns = [split_columns(frame) for frame in frames]
    readings, aside = {}, {}
    for name in shared:
        parts = [split[found[name]] for split, found in zip(columns, positions, strict=True)]
        readings[name] = read_column(_pool(parts), style)
        if name not in kept and (reason := _unusable(name, readings[name], largest)):
            aside[name] = reason
    if len(aside) == len(shared):
        # Numbers that only look like a row count are better than nothing.
        aside = {n: r for n, r in aside.items() if r != "id" or readings[n].form != "number"}
    if len(aside) == len(shared):
        found = listing(
            (f"{name!r} is {_REASONS[why]}" for name, why in aside.items()), quoted=False
        )
        raise InputError(
            f"{listing(owners, quoted=False)}: no shared column can serve as a feature ({found}). "
            "Use one all the same with ",
            Option("keep"),
            ", or embed free text with ",
            _TEXT,
            ".",
        )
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


def _pool(parts: list[Any]) -> pd.Series[Any]:
    if all(isinstance(part.dtype, np.dtype) and part.dtype.kind in "biuf" for part in parts):
        return pd.Series(np.concatenate(parts, dtype=float), copy=False)
    series = [pd.Series(part) for part in parts]
    if len({str(part.dtype) for part in series}) == 1 and series[0].dtype != "category":
        return pd.concat(series, ignore_index=True)
    text = pd.concat([as_text(part) for part in series], ignore_index=True)
    return text.astype("category") if any(part.dtype == "category" for part in series) else text


def _unusable(name: str, reading: ParsedColumn, largest: slice) -> str | None:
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
    # Identifiers may repeat from one table to the next, so the largest is also judged alone.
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
    return [
        Note(
            f"{listing(names, quoted=False)}: left out {count(len(extra), 'column')} that not "
            f"every task has: {listing(extra, 12)}. ",
            _RENAME,
            " matches names that differ.",
        )
        for extra, names in groups.items()
    ]


def _nothing_shared(
    headers: list[list[str]], owners: Sequence[str], positions: list[dict[str, int]]
) -> str:
    remaining = set(headers[0])
    for header, owner, found in zip(headers, owners, positions, strict=True):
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
