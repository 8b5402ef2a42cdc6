"""What the optimiser hands back: a trial to evaluate, and the best one so far."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Trial:
    """An evaluation that :meth:`BayesianOptimiser.ask` wants made.

    Attributes
    ----------
    task : hashable
        The task to evaluate.
    parameters : dict
        The value of each parameter, by name.

    Examples
    --------
    >>> from tasksim.multitask import BayesianOptimiser
    >>> BayesianOptimiser({"x": (0, 1)}).ask()
    Trial(task='target', parameters={'x': ...})
    """

    task: Hashable
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Best:
    """The best setting that a :class:`BayesianOptimiser` has tried.

    Attributes
    ----------
    parameters : dict
        The value of each parameter, by name.
    value : float
        The target's value there or, in "average" mode, the mean over tasks.
    measured : bool
        False if that mean includes predictions for tasks that were not evaluated there.

    Examples
    --------
    >>> from tasksim.multitask import BayesianOptimiser
    >>> optimiser = BayesianOptimiser({"x": (0, 1)})
    >>> optimiser.tell({"x": 0.5}, 3)
    >>> optimiser.best
    Best(parameters={'x': 0.5}, value=3.0, measured=True)
    """

    parameters: dict[str, Any]
    value: float
    measured: bool
