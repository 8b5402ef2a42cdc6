"""Transferability scores from the literature. Logarithms are natural; higher is better."""

from __future__ import annotations

from collections.abc import Callable
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special

from tasksim._base import Floats, InputError, Integers, check_choice, check_number
from tasksim._tasks import Outcome
from tasksim.rules import standard_outcome

#: Admits probabilities that were rounded for a file or computed in half precision.
_SUM_TOLERANCE = 0.01
# As in tllib, LogME's fixed point stops after 11 rounds, or when its ridge changes by 1%.
_LOGME_ROUNDS = 11
_LOGME_TOLERANCE = 0.01
_EPSILON = float(np.finfo(float).eps)


def leep(probabilities: ArrayLike, labels: ArrayLike) -> float:
    """Return LEEP: the mean log-likelihood of the labels given a source model's predictions.

    Parameters
    ----------
    probabilities : array of shape (rows, source classes)
        The source model's class probabilities for the target's rows. Logits are refused.
    labels : array of shape (rows,)
        The target's labels, of any kind.

    Returns
    -------
    float
        At most 0; higher is better.

    References
    ----------
    Nguyen et al. (2020). The conventions are those of tllib, the Transfer Learning Library.

    Examples
    --------
    >>> leep([[1, 0], [1, 0], [0, 1]], ["cat", "cat", "dog"])
    0.0
    """
    shares = _probabilities(probabilities)
    codes = _codes(labels, len(shares))
    joint = _class_sums(shares, codes)
    totals = joint.sum(axis=0)
    conditional = joint / np.where(totals > 0, totals, 1)
    return float(np.log(np.einsum("ij,ij->i", conditional[codes], shares)).mean())


def nce(predictions: ArrayLike, labels: ArrayLike) -> float:
    """Return NCE: minus the entropy of the labels given a source model's predicted class.

    Parameters
    ----------
    predictions : array of shape (rows,) or (rows, source classes)
        The source model's predicted labels, or its class probabilities.
    labels : array of shape (rows,)
        The target's labels, of any kind.

    Returns
    -------
    float
        At most 0; higher is better.

    References
    ----------
    Tran et al. (2019). The conventions are those of tllib, the Transfer Learning Library.

    Examples
    --------
    >>> round(nce(["a", "a", "a", "a"], ["cat", "cat", "dog", "dog"]), 3)
    -0.693
    """
    given = np.asarray(predictions, dtype=object if np.ndim(predictions) == 1 else None)
    if given.ndim == 1:
        predicted = _factorise("predictions", given)
    else:
        predicted = _probabilities(predictions).argmax(axis=1)
    codes = _codes(labels, len(predicted))
    joint = np.unique(predicted * (codes.max() + 1) + codes, return_counts=True)[1] / len(codes)
    marginal = np.bincount(predicted) / len(codes)
    return min(float(special.entr(marginal).sum() - special.entr(joint).sum()), 0.0)


def logme(features: ArrayLike, labels: ArrayLike, *, outcome: Outcome = "class") -> float:
    """Return LogME: the log evidence, per row, of a Bayesian linear fit to each class.

    Parameters
    ----------
    features : array of shape (rows, columns)
        A source model's features for the target's rows. For classes they are not centred.
    labels : array of shape (rows,)
        The target's labels, of any kind.
    outcome : {"class", "number"}
        With "number", there is one fit, to the labels' values. Those are standardised and the
        features centred, so the score does not depend on the outcome's level or units.

    Returns
    -------
    float
        Of either sign; higher is better.

    References
    ----------
    You et al. (2021). The conventions are those of tllib, the Transfer Learning Library.

    Examples
    --------
    >>> labels = ["cat", "cat", "dog", "dog"]
    >>> apart, mixed = [[0], [1], [10], [11]], [[0], [10], [1], [11]]
    >>> logme(apart, labels) > logme(mixed, labels)
    True
    >>> doses = [1.0, 2.0, 8.0, 9.0]
    >>> logme(apart, doses, outcome="number") > logme(mixed, doses, outcome="number")
    True
    """
    if check_choice("outcome", outcome, get_args(Outcome)) == "number":
        basis, singular = _column_space(_centred(features))
        y = _numbers(labels, len(basis))
        return _log_evidence(singular**2, (y @ basis) ** 2, float(y @ y), len(y))
    values = _matrix("features", features)
    codes = _codes(labels, len(values))
    basis, singular = _column_space(values)
    classes = zip(_class_sums(basis, codes), np.bincount(codes), strict=True)
    each = [_log_evidence(singular**2, sums**2, size, len(codes)) for sums, size in classes]
    return float(np.mean(each))


