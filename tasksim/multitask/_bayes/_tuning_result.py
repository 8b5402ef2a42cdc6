"""What tuning together and alone found, and how much of the difference is evidence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tasksim._base import Result, count
from tasksim.multitask._bayes._trials import Best

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Result):
    """The result of :func:`tune_machine`.

    Attributes
    ----------
    tasks : list of str
        The target, then the tasks that helped it.
    together, alone : Best
        Each search's best setting, and its validation error.
    gain_low, gain_high : float
        A paired 95% interval for the error alone minus the error together. It allows for the
        choice of validation rows, but not for the luck of the searches.
    rows, rows_gained : int
        The validation rows, and how many more of them the setting found together gets right.
    curves : dict of Series
        For "Alone" and "Together", the best error so far, by the cost spent.
    history : DataFrame
        Every evaluation of both searches.
    posterior : DataFrame
        The ``mean`` and ``std`` of the error that the joint search expects, on a grid of settings.
    task_matrix : DataFrame
        The learned correlation of the tasks' errors.
    helpers : DataFrame
        For the tasks most like the target: ``similarity``, its 90% interval ``low`` and
        ``high``, and whether the task was ``used``.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws ``curves``, and ``to_frame()`` returns ``history``.

    Examples
    --------
    >>> from tasksim.multitask import similarity_prior, split_tasks, toy_family, tune_machine
    >>> train, test = split_tasks(toy_family(60)[:2])
    >>> prior = similarity_prior(train)
    >>> tune_machine(train, test, prior, target="0°", mode="warm_start", budget=2).spent
    {'Alone': 2.0, 'Together': 2.0}
    """

    _figure = "tuning_figure"

    tasks: list[str]
    together: Best
    alone: Best
    gain_low: float
    gain_high: float
    rows: int
    rows_gained: int
    curves: dict[str, pd.Series]
    history: pd.DataFrame
    posterior: pd.DataFrame
    task_matrix: pd.DataFrame
    helpers: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Tuning(alone={self.alone.value:.3f}, together={self.together.value:.3f})"

    @property
    def spent(self) -> dict[str, float]:
        """What each search cost. One stops short of the budget if its next step might exceed it."""
        return {name: float(curve.index[-1]) for name, curve in self.curves.items()}

    @property
    def verdict(self) -> str:
        """The finding in a few words. A difference counts only if its interval excludes zero."""
        if self.gain_low > 0 or self.gain_high < 0:
            return f"Tuning together did {'better' if self.gain_low > 0 else 'worse'}"
        return "No clear difference"

    @property
    def evidence(self) -> str:
        """The rows and the interval behind ``verdict``, as a sentence."""
        amount = f"{abs(self.rows_gained):,} {'more' if self.rows_gained > 0 else 'fewer'}"
        return (
            f"Together gets {amount if self.rows_gained else 'as many'} of "
            f"{count(self.rows, 'held-out row')} right; the gain in accuracy is "
            f"{100 * self.gain_low:+z.1f} to {100 * self.gain_high:+z.1f} points "
            f"({CONFIDENCE:.0%} interval)."
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``history``, which has a row for each evaluation."""
        return self.history.copy()

    def _summary(self) -> str:
        return f"{self.verdict}. {self.evidence}"

    def _fields(self) -> dict[str, Any]:
        searches = {"alone": self.alone, "together": self.together}
        return {
            "tasks": self.tasks,
            **{
                name: {**best.parameters, "error": best.value, "spent": self.spent[name.title()]}
                for name, best in searches.items()
            },
            "gain_low": self.gain_low,
            "gain_high": self.gain_high,
            "helpers": self.helpers.reset_index().to_dict("records"),
            "history": self.history.to_dict("records"),
        }
