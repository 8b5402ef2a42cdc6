"""The figures' data: CIFAR-100's images, and sentences by language with their vectors."""

from __future__ import annotations

import bz2
import gzip
import hashlib
import io
import lzma
import os
import random
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from tasksim._base import Array, Floats, InputError, Integers, protect_input

_TRAINING_FILE = "train.bin"
#: The coarse label, the fine label, and three planes of pixels.
_RECORD_BYTES = 2 + 3 * 32 * 32
_GET_CIFAR = "Download cifar-100-binary.tar.gz from https://www.cs.toronto.edu/~kriz/cifar.html."
_GET_SENTENCES = "Download sentences.tar.bz2 from https://tatoeba.org/en/downloads."
#: By a file's first two bytes.
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_DAMAGE = (OSError, EOFError, ValueError, tarfile.TarError, BadZipFile, zlib.error, lzma.LZMAError)
#: What Tatoeba's export holds where a sentence has no language.
_UNKNOWN = (b"", b"\\N")
#: Sentences a language in the shipped vectors, and the fewest that an embedding is fitted to.
SHIPPED_SENTENCES = 1000

#: The shipped languages, by ISO 639-3 code.
NAMES = {
    "ara": "Arabic",
    "bos": "Bosnian",
    "bre": "Breton",
    "cat": "Catalan",
    "cmn": "Mandarin",
    "dan": "Danish",
    "deu": "German",
    "eng": "English",
    "est": "Estonian",
    "fin": "Finnish",
    "fra": "French",
    "heb": "Hebrew",
    "hin": "Hindi",
    "hrv": "Croatian",
    "hun": "Hungarian",
    "ita": "Italian",
    "jpn": "Japanese",
    "kor": "Korean",
    "nld": "Dutch",
    "nob": "Norwegian",
    "pol": "Polish",
    "por": "Portuguese",
    "rus": "Russian",
    "spa": "Spanish",
    "srp": "Serbian",
    "swe": "Swedish",
    "ukr": "Ukrainian",
    "vie": "Vietnamese",
    "wuu": "Wu",
    "yue": "Cantonese",
}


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
        raise InputError(f"There is no file or folder {path}. {_GET_CIFAR}")
    parts = [_read_part(file) for file in (_find_files(path) if path.is_dir() else [path])]
    images, fine, coarse = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    in_range = len(fine) and 0 <= fine.min() <= fine.max() < 100
    in_range = in_range and 0 <= coarse.min() <= coarse.max() < 20
    if not in_range or np.unique([fine, coarse], axis=1).shape[1] != len(np.unique(fine)):
        raise InputError(
            f"{path} does not hold CIFAR-100's labels: 100 fine classes, each in one of 20 "
            f"coarse classes. {_GET_CIFAR}"
        )
    return Cifar(images, fine.astype(int), coarse.astype(int))


def _find_files(folder: Path) -> list[Path]:
    for pattern in (_TRAINING_FILE, f"*/{_TRAINING_FILE}", "*.npz", "cifar-100*.tar*"):
        found = sorted(folder.glob(pattern))
        if found:
            return found if pattern == "*.npz" else found[:1]
    raise InputError(f"{folder} holds no {_TRAINING_FILE}, .npz shards or archive. {_GET_CIFAR}")


def _read_part(path: Path) -> tuple[Array, Array, Array]:
    protect_input(path)
    if path.suffix.lower() == ".npz":
        return _read_shard(path)
    remedy = f"The Python and Matlab versions of CIFAR-100 are not read. {_GET_CIFAR}"
    with _unpacked(path, [_TRAINING_FILE], remedy) as stream:
        content = stream.read()
    if not content or len(content) % _RECORD_BYTES:
        raise InputError(
            f"{path} is cut short or is not CIFAR-100: {len(content):,} bytes are no whole number "
            f"of {_RECORD_BYTES:,}-byte records. {_GET_CIFAR}"
        )
    records = np.frombuffer(content, np.uint8).reshape(-1, _RECORD_BYTES)
    return records[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), records[:, 1], records[:, 0]


def _read_shard(path: Path) -> tuple[Array, Array, Array]:
    names = ("images", "fine", "coarse")
    with _refusing_damage(path, _GET_CIFAR), path.open("rb") as stream, NpzFile(stream) as shard:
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


@dataclass(frozen=True, eq=False, repr=False)
class Sentences:
    """A sample of each language in random order, how many the file has, and lines unused."""

    sample: dict[str, list[str]]
    counts: Counter[str]
    skipped: int


