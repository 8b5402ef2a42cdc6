"""What a fitted model makes of the target's rows: features, and perhaps cells or probabilities."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.neural_network import MLPClassifier, MLPRegressor

from tasksim._base import Array, Floats, InputError, Integers

#: Outputs are class probabilities if each row sums to within this of 1.
_SUM_TOLERANCE = 1e-3
#: An exported PyTorch program asserts the shape of its input.
_MODEL_ERRORS = (ValueError, TypeError, RuntimeError, AttributeError, LookupError, AssertionError)
_ACTIVATIONS: dict[str, Any] = {
    "identity": np.asarray,
    "logistic": special.expit,
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
}
#: Rows that a PyTorch module takes at once, which bounds its memory.
_BATCH = 64
#: A layer's map of positions is flattened up to this size, and averaged beyond it.
_WIDEST = 4096


@dataclass(frozen=True, eq=False)
class Representation:
    """One model's view of the target, with one row for each of the target's.

    Rows vote within ``cells`` if the model has any, and otherwise among their nearest
    neighbours in ``features``. ``kind`` says which part of the model was read.
    """

    kind: str
    features: Floats
    probabilities: Floats | None = None
    cells: Integers | None = None


def represent(name: str, model: Any, X: Any) -> Representation:
    """Run a scikit-learn model, a PyTorch module, a (module, layer) pair or a function."""
    module, layer = model if isinstance(model, tuple) and len(model) == 2 else (model, None)
    torch = sys.modules.get("torch")  # whoever holds a module has imported it
    try:
        if torch is not None and isinstance(module, torch.nn.Module | torch.export.ExportedProgram):
            found = _from_module(torch, module, layer, X)
        elif hasattr(model, "fit") and not isinstance(model, type):
            found = _from_estimator(model, X)
        elif callable(model) and not isinstance(model, type):
            found = Representation("features", _numbers(model(X)))
        else:
            raise InputError(
                "it must be a fitted scikit-learn model, a PyTorch module, a (module, layer) pair "
                f"or a function from rows to features; got {type(model).__name__}"
            )
    except _MODEL_ERRORS as error:
        raise InputError(
            f"The model {name!r} could not be applied to the target: {str(error).rstrip('.')}. "
            "Give rows as the model takes them, or wrap it in a function that converts them."
        ) from error
    if len(found.features) != len(X) or not found.features.size:
        raise InputError(
            f"The model {name!r} gave features of shape {found.features.shape} for {len(X):,} "
            "rows. It must give one row of features for each."
        )
    if not np.isfinite(found.features).all():
        raise InputError(f"The model {name!r} gave missing or infinite features. Fill in the rows.")
    return found


def _numbers(values: Any) -> Floats:
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    array: Floats = np.asarray(values.toarray() if hasattr(values, "toarray") else values, float)
    return array.reshape(len(array), -1)


def _from_estimator(model: Any, X: Any) -> Representation:
    columns = getattr(model, "feature_names_in_", None)
    if columns is not None and isinstance(X, pd.DataFrame):
        X = X[list(columns)]
    while hasattr(model, "steps") or hasattr(model, "best_estimator_"):
        if hasattr(model, "steps"):
            X = model[:-1].transform(X) if len(model) > 1 else X
            model = model[-1]
        else:
            model = model.best_estimator_
    shares = _numbers(model.predict_proba(X)) if hasattr(model, "predict_proba") else None
    if shares is not None and not np.allclose(shares.sum(axis=1), 1, atol=_SUM_TOLERANCE):
        raise InputError("it predicts several labels a row, and one is needed")

    if hasattr(model, "apply"):
        leaves = _numbers(model.apply(X)).astype(np.int64)
        cells = leaves * leaves.shape[1] + np.arange(leaves.shape[1])
        outputs = model.predict if hasattr(model, "predict") else model.transform
        return Representation(
            "leaves", _numbers(outputs(X)) if shares is None else shares, shares, cells
        )
    if isinstance(model, MLPClassifier | MLPRegressor):
        hidden = _numbers(X)
        for weights, bias in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
            hidden = _ACTIVATIONS[model.activation](hidden @ weights + bias)
        return Representation("last hidden layer", hidden, shares)
    for method in ("transform", "decision_function", "predict_proba"):
        if hasattr(model, method):
            return Representation(method, _numbers(getattr(model, method)(X)), shares)
    predicted = np.asarray(model.predict(X))
    if not hasattr(model, "classes_"):
        return Representation("predict", _numbers(predicted))
    classes, cells = np.unique(predicted, return_inverse=True)
    return Representation("predict", np.eye(len(classes))[cells], cells=cells[:, None])


def _shares(outputs: Array) -> Floats:
    """Read a network's outputs as class probabilities, whether they are so already or logits."""
    inside = outputs.min() >= 0 and outputs.max() <= 1
    if outputs.shape[1] == 1:
        positive = outputs if inside else special.expit(outputs)
        return np.hstack([1 - positive, positive])
    if inside and np.allclose(outputs.sum(axis=1), 1, atol=_SUM_TOLERANCE):
        return outputs
    return np.asarray(special.softmax(outputs, axis=1))


