"""The task matrix A, which says how two tasks covary, and the kernel k(x, x′) A[s, t].

Kernel learning and the Gaussian process share this algebra, and all methods these checks.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from tasksim._base import Floats, InputError, Integers, listing

#: Asymmetry and negative eigenvalues up to this share of the largest entry count as rounding.
_ROUNDING = 1e-8


def matern(distance: Floats) -> Floats:
    """Return the Matérn 5/2 kernel at distances measured in length scales."""
    r = np.sqrt(5) * distance
    return np.asarray((1 + r + r * r / 3) * np.exp(-r))


def joint_kernel(K: Floats, A: Floats, rows: Integers, columns: Integers) -> Floats:
    """Return K ∘ A[s, t], given the tasks of K's rows and of its columns."""
    joint = A[:, columns].take(rows, axis=0)
    joint *= K
    return joint


def factorise(
    K: Floats, A: Floats, tasks: Integers, noise: Floats, extra: Floats | None = None
) -> Floats:
    """Return the lower Cholesky factor of K ∘ A[t, t] + diag(noise) + ``extra``."""
    joint = joint_kernel(K, A, tasks, tasks)
    if extra is not None:
        joint += extra
    joint.flat[:: len(joint) + 1] += noise
    # The transpose is the same matrix in the memory order that LAPACK can overwrite.
    return linalg.cholesky(joint.T, lower=True, overwrite_a=True, check_finite=False)


def solve(factor: Floats, values: Floats) -> Floats:
    """Solve the system that :func:`factorise` factorised."""
    return np.asarray(linalg.cho_solve((factor, True), values, check_finite=False))


def spectral(matrix: Floats, function: Callable[[Floats], Floats]) -> Floats:
    """Apply ``function`` to a symmetric matrix's eigenvalues, negative ones clipped to zero."""
    values, vectors = np.linalg.eigh(matrix)
    result = (vectors * function(np.maximum(values, 0))) @ vectors.T
    return np.asarray((result + result.T) / 2)


def correlation(A: Floats) -> Floats:
    """Rescale a PSD matrix to a unit diagonal. A task without variance is like no other."""
    scale = np.sqrt(np.maximum(np.diag(A), np.finfo(float).tiny))
    result = np.clip(A / scale[:, None] / scale, -1, 1)
    np.fill_diagonal(result, 1)
    return np.asarray(result)


def check_task_matrix(
    name: str, matrix: Any, tasks: Sequence[Hashable], *, psd: bool = True
) -> Floats:
    """Return a symmetric matrix in the order of ``tasks``. A frame is matched by its labels."""
    if isinstance(matrix, pd.DataFrame):
        matrix = matrix.iloc[
            _find_tasks(name, matrix.index, tasks), _find_tasks(name, matrix.columns, tasks)
        ]
    try:
        values = np.array(matrix, dtype=float)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be a square matrix of numbers, with a row for each task."
        ) from None
    if values.shape != (len(tasks), len(tasks)):
        raise InputError(
            f"{name} must have a row and a column for each of the {len(tasks)} tasks; got shape "
            f"{values.shape}. A DataFrame labelled with the tasks may hold more than are used."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds NaN or infinity. Put 0 where two tasks are unrelated.")
    tolerance = _ROUNDING * np.abs(values).max()
    if np.abs(values - values.T).max() > tolerance:
        raise InputError(
            f"{name} is not symmetric. Average it with its transpose, or turn similarities "
            "into a valid matrix with multitask.similarity_prior(tasks)."
        )
    values = (values + values.T) / 2
    if not psd:
        return np.asarray(values)
    lowest = np.linalg.eigvalsh(values)[0]
    if lowest < -tolerance * len(values):
        raise InputError(
            f"{name} is not positive semi-definite (PSD): its smallest eigenvalue is "
            f"{lowest:.3g}. Add that much to its diagonal, or use "
            "multitask.similarity_prior(tasks), which repairs the matrix."
        )
    if not values.any():
        raise InputError(f"{name} is all zeros. Use the identity for unrelated tasks.")
    return np.asarray(values)


def in_task_order(name: str, values: Any, tasks: Sequence[Hashable]) -> Any:
    """Return a mapping's values in the order of ``tasks``, and anything else as it is."""
    if not isinstance(values, Mapping | pd.Series):
        return values
    listed = [value for _, value in values.items()]
    return [listed[position] for position in _find_tasks(name, list(values.keys()), tasks)]


def _find_tasks(
    name: str, labels: Sequence[Any] | pd.Index, tasks: Sequence[Hashable]
) -> list[int]:
    """Return each task's position in ``labels``. Ids match by their text: 1 is also "1"."""
    positions = {str(label): position for position, label in enumerate(labels)}
    if len(positions) < len(labels):
        raise InputError(f"{name} names a task twice. Give each task one entry.")
    missing = [task for task in tasks if str(task) not in positions]
    if missing:
        raise InputError(
            f"{name} has no entry for the task {missing[0]!r}; it names {listing(labels)}. "
            "Label it with the same task ids as the rows."
        )
    return [positions[str(task)] for task in tasks]
