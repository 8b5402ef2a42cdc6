"""Combine the tasks' gradients into one direction."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._base import Floats, InputError, Result, check_choice, check_number, check_seed
from tasksim.multitask._gradients import _solvers
from tasksim.multitask._gradients._pair import PAIR_SOLVERS, opposed

#: Each method's argument, and its name in print.
AGGREGATORS = {
    "nash": "Nash",
    "mean": "Mean",
    "mgda": "MGDA",
    "pcgrad": "PCGrad",
    "cagrad": "CAGrad",
    "upgrad": "UPGrad",
}
#: A gradient this much shorter than the longest counts as zero; its square would underflow.
_NEGLIGIBLE = 1e-70


@dataclass(frozen=True, eq=False)
class Aggregation(Result):
    """The result of :func:`aggregate`.

    Attributes
    ----------
    direction : ndarray of shape (parameters,)
        Subtract a multiple of it from the parameters, as you would a gradient.
    weights : ndarray of shape (tasks,)
        ``direction`` is ``weights @ gradients``.
    cosines : ndarray of shape (tasks, tasks)
        Between the gradients; negative where two tasks conflict, 0 for a zero gradient.
    stationary : bool
        No direction lowers every loss: the point is Pareto-stationary. MGDA and CAGrad say so
        as soon as one gradient is zero; the other methods go on with the remaining tasks.
    method : str
        The method that was used.
    relative_lengths : ndarray of shape (tasks,)
        Each gradient's length, as a share of the longest.

    Notes
    -----
    ``plot()`` draws two gradients and the direction as arrows. For any other number of tasks it
    draws ``cosines``.

    Examples
    --------
    >>> aggregate([[3.0, 0.0], [0.0, 4.0]]).to_frame().round(2)
          weight  relative_length
    task
    0       0.33             0.75
    1       0.25             1.00
    """

    _figure = "aggregation_figure"

    direction: Floats = field(repr=False)
    weights: Floats
    cosines: Floats = field(repr=False)
    stationary: bool
    method: str = field(repr=False)
    relative_lengths: Floats = field(repr=False)

    @property
    def notes(self) -> tuple[str, ...]:
        """Says so if the point is Pareto-stationary."""
        note = "No step lowers every task's loss: the point is Pareto-stationary."
        return (note,) if self.stationary else ()

    def to_frame(self) -> pd.DataFrame:
        """Return each task's ``weight`` and its gradient's ``relative_length``."""
        columns = {"weight": self.weights, "relative_length": self.relative_lengths}
        return pd.DataFrame(columns).rename_axis("task")

    def _fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def _summary(self) -> str:
        return f"{AGGREGATORS[self.method]}: the weight of each task's gradient."


def aggregate(
    gradients: ArrayLike, method: str = "nash", *, max_norm: float | None = None, seed: int = 0
) -> Aggregation:
    """Find one descent direction for parameters that several tasks share.

    Parameters
    ----------
    gradients : array of shape (tasks, parameters)
        Each task's gradient, flattened into a row.
    method : {"nash", "mean", "mgda", "pcgrad", "cagrad", "upgrad"}
        Nash maximises the product of the tasks' gains, whatever the scale of their losses. Its
        direction's squared length is the number of non-zero gradients, or zero if no direction
        helps them all.
    max_norm : float or None
        Shorten the direction, and the weights with it, to at most this length. Other
        implementations of Nash's method clip at 1.
    seed : int
        Seeds the order in which PCGrad visits three or more tasks.

    Returns
    -------
    Aggregation
        The ``direction``, and the weight of each gradient in it.

    Notes
    -----
    Gradients count as opposed if a mixture of their unit vectors is shorter than 10⁻⁶. The
    result is then ``stationary``, as it is when all gradients are zero.

    References
    ----------
    .. [1] Navon et al., "Multi-task learning as a bargaining game", ICML 2022.
    .. [2] Désidéri, "Multiple-gradient descent algorithm (MGDA) for multiobjective optimization",
       Comptes Rendus Mathématique, 2012.
    .. [3] Yu et al., "Gradient surgery for multi-task learning", arXiv:2001.06782, 2020.
    .. [4] Liu et al., "Conflict-averse gradient descent for multi-task learning",
       arXiv:2110.14048, 2021.
    .. [5] Quinton and Rey, "Jacobian descent for multi-objective optimization", 2024.

    Examples
    --------
    >>> aggregate([[3.0, 0.0], [0.0, 400.0]]).direction
    array([1., 1.])
    >>> aggregate([[1.0, 2.0], [-2.0, -4.0]])
    Aggregation(weights=array([0., 0.]), stationary=True)
    """
    check_choice("method", method, AGGREGATORS)
    if max_norm is not None and check_number("max_norm", max_norm) <= 0:
        raise InputError(f"max_norm must be positive, or None for no limit; got {max_norm!r}.")
    return combine(_check_gradients(gradients), method, check_seed(seed), max_norm)


def combine(
    gradients: Floats, method: str, seed: int, max_norm: float | None = None
) -> Aggregation:
    """Do the work of :func:`aggregate` on checked arguments."""
    scale = max(gradients.max(), -gradients.min(), np.finfo(float).tiny / _NEGLIGIBLE)
    scaled = gradients / scale
    products = scaled @ scaled.T
    lengths = np.sqrt(products.diagonal())
    live = lengths > _NEGLIGIBLE
    inverse = live / np.maximum(lengths, _NEGLIGIBLE)
    cosines = np.clip(products * np.outer(inverse, inverse), -1, 1)

    weights = np.full(len(live), {"mean": 1 / len(live), "pcgrad": 1.0}.get(method, 0.0))
    stationary = True
    if live.all() or (live.any() and method not in ("mgda", "cagrad")):
        found, stationary = _solve(method, lengths[live], cosines[live][:, live], seed)
        weights[live] = found * live.mean() if method in ("mean", "upgrad") else found
    elif method == "mgda":
        weights = ~live / (~live).sum()
    if method == "nash":  # the one method whose direction does not grow with the gradients
        weights /= scale
    direction = weights @ gradients
    if max_norm is not None and (longest := np.abs(direction).max()):
        length = longest * np.linalg.norm(direction / longest)
        if length > max_norm:
            direction, weights = direction * (max_norm / length), weights * (max_norm / length)
    relative_lengths = lengths / (lengths.max() or 1)
    return Aggregation(direction, weights, cosines, stationary, method, relative_lengths)


def _solve(method: str, lengths: Floats, cosines: Floats, seed: int) -> tuple[Floats, bool]:
    """Return the weights of non-zero gradients, and whether they are Pareto-stationary."""
    if len(lengths) == 2:
        cosine = float(cosines[0, 1])
        return np.array(PAIR_SOLVERS[method](lengths[0], lengths[1], cosine)), opposed(cosine)
    units = _solvers.unit_vectors(cosines)
    stationary = _solvers.is_stationary(units)
    match method:
        case "nash":
            weights = np.zeros(len(units)) if stationary else _solvers.nash(units, lengths)
        case "mgda":
            weights = _solvers.mgda(units, lengths)
        case "pcgrad":
            weights = _solvers.pcgrad(units, lengths, np.random.default_rng(seed))
        case "cagrad":
            weights = _solvers.cagrad(units, lengths)
        case "upgrad":
            weights = _solvers.upgrad(units, lengths)
        case _:
            weights = np.full(len(units), 1 / len(units))
    return weights, stationary


def _check_gradients(gradients: ArrayLike) -> Floats:
    shape = (
        "gradients must be real numbers, with a row for each task and a column for each parameter"
    )
    try:
        array = np.asarray(gradients).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{shape}, with rows of one length ({error}).") from error
    if array.ndim != 2 or not array.size:
        raise InputError(f"{shape}; got shape {array.shape}. Flatten each gradient and stack them.")
    if not (finite := np.isfinite(array).all(axis=1)).all():
        raise InputError(
            f"The gradient of task {finite.argmin()} (counting from 0) holds NaN or infinity. "
            "Check that task's loss and data, or lower the learning rate."
        )
    return array
