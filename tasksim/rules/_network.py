"""The rule whose cells are the activation regions of a ReLU network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from tasksim._base import Array, Floats, Integers, check_integer
from tasksim.rules._rule import Rule, Transformer, cell_keys
from tasksim.rules._scaling import StandardScale, is_numeric, standard_outcome

#: The L2 penalty: the default of scikit-learn's MLPClassifier.
_WEIGHT_DECAY = 1e-4
#: The budget of L-BFGS, which bounds the time of a fit.
_ITERATIONS = 150


@dataclass(frozen=True)
class Network(Rule):
    """A ReLU network with one hidden layer, trained on standardised columns.

    A cell is a convex region in which the same units are active and the same class is
    predicted. For a numeric outcome, the prediction is on the same side of the mean.

    Parameters
    ----------
    width : int
        Hidden units. More is finer.

    Examples
    --------
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> empirical_similarity(target, source, Network(width=8)).ets > 0.9
    True
    """

    width: int = 6

    def __post_init__(self) -> None:
        check_integer("width", self.width, 1)

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Transformer:
        return _ActivationRegions(
            np.asarray(X, dtype=float), standard_outcome(codes), self.width, seed
        )


class _ActivationRegions(Transformer):
    """Trained here by L-BFGS on a fixed budget.

    ``MLPClassifier`` warns whenever it reaches its budget, and warnings cannot be silenced
    safely from the threads that matrices and the dashboard run in.
    """

    def __init__(self, X: Floats, codes: Array, width: int, seed: int) -> None:
        self._scale = StandardScale(X)
        outputs = 1 if is_numeric(codes) else int(codes.max()) + 1
        self._shapes = (X.shape[1] + 1, width), (width + 1, outputs)
        rng = np.random.default_rng(seed)
        start = [rng.normal(0, shape[0] ** -0.5, shape).ravel() for shape in self._shapes]
        self._weights = optimize.minimize(
            self._loss,
            np.concatenate(start),
            args=(self._scale.transform(X), codes),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": _ITERATIONS},
        ).x

    def transform(self, X: Floats) -> Integers:
        hidden, logits, _ = self._forward(self._weights, self._scale.transform(X))
        predicted = logits.argmax(axis=1) if logits.shape[1] > 1 else logits[:, 0] > 0
        return cell_keys(np.column_stack([hidden > 0, predicted]))

    def _forward(self, weights: Floats, X: Floats) -> tuple[Floats, Floats, Floats]:
        """Return activations, logits and output weights. A layer's last row is its bias."""
        first, second = np.split(weights, [int(np.prod(self._shapes[0]))])
        first, second = first.reshape(self._shapes[0]), second.reshape(self._shapes[1])
        hidden = np.maximum(X @ first[:-1] + first[-1], 0)
        return hidden, hidden @ second[:-1] + second[-1], second[:-1]

    def _loss(self, weights: Floats, X: Floats, codes: Array) -> tuple[float, Floats]:
        hidden, logits, outgoing = self._forward(weights, X)
        if is_numeric(codes):
            error = logits - codes[:, None]
            misfit = np.mean(error**2) / 2
        else:
            log_shares, truth = special.log_softmax(logits, axis=1), (np.arange(len(X)), codes)
            error, misfit = np.exp(log_shares), -log_shares[truth].mean()
            error[truth] -= 1
        back = (error @ outgoing.T) * (hidden > 0)
        parts = X.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)
        gradient = np.concatenate([part.ravel() for part in parts]) / len(X)
        loss = misfit + _WEIGHT_DECAY / 2 * (weights @ weights)
        return float(loss), gradient + _WEIGHT_DECAY * weights
