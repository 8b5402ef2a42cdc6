"""Checks of what users give the optimiser."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Floats, InputError, Option, check_number
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._separable import check_task_matrix, correlation, find_tasks

#: The correlation between tasks that is assumed until evaluations say otherwise.
_USUAL_CORRELATION = 0.8
#: A larger value counts as a failure, because its square could overflow.
_LARGEST_VALUE = 1e150


def read_outcome(value: Any) -> tuple[float, str]:
    """Return the value and no error, or NaN and what went wrong."""
    if isinstance(value, Exception):
        return np.nan, f"{type(value).__name__}: {value}"
    if value is None or value is pd.NA:
        return np.nan, "no value"
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(
            f"value must be one number, or None if it failed; got {value!r}."
        ) from None
    return (number, "") if abs(number) < _LARGEST_VALUE else (np.nan, f"the value was {number}")


def check_names(tasks: Iterable[Hashable]) -> list[Hashable]:
    single = isinstance(tasks, str) or not isinstance(tasks, Iterable)
    names = [] if single else list(tasks)
    if not names or len(set(map(str, names))) < len(names) or any(name is None for name in names):
        raise InputError(
            f"tasks must be a list of distinct names, the target first; got {tasks!r}."
        )
    return names


def check_costs(costs: Any, tasks: list[Hashable], mode: str) -> Floats:
    if costs is None:
        if mode == "cost_aware":
            raise InputError(
                Option("mode", "cost_aware"), " needs costs: what each task takes to evaluate."
            )
        return np.ones(len(tasks))
    if isinstance(costs, Mapping | pd.Series):
        given = dict(costs.items())
        costs = [list(given.values())[found] for found in find_tasks("costs", list(given), tasks)]
    if np.shape(costs) != (len(tasks),):
        raise InputError(f"costs must hold a number for each of {len(tasks)} tasks; got {costs!r}.")
    return np.array([check_number("Each cost", cost, 1e-12) for cost in costs])


def check_prior(prior: Any, tasks: list[Hashable]) -> Floats:
    """Return correlations halfway between the usual ones and ``prior``, if that is a similarity.

    Tasks with unlike labels often still tune alike, so a similarity of 0 must not mean 0 here.
    """
    usual = _USUAL_CORRELATION + (1 - _USUAL_CORRELATION) * np.eye(len(tasks))
    if prior is None:
        return usual
    if isinstance(prior, SimilarityPrior):
        return (usual + check_task_matrix("prior", prior.unsigned, tasks)) / 2
    return correlation(check_task_matrix("prior", prior, tasks))
