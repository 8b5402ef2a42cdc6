"""Strings to vectors, without looking at labels."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from tasksim._base import Array, Floats, InputError, check_integer, check_seed, import_extra
from tasksim.data._hub import sentence_model

#: Vocabulary and directions settle well within this many distinct strings.
_MOST_FITTED = 60_000
_MOST_GRAMS = 100_000
#: Among more strings than this, an n-gram that only one of them has is ignored.
_MANY_STRINGS = 1000
#: fastText's usual five passes leave a small corpus untrained, so it gets more.
_TRAINING_TOKENS = 1_000_000
#: Chinese and Japanese leave no spaces, so each of their characters is a token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


class TextEmbedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn strings into vectors. Missing values count as empty strings.

    Parameters
    ----------
    model : str, path or None
        None is TF-IDF of character 1- to 3-grams, reduced by truncated SVD. ``"fasttext"``
        trains a subword skipgram and needs the ``fasttext`` extra. Anything else names a
        sentence-transformers model or its folder, and needs the ``embed`` extra.
    dimensions : int
        The length of the vectors; shorter where the strings span fewer directions.
    random_state : int
        Seeds the reduction or the training.

    Attributes
    ----------
    n_features_out_ : int
        The length of the vectors.

    Examples
    --------
    >>> embedder = TextEmbedder(dimensions=2).fit(["red wine", "white wine", "red rose"])
    >>> embedder.transform(["rosé wine"]).shape
    (1, 2)
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        dimensions: int = 16,
        random_state: int = 0,
    ) -> None:
        self.model = model
        self.dimensions = dimensions
        self.random_state = random_state

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Learn the embedding from strings.

        Parameters
        ----------
        X : iterable of str
            The strings.
        y : None
            Ignored.

        Returns
        -------
        TextEmbedder
            This embedder, fitted.
        """
        self._fit(_strings(X))
        return self

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Floats:
        """Fit, and return the same strings' vectors.

        Parameters
        ----------
        X : iterable of str
            The strings.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (strings, ``n_features_out_``)
            One vector a string.
        """
        strings = _strings(X)
        known = self._fit(strings)
        return self.transform(strings) if known is None else known

    def transform(self, X: Iterable[Any]) -> Floats:
        """Embed strings.

        Parameters
        ----------
        X : iterable of str
            The strings.

        Returns
        -------
        ndarray of shape (strings, ``n_features_out_``)
            One vector a string.
        """
        check_is_fitted(self)
        strings = _strings(X)
        if not strings:
            return np.empty((0, self.n_features_out_))
        distinct = sorted(set(strings))
        vectors = self.encoder_.transform(distinct)
        if self.directions_ is not None:
            vectors = vectors @ self.directions_
        return _spread(vectors, distinct, strings)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the vectors' coordinates, as pipelines and ``set_output`` need.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            ``textembedder0``, ``textembedder1`` and so on.
        """
        check_is_fitted(self)
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{k}" for k in range(self.n_features_out_)], dtype=object)

    def _fit(self, strings: list[str]) -> Floats | None:
        """Fit, and return the strings' vectors if fitting has computed them."""
        dimensions = check_integer("dimensions", self.dimensions, 1)
        seed = check_seed(self.random_state)
        everything = distinct = sorted(set(strings))
        if not any(distinct):
            raise InputError("There is no text to embed: every value is empty. Choose other text.")
        if len(distinct) > _MOST_FITTED:
            chosen = np.random.default_rng(seed).choice(len(distinct), _MOST_FITTED, replace=False)
            distinct = [distinct[position] for position in chosen]
        self.encoder_: Any
        self.directions_: Floats | None = None
        if self.model == "fasttext":
            self.encoder_, self.n_features_out_ = _Skipgram(distinct, dimensions, seed), dimensions
            return None
        if self.model is None:
            self.encoder_ = TfidfVectorizer(
                analyzer="char",
                ngram_range=(1, 3),
                min_df=2 if len(distinct) > _MANY_STRINGS else 1,
                max_features=_MOST_GRAMS,
                dtype=np.float32,
            )
            features = self.encoder_.fit_transform(distinct)
            # In the order in which they were met, the n-grams would spell out the strings.
            self.encoder_.vocabulary_ = dict(sorted(self.encoder_.vocabulary_.items()))
        else:
            self.encoder_ = _Pretrained(self.model)
            features = self.encoder_.transform(distinct)
        self.directions_ = _directions(features, dimensions, seed)
        self.n_features_out_ = self.directions_.shape[1]
        if distinct is not everything:
            return None
        return _spread(features @ self.directions_, distinct, strings)


def _strings(values: Iterable[Any]) -> list[str]:
    if isinstance(values, pd.DataFrame | np.ndarray) and values.shape[1:] == (1,):
        values = np.asarray(values, dtype=object)[:, 0]
    single = isinstance(values, str | bytes) or not isinstance(values, Iterable)
    if single or getattr(values, "ndim", 1) != 1:
        raise InputError("Text must be a list or one column of strings, one for each row.")
    column = pd.Series(list(values), dtype=object).fillna("")
    return [unicodedata.normalize("NFC", " ".join(str(value).split())) for value in column]


def _spread(vectors: Floats, distinct: list[str], strings: list[str]) -> Floats:
    position = {string: index for index, string in enumerate(distinct)}
    return np.asarray(vectors, dtype=float)[[position[string] for string in strings]]


def _directions(features: Any, dimensions: int, seed: int) -> Floats:
    """Return the leading right singular vectors as columns, without those that are noise."""
    _, strengths, directions = randomized_svd(
        features, min(dimensions, *features.shape), n_iter=5, random_state=seed
    )
    return np.ascontiguousarray(directions[strengths > 1e-5 * strengths[0]].T)


class _Skipgram:
    """The paper's embedding: the sum of a sentence's normalised fastText token vectors."""

    def __init__(self, strings: list[str], dimensions: int, seed: int) -> None:
        models = import_extra("gensim.models", "fasttext", "The fastText embedding")
        sentences = [_TOKEN.findall(string.lower()) for string in strings]
        tokens = sum(map(len, sentences))
        # More than one worker would make training depend on timing.
        self._vectors = models.FastText(
            sentences,
            sg=1,
            vector_size=dimensions,
            alpha=0.05,
            epochs=min(max(_TRAINING_TOKENS // tokens, 5), 50),
            min_count=1,
            bucket=200_000,
            workers=1,
            seed=seed,
        ).wv

    def transform(self, strings: list[str]) -> Floats:
        result = np.zeros((len(strings), self._vectors.vector_size))
        known: dict[str, Floats] = {}
        for row, string in zip(result, strings, strict=True):
            for token in _TOKEN.findall(string.lower()):
                if token not in known:
                    vector = self._vectors[token]
                    known[token] = vector / (np.linalg.norm(vector) or 1.0)
                row += known[token]
        return result


class _Pretrained:
    """Holds only the model's name, so that a pickled embedder stays small."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self._name = name

    def transform(self, strings: list[str]) -> Floats:
        model = sentence_model(self._name)
        return np.asarray(model.encode(strings, normalize_embeddings=True, show_progress_bar=False))
