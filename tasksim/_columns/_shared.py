"""The columns that several tables share: matched by name, read in one spelling, and judged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tasksim._base import Floats, InputError, Note, Option, as_note, count, listing, quote
from tasksim._columns._cells import EXACT_INTEGERS, as_text, read_column, trim
from tasksim._columns._dates import days_from_numbers
from tasksim._columns._frames import is_numeric, split_columns
from tasksim._columns._kinds import why_unusable
from tasksim._columns._numbers import (
    FRACTION,
    PERCENT,
    are_fractions,
    in_unit,
    typical_size,
    unit_key,
)
from tasksim._columns._parsed import CellFormat, Form, ParsedColumn, ambiguity_notes, stray_notes
from tasksim._columns._spelling import FLAGS, flag_pair, match_names, match_values, value_key

_REASONS = {"empty": "empty", "constant": "constant", "id": "identifying rows", "text": "free text"}
# These notes also reach users who built a Task themselves, and Task lacks these options.
_TEXT = Option("text", function="read_tasks")
_RENAME = Option("rename", function="read_tasks")
_REMEDIES = {
    "id": Note(" ", Option("keep"), " overrules this."),
    "text": Note(" ", _TEXT, " embeds it as features."),
}

#: The first cells of a column rule out most spellings, at no cost.
_SAMPLE = 50
#: Numbers stand for dates if this share of them can, within this many days of the other tables'.
_DATE_SHARE = 0.9
_NEAR_DAYS = 20 * 365


class Embedder(Protocol):
    """A fitted map from strings to vectors."""

    def transform(self, X: list[str], /) -> Floats: ...


@dataclass(frozen=True)
class LeftOut:
    """A column that is no feature.

    ``reason`` is "empty", "constant", "id" or "text", and ``task`` is then None. Or it is
    "absent", and ``task`` names a task that lacks the column.
    """

    column: str
    task: str | None
    reason: str


@dataclass(frozen=True)
class ColumnHints:
    """What a task tells the encoder of its columns.

    ``keep`` names those never to set aside, ``embedders`` those to embed, and ``aliases`` maps
    other names that new rows may use to the task's. ``independent`` says that no two rows are
    of one individual. ``order`` is "row" if the rows are in order of time, and "none" if their
    order and dates must not decide the folds. ``from_files`` says that ``read_tasks`` made it,
    and ``aside`` why that removed each column that it did.
    """

    keep: frozenset[str] = frozenset()
    embedders: Mapping[str, Embedder] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    style: CellFormat = field(default_factory=CellFormat)
    independent: bool = False
    order: str | None = None
    from_files: bool = False
    aside: Mapping[str, str] = field(default_factory=dict)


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
    # Each group of tables will be compared, so it needs a column in common.
    groups = [list(range(len(frames)))]
    if not shared_only and any(found.keys() != positions[0].keys() for found in positions):
        groups = [[0, k] for k in range(1, len(frames))]
    shared = [_common_names(group, headers, owners, positions) for group in groups]
    if shared_only:
        judged, notes = shared[0], _unshared_notes(headers, owners, positions, shared[0])
    else:
        judged, notes = list(dict.fromkeys(name for found in positions for name in found)), []

    kept = match_names(judged, list(keep))
    tables = list(zip(map(split_columns, frames), positions, strict=True))
    readings, aside = {}, {}
    for name in judged:
        parts = [columns[found[name]] for columns, found in tables if name in found]
        readings[name], respelled = _read_pooled(name, parts, style)
        notes += respelled
        reason = None if name in kept else why_unusable(name, readings[name], list(map(len, parts)))
        if reason:
            aside[name] = reason
    for group, names in zip(groups, shared, strict=True):
        if all(name in aside for name in names):
            # Numbers that only look like a row count are better than nothing.
            counters = [n for n in names if aside[n] == "id" and readings[n].form == "number"]
            if not counters:
                raise _nothing_usable([owners[k] for k in group], names, aside)
            aside = {name: why for name, why in aside.items() if name not in counters}
    for reason, wording in _REASONS.items():
        names = [name for name in aside if aside[name] == reason]
        if names:
            text = f"Set aside as {wording}: {listing(names, 12)}."
            notes.append(Note(text, _REMEDIES.get(reason, ""), kind="set aside"))
    readings = {name: reading for name, reading in readings.items() if name not in aside}
    for name, reading in readings.items():
        remarks = stray_notes(name, reading.form, reading.strays(style))
        remarks += ambiguity_notes(name, reading, "read_tasks")
        notes += [_about_column(name, remark) for remark in remarks]
    return SharedColumns(readings, positions, aside, notes)


def id_columns(frame: pd.DataFrame, used: Collection[str]) -> list[str]:
    """Return the identifiers among the columns of ``frame`` that are not ``used`` as features."""
    taken = set(match_names(list(used), frame.columns.tolist()).values())
    spare = [name for position, name in enumerate(frame.columns) if position not in taken]
    readings = {name: read_column(frame[name], CellFormat()) for name in spare}
    return [name for name in spare if why_unusable(name, readings[name], [len(frame)]) == "id"]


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


def _common_names(
    group: list[int],
    headers: list[list[str]],
    owners: Sequence[str],
    positions: list[dict[str, int]],
) -> list[str]:
    """Return the columns that all these tables have, or name the table that leaves none."""
    names = headers[0]
    for k in group:
        if not headers[k]:
            raise InputError(
                f"{owners[k]}: there is no column besides the label to serve as a feature."
            )
        names = [name for name in names if name in positions[k]]
        if not names:
            raise InputError(
                f"{owners[k]} and {owners[0]} have no shared columns: the one has "
                f"{listing(headers[k])}, the other {listing(headers[0])}. Tasks must describe "
                "their rows with the same columns. Match names that differ with ",
                _RENAME,
                ".",
            )
    return names


def _about_column(name: str, note: str) -> Note:
    opening, *rest = as_note(note).parts
    return Note(
        str(opening)[0].upper(), str(opening)[1:], *rest, kind=as_note(note).kind, topic=name
    )


def _unshared_notes(
    headers: list[list[str]],
    owners: Sequence[str],
    positions: list[dict[str, int]],
    shared: list[str],
) -> list[str]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for header, owner, found in zip(headers, owners, positions, strict=True):
        used = {found[name] for name in shared}
        extra = tuple(name for k, name in enumerate(header) if k not in used)
        if extra:
            groups.setdefault(extra, []).append(owner)
    notes: list[str] = []
    for extra, names in groups.items():
        columns, others = count(len(extra), "column"), [o for o in owners if o not in names]
        what = f"left out {columns} that not every task has"
        if len(owners) == 2 and others:
            what = f"left out {columns} that {others[0]} lacks, where the two are compared"
        remark = Note(f"{what}: {listing(extra, 12)}. ", _RENAME, " matches names that differ.")
        notes.append(Note(remark, kind="unshared columns", subject=listing(names, quoted=False)))
    return notes


def _nothing_usable(owners: list[str], names: list[str], aside: dict[str, str]) -> InputError:
    found = listing((f"{name!r} is {_REASONS[aside[name]]}" for name in names), quoted=False)
    return InputError(
        f"{listing(owners, quoted=False)}: no shared column can serve as a feature ({found}). "
        "Use one all the same with ",
        Option("keep"),
        ", or embed free text with ",
        _TEXT,
        ".",
    )


def _read_pooled(name: str, parts: list[Any], style: CellFormat) -> tuple[ParsedColumn, list[str]]:
    """Read a column over the rows of all ``parts``, each of which may spell it in its own way."""
    long_ids = _merges_integers(parts)
    if not long_ids and all(is_numeric(part.dtype) for part in parts):
        return read_column(pd.Series(np.concatenate(parts, dtype=float), copy=False), style), []
    series = [pd.Series(part).reset_index(drop=True) for part in parts]
    if long_ids:
        return read_column(_joined(series), style, "words"), []
    flags = _as_flags(name, series, style)
    if flags:
        return flags
    pooled = read_column(_joined(series), style)
    alike = len({str(part.dtype) for part in series}) == 1
    if len(series) == 1 or (alike and not _needs_a_closer_look(pooled, series[0])):
        return pooled, []
    readings = _read_each(series, style)
    forms = {r.form for r in readings if r.values.count()}
    if forms == {"number"}:
        return _as_numbers(name, readings)
    if forms == {"date"}:
        return _concatenated(readings, "date"), []
    if forms == {"date", "number"}:
        return _as_dates(name, readings) or (pooled, [_clash(name, "dates", "numbers")])
    if any(reading.code_sign for reading in readings):
        return _as_codes(series, readings, style), []
    if pooled.form == "words" and len(forms) > 1 and "words" in forms and _disjoint(series):
        return pooled, [_clash(name, "words", f"{min(forms - {'words'})}s")]
    return pooled, []


def _merges_integers(parts: list[Any]) -> bool:
    """Return whether distinct whole numbers are too long to be distinct floats."""
    if any(part.dtype.kind not in "iu" for part in parts):
        return False
    floats = pd.concat([pd.Series(part).astype(float) for part in parts])
    if not floats.abs().max() > EXACT_INTEGERS:
        return False
    exact = pd.concat([pd.Series(part, dtype=object) for part in parts])
    return bool(exact.nunique() > floats.nunique())


def _joined(series: list[pd.Series[Any]]) -> pd.Series[Any]:
    if len({str(part.dtype) for part in series}) == 1 and series[0].dtype != "category":
        return pd.concat(series, ignore_index=True)
    text = pd.concat([as_text(part) for part in series], ignore_index=True)
    return text.astype("category") if any(part.dtype == "category" for part in series) else text


def _needs_a_closer_look(pooled: ParsedColumn, first: pd.Series[Any]) -> bool:
    """Return whether tables of one dtype could still differ in their spelling."""
    if first.dtype.kind != "O":
        return False
    if pooled.form != "words":
        return bool(pooled.remarks or pooled.lost)
    ends = pd.concat([pooled.values.iloc[:_SAMPLE], pooled.values.iloc[-_SAMPLE:]])
    return bool(ends.str.match(r"\W?\d").any())


def _as_flags(
    name: str, series: list[pd.Series[Any]], style: CellFormat
) -> tuple[ParsedColumn, list[str]] | None:
    """Read Yes/No, Y/N, t/f and 0/1 as one flag, if more than one such pair is in use."""
    seen: set[str] = set()
    for rows in (slice(_SAMPLE), slice(None)):
        for part in series:
            cells = trim(as_text(part.iloc[rows].drop_duplicates()))
            keys = {value_key(cell) for cell in cells if cell not in style.missing}
            # Single letters of several pairs, such as f, n and y, are categories.
            spelled = any(len(key) > 1 for key in keys)
            if not keys <= FLAGS.keys() or not (spelled or flag_pair(keys)):
                return None
            seen |= keys
    if flag_pair(seen):
        return None
    yes, no = (listing(sorted(key for key in seen if FLAGS[key] == side)) for side in (1, 0))
    sides = ", and ".join(f"{words} as {k}" for words, k in ((yes, 1), (no, 0)) if words)
    note = Note(f"Column {quote(name)}: read {sides}.", kind="converted")
    return read_column(_joined(series), style, "boolean"), [note]


def _read_each(series: list[pd.Series[Any]], style: CellFormat) -> list[ParsedColumn]:
    """Read each table's cells alone, letting the others settle what they leave in doubt."""
    readings = [read_column(part, style) for part in series]
    shown = conventions(readings)
    return [
        read_column(part, style.settled(own.form, shown[own.form]))
        if own.ambiguous and own.form in shown
        else own
        for part, own in zip(series, readings, strict=True)
    ]


