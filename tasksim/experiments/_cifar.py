"""CIFAR-100, from its official binary archive or from NumPy shards."""

from __future__ import annotations

import hashlib
import os
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from tasksim._base import Array, InputError, Integers

_TRAINING_FILE = "train.bin"
#: The coarse label, the fine label, and three planes of pixels.
_RECORD_BYTES = 2 + 3 * 32 * 32
_REMEDY = "Download cifar-100-binary.tar.gz from https://www.cs.toronto.edu/~kriz/cifar.html."
_DAMAGE = (OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False, repr=False)
class Cifar:
    """Images of shape (rows, 32, 32, 3) in bytes, with their fine and coarse labels."""

    images: Array
    fine: Integers
    coarse: Integers

    def digest(self) -> str:
        """Return a name for the content, whatever format it was read from."""
        digest = hashlib.sha256()
        for array in (self.images, self.fine, self.coarse):
            digest.update(np.ascontiguousarray(array, dtype=np.uint8).data)
        return digest.hexdigest()[:16]


def read_cifar(path: str | os.PathLike[str]) -> Cifar:
    """Read the binary archive (packed or not), one ``.npz`` shard, or a folder of shards."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. {_REMEDY}")
    parts = [_read_part(file) for file in (_find_files(path) if path.is_dir() else [path])]
    images, fine, coarse = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    in_range = len(fine) and 0 <= fine.min() <= fine.max() < 100
    in_range = in_range and 0 <= coarse.min() <= coarse.max() < 20
    if not in_range or np.unique([fine, coarse], axis=1).shape[1] != len(np.unique(fine)):
        raise InputError(
            f"{path} does not hold CIFAR-100's labels: 100 fine classes, each in one of 20 "
            f"coarse classes. {_REMEDY}"
        )
    return Cifar(images, fine.astype(int), coarse.astype(int))


def _find_files(folder: Path) -> list[Path]:
    for pattern in (_TRAINING_FILE, f"*/{_TRAINING_FILE}", "*.npz", "cifar-100*.tar*"):
        found = sorted(folder.glob(pattern))
        if found:
            return found if pattern == "*.npz" else found[:1]
    raise InputError(f"{folder} holds no {_TRAINING_FILE}, .npz shards or archive. {_REMEDY}")


def _read_part(path: Path) -> tuple[Array, Array, Array]:
    try:
        if path.suffix.lower() == ".npz":
            return _read_shard(path)
        content = path.read_bytes() if path.suffix.lower() == ".bin" else _unpack(path)
    except InputError:
        raise
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":.") if str(error) else type(error).__name__
        raise InputError(f"{path} is damaged or is no archive ({cause}). {_REMEDY}") from error
    if not content or len(content) % _RECORD_BYTES:
        raise InputError(
            f"{path} is cut short or is not CIFAR-100: {len(content):,} bytes are no whole number "
            f"of {_RECORD_BYTES:,}-byte records. {_REMEDY}"
        )
    records = np.frombuffer(content, np.uint8).reshape(-1, _RECORD_BYTES)
    return records[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), records[:, 1], records[:, 0]


def _unpack(path: Path) -> bytes:
    content = None
    with tarfile.open(path) as archive:
        for member in archive:
            if PurePosixPath(member.name).name == _TRAINING_FILE and member.isfile():
                stream = archive.extractfile(member)
                content = stream.read() if stream else None
        # A compressed stream's checksum is only verified at its very end.
        while archive.fileobj.read(1 << 20):
            pass
    if content is None:
        raise InputError(
            f"{path} holds no {_TRAINING_FILE}. The Python and Matlab versions of CIFAR-100 are "
            f"not read. {_REMEDY}"
        )
    return content


def _read_shard(path: Path) -> tuple[Array, Array, Array]:
    names = ("images", "fine", "coarse")
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as shard:
        if set(names) <= set(shard.files):
            images, fine, coarse = (shard[name] for name in names)
            are_images = images.shape[1:] == (32, 32, 3) and images.dtype == np.uint8
            are_labels = (
                y.shape == (len(images),) and y.dtype.kind in "iu" for y in (fine, coarse)
            )
            if are_images and all(are_labels):
                return images, fine, coarse
    raise InputError(
        f"{path} is no CIFAR-100 shard. It must hold 'images' (rows × 32 × 32 × 3, uint8) and "
        "whole numbers 'fine' and 'coarse', one a row."
    )