def _log_evidence(spectrum: Floats, explained: Floats, size: float, rows: int) -> float:
    """Maximise the evidence of one vector, whose sum of squares is ``size``.

    ``alpha`` is the weights' prior precision and ``beta`` the noise's; MacKay's fixed point updates
    both. Zero eigenvalues cancel from the evidence, so none are passed.
    """
    floor = size * 1e-12  # a perfect or an empty fit would send a precision to infinity
    unexplained = max(size - explained.sum(), 0.0)
    alpha = beta = 1.0
    for _ in range(_LOGME_ROUNDS):
        ridge = alpha / beta
        freedom = np.sum(spectrum / (spectrum + ridge))
        norm = np.sum(spectrum * explained / (spectrum + ridge) ** 2)
        residual = np.sum(explained * (ridge / (spectrum + ridge)) ** 2) + unexplained
        beta = max(rows - freedom, _EPSILON) / max(residual, floor)
        if norm * spectrum.max(initial=0) <= floor * _EPSILON:
            return float(np.log(rows / size / (2 * np.pi)) - 1) / 2
        alpha = freedom / norm
        if abs(alpha / beta - ridge) < _LOGME_TOLERANCE * ridge:
            break
    penalty = np.log1p(beta * spectrum / alpha).sum() + beta * residual + alpha * norm
    return float(np.log(beta / (2 * np.pi)) - penalty / rows) / 2


def h_score(features: ArrayLike, labels: ArrayLike) -> float:
    """Return the H-score: the variance between class means, in whitened features.

    It runs from 0 to one less than the number of classes, and is stuck at that top once
    the columns are as many as the rows. Use :func:`regularised_h_score` there.

    Parameters
    ----------
    features : array of shape (rows, columns)
        A source model's features for the target's rows.
    labels : array of shape (rows,)
        The target's labels, of any kind.

    Returns
    -------
    float
        At least 0; higher is better.

    References
    ----------
    Bao et al. (2018). The conventions are those of tllib, the Transfer Learning Library.

    Examples
    --------
    >>> round(h_score([[0], [1], [10], [11]], ["cat", "cat", "dog", "dog"]), 2)
    0.99
    """
    values = _centred(features)
    codes = _codes(labels, len(values))
    sums = _class_sums(_column_space(values)[0], codes)
    return float(np.sum(sums**2 / np.bincount(codes)[:, None]))


def regularised_h_score(features: ArrayLike, labels: ArrayLike) -> float:
    """Return the H-score with the covariance shrunk by Ledoit and Wolf's rule.

    Parameters
    ----------
    features : array of shape (rows, columns)
        A source model's features for the target's rows.
    labels : array of shape (rows,)
        The target's labels, of any kind.

    Returns
    -------
    float
        At least 0; higher is better.

    References
    ----------
    Ibrahim et al. (2022). The conventions are those of tllib, the Transfer Learning Library.

    Examples
    --------
    >>> labels = ["cat", "cat", "dog", "dog"]
    >>> apart, mixed = [[0], [1], [10], [11]], [[0], [10], [1], [11]]
    >>> regularised_h_score(apart, labels) > regularised_h_score(mixed, labels)
    True
    """
    from sklearn.covariance import ledoit_wolf_shrinkage

    values = _centred(features)
    codes = _codes(labels, len(values))
    if not values.any():
        return 0.0
    values = values / np.abs(values).max()
    rows, columns = values.shape
    shrinkage = float(np.clip(ledoit_wolf_shrinkage(values, assume_centered=True), 0, 1))
    basis, singular = _column_space(values)
    variances = singular**2 / rows
    shrunk = (1 - shrinkage) * variances + shrinkage * variances.sum() / columns
    between = (_class_sums(basis, codes) * singular) ** 2 / np.bincount(codes)[:, None]
    return float((1 - shrinkage) * np.sum(between / shrunk) / (rows - 1))


