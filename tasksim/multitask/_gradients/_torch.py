"""Gradient bargaining inside a PyTorch training loop."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from tasksim._base import InputError, import_extra
from tasksim.multitask._gradients._aggregate import Aggregation, aggregate

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module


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
    if trainable := [parameter for parameter in distinct if parameter.requires_grad]:
        return trainable
    raise InputError(
        "shared holds no trainable parameter. Unfreeze one; or, if shared is an iterator that "
        "an earlier step used up, pass the module itself."
    )
