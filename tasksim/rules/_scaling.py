"""Take the units out of columns and outcomes, so that no rule depends on them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tasksim._base import Array, Floats
from tasksim._columns import winsorised

#: A column's middle and spread are read from about this many rows.
_SAMPLED_ROWS = 128
#: The usual spread becomes this. Trees cannot split values that lie within 1e-7 of each other.
_SPREAD = 2.0**10
#: Leaves trees room to add values in 32 bits.
_LARGEST = 1e30
#: One scale serves a task if its rows lie within this many of its own spreads of the centre.
_NEAR = 100
#: A value is wild if it lies this many times the range of the other values beyond them.
_WILD = 100
#: Standardised values are multiples of this. They are then the same to the last bit in any
#: units, and their sums are exact, so rounding decides no tie.
_STEP = 2.0**-24


@dataclass(frozen=True, eq=False)
class TreeScale:
    """Shifts and scales columns in 64 bits, so that they survive the 32 in which trees work.

    The centre and the spread come from the quartiles of a column's distinct values. Neither an
    outlier nor a much-repeated code for "unknown" can move those far.
    """

    centre: Floats
    unit: Floats

    @classmethod
    def fit(cls, X: Array) -> TreeScale:
        """Read the scale from some rows."""
        centre, spread = _middle(X[:: 1 + len(X) // _SAMPLED_ROWS])
        flat = spread == 0
        if len(X) >= _SAMPLED_ROWS and flat.any():
            centre[flat], spread[flat] = _middle(X[:, flat])
        return cls(centre, spread / _SPREAD)

    def transform(self, X: Array) -> Array:
        """Return the rows as trees take them."""
        scaled = np.subtract(X, self.centre, dtype=float)
        with np.errstate(over="ignore"):
            scaled /= np.where(self.unit > 0, self.unit, 1)
        out = np.empty(scaled.shape, dtype=np.float32)
        return np.asarray(np.clip(scaled, -_LARGEST, _LARGEST, out=out))

    def restore(self, column: int, value: float) -> float:
        """Return a scaled value in the units of its column."""
        return float(self.centre[column] + value * self.unit[column])

    def serves(self, other: TreeScale) -> bool:
        """Return whether rows whose own scale is ``other`` keep their resolution in this one."""
        distance = np.abs(self.centre - other.centre) / _SPREAD + self.unit
        return bool(np.all((other.unit == 0) | (distance <= _NEAR * other.unit)))


def _middle(X: Array) -> tuple[Floats, Floats]:
    """Return the median of each column's distinct values, and how far the nearer quartile is."""
    values = np.sort(np.asarray(X, dtype=float).T)
    ranks = np.cumsum(np.diff(values, prepend=values[:, :1]) > 0, axis=1)
    last, columns = ranks[:, -1:], np.arange(len(values))
    low, centre, high = (
        values[columns, (ranks >= rank).argmax(axis=1)]
        for rank in (last // 4, last // 2, last - last // 4)
    )
    return centre, np.where(centre > low, np.minimum(centre - low, high - centre), high - centre)


def rounding(scaled: Array) -> Array:
    """Return a bound on how far 32 bits can have moved scaled values from a cut between two.

    With this allowance, a value midway between two source values goes to the lower side of the
    cut in any units.
    """
    return np.asarray((np.abs(scaled) + 2 * _SPREAD) * np.finfo(np.float32).eps)


def usual_range(X: Floats) -> tuple[Floats, Floats]:
    """Return the bounds that cap each column's wild values; infinite where it has none."""
    skipped = min(1 + len(X) // 100, (len(X) - 1) // 2)
    low, high = np.sort(X, axis=0)[[skipped, -1 - skipped]]
    reach = np.where(high > low, _WILD * (high - low), np.inf)
    return (
        np.where(X.min(axis=0) < low - reach, low, -np.inf),
        np.where(X.max(axis=0) > high + reach, high, np.inf),
    )


def standardiser(X: Floats) -> tuple[Floats, Floats]:
    """Return the centre and scale of each column; a constant column gets scale 1."""
    return X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)


class StandardScale:
    """Gives columns mean 0 and variance 1, after capping values that would dwarf the rest."""

    def __init__(self, X: Floats) -> None:
        self._range = usual_range(X)
        self._centre, self._scale = standardiser(np.clip(X, *self._range))

    def transform(self, X: Floats) -> Floats:
        """Return the standardised rows."""
        standardised = (np.clip(X, *self._range) - self._centre) / self._scale
        return np.asarray(np.round(standardised / _STEP) * _STEP)


def is_numeric(outcome: Array) -> bool:
    """Return whether an outcome holds quantities (floats) and not class numbers (integers)."""
    return outcome.dtype.kind == "f"


def standard_outcome(outcome: Array) -> Array:
    """Return class numbers as they are, and quantities capped and standardised.

    The result is the same if the quantities are shifted, rescaled or negated.
    """
    if not is_numeric(outcome):
        return outcome
    values = winsorised(outcome.astype(float))
    span = np.ptp(values)
    if not span:
        return np.zeros(len(values))
    values = (values - values.mean()) / span
    steps = np.round(values / values.std() / _STEP)
    return np.asarray(steps * np.sign(steps[np.flatnonzero(steps)[0]]) * _STEP)
