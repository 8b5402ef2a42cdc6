"""Arguments turned into the plain, bounded, hashable values that a distribution stores."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from tasksim._base import Floats, InputError, check_number

Label: TypeAlias = int | str

#: No coordinate, and no shift, is larger.
LIMIT = 100.0
#: Bounds the table of weights, which has a column for each class.
MOST_CLASSES = 2500


def number(name: str, value: object, minimum: float, maximum: float) -> float:
    """Return a number within bounds, as an int if it is whole, so that it prints plainly."""
    if isinstance(value, Integral) and abs(int(value)) > 2**53:
        raise InputError(f"{name} must be from {minimum:g} to {maximum:g}; got a huge number.")
    checked = check_number(name, value, minimum, maximum)
    return int(checked) if checked.is_integer() else checked


def items(name: str, value: object, fewest: int, most: int) -> tuple[Any, ...]:
    """Return the entries of a list whose length is within bounds."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    count = str(most) if fewest == most else f"{fewest} to {most:,}"
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        raise InputError(f"{name} must be a list of {count} entries; got {reprlib.repr(value)}.")
    entries = tuple(value)
    if not fewest <= len(entries) <= most:
        raise InputError(f"{name} must have {count} entries; got {len(entries):,}.")
    return entries


def point(name: str, value: object) -> tuple[float, ...]:
    """Return an (x, y) pair."""
    return tuple(number(name, entry, -LIMIT, LIMIT) for entry in items(name, value, 2, 2))


def points(lead: str, value: Any, *, rows: int | None = None, columns: int | None = None) -> Floats:
    """Return a table of finite numbers. A refusal opens with ``lead``."""
    wanted = f"{lead} finite numbers of shape ({rows or 'rows'}, {columns or 'dimension'})"
    try:
        X = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}; got {reprlib.repr(value)}.") from error
    if X.ndim != 2 or X.shape != (rows or len(X), columns or X.shape[1] or 1):
        raise InputError(f"{wanted}; got shape {X.shape}.")
    if not np.isfinite(X).all():
        raise InputError(f"{wanted}; got NaN or infinity.")
    return X


def positives(name: str, value: object, count: int) -> tuple[float, ...]:
    """Return ``count`` positive weights."""
    return tuple(number(name, entry, 1e-12, 1e12) for entry in items(name, value, count, count))


def text(name: str, value: object) -> str:
    """Return a short line of text."""
    if isinstance(value, str) and 0 < len(value) <= 80 and value.isprintable():
        return str(value)
    raise InputError(f"{name} must be 1 to 80 printable characters; got {reprlib.repr(value)}.")


def labels(
    name: str, value: object, fewest: int, most: int, most_classes: int = MOST_CLASSES
) -> tuple[Label, ...]:
    """Return labels that are all whole numbers or all text."""
    entries = items(name, value, fewest, most)
    checked: tuple[Label, ...]
    if all(isinstance(entry, str) for entry in entries):
        checked = tuple(text(f"Each of {name}", entry) for entry in entries)
    elif all(isinstance(entry, Integral) and abs(int(entry)) < 2**31 for entry in entries):
        checked = tuple(int(entry) for entry in entries)
    else:
        raise InputError(
            f"{name} must be all whole numbers or all text; got {reprlib.repr(entries)}."
        )
    found = len(set(checked))
    if found > most_classes:
        raise InputError(f"{name} may hold at most {most_classes} classes; got {found:,}.")
    return checked
