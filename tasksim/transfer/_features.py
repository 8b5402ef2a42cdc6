"""Raw columns as the transfer models take them: scaled numbers, and words as a sparse matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

from tasksim._base import Array, Floats
from tasksim._columns import Encoder
from tasksim._tasks import PreparedTasks

#: The interquartile range of a standard normal variable.
_NORMAL_IQR = 1.349
#: Beyond this many spreads from the median, a column is compressed logarithmically.
_LINEAR_RANGE = 2.0
_MOST_TERMS = 50_000
_ROWS_FOR_SCALES = 5_000


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded rows. ``words`` is None unless there is a text column."""

    X: Floats
    words: Any = None

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Array | slice) -> Rows:
        return Rows(self.X[rows], None if self.words is None else self.words[rows])

    @staticmethod
    def concatenate(parts: Sequence[Rows]) -> Rows:
        words = None if parts[0].words is None else sparse.vstack([p.words for p in parts], "csr")
        return Rows(np.concatenate([part.X for part in parts]), words)


class Features:
    """Turns raw rows into :class:`Rows` that do not depend on any column's units.

    Parameters
    ----------
    prepared : PreparedTasks
        Only their encoder, medians, spreads and a vocabulary are kept.
    """

    def __init__(self, prepared: PreparedTasks) -> None:
        self.encoder, encoded = prepared.encoder, prepared.X
        step = 1 + sum(map(len, encoded)) // _ROWS_FOR_SCALES
        sample = np.concatenate([X[::step] for X in encoded], dtype=float)
        low, self._centre, high = np.quantile(sample, [0.25, 0.5, 0.75], axis=0)
        reach = np.ptp(sample, axis=0)
        two_valued = ((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).all(axis=0)
        spread = np.where(high > low, (high - low) / _NORMAL_IQR, sample.std(axis=0))
        self._scale = np.where(reach > 0, np.where(two_valued, reach / 2, spread), 1.0)
        self._vectorizer = None
        texts = [text for task in prepared.tasks for text in texts_of(task.X, self.encoder)]
        if any(texts):
            terms = {"sublinear_tf": True, "max_features": _MOST_TERMS, "dtype": np.float32}
            self._vectorizer = make_union(
                TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w\w+|^\S|[!?]", **terms),
                TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", **terms),
            ).fit(texts)
            # In the order in which they were met, the terms would spell out the training text.
            for _, counter in self._vectorizer.transformer_list:
                counter.vocabulary_ = dict(sorted(counter.vocabulary_.items()))

    def transform(self, table: Any, encoded: Floats | None = None) -> Rows:
        """Encode raw rows. Pass ``encoded`` if the encoder's output for them is at hand."""
        X = (self.encoder.transform(table) if encoded is None else encoded) - self._centre
        X /= self._scale * _LINEAR_RANGE
        scaled = np.arcsinh(X, out=X).astype(np.float32) * np.float32(_LINEAR_RANGE)
        if self._vectorizer is None:
            return Rows(scaled)
        return Rows(scaled, self._vectorizer.transform(texts_of(table, self.encoder)).tocsr())


def texts_of(table: Any, encoder: Encoder) -> list[str]:
    """Return each row's text columns as one string; nothing if the encoder embeds none."""
    return [" ".join(cells).strip() for cells in zip(*encoder.texts(table).values(), strict=True)]
