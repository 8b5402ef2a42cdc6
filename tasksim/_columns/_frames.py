"""Rows as users give them, whether in an array or a frame, and the names of their columns."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, InputError, Integers, distinct_names

#: As floats, these take 2 GB.
_MOST_DENSE_CELLS = 250_000_000


def as_rows(X: Any, owner: str) -> Array | pd.DataFrame:
    """Return ``X`` as a frame or an array of two dimensions."""
    if isinstance(getattr(X, "frame", None), pd.DataFrame) and hasattr(X, "kinds"):
        X = X.frame  # a Table of tasksim.data, which this layer may not import
    elif isinstance(X, pd.Series):
        X = X.to_frame()
    elif hasattr(X, "toarray"):
        if X.shape[0] * X.shape[-1] > _MOST_DENSE_CELLS:
            raise InputError(
                f"{owner}: the sparse X of shape {X.shape} is too large to make dense. Reduce "
                "its columns first, for example with scikit-learn's TruncatedSVD."
            )
        X = X.toarray()
    elif hasattr(X, "to_pandas"):
        X = pd.DataFrame(X.to_pandas())
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        rows = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"{owner}: X must be rows of equal length ({error}).") from error
    if rows.ndim != 2:
        got = f"shape {rows.shape}" if rows.ndim else type(X).__name__
        remedy = " Use X.reshape(len(X), -1)." if rows.ndim and len(rows) else ""
        raise InputError(f"{owner}: X must be rows by columns; got {got}.{remedy}")
    dtypes = rows.dtypes if isinstance(rows, pd.DataFrame) else [rows.dtype]
    if any(dtype.kind == "c" for dtype in dtypes):
        raise InputError(f"{owner}: X holds complex numbers. Split them into two real columns.")
    return rows


def has_names(X: Array | pd.DataFrame) -> bool:
    """Return whether the columns have names of their own, not merely 0, 1, 2 and so on."""
    return isinstance(X, pd.DataFrame) and X.columns.dtype.kind not in "iu"


def column_names(X: Array | pd.DataFrame) -> list[str]:
    """Return distinct names for the columns; nameless ones are x0, x1 and so on."""
    if not isinstance(X, pd.DataFrame):
        return [f"x{position}" for position in range(X.shape[1])]
    prefix = "" if has_names(X) else "x"
    return distinct_names([f"{prefix}{name}" for name in X.columns.tolist()])


def is_numeric(dtype: object) -> bool:
    """Return whether this is one of NumPy's own dtypes of numbers or booleans."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def split_columns(frame: pd.DataFrame) -> list[Any]:
    """Return the columns, as bare arrays if possible, which cost far less than Series."""
    if all(map(is_numeric, frame.dtypes)):
        return list(frame.to_numpy(float).T)
    return [column for _, column in frame.items()]


def pattern_numbers(X: Floats) -> Integers:
    """Number the distinct rows in order of first appearance."""
    rows = np.ascontiguousarray(X + 0.0)  # adding 0 turns -0.0 into 0.0
    keys = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    return pd.factorize(keys.astype(object))[0]  # sorting wide rows would copy them many times


def id_keys(ids: Array) -> Integers:
    """Turn ids of any kind, one or one row each, into integers that are the same in every call.

    Integers stay as they are. Anything else gets a 64-bit hash.
    """
    rows = ids.reshape(len(ids), -1)
    if rows.shape[1] == 1 and rows.dtype.kind in "biu":
        return rows[:, 0].astype(np.int64)
    frame = pd.DataFrame(rows + 0.0 if rows.dtype.kind == "f" else rows)  # -0.0 becomes 0.0
    return pd.util.hash_pandas_object(frame, index=False).to_numpy().view(np.int64)
