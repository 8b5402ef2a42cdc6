"""The calls that make a distribution, and the model that they build."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from tasksim.distributions._geometry import Motion
from tasksim.distributions._model import Model
from tasksim.distributions._patches import Pattern

#: A method's name and its arguments.
Modifier: TypeAlias = tuple[str, tuple[Any, ...]]


@dataclass(frozen=True)
class ConstructorCall:
    """A constructor's name and checked arguments, and the function that builds from them."""

    name: str
    parameters: tuple[tuple[str, Any], ...]
    builder: Callable[..., Model] = field(compare=False)


def motion_of(modifiers: tuple[Modifier, ...]) -> Motion:
    """Return the turns and shifts as one motion."""
    motion = Motion()
    for name, arguments in modifiers:
        if name == "rotate":
            motion = motion.then(Motion(*arguments))
        elif name == "shift":
            motion = motion.then(Motion(0.0, *arguments))
    return motion


def build(call: ConstructorCall, modifiers: tuple[Modifier, ...]) -> tuple[Model, Motion]:
    """Return the model, and the motion from its own coordinates to the plane.

    Only a pattern is changed by moving. Other models stay still, so that their partition is
    traced once for all angles.
    """
    motion = motion_of(modifiers)
    changes = tuple(modifier for modifier in modifiers if modifier[0] in _RELABELLINGS)
    if isinstance(_base(call), Pattern):
        return _model(call, motion, changes), Motion()
    return _model(call, Motion(), changes), motion


@lru_cache(maxsize=64)
def _base(call: ConstructorCall) -> Model:
    return call.builder(**dict(call.parameters))


@lru_cache(maxsize=64)
def _model(call: ConstructorCall, slide: Motion, changes: tuple[Modifier, ...]) -> Model:
    model = _base(call)
    if isinstance(model, Pattern) and slide != Motion():
        model = model.slid(slide)
    for name, arguments in changes:
        model = _RELABELLINGS[name](model, *arguments)
    return model


def _permute(model: Model, labels: tuple[Any, ...]) -> Model:
    classes, codes = np.unique(labels, return_inverse=True)
    weights = np.zeros((len(classes), len(model.weights)))
    np.add.at(weights, codes, model.weights.T)
    return replace(model, classes=classes, weights=weights.T)


def _merge(model: Model, *groups: tuple[Any, ...]) -> Model:
    merged = {label: group[0] for group in groups for label in group}
    return _permute(model, tuple(merged.get(label, label) for label in model.classes.tolist()))


def _reweigh(model: Model, priors: tuple[float, ...]) -> Model:
    present = model.joint.sum(axis=0)
    weights = model.weights * np.array(priors) / np.where(present > 0, present, 1.0)
    return replace(model, weights=(weights / weights.max()).clip(1e-100 * (weights > 0)))


def _flip(model: Model, rate: float) -> Model:
    if len(model.classes) == 1:
        return model
    others = model.weights.sum(axis=1, keepdims=True) - model.weights
    weights = (1 - rate) * model.weights + rate / (len(model.classes) - 1) * others
    return replace(model, weights=weights)


_RELABELLINGS: dict[str, Callable[..., Model]] = {
    "merge_classes": _merge,
    "permute_classes": _permute,
    "with_priors": _reweigh,
    "with_label_noise": _flip,
}

#: The methods that a saved distribution may call.
MODIFIERS = ("rotate", "shift", *_RELABELLINGS, "named")
