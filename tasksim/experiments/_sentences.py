"""The corpus of Figure 3: sentences by language, sampled from a file, and their vectors."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from tasksim._base import Floats, InputError

_REMEDY = "Download sentences.tar.bz2 from https://tatoeba.org/en/downloads."
#: By a file's first two bytes.
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_DAMAGE = (OSError, EOFError, tarfile.TarError, zlib.error, lzma.LZMAError)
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
        raise InputError(f"There is no file {path}. {_REMEDY}")
    try:
        with ExitStack() as stack:
            return _sample(_rows(_open(path, stack), path), most, random.Random(seed))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8. {_REMEDY}") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or cannot be read ({error}). {_REMEDY}") from error


def _open(path: Path, stack: ExitStack) -> IO[bytes]:
    if not tarfile.is_tarfile(path):
        with path.open("rb") as stream:
            opener = _OPENERS.get(stream.read(2), open)
        lines: IO[bytes] = stack.enter_context(opener(path, "rb"))
        return lines
    archive = stack.enter_context(tarfile.open(path))  # noqa: SIM115
    for member in archive:
        if member.name.endswith((".csv", ".tsv")) and Path(member.name).name[0] != ".":
            content = archive.extractfile(member)
            if content is not None:
                return content
    raise InputError(f"{path} holds no .csv or .tsv file. {_REMEDY}")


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
            f"'lang' and 'sentence', or as id, language and text with no header. {_REMEDY}"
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
