"""Parameters to tune, and their map to the unit cube."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksim._base import Floats, InputError, check_number

#: The history has a column for each parameter beside these.
RESERVED_NAMES = ("task", "value", "cost", "error")


@dataclass(frozen=True)
class Real:
    """A continuous parameter for :class:`BayesianOptimiser` to tune.

    Parameters
    ----------
    low, high : float
        The least and the greatest value. Both may be tried.
    log : bool
        Whether to search on a logarithmic scale, which needs ``low`` above 0.

    Examples
    --------
    >>> Real(0.001, 10, log=True)
    Real(low=0.001, high=10, log=True)
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if check_number("low", self.low) >= check_number("high", self.high):
            raise InputError(f"low must be below high; got {self.low!r} and {self.high!r}.")
        if self.log and self.low <= 0:
            raise InputError(f"A logarithmic scale needs low above 0; got {self.low!r}.")

    def _ends(self) -> tuple[float, float]:
        return self.low, self.high

    def _to_unit(self, values: Floats) -> Floats:
        low, high = np.log(self._ends()) if self.log else self._ends()
        return np.asarray(((np.log(values) if self.log else values) - low) / (high - low))

    def _from_unit(self, units: Floats) -> Floats:
        low, high = np.log(self._ends()) if self.log else self._ends()
        values = low + units * (high - low)
        return np.clip(np.exp(values) if self.log else values, self.low, self.high)


@dataclass(frozen=True)
class Integer(Real):
    """A whole-number parameter for :class:`BayesianOptimiser` to tune.

    Parameters
    ----------
    low, high : int
        The least and the greatest value. Both may be tried.
    log : bool
        Whether to search on a logarithmic scale, which needs ``low`` above 0.

    Examples
    --------
    >>> Integer(1, 9)
    Integer(low=1, high=9, log=False)
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low % 1 or self.high % 1:
            raise InputError(f"Integer needs whole bounds; got {self.low!r} and {self.high!r}.")

    def _ends(self) -> tuple[float, float]:
        """Widen the range, so that rounding gives the two end values their full share."""
        return self.low - 0.5, self.high + 0.5

    def _from_unit(self, units: Floats) -> Floats:
        return np.round(super()._from_unit(units))


class Space:
    """Named parameters. A pair of numbers stands for a :class:`Real`."""

    def __init__(self, parameters: Mapping[str, Real | tuple[float, float]]) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("space must map names to parameters, as in {'x': Real(0, 1)}.")
        self.parameters: dict[str, Real] = {}
        for name, given in parameters.items():
            if not isinstance(name, str) or name in RESERVED_NAMES:
                raise InputError(
                    f"A parameter cannot be called {name!r}. Use text other than "
                    f"{', '.join(RESERVED_NAMES)}."
                )
            pair = isinstance(given, tuple | list) and len(given) == 2
            parameter = Real(*given) if pair else given  # type: ignore[misc]
            if not isinstance(parameter, Real):
                raise InputError(
                    f"{name} must be a Real, an Integer or (low, high); got {given!r}."
                )
            self.parameters[name] = parameter

    def __len__(self) -> int:
        return len(self.parameters)

    def check(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return a complete setting within the bounds, as plain numbers in the space's order."""
        if not isinstance(values, Mapping) or set(values) != set(self.parameters):
            raise InputError(
                f"Expected a value for exactly {', '.join(self.parameters)}; got {values!r}."
            )
        checked: dict[str, Any] = {}
        for name, parameter in self.parameters.items():
            value = check_number(name, values[name], parameter.low, parameter.high)
            if isinstance(parameter, Integer) and value % 1:
                raise InputError(f"{name} must be a whole number; got {value!r}.")
            checked[name] = int(value) if isinstance(parameter, Integer) else value
        return checked

    def encode(self, settings: list[dict[str, Any]]) -> Floats:
        """Return the points of checked settings."""
        return np.column_stack(
            [
                parameter._to_unit(np.array([setting[name] for setting in settings], dtype=float))
                for name, parameter in self.parameters.items()
            ]
        )

    def decode(self, point: Floats) -> dict[str, Any]:
        """Return the setting at a point."""
        pairs = zip(self.parameters.items(), point, strict=True)
        return self.check({name: parameter._from_unit(unit) for (name, parameter), unit in pairs})

    def snap(self, points: Floats) -> Floats:
        """Move points to the nearest that can be evaluated."""
        columns = zip(self.parameters.values(), np.clip(points, 0, 1).T, strict=True)
        return np.column_stack([each._to_unit(each._from_unit(units)) for each, units in columns])
