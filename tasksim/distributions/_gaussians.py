"""Mixtures of Gaussians, each of which has a label."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksim._base import InputError
from tasksim.distributions import _checks as check
from tasksim.distributions._checks import Label
from tasksim.distributions._distribution import Distribution, make
from tasksim.distributions._mixture import Gaussians, Mixture
from tasksim.distributions._model import one_hot

# Tracing the partition takes one grid for each Gaussian and one contour for each pair of classes.
_MOST_GAUSSIANS = 40
_MOST_CLASSES = 10
# The standard deviations that the grid can follow.
_LEAST_SPREAD = 0.02
_MOST_SPREAD = 10.0


def gaussian_xor(spread: float = 0.25) -> Distribution:
    """Return XOR made of four Gaussians at (±0.5, ±0.5).

    Parameters
    ----------
    spread : float
        Their standard deviation, from 0.02 to 10.

    Returns
    -------
    Distribution
        It covers the plane, and its classes overlap.

    Examples
    --------
    >>> gaussian_xor(0.3).sample(100).X.shape
    (100, 2)
    """
    return make("gaussian_xor", "Gaussian XOR", _gaussian_xor, spread=_spread(spread))


def blobs(blobs: Sequence[Sequence[Any]]) -> Distribution:
    """Return round Gaussians of equal weight.

    Parameters
    ----------
    blobs : list of (x, y, spread, label)
        Up to 40, in up to 10 classes. ``spread`` is the standard deviation, from 0.02 to 10,
        and a label is a whole number or text.

    Returns
    -------
    Distribution
        It covers the plane, and its classes overlap.

    Examples
    --------
    >>> blobs([(-0.5, 0, 0.2, 0), (0.5, 0, 0.2, 1)]).n_cells
    2
    """
    given = check.items("blobs", blobs, 1, _MOST_GAUSSIANS)
    rows = [check.items("A blob (x, y, spread, label)", blob, 4, 4) for blob in given]
    labels = check.labels("labels", [row[3] for row in rows], 1, len(rows), _MOST_CLASSES)
    checked = tuple(
        (*check.point("A blob's centre", row[:2]), _spread(row[2]), label)
        for row, label in zip(rows, labels, strict=True)
    )
    return make("blobs", "Blobs", _blobs, blobs=checked)


def gaussian_mixture(
    means: ArrayLike,
    labels: ArrayLike,
    *,
    covariances: ArrayLike = 0.0625,
    weights: ArrayLike | None = None,
) -> Distribution:
    """Return a mixture of up to 40 labelled Gaussians in up to 10 classes.

    Parameters
    ----------
    means : array of shape (n, 2)
        The centres.
    labels : array of shape (n,)
        Whole numbers or text.
    covariances : float, or list of n floats or 2 × 2 matrices
        A number is the variance in every direction. Standard deviations run from 0.02 to 10.
    weights : array of shape (n,), optional
        Positive; scaled to sum to 1. Equal by default.

    Returns
    -------
    Distribution
        It covers the plane, and its classes overlap.

    Examples
    --------
    >>> mixture = gaussian_mixture([(-0.5, 0), (0.5, 0)], ["a", "b"], weights=[3, 1])
    >>> mixture.priors.round(2).tolist()
    [0.75, 0.25]
    """
    centres = tuple(
        check.point("A mean", mean) for mean in check.items("means", means, 1, _MOST_GAUSSIANS)
    )
    n = len(centres)
    given = [covariances] * n if isinstance(covariances, Real) else covariances
    return make(
        "gaussian_mixture",
        "Gaussian mixture",
        _mixture,
        means=centres,
        labels=check.labels("labels", labels, n, n, _MOST_CLASSES),
        covariances=tuple(map(_covariance, check.items("covariances", given, n, n))),
        weights=None if weights is None else check.positives("weights", weights, n),
    )


def _spread(value: object) -> float:
    return check.number("spread", value, _LEAST_SPREAD, _MOST_SPREAD)


def _covariance(value: object) -> Any:
    least, most = _LEAST_SPREAD**2 * (1 - 1e-9), _MOST_SPREAD**2
    if isinstance(value, Real):
        return check.number("A variance", value, least, most)
    name = "A covariance matrix (give one for each mean)"
    (a, b), (c, d) = (
        [check.number(name, entry, -most, most) for entry in check.items(name, row, 2, 2)]
        for row in check.items(name, value, 2, 2)
    )
    low, high = np.linalg.eigvalsh([[a, b], [b, d]])
    if abs(b - c) > 1e-9 * abs(high) or low < least or high > most:
        raise InputError(
            f"A covariance matrix must be symmetric, with eigenvalues from {least:g} to "
            f"{most:g}; got {[[a, b], [c, d]]}."
        )
    return (a, b), (b, d)


def _gaussian_xor(spread: float) -> Mixture:
    return _blobs([(x, y, spread, int(x != y)) for x in (-0.5, 0.5) for y in (-0.5, 0.5)])


def _blobs(blobs: Sequence[Sequence[Any]]) -> Mixture:
    means, variances = [blob[:2] for blob in blobs], [blob[2] ** 2 for blob in blobs]
    return _mixture(means, [blob[3] for blob in blobs], variances, None)


def _mixture(
    means: Sequence[Any],
    labels: Sequence[Label],
    covariances: Sequence[Any],
    weights: Sequence[float] | None,
) -> Mixture:
    matrices = [np.eye(2) * entry if np.ndim(entry) == 0 else entry for entry in covariances]
    classes, table = one_hot(np.array(labels), 1.0 if weights is None else np.array(weights))
    # Coincident Gaussians become one, so that their weights cancel exactly between classes.
    rows = np.column_stack([np.array(means, dtype=float), np.reshape(matrices, (-1, 4))])
    distinct, position = np.unique(rows, axis=0, return_inverse=True)
    summed = np.zeros((len(distinct), len(classes)))
    np.add.at(summed, position.ravel(), table)
    return Mixture(classes, summed, Gaussians(distinct[:, :2], distinct[:, 2:].reshape(-1, 2, 2)))
