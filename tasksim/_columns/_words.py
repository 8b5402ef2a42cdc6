"""Common words, by which explanations speak of a text column in place of its embedding."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from tasksim._base import Booleans

_MOST_WORDS = 300
_WORD = r"\w+(?:['’]\w+)*"


def word_flags(texts: Sequence[str]) -> tuple[list[str], Booleans]:
    """Return the commonest words, in quotation marks, and which texts have each.

    Examples
    --------
    >>> words, flags = word_flags(["Don't buy", "buy"])
    >>> words, flags.tolist()
    (['“buy”', "“don't”"], [[True, True], [True, False]])
    """
    counter = CountVectorizer(binary=True, max_features=_MOST_WORDS, token_pattern=_WORD)
    if not any(map(counter.build_analyzer(), texts)):
        return [], np.zeros((len(texts), 0), dtype=bool)
    flags = counter.fit_transform(texts).astype(bool).toarray()
    return [f"“{word}”" for word in counter.get_feature_names_out()], flags
