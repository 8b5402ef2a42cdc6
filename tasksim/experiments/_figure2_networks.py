"""The networks of Figure 2: the paper's in PyTorch, and the miniature's in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Protocol

import numpy as np
from scipy.special import softmax

from tasksim._base import Array, Floats, InputError, Integers, import_extra
from tasksim.multitask import Adam

# The classes of a task, the network and its training follow the paper's Appendix C.
CLASSES = 5
_UNITS = 1024
_BATCH = 32
_ADAM = {"lr": 1e-4, "betas": (0.9, 0.999), "eps": 1e-7}
_WEIGHTS = {"conv1": (8, 3, 3, 3), "conv2": (32, 8, 3, 3), "dense": (_UNITS, 32 * 7 * 7)}
# The miniature's training, which is short enough for a page to wait for.
_MINIATURE_STEPS = 40
_MINIATURE_RATE = 0.02


class Networks(Protocol):
    """Trains bodies (images to features: the transformer) and heads (features to classes)."""

    def prepare(self, images: Array) -> Any:
        """Return images in the form that the other methods take."""

    def fit(self, X: Any, codes: Integers, seed: int, start: Any = None) -> tuple[Any, Any]:
        """Train a new head on a new body, or on a copy of the body ``start``."""

    def fit_head(self, Z: Any, codes: Integers, seed: int) -> Any:
        """Train a new head on frozen features."""

    def features(self, body: Any, X: Any) -> Any:
        """Return each image's features."""

    def decide(self, head: Any, Z: Any) -> Integers:
        """Return the class of each row of features."""


def import_torch() -> ModuleType:
    """Import PyTorch, or say how to install it."""
    return import_extra("torch", "torch", "Figure 2")


def choose_device(device: str | None) -> str:
    """Return ``device`` if it works; for None, a GPU if there is one."""
    torch = import_torch()
    if device is None:
        if torch.cuda.is_available():
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(
            f"PyTorch cannot use the device {device!r}. Choose cpu, or leave the device out."
        ) from error
    return device


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """Compute on one thread, so that sums do not depend on the workers, without denormals.

    Adam's moments for idle units decay into denormal numbers, which are very slow.
    """
    torch = import_torch()
    threads, flushing = torch.get_num_threads(), bool(torch.tensor(1e-39) == 0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushing)
        torch.set_num_threads(threads)


class ConvNets:
    """:class:`Networks` with two convolutions and 1,024 dense units.

    Networks are dictionaries of tensors, and every random draw comes from a seeded generator
    of their own: PyTorch's layers would draw from its global one.
    """

    def __init__(self, device: str, epochs: int) -> None:
        self._torch = import_torch()
        self._functional = self._torch.nn.functional
        self._device = device
        self._epochs = epochs

    def prepare(self, images: Array) -> Any:
        return self._tensor(images.astype(np.float32) / 255).permute(0, 3, 1, 2)

    def fit(self, X: Any, codes: Integers, seed: int, start: Any = None) -> tuple[Any, Any]:
        rng = np.random.default_rng(seed)
        body = start or self._new_body(rng.spawn(1)[0])
        body = {name: tensor.detach().clone() for name, tensor in body.items()}
        weights = [tensor for name, tensor in body.items() if not name.startswith("running")]
        head = self._train(lambda rows: self._embed(body, X[rows], True), weights, codes, rng)
        return body, head

    def fit_head(self, Z: Any, codes: Integers, seed: int) -> Any:
        return self._train(lambda rows: Z[rows], [], codes, np.random.default_rng(seed))

    def features(self, body: Any, X: Any) -> Any:
        with self._torch.no_grad():
            return self._torch.cat([self._embed(body, part, False) for part in X.split(256)])

    def decide(self, head: Any, Z: Any) -> Integers:
        with self._torch.no_grad():
            return np.asarray(self._functional.linear(Z, *head).argmax(dim=1).cpu())

    def _tensor(self, values: Array) -> Any:
        return self._torch.from_numpy(values).to(self._device)

    def _new_body(self, rng: np.random.Generator) -> dict[str, Any]:
        """Start as Keras does: Glorot's uniform weights and zero biases."""
        body = {}
        for name, shape in _WEIGHTS.items():
            limit = np.sqrt(6 / ((shape[0] + shape[1]) * np.prod(shape[2:])))
            body[name], body[f"{name}_bias"] = rng.uniform(-limit, limit, shape), np.zeros(shape[0])
        ones = np.ones(_WEIGHTS["dense"][1])
        body |= {"scale": ones, "shift": 0 * ones, "running_var": ones, "running_mean": 0 * ones}
        return {name: self._tensor(values.astype(np.float32)) for name, values in body.items()}

    def _embed(self, body: Any, X: Any, training: bool) -> Any:
        F = self._functional
        X = F.conv2d(X, body["conv1"], body["conv1_bias"], stride=2)
        X = F.conv2d(X, body["conv2"], body["conv2_bias"], stride=2).permute(0, 2, 3, 1).flatten(1)
        normalisation = (body[name] for name in ("running_mean", "running_var", "scale", "shift"))
        X = F.batch_norm(X, *normalisation, training=training, eps=1e-3)
        return F.linear(X, body["dense"], body["dense_bias"]).relu()

    def _train(
        self,
        embed: Callable[[Any], Any],
        weights: list[Any],
        codes: Integers,
        rng: np.random.Generator,
    ) -> Any:
        torch, F = self._torch, self._functional
        # At this learning rate a head on frozen features could not outgrow a random start.
        head = [torch.zeros(shape, device=self._device) for shape in ((CLASSES, _UNITS), CLASSES)]
        trained = [tensor.requires_grad_() for tensor in (*weights, *head)]
        optimiser = torch.optim.Adam(trained, fused=True, **_ADAM)
        y = self._tensor(codes.astype(np.int64))
        for _ in range(self._epochs):
            for rows in self._tensor(rng.permutation(len(codes))).split(_BATCH):
                if len(rows) == 1:  # batch normalisation needs two
                    continue
                # Dropout: half the units are kept, and doubled.
                kept = rng.integers(2, size=(len(rows), _UNITS), dtype=bool)
                Z = embed(rows) * self._tensor(kept * np.float32(2))
                optimiser.zero_grad()
                F.cross_entropy(F.linear(Z, *head), y[rows]).backward()
                optimiser.step()
        return head


class Perceptrons:
    """:class:`Networks` with one hidden layer, trained by full-batch Adam.

    A layer's last row is its bias. scikit-learn's networks can neither freeze a layer nor start
    from another task's.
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
        head_optimiser = Adam(head)
        body_optimiser = None if body is None else Adam(body)
        for _ in range(_MINIATURE_STEPS):
            Z = X if body is None else self.features(body, X)
            # The mean cross-entropy's gradient for the logits, of shape (rows, classes).
            error = (softmax(Z @ head[:-1] + head[-1], axis=1) - truth) / len(X)
            if body_optimiser is not None:
                body_optimiser.step(X.T @ (error @ head[:-1].T * (Z > 0)), _MINIATURE_RATE)
            head_optimiser.step(np.vstack([Z.T @ error, error.sum(axis=0)]), _MINIATURE_RATE)
        return head
