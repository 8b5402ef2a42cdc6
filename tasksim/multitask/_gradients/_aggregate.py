"""Combine the tasks' gradients into one direction: as arrays, or in a PyTorch training loop."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg

from tasksim._base import (
    Floats,
    InputError,
    Result,
    check_choice,
    check_number,
    check_seed,
    import_extra,
)
from tasksim.multitask._gradients._solvers import solve_weights
from tasksim.multitask._wording import note

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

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
        return (note("stationary"),) if self.stationary else ()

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
    inverse = np.divide(1, lengths, out=np.zeros(len(live)), where=live)
    cosines = np.clip(products * np.outer(inverse, inverse), -1, 1)

    # A zero gradient adds nothing to the direction. It gets the weight of the method's formula.
    weights, stationary = np.zeros(len(live)), True
    if method == "mean":
        weights += 1 / len(live)
    elif method == "pcgrad":
        weights += 1
    if live.all() or (live.any() and method not in ("mgda", "cagrad")):
        found, stationary = solve_weights(method, lengths[live], cosines[live][:, live], seed)
        weights[live] = found * live.mean() if method in ("mean", "upgrad") else found
    elif method == "mgda":
        weights[~live] = 1 / np.count_nonzero(~live)
    if method == "nash":  # the one method whose direction does not grow with the gradients
        weights /= scale
    direction = weights @ gradients
    if max_norm is not None:
        length = linalg.norm(direction, check_finite=False)  # unlike NumPy's, it cannot overflow
        if length > max_norm:
            direction, weights = direction * (max_norm / length), weights * (max_norm / length)
    relative_lengths = lengths / (lengths.max() or 1)
    return Aggregation(direction, weights, cosines, stationary, method, relative_lengths)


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
    finite = np.isfinite(array).all(axis=1)
    if not finite.all():
        raise InputError(
            f"The gradient of task {finite.argmin()} (counting from 0) holds NaN or infinity. "
            "Check that task's loss and data, or lower the learning rate."
        )
    return array


def backward(
    losses: Iterable[Tensor],
    shared: Module | Iterable[Tensor],
    method: str = "nash",
    *,
    max_norm: float | None = None,
    seed: int = 0,
) -> Aggregation:
    """Call this in place of ``sum(losses).backward()``. It needs the ``torch`` extra.

    The shared parameters' ``.grad`` grows by the aggregated direction. Every other parameter,
    such as a task's head, gets its ordinary gradient. If the call is refused, no ``.grad``
    has changed.

    Parameters
    ----------
    losses : iterable of scalar tensors
        Each task's loss.
    shared : torch.nn.Module or iterable of parameters
        What the tasks bargain over, usually the trunk. Frozen parameters are passed over.
    method, max_norm, seed
        As in :func:`aggregate`. For PCGrad, pass the step's number as ``seed``.

    Returns
    -------
    Aggregation
        The direction that was added to the shared parameters' gradients.

    Notes
    -----
    A call costs one backward pass for each task and one more, and holds every task's gradient on
    the CPU in double precision. Nash's direction does not shrink near an optimum, so let the
    learning rate fall. Gradient scalers and ``DistributedDataParallel`` are not supported.

    References
    ----------
    .. [1] Navon et al., "Multi-task learning as a bargaining game", ICML 2022.

    Examples
    --------
    >>> import torch
    >>> w = torch.zeros(2, requires_grad=True)
    >>> _ = backward([3 * w[0], 400 * w[1]], [w])
    >>> w.grad
    tensor([1., 1.])
    """
    torch = import_extra("torch", "torch", "multitask.backward")
    parameters = _trainable(shared)
    single = getattr(losses, "ndim", None) == 0 or not isinstance(losses, Iterable)
    listed: list[Any] = [losses] if single else list(losses)
    if not listed or not all(
        torch.is_tensor(loss) and loss.numel() == 1 and loss.requires_grad for loss in listed
    ):
        raise InputError(
            "losses must hold a scalar tensor for each task, computed with gradients enabled. "
            "Reduce each loss with .mean(), and call neither .item() nor .detach() on it."
        )

    bounds = np.cumsum([0] + [parameter.numel() for parameter in parameters])
    places = [slice(start, end) for start, end in pairwise(bounds)]
    gradients = np.zeros((len(listed), bounds[-1]))
    used = set()
    for row, loss in zip(gradients, listed, strict=True):
        parts = torch.autograd.grad(loss, parameters, retain_graph=True, allow_unused=True)
        for index, part in enumerate(parts):
            if part is not None:
                row[places[index]] = part.to_dense().reshape(-1).cpu().double().numpy()
                used.add(index)
    if not used:
        raise InputError("No loss depends on shared. Pass the trunk that computed the losses.")
    result = aggregate(gradients, method, max_norm=max_norm, seed=seed)

    # One ordinary pass reaches the heads, wherever they are; its shared part is then replaced.
    earlier = [parameter.grad for parameter in parameters]
    for parameter in parameters:
        parameter.grad = None
    torch.autograd.backward(listed)
    for index, (parameter, gradient) in enumerate(zip(parameters, earlier, strict=True)):
        if index in used:
            part = torch.tensor(result.direction[places[index]]).to(parameter).view_as(parameter)
            gradient = part if gradient is None else part + gradient
        parameter.grad = gradient
    return result


def _trainable(shared: Module | Iterable[Tensor]) -> list[Tensor]:
    import torch

    if isinstance(shared, torch.nn.Module):
        shared = shared.parameters()
    listed: Any = (
        [shared] if torch.is_tensor(shared) or not isinstance(shared, Iterable) else shared
    )
    distinct = {id(parameter): parameter for parameter in listed}.values()
    if not all(torch.is_tensor(p) and p.is_leaf and not p.is_complex() for p in distinct):
        raise InputError(
            "shared must be a torch.nn.Module or its real-valued parameters, not its outputs."
        )
    trainable = [parameter for parameter in distinct if parameter.requires_grad]
    if trainable:
        return trainable
    raise InputError(
        "shared holds no trainable parameter. Unfreeze one; or, if shared is an iterator that "
        "an earlier step used up, pass the module itself."
    )
