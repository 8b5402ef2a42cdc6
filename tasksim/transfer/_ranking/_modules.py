"""Run a PyTorch module, whether eager, TorchScript or exported, and leave it as it was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any

import numpy as np

from tasksim._base import Floats, InputError

_BATCH = 64
#: A layer's map of positions is flattened up to this size, and averaged beyond it.
_WIDEST = 4096
_LAYERS_LISTED = 12


def run_module(torch: Any, module: Any, layer: Any, X: Any) -> tuple[str, Floats, Floats | None]:
    """Return what was read, its features, and the module's outputs if a layer was read."""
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
            features.append(_array(_pool(seen[-1] if name else output, always=shuffles)))
            outputs += [_array(output)] if name and output.ndim == 2 else []
            seen.clear()
    end = len(rows) if size else None
    logits = np.concatenate(outputs)[:end] if outputs else None
    return f"layer {name}" if name else "output", np.concatenate(features)[:end], logits


def _layer_name(layers: dict[str, Any], layer: Any) -> str:
    found = (key for key, part in layers.items() if part is layer)
    name = next(found, "" if layer is None else layer)
    if not isinstance(name, str) or name not in layers:
        listed = ", ".join(map(repr, list(layers)[1:][-_LAYERS_LISTED:]))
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


def _array(values: Any) -> Floats:
    array: Floats = values.cpu().double().numpy()
    return array.reshape(len(array), -1)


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
