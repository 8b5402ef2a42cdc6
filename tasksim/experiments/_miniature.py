"""Figure 2's design on scikit-learn's digits, with networks small enough for NumPy."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, Integers, Progress, check_integer, check_seed, run_jobs
from tasksim.experiments._pretraining import Pretraining
from tasksim.experiments._replication import CLASSES, check_sizes, replicate

_STEPS = 40
_RATE = 0.02
_MOST_ROWS = 300


def figure2_miniature(
    *,
    replications: int = 10,
    sizes: Iterable[int] = (5, 10, 20, 40),
    width: int = 32,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Pretraining:
    """Run Figure 2's design on 8 × 8 digits, in seconds and without PyTorch.

    A digit stands for a coarse class, and its two styles of writing for fine classes. The target
    is five digits in one style; the similar source is the same digits in the other style, and the
    dissimilar source is the other five digits.

    Parameters
    ----------
    replications : int
        How many times the three tasks are drawn.
    sizes : iterable of int
        Numbers of target rows to train on, up to 300. Rows beyond the greatest are held out.
    width : int
        ReLU units in the networks' one hidden layer.
    seed : int
        Seeds the tasks and the networks.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable or None
        Called with (replications done, replications in all).

    Returns
    -------
    Pretraining
        Each replication's measurements, and their means with intervals.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.1.1.

    Examples
    --------
    >>> figure2_miniature(replications=2, sizes=[10])
    Pretraining(replications=2, rows=[10])
    """
    images, styles, digits = styled_digits()
    settings = {
        "seed": check_seed(seed),
        "sizes": check_sizes(sizes, _MOST_ROWS),
        "width": check_integer("width", width, 1),
        "images_per_class": int(np.bincount(styles).min()),
        "data": "digits",
    }
    numbers = range(check_integer("replications", replications, 1))
    shared = images, styles, digits, _Perceptrons(width), settings
    parts = run_jobs(replicate, numbers, *shared, n_jobs=n_jobs, progress=progress)
    return Pretraining(pd.DataFrame([record for part in parts for record in part]), settings)


@cache
def styled_digits() -> tuple[Floats, Integers, Integers]:
    """Return images, styles and digits. Styles halve a digit along its first principal axis."""
    from sklearn.datasets import load_digits
    from sklearn.decomposition import PCA

    images, digits = load_digits(return_X_y=True)
    styles = 2 * digits
    for digit in np.unique(digits):
        position = PCA(1, svd_solver="full").fit_transform(images[digits == digit])[:, 0]
        styles[digits == digit] += position > np.median(position)
    return (images - images.mean(axis=0)) / 16, styles, digits


class _Perceptrons:
    """One hidden layer, trained by full-batch Adam. A layer's last row is its bias.

    scikit-learn's networks can neither freeze a layer nor start from another task's.
    """

    def __init__(self, width: int) -> None:
        self._width = width

    def prepare(self, images: Array) -> Floats:
        return np.column_stack([images, np.ones(len(images))])

    def fit(
        self, X: Floats, codes: Integers, seed: int, start: Floats | None = None
    ) -> tuple[Floats, Floats]:
        shape = X.shape[1], self._width
        fresh = np.random.default_rng(seed).normal(0, shape[0] ** -0.5, shape)
        body = fresh if start is None else start.copy()
        return body, self._train(X, codes, body)

    def fit_head(self, Z: Floats, codes: Integers, seed: int) -> Floats:
        return self._train(Z, codes, None)

    def features(self, body: Floats, X: Floats) -> Floats:
        return np.maximum(X @ body, 0)

    def decide(self, head: Floats, Z: Floats) -> Integers:
        return np.asarray((Z @ head[:-1] + head[-1]).argmax(axis=1))

    def _train(self, X: Floats, codes: Integers, body: Floats | None) -> Floats:
        """Return a new head; ``body``, if given, is trained in place."""
        head, truth = np.zeros((self._width + 1, CLASSES)), np.eye(CLASSES)[codes]
        layers = [head] if body is None else [head, body]
        moments = [np.zeros((2, *layer.shape)) for layer in layers]
        for step in range(1, _STEPS + 1):
            Z = X if body is None else self.features(body, X)
            logits = Z @ head[:-1] + head[-1]
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            error = (odds / odds.sum(axis=1, keepdims=True) - truth) / len(X)
            gradients = [np.vstack([Z.T @ error, error.sum(axis=0)])]
            if body is not None:
                gradients.append(X.T @ (error @ head[:-1].T * (Z > 0)))
            rate = _RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            for layer, (mean, square), gradient in zip(layers, moments, gradients, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                layer -= rate * mean / (np.sqrt(square) + 1e-7)
        return head
