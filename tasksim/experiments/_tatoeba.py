"""Sentences labelled with their language, sampled from a file of any length."""

from __future__ import annotations

import bz2
import gzip
import lzma
import os
import random
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tasksim._base import InputError

_REMEDY = "Download sentences.tar.bz2 from https://tatoeba.org/en/downloads."
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (OSError, EOFError, tarfile.TarError, zlib.error, lzma.LZMAError)
#: What Tatoeba's export holds where a sentence has no language.
_UNKNOWN = (b"", b"\\N")


@dataclass(frozen=True, eq=False, repr=False)
class Sentences:
    """A sample of each language in random order, and how many sentences the file has of it."""

    sample: dict[str, list[str]]
    counts: Counter[str]
    notes: list[str]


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
    stream: IO[bytes] = stack.enter_context(path.open("rb"))
    start = stream.read(8)
    stream.seek(0)
    for signature, opener in _OPENERS.items():
        if start.startswith(signature):
            stream = stack.enter_context(opener(stream))
    is_tar = stream.read(262)[257:] == b"ustar"
    stream.seek(0)
    if not is_tar:
        return stream
    archive = stack.enter_context(tarfile.open(fileobj=stream, mode="r:"))  # noqa: SIM115
    for member in archive:
        wanted = member.name.endswith((".csv", ".tsv")) and Path(member.name).name[0] != "."
        if wanted and (content := archive.extractfile(member)):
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
    seen: dict[bytes, int] = {}
    skipped = 0
    for language, text in rows:
        if language in _UNKNOWN or not text:
            skipped += 1
            continue
        count = seen[language] = seen.get(language, 0) + 1
        if count <= most:
            kept.setdefault(language, []).append(text)
        elif (slot := int(rng.random() * count)) < most:
            kept[language][slot] = text
    sample = {
        language.decode(): [text.decode() for text in rng.sample(texts, len(texts))]
        for language, texts in sorted(kept.items())
    }
    counts = Counter({language.decode(): count for language, count in sorted(seen.items())})
    notes = (
        [f"Lines left out for want of a language or a sentence: {skipped:,}."] if skipped else []
    )
    return Sentences(sample, counts, notes)