def transrate(features: ArrayLike, labels: ArrayLike, *, eps: float = 1e-4) -> float:
    """Return TransRate: the coding rate of all features less the mean rate of a class's.

    Parameters
    ----------
    features : array of shape (rows, columns)
        A source model's features for the target's rows. They are centred once, not by class.
    labels : array of shape (rows,)
        The target's labels, of any kind.
    eps : float
        The distortion allowed in coding, in the features' squared units.

    Returns
    -------
    float
        Higher is better. The value depends on the features' scale.

    References
    ----------
    Huang et al. (2022). The conventions are those of tllib, the Transfer Learning Library.

    Examples
    --------
    >>> labels = ["cat", "cat", "dog", "dog"]
    >>> apart, mixed = [[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 0], [0, 1], [-1, 0], [0, -1]]
    >>> transrate(apart, labels) > transrate(mixed, labels)
    True
    """
    eps = check_number("eps", eps, 1e-300)
    values = _centred(features)
    codes = _codes(labels, len(values))

    def rate(rows: Floats) -> float:
        spectrum = np.linalg.svd(rows, compute_uv=False) ** 2
        return float(np.log1p(spectrum / (len(rows) * eps)).sum() / 2)

    return rate(values) - float(np.mean([rate(values[codes == c]) for c in np.unique(codes)]))


Score = Callable[[ArrayLike, ArrayLike], float]

PROBABILITY_SCORES: dict[str, Score] = {"leep": leep, "nce": nce}
FEATURE_SCORES: dict[str, Score] = {
    "logme": logme,
    "h_score": h_score,
    "regularised_h_score": regularised_h_score,
    "transrate": transrate,
}
#: Said wherever the scores of a numeric target are shown.
TITLES = {
    "leep": "LEEP",
    "nce": "NCE",
    "logme": "LogME",
    "h_score": "H-score",
    "regularised_h_score": "Regularised H-score",
    "transrate": "TransRate",
}


def _matrix(name: str, values: ArrayLike) -> Floats:
    try:
        matrix = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of numbers: {error}") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} must be rows by columns; got shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} holds missing or infinite values. Drop or fill those rows.")
    return matrix


def _centred(features: ArrayLike) -> Floats:
    values = _matrix("features", features)
    values = values - values[0]  # makes constant columns exactly zero
    return np.asarray(values - values.mean(axis=0))


def _probabilities(probabilities: ArrayLike) -> Floats:
    shares = _matrix("probabilities", probabilities)
    if shares.min() < 0 or np.abs(shares.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
        raise InputError(
            "probabilities must be at least 0 and sum to 1 in each row. If these are logits, "
            "pass scipy.special.softmax(logits, axis=1)."
        )
    return shares


def _factorise(name: str, values: ArrayLike) -> Integers:
    codes = pd.factorize(np.asarray(values, dtype=object))[0]
    if (codes < 0).any():
        raise InputError(f"{name} holds missing values. Drop those rows.")
    return codes


def _codes(labels: ArrayLike, rows: int) -> Integers:
    if np.shape(labels) != (rows,):
        raise InputError(
            f"labels must hold one label for each of {rows} rows; got shape {np.shape(labels)}."
        )
    codes = _factorise("labels", labels)
    if not codes.any():
        raise InputError("labels must hold at least two classes. Add rows of another class.")
    return codes


def _numbers(labels: ArrayLike, rows: int) -> Floats:
    if np.shape(labels) != (rows,):
        raise InputError(
            f"labels must hold one number for each of {rows} rows; got shape {np.shape(labels)}."
        )
    values = standard_outcome(_matrix("labels", np.reshape(labels, (rows, 1)))[:, 0])
    if not values.any():
        raise InputError("labels must hold at least two different numbers. Add other rows.")
    return values


def _class_sums(values: Floats, codes: Integers) -> Floats:
    membership = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return np.asarray(membership @ values)


def _column_space(values: Floats) -> tuple[Floats, Floats]:
    """Return the left singular vectors and the singular values that are not rounding error."""
    basis, singular, _ = np.linalg.svd(values, full_matrices=False)
    kept = singular > singular[0] * np.sqrt(_EPSILON * 5)
    return basis[:, kept], singular[kept]