def _from_module(torch: Any, module: Any, layer: Any, X: Any) -> Representation:
    """Run a PyTorch module, whether eager, TorchScript or exported, and leave it as it was."""
    exported = isinstance(module, torch.export.ExportedProgram)
    size = _fixed_batch(module.module() if exported else module)
    if exported:
        module = module.module() if layer is None else torch.export.unflatten(module)
    layers = dict(module.named_modules())
    name = _layer_name(layers, layer)
    if name and isinstance(layers[name], torch.jit.ScriptModule):
        raise InputError("TorchScript shows no inner layer; give the module alone")
    rows = X if torch.is_tensor(X) else torch.tensor(np.ascontiguousarray(X))
    weights = chain(module.parameters(), module.buffers())
    like = next((w for w in weights if w.is_floating_point()), torch.zeros(0))

    seen: list[Any] = []
    features, outputs = [], []
    with ExitStack() as undo, torch.no_grad():
        shuffles = _make_deterministic(list(layers.values()), undo)
        if name:
            # The copy is needed because a later layer may work in place.
            hook = layers[name].register_forward_hook(
                lambda _, __, out: seen.append(_tensor(out).clone())
            )
            undo.callback(hook.remove)
        for batch in _batches(torch, rows, size):
            dtype = like.dtype if batch.is_floating_point() else batch.dtype
            output = _tensor(module(batch.to(like.device, dtype)))
            if name and not seen:
                raise InputError(f"its layer {name!r} is never called")
            features.append(_numbers(_pool(seen[-1] if name else output, always=shuffles)))
            if name and output.ndim == 2:
                outputs.append(_numbers(output))
            seen.clear()
    end = len(rows) if size else None
    shares = _shares(np.concatenate(outputs)[:end]) if outputs else None
    kind = f"layer {name}" if name else "output"
    return Representation(kind, np.concatenate(features)[:end], shares)


def _layer_name(layers: dict[str, Any], layer: Any) -> str:
    found = (key for key, part in layers.items() if part is layer)
    name = next(found, "" if layer is None else layer)
    if not isinstance(name, str) or name not in layers:
        listed = ", ".join(map(repr, list(layers)[1:][-12:]))
        raise InputError(f"it has no layer {layer!r}; its last layers are {listed}")
    return name


def _fixed_batch(module: Any) -> int | None:
    """Return the number of rows that an exported module was fixed to, if it was."""
    nodes = getattr(getattr(module, "graph", None), "find_nodes", None)
    example = next((n.meta.get("val") for n in nodes(op="placeholder")), None) if nodes else None
    size = getattr(example, "shape", [None])[0]
    return size if isinstance(size, int) else None


def _batches(torch: Any, rows: Any, size: int | None) -> Iterator[Any]:
    """Yield the rows in batches, filling the last one up if all must have ``size`` rows."""
    for batch in rows.split(size or _BATCH):
        yield batch[torch.arange(size) % len(batch)] if size else batch


def _make_deterministic(parts: list[Any], undo: ExitStack) -> bool:
    """Stop dropout and masking until ``undo`` ends. Returns whether tokens come shuffled."""
    shuffles = False
    for part in parts:
        if hasattr(part, "training"):
            undo.callback(setattr, part, "training", part.training)
        # A masked autoencoder hides patches at random, even in evaluation mode.
        config: Any = getattr(part, "config", None)
        if hasattr(config, "mask_ratio"):
            undo.callback(setattr, config, "mask_ratio", config.mask_ratio)
            config.mask_ratio, shuffles = 0.0, True
    with suppress(NotImplementedError):  # an exported module keeps the mode of its export
        parts[0].eval()
    return shuffles


def _tensor(output: Any) -> Any:
    """Return the main tensor of an output that may be a tuple or a mapping."""
    if isinstance(output, Mapping):
        return output["logits"] if "logits" in output else next(iter(output.values()))
    return _tensor(output[0]) if isinstance(output, tuple | list) else output


def _pool(values: Any, *, always: bool) -> Any:
    """Average a large (rows, tokens, units) or (rows, channels, positions...) over positions."""
    if values.ndim < 3 or (values[0].numel() <= _WIDEST and not always):
        return values
    return values.mean(dim=1) if values.ndim == 3 else values.flatten(2).mean(dim=2)
