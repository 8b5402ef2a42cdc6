"""Why a source does or does not fit: its cells in words, a flat view, and its reach."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.types import Floats, Integers
from tasksim.rules import PrunedTree, Rule, Tree, standardiser
from tasksim.similarity import CellTable, describe_box
from tasksim.transfer._validation import Target

_USUAL_GAPS = 0.99
_MOST_MEASURED = 3_000


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The result of :meth:`Comparison.explain`.

    Attributes
    ----------
    cells : DataFrame
        The source's cells that hold target rows, largest first: ``conditions``, ``rows``,
        ``share`` of the target, the ``vote`` of those rows, and ``ambiguity``, the
        runner-up's votes over the winner's (0 is unanimous, 1 a tie). Votes are balanced
        by class if the comparison is.
    mix : DataFrame
        For the same cells, the share of their rows in each target class.
    outside : float
        The share of target rows that lie farther from the source's rows than 99% of those
        lie from each other, in standardised columns. Like data give about 0.01.
    out_of_range : Series
        For each column, the share of target rows beyond the source's range, greatest first.
    """

    cells: pd.DataFrame
    mix: pd.DataFrame
    outside: float
    out_of_range: pd.Series[float]
    #: The target's and the source's encoded rows, columns that matter most to the source first.
    _rows: tuple[pd.DataFrame, pd.DataFrame]
    _target: Task

    def __repr__(self) -> str:
        return f"Explanation(cells={len(self.cells)}, outside={self.outside:.2f})"

    def _view(self, columns: list[str] | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return both tasks in two columns, or else in their first principal components."""
        target, source = self._rows
        if columns is not None:
            return target[columns], source[columns]
        if target.shape[1] <= 2:
            return target, source
        X = np.concatenate([target, source])
        centre, scale = standardiser(X)
        X = (X - centre) / scale
        axes = randomized_svd(X, 2, random_state=0)[2]
        flat = pd.DataFrame(X @ axes.T).rename(columns=lambda k: f"Principal component {k + 1}")
        return flat.iloc[: len(target)], flat.iloc[len(target) :]


def explain(target: Task, source: Task, rule: Rule, plan: Target) -> Explanation:
    """Describe the rule's cells if it is one tree, and else the default rule's."""
    encoder = Encoder([target, source])
    X, source_X = encoder.transform(target.X), encoder.transform(source.X)
    readable = rule if isinstance(rule, Tree | PrunedTree) else PrunedTree()
    partition = readable.fit(source_X, source.codes, plan.seed)
    tree = partition.trees[0]
    leaves, cells, rows = np.unique(
        partition.transform(X)[:, 0], return_inverse=True, return_counts=True
    )
    mass = CellTable.tally(cells, target.codes, target.classes).mass.toarray()
    votes = mass / (mass.sum(axis=0) if plan.balanced else 1)
    runner_up, winner = np.sort(votes, axis=1)[:, -2:].T
    boxes = partition.boxes()
    order = np.argsort(-rows, kind="stable")
    table = pd.DataFrame(
        {
            "conditions": [describe_box(boxes[leaf], encoder.features) for leaf in leaves],
            "rows": rows,
            "share": rows / len(target),
            "vote": target.classes[votes.argmax(axis=1)],
            "ambiguity": runner_up / winner,
        }
    )
    mix = pd.DataFrame(mass / mass.sum(axis=1, keepdims=True), columns=target.classes)
    numbers = pd.RangeIndex(1, len(order) + 1, name="cell")
    beyond = ((source_X.min(axis=0) > X) | (source_X.max(axis=0) < X)).mean(axis=0)
    important: Integers = np.argsort(-tree.feature_importances_, kind="stable")
    names = [encoder.feature_names[column] for column in important]
    return Explanation(
        cells=table.iloc[order].set_axis(numbers),
        mix=mix.iloc[order].set_axis(numbers),
        outside=_outside(X, source_X, plan.seed),
        out_of_range=pd.Series(beyond, encoder.feature_names).sort_values(ascending=False),
        _rows=(
            pd.DataFrame(X[:, important], columns=names),
            pd.DataFrame(source_X[:, important], columns=names),
        ),
        _target=target,
    )


def _outside(X: Floats, source_X: Floats, seed: int) -> float:
    distinct = np.unique(source_X, axis=0)
    if len(distinct) < 2:
        return float(np.mean((distinct != X).any(axis=1)))
    centre, scale = standardiser(source_X)
    flat = np.ptp(source_X, axis=0) == 0
    scale[flat] = standardiser(np.concatenate([X[:, flat], source_X[:, flat]]))[1]
    index = NearestNeighbors().fit((distinct - centre) / scale)
    rng = np.random.default_rng(seed)

    def gaps(rows: Floats, rank: int) -> Floats:
        sample = rng.permutation(rows)[:_MOST_MEASURED]
        return np.asarray(index.kneighbors((sample - centre) / scale, rank)[0][:, -1])

    return float(np.mean(gaps(X, 1) > np.quantile(gaps(distinct, 2), _USUAL_GAPS)))