def read_sentences(path: str | os.PathLike[str], most: int, seed: int) -> Sentences:
    """Sample up to ``most`` sentences a language from tab-separated text, packed or not.

    The layout is a header naming ``lang`` and ``sentence``, or Tatoeba's export: id, language
    and text with no header. Quotes are ordinary characters.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}. {_GET_SENTENCES}")
    protect_input(path)
    with _unpacked(path, ["[!.]*.csv", "[!.]*.tsv"], _GET_SENTENCES) as stream:
        return _sample(_rows(stream, path), most, random.Random(seed))


def _rows(lines: Iterable[bytes], path: Path) -> Iterator[tuple[bytes, bytes]]:
    """Yield each line's language and text; the language is empty if the line has none."""
    lines = iter(lines)
    first = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    fields = [field.strip().lower() for field in first.split(b"\t")]
    languages = [i for i, field in enumerate(fields) if field in (b"lang", b"language")]
    texts = [i for i, field in enumerate(fields) if field in (b"sentence", b"text")]
    if len(fields) >= 3 and fields[0].isdigit():
        language, text, lines = 1, 2, chain([first], lines)
    elif languages and texts:
        language, text = languages[0], texts[0]
    else:
        raise InputError(
            f"{path} is not a file of sentences. It must be tab-separated, either with the header "
            f"'lang' and 'sentence', or as id, language and text with no header. {_GET_SENTENCES}"
        )
    for line in lines:
        row = line.split(b"\t", len(fields) - 1)
        if len(row) == len(fields):
            yield row[language].strip(), row[text].strip()
        elif line.strip():
            yield b"", b""


def _sample(rows: Iterable[tuple[bytes, bytes]], most: int, rng: random.Random) -> Sentences:
    """Keep a reservoir for each language, so that memory does not grow with the file."""
    kept: dict[bytes, list[bytes]] = {}
    seen: Counter[bytes] = Counter()
    skipped = 0
    for language, text in rows:
        if language in _UNKNOWN or not text:
            skipped += 1
            continue
        seen[language] += 1
        if seen[language] <= most:
            kept.setdefault(language, []).append(text)
            continue
        slot = int(rng.random() * seen[language])
        if slot < most:
            kept[language][slot] = text
    sample = {
        language.decode(): [text.decode() for text in rng.sample(texts, len(texts))]
        for language, texts in sorted(kept.items())
    }
    counts = Counter({language.decode(): count for language, count in sorted(seen.items())})
    return Sentences(sample, counts, skipped)


@cache
def shipped_vectors() -> Mapping[str, Floats]:
    """Return each language's vectors, computed from sentences by Tatoeba's contributors."""
    file = resources.files("tasksim.experiments") / "vectors" / "languages.npz"
    with file.open("rb") as stream, np.load(stream) as stored:
        return {code: stored[code] for code in stored.files}


def embed_languages(
    sentences: Mapping[str, Sequence[str]],
    model: str | os.PathLike[str] | None,
    dimensions: int,
    seed: int,
) -> dict[str, Floats]:
    """Fit one embedding to all the sentences. Vectors have half precision, as when stored."""
    from tasksim.data import TextEmbedder

    pooled = [sentence for group in sentences.values() for sentence in group]
    vectors = TextEmbedder(model, dimensions=dimensions, random_state=seed).fit_transform(pooled)
    bounds = np.cumsum([len(group) for group in sentences.values()])[:-1]
    return dict(zip(sentences, np.split(vectors.astype(np.float16), bounds), strict=True))


def pack_vectors(vectors: Mapping[str, Any]) -> bytes:
    """Return the content of a ``.npz`` file with one array a language."""
    stream = io.BytesIO()
    np.savez_compressed(stream, **vectors)
    return stream.getvalue()


@contextmanager
def _unpacked(path: Path, patterns: list[str], remedy: str) -> Iterator[IO[bytes]]:
    """Open a file, compressed or not. Of a tar archive, open the first member that matches."""
    with _refusing_damage(path, remedy):
        with path.open("rb") as raw:
            opener = _OPENERS.get(raw.read(2), open)
        with opener(path, "rb") as stream:
            if not tarfile.is_tarfile(path):
                yield stream
                return
            with tarfile.open(fileobj=stream, mode="r:") as archive:
                wanted = (m for m in archive if any(map(PurePosixPath(m.name).match, patterns)))
                content = next(map(archive.extractfile, wanted), None)
                if content is None:
                    raise InputError(f"{path} holds no file that can be used. {remedy}")
                yield content
            while stream.read(1 << 20):  # the checksum is only verified at the very end
                pass


@contextmanager
def _refusing_damage(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8. {remedy}") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or cannot be read ({error}). {remedy}") from error
