"""The one exception that bad input raises, and checks that word it consistently."""

from __future__ import annotations

import importlib
import math
from collections.abc import Collection
from numbers import Integral, Real
from types import ModuleType

from tasksim._base._notes import Note


class InputError(ValueError):
    """Input was refused. The message names the input, the cause and the remedy.

    Parameters
    ----------
    *parts : object
        Joined into the message. A part can name an option, which the command and the
        dashboard then word in their own way.

    Examples
    --------
    >>> import tasksim
    >>> try:
    ...     tasksim.distributions.checkerboard(0)
    ... except tasksim.InputError as error:
    ...     print(error)
    k must be a whole number from 1 to 100; got 0.
    """

    def __init__(self, *parts: object) -> None:
        super().__init__(Note(*parts))


def check_integer(name: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """Return ``value`` if it is a whole number within the inclusive bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= minimum and (maximum is None or number <= maximum):
            return number
    bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
    raise InputError(f"{name} must be a whole number {bounds}; got {value!r}.")


def check_number(
    name: str, value: object, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """Return ``value`` if it is a finite number within the inclusive bounds."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and minimum <= number <= maximum:
            return number
    bounds = ""
    if math.isfinite(minimum):
        bounds += f", at least {minimum:g}"
    if math.isfinite(maximum):
        bounds += f", at most {maximum:g}"
    raise InputError(f"{name} must be a finite number{bounds}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the package {module!r}, which could not be imported ({error}). "
            f'In the tasksim folder, run: pip install ".[{extra}]"'
        ) from error
