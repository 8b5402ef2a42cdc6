"""The answer to one question, and the level at which a difference is reported."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import amount

#: A difference is reported below this p-value, which keeps false alarms safely under 5%.
LEVEL = 0.03
#: A difference "could have been missed" if it would be found less often than this.
POWER = 0.8


@dataclass(frozen=True)
class Finding:
    """The answer to one of the three questions of :func:`tasksim.differences`.

    Attributes
    ----------
    sentence : str
        The answer in words, or why there is none.
    p_value : float or None
        The chance of evidence this strong if there were no difference, allowing for all the
        columns and regions that were tried. None if the question could not be tested.
    size : float or None
        How large the difference is; :class:`Differences` defines it for each question.
    detectable : float or None
        The smallest difference that would be found four times in five. It is a difference of
        shares, or for a numeric outcome a number of standard deviations.

    Examples
    --------
    >>> Finding("The class shares differ.", p_value=0.001, size=0.2).differs
    True
    """

    sentence: str
    p_value: float | None = None
    size: float | None = None
    detectable: float | None = None

    @property
    def tested(self) -> bool:
        """Whether the tables allowed a test."""
        return self.p_value is not None

    @property
    def differs(self) -> bool:
        """Whether a difference was found, which is when the p-value is below 0.03."""
        return self.p_value is not None and bool(self.p_value < LEVEL)

    @property
    def verdict(self) -> str:
        """One of "different", "no difference found" and "not tested"."""
        if not self.tested:
            return "not tested"
        return "different" if self.differs else "no difference found"


def detectable(standard_error: float, tests: float = 1, freedom: int = 1) -> float:
    """Return the difference that one of so many chi-squared tests finds with the usual power."""
    critical = np.sqrt(special.chdtri(freedom, LEVEL / tests))
    return float(standard_error * (critical + special.ndtri(POWER)))


def points(share: float) -> str:
    """Write a difference of shares, such as "12 points"."""
    number = max(1, round(100 * share))
    return f"{number} point{'s' * (number != 1)}"


def percent(share: float) -> str:
    """Write a share without rounding a rare thing to 0% or a common one to 100%."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.03 else f"{share:.0%}"


def amounts(*values: float) -> list[str]:
    """Write numbers with three significant digits, or as many more as tell them apart."""
    for digits in range(3, 10):
        texts = [amount(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts
