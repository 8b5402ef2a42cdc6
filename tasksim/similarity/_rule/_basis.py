"""The functions of the inputs that a pair's rules are expanded in.

A column of numbers gives cosines of its ranks, and a flag gives itself. Products of two such
functions join the basis when the outcomes call for them, which is how XOR is seen.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
from sklearn.utils.extmath import randomized_svd

from tasksim._base import Floats, Integers

#: The most cosines of one column. Four are needed for a board of four squares a side.
_MOST_COSINES = 4
#: Columns get fewer cosines, and then give way to principal components, to stay within this.
_MOST_FUNCTIONS = 120
#: Products are sought among this many functions, and this many are kept.
_MOST_FACTORS = 250
_MOST_PRODUCTS = 40
#: They are sought for this many of a task's outputs: the last, which vary most.
_MOST_OUTPUTS = 12
#: With this few features, their products are factors too, so that three or four can interact.
_FEW_FEATURES = 8
#: With no interaction, some product joins the basis about this often.
_FALSE_PRODUCTS = 0.02


@dataclass(frozen=True, eq=False)
class Expansion:
    """``values`` has the shape (rows, functions). Functions of one ``block`` share a variance."""

    values: Floats
    blocks: Integers


def expand(X: Floats, columns: Integers) -> tuple[Expansion, Floats]:
    """Return the additive basis, and the factors that products may be made of.

    ``X`` holds both tasks' rows, with NaN for gaps. ``columns`` numbers the raw column of each of
    its features.
    """
    ranks = pd.DataFrame(X).rank().to_numpy()
    present = np.maximum(np.isfinite(X).sum(axis=0), 1)
    distinct = 1 + (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0)
    # A feature with m values has room for m − 1 functions. Each order k is taken for all or none.
    orders, features = np.nonzero(np.arange(1, _MOST_COSINES + 1)[:, None] < distinct)
    wanted = (orders == 0) | (np.cumsum(np.bincount(orders))[orders] <= _MOST_FACTORS)
    orders, features = orders[wanted] + 1, features[wanted]
    angles = np.pi * (ranks - 0.5) / present
    factors = np.nan_to_num(np.sqrt(2) * np.cos(orders * angles[:, features]))
    factors -= factors.mean(axis=0)

    kept = (orders == 1) | (np.cumsum(np.bincount(orders))[orders] <= _MOST_FUNCTIONS)
    values = factors[:, kept] / orders[kept]  # a priori, the k-th cosine's effect falls as 1/k
    if values.shape[1] > _MOST_FUNCTIONS:
        left, sizes, _ = randomized_svd(values, _MOST_FUNCTIONS, n_iter=2, random_state=0)
        return Expansion(left * sizes, np.zeros(len(sizes), dtype=np.intp)), factors
    if np.sum(orders == 1) <= _FEW_FEATURES:
        first, second = np.triu_indices(np.sum(orders == 1), 1)
        factors = np.hstack([factors, factors[:, first] * factors[:, second]])
    return Expansion(values, np.unique(columns[features[kept]], return_inverse=True)[1]), factors


def products(factors: list[Floats], residuals: list[Floats]) -> Floats:
    """Return the products of two factors that explain the residuals beyond chance, for all rows.

    Each list has an entry for each task: factors (rows, factors) and residuals (rows, outputs).
    A product's score is the sum of its squared z-statistics, so it favours neither equal nor
    opposite effects in the two tasks. The constant is a factor too, which brings back a single
    column that principal components have blurred.
    """
    outputs = [
        (own, residual)
        for own, each in zip(factors, residuals, strict=True)
        for residual in each.T[-_MOST_OUTPUTS:]
    ]
    alone = sum(_squared_z(np.ones((len(own), 1)), own, residual)[0] for own, residual in outputs)
    chosen = np.sort(np.argsort(-np.asarray(alone), kind="stable")[:_MOST_FACTORS])
    scores = np.zeros((len(chosen) + 1, len(chosen) + 1))
    for own, residual in outputs:
        padded = _with_constant(own[:, chosen])
        scores += _squared_z(padded, padded, residual)
    first, second = np.triu_indices(len(scores), 1)
    scores = scores[first, second]
    bound = special.chdtri(len(outputs), _FALSE_PRODUCTS / len(scores))
    best = np.flatnonzero(scores > bound)
    best = best[np.argsort(-scores[best], kind="stable")[:_MOST_PRODUCTS]]
    padded = _with_constant(np.concatenate(factors)[:, chosen])
    return np.asarray(padded[:, first[best]] * padded[:, second[best]])


def _with_constant(factors: Floats) -> Floats:
    return np.column_stack([np.ones(len(factors)), factors])


def _squared_z(left: Floats, right: Floats, residual: Floats) -> Floats:
    """Return (Σ a b r)² / Σ (a b r)² for each column a of ``left`` and b of ``right``."""
    weighted = left * residual[:, None]
    return np.asarray((weighted.T @ right) ** 2 / ((weighted**2).T @ right**2 + 1e-12))
