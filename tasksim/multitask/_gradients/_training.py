"""Train one trunk, with a softmax head for each of its tasks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import log_softmax, softmax

from tasksim._base import Booleans, Floats, InputError, Integers, Progress, tracked
from tasksim.multitask._gradients._aggregate import combine


@dataclass(frozen=True)
class TrainingSettings:
    """The checked settings of a ``NetworkClassifier``."""

    method: str
    widths: tuple[int, ...]
    alpha: float
    rate: float
    steps: int
    batch: int
    seed: int


class MultiHeadNetwork:
    """ReLU layers that all tasks share, then a linear head for each task.

    ``trunk`` is a flat vector, and ``layers`` are views of it. The last row of a layer or head
    is its bias. ``present[task]`` marks the classes that the task's head chooses among.
    """

    def __init__(self, sizes: Sequence[int], present: Booleans, rng: np.random.Generator) -> None:
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
        parts = [rng.normal(0, math.sqrt(1 / shape[0]), shape).ravel() for shape in shapes]
        self.trunk: Floats = np.concatenate(parts)
        self._shapes, self._ends = shapes, np.cumsum([part.size for part in parts])
        # Heads start at zero, so nothing depends on which class has which name.
        self.heads: Floats = np.zeros((len(present), sizes[-1] + 1, present.shape[1]))
        self._barred = np.where(present, 0, -np.inf)[:, None]

    @property
    def layers(self) -> list[Floats]:
        return [
            self.trunk[end - rows * columns : end].reshape(rows, columns)
            for (rows, columns), end in zip(self._shapes, self._ends, strict=True)
        ]

    def probabilities(self, X: Floats, task: int) -> Floats:
        """Return one task's class probabilities."""
        head = self.heads[task]
        scores = self._activations(X)[-1] @ head[:-1] + head[-1] + self._barred[task]
        return np.asarray(softmax(scores, axis=1))

    def gradients(
        self, X: Floats, codes: Integers, shares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return each task's cross-entropy, and its gradients for the trunk and for its head.

        Every argument's first axis is the task, and its second the row. ``shares`` weighs the
        rows, and is zero for those that pad a small task.
        """
        activations = self._activations(X)
        scores = activations[-1] @ self.heads[:, :-1] + self.heads[:, -1:] + self._barred
        logs = log_softmax(scores, axis=2)
        truth = np.arange(len(X))[:, None], np.arange(X.shape[1]), codes
        error = np.exp(logs)
        error[truth] -= 1
        error *= shares[:, :, None]
        gradients = [_layer_gradient(activations[-1], error)]
        above = [self.heads, *self.layers[:0:-1]]
        for (outputs, inputs), weights in zip(pairwise(activations[::-1]), above, strict=True):
            error = (error @ weights[..., :-1, :].swapaxes(-1, -2)) * (outputs > 0)
            gradients.append(_layer_gradient(inputs, error).reshape(len(X), -1))
        return -(logs[truth] * shares).sum(axis=1), np.hstack(gradients[:0:-1]), gradients[0]

    def _activations(self, X: Floats) -> list[Floats]:
        activations = [X]
        for layer in self.layers:
            activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0))
        return activations


def _layer_gradient(inputs: Floats, error: Floats) -> Floats:
    return np.concatenate([inputs.swapaxes(1, 2) @ error, error.sum(1, keepdims=True)], axis=1)


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """A network, each step's losses, and the mean cosines between the trunk's gradients."""

    network: MultiHeadNetwork
    losses: Floats
    cosines: Floats


def train(
    X: Floats,
    codes: Integers,
    members: Sequence[Integers],
    present: Booleans,
    settings: TrainingSettings,
    progress: Progress,
) -> TrainedNetwork:
    """Run Adam on the aggregated gradient. ``members`` holds each task's rows.

    The penalty is a Gaussian prior on the weights: a head's is spread over its task's rows,
    and the trunk's over all rows.
    """
    rng = np.random.default_rng(settings.seed)
    network = MultiHeadNetwork([X.shape[1], *settings.widths], present, rng)
    sizes = np.array([len(rows) for rows in members])
    pool, starts = np.concatenate(members), (np.cumsum(sizes) - sizes)[:, None]
    slots = np.arange(min(settings.batch, sizes.max()))
    shares = (slots < sizes[:, None]) / np.minimum(sizes, len(slots))[:, None]
    whole, sampled = slots % sizes[:, None], sizes[:, None] > len(slots)

    optimisers = Adam(network.trunk), Adam(network.heads)
    losses, cosines = np.empty((settings.steps, len(sizes))), np.zeros((len(sizes), len(sizes)))
    for step in tracked(range(settings.steps), progress):
        drawn = (rng.random(whole.shape) * sizes[:, None]).astype(int)
        rows = pool[starts + np.where(sampled, drawn, whole)]
        with np.errstate(over="ignore", invalid="ignore"):
            losses[step], trunk, heads = network.gradients(X[rows], codes[rows], shares)
            if not np.isfinite(np.vdot(trunk, trunk) + np.vdot(heads, heads)):
                raise InputError("Training diverged. Lower learning_rate.")
        trunk += settings.alpha / len(pool) * network.trunk
        heads[:, :-1] += settings.alpha / sizes[:, None, None] * network.heads[:, :-1]
        # A task with a trunk of its own takes plain steps, so all methods share one baseline.
        direction = trunk[0]
        if len(sizes) > 1:
            bargain = combine(trunk, settings.method, settings.seed + step)
            direction = bargain.direction
            cosines += bargain.cosines / settings.steps
        rate = settings.rate * (1 + math.cos(math.pi * step / settings.steps)) / 2
        optimisers[0].step(direction, rate)
        optimisers[1].step(heads, rate)
    np.fill_diagonal(cosines, 1)
    return TrainedNetwork(network, losses, cosines)


class Adam:
    """Kingma and Ba's optimiser, with their constants. It updates ``parameters`` in place."""

    def __init__(self, parameters: Floats) -> None:
        self.parameters, self.steps = parameters, 0
        self.mean, self.square = np.zeros_like(parameters), np.zeros_like(parameters)

    def step(self, gradient: Floats, rate: float) -> None:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient * gradient - self.square)
        spread = np.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
        self.parameters -= rate / (1 - 0.9**self.steps) * self.mean / spread
