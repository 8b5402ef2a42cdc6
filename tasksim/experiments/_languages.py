"""Sentence vectors by language: computed from a corpus, or those that ship with the package."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from tasksim._base import Floats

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


@cache
def shipped_vectors() -> Mapping[str, Floats]:
    """Return each language's vectors, computed from sentences by Tatoeba's contributors."""
    content = (resources.files("tasksim.experiments") / "vectors" / "languages.npz").read_bytes()
    with np.load(io.BytesIO(content)) as stored:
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
