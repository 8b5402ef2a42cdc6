"""Pretrained models, by name from the model hub or from a local folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from tasksim._base import InputError, import_extra


def sentence_model(name: str | os.PathLike[str]) -> Any:
    """Return a sentence-transformers model."""
    return _sentence_model(_check_name(name))


def vision_model(name: str | os.PathLike[str]) -> tuple[Any, Any]:
    """Return an image processor and its model, on a GPU if there is one."""
    return _vision_model(_check_name(name))


def _check_name(name: object) -> str:
    if not isinstance(name, str | os.PathLike) or not os.fspath(name):
        raise InputError(f"model must be a model's name or folder; got {name!r}.")
    text = os.path.expanduser(name)
    local = isinstance(name, os.PathLike) or text.startswith(".") or Path(text).is_absolute()
    if local and not Path(text).is_dir():
        raise InputError(f"There is no folder {text}. Give a saved model's folder, or a hub name.")
    return text


@lru_cache(maxsize=1)
def _sentence_model(name: str) -> Any:
    library = import_extra("sentence_transformers", "embed", "A pretrained text model")
    with _loading(name, "a sentence-transformers model", "sentence-transformers/all-MiniLM-L6-v2"):
        return library.SentenceTransformer(name, trust_remote_code=False)


@lru_cache(maxsize=1)
def _vision_model(name: str) -> tuple[Any, Any]:
    torch = import_extra("torch", "embed", "A pretrained vision model")
    library = import_extra("transformers", "embed", "A pretrained vision model")
    with _loading(name, "a vision model", "facebook/dinov2-small"):
        processor = library.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = library.AutoModel.from_pretrained(name, trust_remote_code=False)
    if hasattr(model.config, "mask_ratio"):
        model.config.mask_ratio = 0.0  # a masked autoencoder would hide patches at random
    gpus = {"cuda": torch.cuda, "mps": torch.backends.mps}
    device = next((gpu for gpu, backend in gpus.items() if backend.is_available()), "cpu")
    return processor, model.to(device).eval()


@contextmanager
def _loading(name: str, kind: str, example: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, the weights' reader and each model raise their own
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
        if isinstance(error, ImportError):
            raise InputError(
                f"{name!r} needs a package that is missing ({cause.split('. ')[0]}). Install that "
                "package, or run: pip install --upgrade transformers"
            ) from error
        raise InputError(
            f"Cannot load {name!r} as {kind} ({cause}). Check the name and the connection, or give "
            f"a saved model's folder. One that works is {example}."
        ) from error
