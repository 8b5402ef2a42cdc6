"""Labels of any type as classes: which are missing, and which are spellings of one class."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, InputError, Integers, count, listing
from tasksim._columns._spelling import match_values, value_key

MOST_CLASSES = 1000
_MANY_CLASSES = 20


@dataclass(frozen=True)
class Labels:
    """Sorted classes and each row's position among them, -1 where it has no label."""

    classes: Array
    codes: Integers
    merged: tuple[str, ...] = ()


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
        if (key := value_key(values[index])) not in ("", "?") and values[index] is not None:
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
    merged = tuple(" = ".join(map(repr, group[:4])) for group in spellings if len(group) > 1)
    classes = classes[order].astype(y.dtype) if y.dtype.kind == "U" else classes[order]
    return Labels(classes, lookup[codes], merged)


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


def merged_note(labels: Labels) -> list[str]:
    """Return a note if spellings were merged, else nothing."""
    if not labels.merged:
        return []
    return [f"read spellings of a label as one class: {listing(labels.merged, quoted=False)}."]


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
    notes = merged_note(labels)
    if rows < len(labels.codes):
        notes.append(f"left out {count(len(labels.codes) - rows, 'row')} with no label.")
    if number > 5 * _MANY_CLASSES:
        notes.append(f"the label has {number:,} classes. Check that it is the right column.")
    if number > 1 and len(single := labels.classes[counts == 1]):
        subject = "class {} has" if len(single) == 1 else "classes {} have"
        notes.append(f"{subject.format(listing(single))} one row only, too few to learn from.")
    return notes
