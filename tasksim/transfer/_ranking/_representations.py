"""What a fitted model makes of the target's rows: features, and perhaps cells or probabilities."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.neural_network import MLPClassifier, MLPRegressor

from tasksim._base import Array, Floats, InputError, Integers
from tasksim.transfer._ranking._modules import run_module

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
            kind, features, outputs = run_module(torch, module, layer, X)
            found = Representation(kind, features, None if outputs is None else _shares(outputs))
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
        if not hasattr(model, "steps"):
            model = model.best_estimator_
        else:
            X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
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
