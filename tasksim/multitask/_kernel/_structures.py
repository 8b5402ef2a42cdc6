"""Task matrices of known form, and the grids of them that cross-validation searches."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from tasksim._base import Floats, InputError, Integers, check_number
from tasksim.multitask._kernel._least_squares import Kernel, StackedTasks, feature_basis, moments_of
from tasksim.multitask._prior import group_tasks
from tasksim.multitask._task_matrix import check_task_matrix, correlation, in_task_order

if TYPE_CHECKING:
    from tasksim.multitask._kernel._estimators import KernelModel

STRUCTURES = ("independent", "pooled", "mean", "clustered", "graph", "similarity", "learned")
#: The features through which tasks' rows are compared. A rough distance is enough for a prior.
_EMBEDDING_RANK = 60


@dataclass(frozen=True)
class MatrixGrid:
    """Task matrices indexed by ``axes`` whole numbers. Zeros are moderate; larger shares more."""

    matrix: Callable[..., Floats]
    axes: int = 0
    steps: tuple[int, int] = (-4, 5)


def matrix_grid(
    model: KernelModel, rows: StackedTasks, prior: Floats | None, seed: int
) -> MatrixGrid:
    """Return the fixed matrices to search. For "learned" they serve to choose the kernel."""
    structure, count, names = model.structure, rows.count, model.tasks_.tolist()
    if not isinstance(structure, str):
        return _fixed(check_task_matrix("structure", structure, names))
    if structure == "independent" or count == 1:
        return _fixed(np.eye(count))
    if structure == "pooled":
        return _fixed(np.ones((count, count)))
    if structure == "mean":
        return _mean_regularised(count, model.coupling)
    if structure == "graph" and model.graph is not None:
        weights = check_task_matrix("graph", model.graph, names, psd=False)
        return _graph_regularised(weights, model.coupling)
    if structure == "clustered" and model.clusters is not None:
        return _clustered(_given_clusters(model.clusters, names), np.ones(count), model.coupling)
    if structure == "learned" and model.penalty == "auto":
        return _alike_inputs(rows, seed)
    if prior is None:
        return _fixed(np.eye(count))
    if structure == "graph":
        return _graph_regularised(prior, model.coupling)
    if structure == "clustered":
        return _clustered(*_clusters_of(correlation(prior)), model.coupling)
    return _fixed(prior)


def _fixed(A: Floats) -> MatrixGrid:
    return MatrixGrid(lambda: A)


def _mean_regularised(count: int, coupling: Any) -> MatrixGrid:
    """A⁻¹ = I + ρ(I − J)."""

    def matrix(rho: float) -> Floats:
        return np.asarray((np.eye(count) + rho / count) / (1 + rho))

    if coupling is not None:
        return _fixed(matrix(check_number("coupling", coupling, 0)))
    return MatrixGrid(lambda step: matrix(count * 3.0**step), 1)


def _graph_regularised(weights: Floats, coupling: Any) -> MatrixGrid:
    """A⁻¹ = I + ρL, with the signed Laplacian L = diag(|W|1) − W."""
    weights = weights - np.diag(np.diag(weights))
    degrees = np.abs(weights).sum(axis=1)
    values, vectors = np.linalg.eigh(np.diag(degrees) - weights)

    def matrix(rho: float) -> Floats:
        return np.asarray((vectors / (1 + rho * np.maximum(values, 0))) @ vectors.T)

    if coupling is not None:
        return _fixed(matrix(check_number("coupling", coupling, 0)))
    unit = len(weights) / (degrees.mean() or 1)
    return MatrixGrid(lambda step: matrix(unit * 3.0**step), 1)


def _clustered(labels: Integers, signs: Floats, coupling: Any) -> MatrixGrid:
    """A⁻¹ = ε_mean J + ε_between (Π − J) + ε_within (I − Π), for the tasks times their signs."""
    count = len(labels)
    same = labels[:, None] == labels
    within, overall = same / same.sum(axis=1), np.full((count, count), 1 / count)

    def matrix(mean: float, between: float, inside: float) -> Floats:
        A = overall / mean + (within - overall) / between + (np.eye(count) - within) / inside
        return np.asarray(A * np.outer(signs, signs))

    if coupling is None:
        size = count / len(np.unique(labels))
        return MatrixGrid(lambda i, j: matrix(1, 1 + 3.0**j, (1 + 3.0**j) * (1 + size * 3.0**i)), 2)
    if np.ndim(coupling) == 0:
        return _fixed(matrix(1, 1, 1 + check_number("coupling", coupling, 0)))
    if len(coupling) != 3:
        raise InputError(
            f"coupling must be one number or three (mean, between, within); got {coupling!r}."
        )
    return _fixed(matrix(*(check_number("coupling", value, 1e-12) for value in coupling)))


def _given_clusters(clusters: Any, tasks: Sequence[Hashable]) -> Integers:
    """Number the clusters of a mapping from task to cluster, or of one label for each task."""
    labels = np.asarray(in_task_order("clusters", clusters, tasks), dtype=object)
    if labels.shape != (len(tasks),) or not all(isinstance(label, Hashable) for label in labels):
        raise InputError(
            f"clusters must map each of the {len(tasks)} tasks to its cluster, as a dict or as "
            "one label for each task in sorted order of the task ids."
        )
    return np.asarray(pd.factorize(labels, use_na_sentinel=False)[0])


def _clusters_of(similarity: Floats) -> tuple[Integers, Floats]:
    """Group tasks by a signed similarity, and give the signs that make each group agree."""
    labels, signs = group_tasks(similarity), np.ones(len(similarity))
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        leading = np.linalg.eigh(similarity[np.ix_(members, members)])[1][:, -1]
        own = np.where(leading * leading[0] < 0, -1, 1)
        signs[members] = own if own.sum() >= 0 else -own
    return labels, signs


def _alike_inputs(rows: StackedTasks, seed: int) -> MatrixGrid:
    """Couple all tasks, and most of all those whose rows look alike. Labels play no part.

    The distance between two tasks is the maximum mean discrepancy of their rows. As far as
    sampling noise explains the distances, every pair is coupled equally instead.
    """
    X, count = rows.X, rows.count
    kernel = Kernel("rbf", 1 / (float(X.var(axis=0).sum()) or 1), 0)
    basis = feature_basis(kernel, X, _EMBEDDING_RANK, seed)
    sums = moments_of(basis, replace(rows, Y=np.ones((len(X), 1))))
    # Each task's mean feature, and the squared distance that sampling alone puts between two.
    means = sums.cross[:, :, 0] / sums.size[:, None]
    spread = np.einsum("trr->", sums.gram) - sums.size @ (means**2).sum(axis=1)
    noise = 2 * spread / max(len(X) - count, 1) * np.mean(1 / sums.size)
    distances = cdist(means, means, "sqeuclidean")
    typical = max(distances.sum() / (count * (count - 1)), 1e-12)
    signal_share = float(np.clip(1 - noise / typical, 0, 1))
    distances = signal_share * distances / typical + (1 - signal_share) * (1 - np.eye(count))

    def matrix(step: int) -> Floats:
        return np.asarray(0.99 * np.exp(-distances / (0.7 * 2.0**step)) + 0.01 * np.eye(count))

    # Learning adds to this prior, and mostly what all tasks share, so it starts loose.
    return MatrixGrid(matrix, 1, steps=(-2, 0))
