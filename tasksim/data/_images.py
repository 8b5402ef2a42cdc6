"""A folder or zip of images, one folder a class, as a task of a vision model's features."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from tasksim._base import (
    Floats,
    InputError,
    Note,
    ProgressOption,
    as_progress,
    import_extra,
    protect_input,
)
from tasksim._tasks import Task
from tasksim.data._hub import vision_model

DEFAULT_MODEL = "facebook/dinov2-small"
_BATCH = 16
_FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
_SUFFIXES = {suffix for suffix, name in Image.registered_extensions().items() if name in _FORMATS}
_LAYOUT = "Put each class's images in a folder of its own, such as cats/1.png and dogs/1.png."
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    SyntaxError,  # Pillow's word for a broken PNG
    RuntimeError,  # an encrypted zip
    zipfile.BadZipFile,
    zlib.error,
    Image.DecompressionBombError,
)

_Entry: TypeAlias = Path | zipfile.Path


def read_images(
    path: str | os.PathLike[str],
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    name: str | None = None,
    progress: ProgressOption = None,
) -> Task:
    """Embed images with a pretrained vision model. Needs the ``embed`` extra.

    Tasks read with the same model share their columns, so they can be compared.

    Parameters
    ----------
    path : path
        A folder or a zip file with one folder a class. Nothing is unpacked to disk.
    model : str or path
        A vision model for ``transformers``, named from the model hub or a local folder.
    name : str or None
        The task's name; by default the path's stem.
    progress : callable, bool or None
        Called with (images done, images in all). True shows a bar.

    Returns
    -------
    Task
        One row of features an image, labelled with the name of its folder.

    Examples
    --------
    >>> read_images("pets.zip").classes.tolist()
    ['cats', 'dogs']
    """
    path = Path(path)
    with _opened(path) as root:
        files, labels, notes = _list_images(root, path)
        loaded = vision_model(model)
        parts, report = [], as_progress(progress)
        for start in range(0, len(files), _BATCH):
            images = [_read_image(file) for file in files[start : start + _BATCH]]
            parts.append(_embed(images, *loaded, name=os.fspath(model)))
            report(start + len(images), len(files))
    return Task(np.concatenate(parts), labels, name or path.resolve().stem, notes=notes)


@contextmanager
def _opened(path: Path) -> Iterator[_Entry]:
    if path.is_dir():
        yield path
        return
    if not path.exists():
        raise InputError(f"There is no folder or zip file {path}. Check the path.")
    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or is no zip file ({error}). Zip the images again, or give "
            "their folder."
        ) from error
    with archive:
        yield zipfile.Path(archive)


def _children(folder: _Entry) -> list[_Entry]:
    try:
        entries: list[_Entry] = list(folder.iterdir())
    except OSError as error:
        raise InputError(
            f"Cannot list {folder}: {error.strerror}. Check its permissions."
        ) from error
    shown = [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]
    return sorted(shown, key=lambda entry: entry.name)


def _files(entry: _Entry) -> list[_Entry]:
    return [f for child in _children(entry) for f in _files(child)] if entry.is_dir() else [entry]


def _list_images(root: _Entry, path: Path) -> tuple[list[_Entry], list[str], list[str]]:
    """Return the images, their classes and notes. A lone wrapping folder is looked through."""
    skipped: list[_Entry] = []
    while True:
        entries = _children(root)
        folders = [entry for entry in entries if entry.is_dir()]
        skipped += [entry for entry in entries if not entry.is_dir()]
        if len(folders) != 1:
            break
        root = folders[0]
    files, labels = [], []
    for folder in folders:
        for file in _files(folder):
            if file.suffix.lower() in _SUFFIXES:
                files.append(file)
                labels.append(folder.name)
            else:
                skipped.append(file)
    if len(set(labels)) < 2:
        raise InputError(f"{path} does not hold two or more folders of images. {_LAYOUT}")
    if not skipped:
        return files, labels, []
    text = f"files left out as not images in a class's folder: {len(skipped):,}, such as "
    return files, labels, [Note(text, skipped[0].name, ".", kind="no image", subject=path.name)]


def _read_image(file: _Entry) -> Image.Image:
    """Return the picture as a viewer shows it: upright, in 8 bits, on white."""
    if isinstance(file, Path):
        protect_input(file)
    try:
        with file.open("rb") as stream, Image.open(stream, formats=_FORMATS) as stored:
            image = ImageOps.exif_transpose(stored)
    except _DAMAGE as error:
        cause = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(
            f"Cannot read the image {file} ({cause}). Replace or remove it."
        ) from error
    if image.mode.startswith(("I", "F")):  # converting would clip these at 255
        values = np.nan_to_num(np.asarray(image, dtype=float))
        white = 65535 if image.mode.startswith("I;16") else max(values.max(), 1)
        image = Image.fromarray(np.rint(np.clip(values / white, 0, 1) * 255).astype(np.uint8))
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def _embed(images: list[Image.Image], processor: Any, model: Any, name: str) -> Floats:
    """Return the mean over patches or positions of the model's last hidden state."""
    torch = import_extra("torch", "embed", "A pretrained vision model")
    try:
        with torch.inference_mode():
            pixels = processor(images=images, return_tensors="pt")["pixel_values"]
            pixels = pixels.to(model.device, model.dtype)
            # CLIP and its kin hold a text model too.
            hidden = getattr(model, "vision_model", model)(pixel_values=pixels).last_hidden_state
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{name} does not turn images into features ({error}). Try {DEFAULT_MODEL}."
        ) from error
    pooled = hidden.mean(dim=(2, 3) if hidden.ndim == 4 else 1)
    return np.asarray(pooled.float().cpu().numpy(), dtype=float)