def conventions(readings: Iterable[ParsedColumn]) -> dict[Form, str]:
    """Return the decimal mark and the date order on which all columns that show one agree."""
    shown: dict[Form, set[str]] = {}
    for reading in readings:
        if reading.shown:
            shown.setdefault(reading.form, set()).add(reading.shown)
    return {form: found.pop() for form, found in shown.items() if len(found) == 1}


def _concatenated(
    readings: list[ParsedColumn], form: Form, unit: str | None = None
) -> ParsedColumn:
    """Join readings of one form. Those of another are of empty columns."""
    values = [r.values if r.form == form else pd.Series(np.nan, r.values.index) for r in readings]
    lost = sum((Counter(reading.lost) for reading in readings), Counter[str]())
    shown = conventions(readings).get(form)
    unsure = next((reading for reading in readings if reading.ambiguous), readings[0])
    joined = pd.concat(values, ignore_index=True)
    return ParsedColumn(form, joined, lost, shown, unsure.ambiguous, unsure.assumed, unit=unit)


def _as_numbers(name: str, readings: list[ParsedColumn]) -> tuple[ParsedColumn, list[str]]:
    unit = next((reading.unit for reading in readings if reading.unit), None)
    readings = [in_unit(reading, unit or "") or reading for reading in readings]
    clash = unit_notes(name, readings)
    if clash:
        return _concatenated(readings, "number"), [_about_column(name, clash[0])]
    if fraction_tables(readings):
        readings = [replace(r, values=r.values / 100) if r.unit else r for r in readings]
        text = f"Column {quote(name)} has percentages and fractions; 47% was read as 0.47."
        return _concatenated(readings, "number", FRACTION), [Note(text, kind="converted")]
    return _concatenated(readings, "number", unit), []


