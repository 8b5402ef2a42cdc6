"""A function to minimise, with its bounds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksim._base import Floats, InputError


class Objective:
    """A function to minimise inside a box.

    Parameters
    ----------
    function : callable
        Takes a point and returns its cost. NaN, infinity or None marks a failed evaluation,
        which ranks last. An exception ends the search.
    bounds : array of shape (dimensions, 2)
        The lowest and highest value of each coordinate. Objectives exchange coordinates by
        position, as fractions of their own bounds, so list matching coordinates in the same order.
    name : str
        What results and messages call this objective.
    vectorised : bool
        Whether ``function`` takes a matrix with a point in each row, and returns all their costs.

    Examples
    --------
    >>> Objective(lambda x: (x**2).sum(), [(-5, 5)] * 3, "bowl")
    Objective('bowl', dimensions=3)
    """

    def __init__(
        self,
        function: Callable[[Floats], Any],
        bounds: ArrayLike,
        name: str = "objective",
        *,
        vectorised: bool = False,
    ) -> None:
        self.function, self.name, self.vectorised = function, str(name), vectorised
        if not callable(function):
            raise InputError(f"{name}: function must be callable; got {type(function).__name__}.")
        pairs = (
            f"{name}: bounds must hold a (low, high) pair for each dimension, like [(-5, 5)] * 3"
        )
        try:
            self.bounds: Floats = np.array(bounds, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{pairs} ({error}).") from error
        if self.bounds.ndim != 2 or self.bounds.shape[1] != 2 or not self.bounds.size:
            raise InputError(f"{pairs}; got shape {self.bounds.shape}.")
        sound = np.isfinite(self.bounds).all(axis=1) & (self.bounds[:, 0] <= self.bounds[:, 1])
        if not sound.all():
            raise InputError(
                f"{name}: bounds must be finite, the lower first; dimension {sound.argmin()} "
                f"has {self.bounds[sound.argmin()].tolist()}."
            )

    def __repr__(self) -> str:
        return f"Objective({self.name!r}, dimensions={len(self.bounds)})"


def decode(objective: Objective, genes: Floats) -> Floats:
    """Rescale the leading genes from [0, 1] to the objective's box."""
    low, high = objective.bounds.T
    leading = genes[..., : len(low)]
    points: Floats = np.minimum(np.maximum(low * (1 - leading) + high * leading, low), high)
    return points


def evaluate(objective: Objective, genes: Floats) -> Floats:
    """Return the cost of each row of genes, or infinity where the evaluation failed."""
    points, function = decode(objective, genes), objective.function
    returned = function(points) if objective.vectorised else [function(x) for x in points]
    wanted = "one number for each row" if objective.vectorised else "one number"
    try:
        costs = np.array(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{objective.name}: the function must return {wanted} ({error})."
        ) from error
    if costs.shape not in ((len(points),), (len(points), 1)):
        raise InputError(
            f"{objective.name}: the function must return {wanted}; {len(points)} points gave "
            f"shape {costs.shape}. Check it against vectorised={objective.vectorised}."
        )
    return np.where(np.isfinite(costs), costs, np.inf).ravel()
