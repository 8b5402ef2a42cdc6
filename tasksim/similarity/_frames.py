"""Similarities as DataFrames, always labelled by target and then by source."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def target_by_source(values: ArrayLike, names: Sequence[str]) -> pd.DataFrame:
    """Label a square matrix, or its rows laid end to end: targets in rows, sources in columns."""
    return pd.DataFrame(
        np.reshape(values, (len(names), len(names))),
        index=pd.Index(names, name="target"),
        columns=pd.Index(names, name="source"),
    )


def pair_frame(target: str, source: str, **values: object) -> pd.DataFrame:
    """Return one pair's values as a row that ``pandas.concat`` can stack with other pairs'."""
    index = pd.MultiIndex.from_tuples([(target, source)], names=["target", "source"])
    return pd.DataFrame([values], index)


def stack_matrices(**matrices: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each target and source, and a column for each matrix."""
    return pd.concat({name: matrix.stack() for name, matrix in matrices.items()}, axis=1)