def unit_notes(name: str, readings: list[ParsedColumn]) -> list[str]:
    """Return a note if tables give a column in different units."""
    units = {unit_key(r.unit): r.unit for r in readings if r.unit}
    if len(units) < 2:
        return []
    text = f"column {quote(name)} is in {listing(units.values())} in different tables"
    return [Note(text, ", and was not converted. Use one unit.", kind="other units")]


def fraction_tables(readings: list[ParsedColumn]) -> list[int]:
    """Return the positions of the readings that give as fractions what others give in percent."""
    sizes = [
        typical_size(r.values.to_numpy(float, na_value=np.nan)) if r.form == "number" else 0
        for r in readings
    ]
    percent = [size for size, r in zip(sizes, readings, strict=True) if r.unit == PERCENT]
    return [
        k
        for k, reading in enumerate(readings)
        if percent and not reading.unit and are_fractions(sizes[k], float(np.median(percent)))
    ]


def _as_dates(name: str, readings: list[ParsedColumn]) -> tuple[ParsedColumn, list[str]] | None:
    dates = pd.concat([reading.values for reading in readings if reading.form == "date"])
    converted, example = [], 0.0
    for reading in readings:
        if reading.form == "number" and reading.values.count():
            days = pd.Series(days_from_numbers(reading.values.to_numpy()))
            near = dates.min() - _NEAR_DAYS <= days.dropna().median() <= dates.max() + _NEAR_DAYS
            if not near or days.count() < _DATE_SHARE * reading.values.count():
                return None
            example = reading.values[days.first_valid_index()]
            lost = Counter(f"{number:g}" for number in reading.values[days.isna()].dropna())
            reading = ParsedColumn("date", days, reading.lost | lost)
        converted.append(reading)
    note = f"Column {quote(name)} holds dates, so numbers such as {example:.0f} were read as dates."
    return _concatenated(converted, "date"), [Note(note, kind="converted")]


def _as_codes(
    series: list[pd.Series[Any]], readings: list[ParsedColumn], style: CellFormat
) -> ParsedColumn:
    """Give back to numbers the zeros that the same codes have in other tables."""
    codes = list(pd.concat([r.values for r in readings if r.code_sign]).dropna().unique())
    texts = [trim(as_text(part)) for part in series]
    for k, (text, reading) in enumerate(zip(texts, readings, strict=True)):
        if not reading.code_sign:
            found = match_values(text.unique().tolist(), codes)
            texts[k] = text.map({cell: codes[place] for cell, place in found.items()}).fillna(text)
    return read_column(pd.concat(texts, ignore_index=True), style, "words")


def _disjoint(series: list[pd.Series[Any]]) -> bool:
    return not set.intersection(
        *({value_key(v) for v in part.dropna().unique()} for part in series)
    )


def _clash(name: str, one: str, other: str) -> str:
    return Note(
        f"Column {quote(name)} holds {one} in one table and {other} in another, which do not "
        "match. Write it in one way.",
        kind="other spellings",
    )
