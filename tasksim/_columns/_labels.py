"""The outcome of each row: labels of any type as classes, or as numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, InputError, Integers, Note, Option, count, listing
from tasksim._columns._cells import read_column
from tasksim._columns._parsed import CellFormat
from tasksim._columns._spelling import match_values, value_key

MOST_CLASSES = 1000
#: Beyond this many values, fractions may be measurements.
_MANY_CLASSES = 20

#: Folds and samples spread the rows of this many quantile bands evenly.
_STRATA = 5
_FEWEST_IN_A_STRATUM = 5
#: A value is extreme if it lies this many times the 10th-to-90th percentile range beyond it.
_EXTREME = 5


@dataclass(frozen=True)
class Labels:
    """Sorted classes, each row's position among them or -1, and the spellings that were merged."""

    classes: Array
    codes: Integers
    merged: str = ""


def as_vector(y: Any, owner: str) -> Array:
    """Return ``y`` as an array of one dimension, without turning numbers into strings."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    exotic = isinstance(y, list | tuple) or not isinstance(getattr(y, "dtype", None), np.dtype)
    try:
        vector = np.asarray(y, dtype=object if exotic else None)
    except (TypeError, ValueError) as error:
        raise InputError(f"{owner}: y must hold one label a row ({error}).") from error
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1:
        got = f"shape {vector.shape}" if vector.ndim else type(y).__name__
        raise InputError(f"{owner}: y must hold one label a row; got {got}.")
    return vector


def read_labels(y: Array, owner: str) -> Labels:
    """Find the classes in ``y``."""
    if y.dtype.kind in "biuf":
        if y.dtype.kind == "f":
            y = np.where(np.isfinite(y), y, np.nan).astype(np.promote_types(y.dtype, np.float32))
        codes, classes = pd.factorize(y, sort=True)
        return Labels(np.asarray(classes), codes)
    try:
        codes, distinct = pd.factorize(y)
    except TypeError as error:
        raise InputError(
            f"{owner}: labels must be words, numbers or booleans, one a row ({error})."
        ) from error
    values = [_plain(value) for value in distinct]
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    groups: dict[str, list[int]] = {}
    # The commonest spelling of a class comes first, and names it.
    for index in sorted(range(len(values)), key=lambda k: (-counts[k], str(values[k]))):
        key = value_key(values[index])
        if key not in ("", "?") and values[index] is not None:
            groups.setdefault(key, []).append(index)

    spellings = [[values[index] for index in group] for group in groups.values()]
    names = [next((v for v in group if not isinstance(v, str)), group[0]) for group in spellings]
    if any(isinstance(name, str) for name in names):
        classes = np.array([str(group[0]).strip() for group in spellings], dtype=object)
    else:
        classes = np.array(names)
        if classes.tolist() != names:  # whole numbers too large for a common dtype
            classes = np.array(names, dtype=object)
    order = np.argsort(classes, kind="stable")
    lookup = np.full(len(values) + 1, -1)
    for position, group in zip(np.argsort(order), groups.values(), strict=True):
        lookup[group] = position
    merged = (" = ".join(map(repr, group[:4])) for group in spellings if len(group) > 1)
    classes = classes[order].astype(y.dtype) if y.dtype.kind == "U" else classes[order]
    return Labels(classes, lookup[codes], listing(merged, quoted=False))


def _plain(value: object) -> object:
    if isinstance(value, np.number | np.bool_ | np.str_ | np.bytes_):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | Real) else str(value)


def matching_classes(labels: Iterable[Any], classes: Iterable[Any]) -> Integers:
    """Return the position in ``classes`` of each label, or -1 where no class has its name.

    Examples
    --------
    >>> matching_classes(["dog", "emu", "cat"], ["cat", "dog"]).tolist()
    [1, -1, 0]
    """
    positions = {name: position for position, name in enumerate(classes)}
    return np.array([positions.get(label, -1) for label in labels], dtype=np.intp)


def spelled_as(labels: pd.Series[Any], classes: list[Any]) -> pd.Series[Any]:
    """Return ``labels`` with the names of those ``classes`` that they spell in another way.

    Examples
    --------
    >>> spelled_as(pd.Series([1, 0, 1]), ["no", "yes"]).tolist()
    ['yes', 'no', 'yes']
    """
    found = match_values(labels.dropna().unique().tolist(), classes)
    changes = {old: classes[k] for old, k in found.items() if old != classes[k]}
    if not changes:
        return labels
    return labels.astype(object).map(lambda v: changes.get(v, v), na_action="ignore")


def all_classes(class_lists: Iterable[Iterable[Any]]) -> list[Any]:
    """Return each class of several tasks once, in order of first appearance."""
    return list(dict.fromkeys(name for classes in class_lists for name in classes))


def check_classes(labels: Labels, owner: str) -> list[str]:
    """Refuse labels that cannot be classes, and return notes on doubtful ones."""
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.classes))
    number, rows = len(counts), int(counts.sum())
    if not number:
        raise InputError(f"{owner}: no row has a label. Choose another label column.")
    measured = labels.classes.dtype.kind == "f" and bool(np.any(labels.classes % 1))
    if number > MOST_CLASSES or (measured and number > max(_MANY_CLASSES, rows / 2)):
        limit = f"the limit is {MOST_CLASSES:,} classes"
        raise InputError(
            f"{owner}: the label takes {number:,} values in {rows:,} rows; "
            f"{limit if number > MOST_CLASSES else 'they are measurements, not classes'}. "
            "Cut a numeric label into a few classes, or choose another label."
        )
    notes = {}
    if labels.merged:
        notes["merged spellings"] = f"read spellings of a label as one class: {labels.merged}."
    if rows < len(labels.codes):
        notes["no label"] = f"left out {count(len(labels.codes) - rows, 'row')} with no label."
    if number > 5 * _MANY_CLASSES:
        notes["many classes"] = (
            f"the label has {number:,} classes. Check that it is the right column."
        )
    single = labels.classes[counts == 1]
    if number > 1 and len(single):
        which = "class {} has" if len(single) == 1 else "classes {} have"
        notes["rare class"] = (
            f"{which.format(listing(single))} one row only, too few to learn from."
        )
    return [Note(text, kind=kind) for kind, text in notes.items()]


def read_numbers(y: Array, owner: str) -> tuple[Floats, list[str]]:
    """Return ``y`` as floats, with NaN where a row has no finite number, and notes."""
    style = CellFormat()
    reading = read_column(pd.Series(y).infer_objects(), style, "number")
    values, strays = reading.values.to_numpy(float), reading.strays(style)
    present = values[np.isfinite(values)]
    if len(present) <= sum(strays.values()):
        found = f"holds {listing(strays, 3)}, not numbers" if strays else "is empty in every row"
        raise InputError(
            f"{owner}: the outcome {found}. Choose another label, or set ",
            Option("outcome", "class"),
            ".",
        )
    notes: list[str] = []
    if len(present) < len(values):
        rows = count(len(values) - len(present), "row")
        such = f", such as {listing(strays, 3)}" if strays else ""
        text = f"left out {rows} whose outcome is not a finite number{such}."
        notes.append(Note(text, kind="no label"))
    extreme = present[present != winsorised(present)]
    if len(extreme):
        shown = listing((f"{value:g}" for value in np.unique(extreme)), 3, quoted=False)
        text = (
            f"the outcome has {count(len(extreme), 'extreme value')} ({shown}). Models learn from "
            "a capped value, but errors count the real one. Check for a typing error or a code."
        )
        notes.append(Note(text, kind="extreme outcomes"))
    return values, notes


def winsorised(values: Floats) -> Floats:
    """Cap extreme values, so that one wild row cannot decide a least-squares fit."""
    low, high = np.quantile(values, [0.1, 0.9])
    reach = _EXTREME * (high - low)
    return np.clip(values, low - reach, high + reach) if reach else values


def strata(values: Floats) -> Integers:
    """Number each row's quantile band from 0. Equal values share a band.

    The bands hold the same rows if the values are shifted, rescaled or negated.
    """
    bands = _STRATA if len(values) >= _STRATA * _FEWEST_IN_A_STRATUM else 1
    doubled_rank = 2 * pd.Series(values).rank().to_numpy() - len(values) - 1
    return np.unique(np.round(doubled_rank * bands / (2 * len(values))), return_inverse=True)[1]
