"""Why a source does or does not fit: its cells in words, and its reach."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors

from tasksim._encoding.codecs import Feature
from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.results import Result
from tasksim._utils.text import distinct_names
from tasksim._utils.types import Array, Floats, Integers
from tasksim.rules import PrunedTree, Rule, Tree, standardiser
from tasksim.similarity import CellTable, describe_box
from tasksim.transfer._features import texts_of

_USUAL_GAPS = 0.99
_MOST_MEASURED = 3_000
_MOST_WORDS = 300


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """The result of :meth:`Comparison.explain`.

    Attributes
    ----------
    cells : DataFrame
        The source's cells that hold target rows, largest first: ``conditions``, ``rows``,
        ``share`` of the target, the ``vote`` of those rows, and ``ambiguity``, the
        runner-up's votes over the winner's (0 is unanimous, 1 a tie). Votes are balanced
        by class if the comparison is. For a numeric outcome, the vote is the rows' mean, and the
        ambiguity is their standard deviation over the whole target's.
    mix : DataFrame
        For the same cells, the share of their rows in each target class, or their ``mean`` and
        ``spread``.
    outside : float
        The share of target rows that lie farther from the source's rows than 99% of those
        lie from each other, in standardised columns. Like data give about 0.01.
    out_of_range : Series
        For each column, the share of target rows beyond the source's range, greatest first.
    notes : tuple of str
        What a reader should know of the cells.

    Examples
    --------
    >>> import tasksim
    >>> from tasksim import distributions as d
    >>> result = tasksim.compare(d.xor().sample(40), d.quads().sample(400, seed=1))
    >>> len(result.explain("Quads").cells)
    4
    """

    _figure: ClassVar[str] = "explanation_figure"

    cells: pd.DataFrame
    mix: pd.DataFrame
    outside: float
    out_of_range: pd.Series[float]
    notes: tuple[str, ...]
    _target: Task

    def __repr__(self) -> str:
        return f"Explanation(cells={len(self.cells)}, outside={self.outside:.2f})"

    def to_frame(self) -> pd.DataFrame:
        """Return ``cells``, followed by ``mix``."""
        return self.cells.join(self.mix.add_prefix("mix: "))

    def _fields(self) -> dict[str, Any]:
        return {
            "cells": self.to_frame().reset_index().to_dict("records"),
            "outside": self.outside,
            "out_of_range": self.out_of_range.to_dict(),
        }


def explain(target: Task, source: Task, rule: Rule, balanced: bool, seed: int) -> Explanation:
    """Describe the rule's cells if it is one tree, and else the default rule's."""
    X, source_X, features = _readable_columns(target, source)
    readable = rule if isinstance(rule, Tree | PrunedTree) else PrunedTree()
    partition = readable.fit(
        source_X, source.y if source.outcome == "number" else source.codes, seed
    )
    leaves, cells, rows = np.unique(
        partition.transform(X)[:, 0], return_inverse=True, return_counts=True
    )
    mix, vote, ambiguity = _votes(cells, target, balanced)
    boxes, order = partition.boxes(), np.argsort(-rows, kind="stable")
    table = pd.DataFrame(
        {
            "conditions": [describe_box(boxes[leaf], features) for leaf in leaves],
            "rows": rows,
            "share": rows / len(target),
            "vote": vote,
            "ambiguity": ambiguity,
        }
    )
    numbers = pd.RangeIndex(1, len(order) + 1, name="cell")
    beyond = ((source_X.min(axis=0) > X) | (source_X.max(axis=0) < X)).mean(axis=0)
    names = np.array(distinct_names([feature.name for feature in features]))
    return Explanation(
        cells=table.iloc[order].set_axis(numbers),
        mix=mix.iloc[order].set_axis(numbers),
        outside=_outside(X, source_X, seed),
        out_of_range=pd.Series(beyond, names).sort_values(ascending=False),
        notes=()
        if readable is rule
        else ("The cells are a pruned tree's, which can be put in words.",),
        _target=target,
    )


def _readable_columns(target: Task, source: Task) -> tuple[Floats, Floats, list[Feature]]:
    """Encode both tasks, with common words in place of the coordinates of embedded text."""
    encoder = Encoder([target, source])
    plain = [k for k, feature in enumerate(encoder.features) if feature.kind != "text"]
    X, source_X = (encoder.transform(task.X)[:, plain] for task in (target, source))
    features = [encoder.features[k] for k in plain]
    if texts := texts_of(source.X, encoder):
        counter = CountVectorizer(binary=True, max_features=_MOST_WORDS, token_pattern=r"\w+")
        counter.fit([*texts, "a"])  # the extra word keeps the vocabulary from being empty
        X, source_X = (
            np.column_stack([rows, 1 - counter.transform(texts_of(task.X, encoder)).toarray()])
            for rows, task in ((X, target), (source_X, source))
        )
        words = counter.get_feature_names_out()
        features += [Feature(f"no “{word}”", f"the word “{word}”", "missing") for word in words]
    return X, source_X, features


def _votes(cells: Integers, target: Task, balanced: bool) -> tuple[pd.DataFrame, Array, Floats]:
    """Return what the target's rows in each cell hold, how they vote, and how divided they are."""
    if target.outcome == "number":
        by_cell = pd.Series(target.y).groupby(cells)
        mix = pd.DataFrame({"mean": by_cell.mean(), "spread": by_cell.std(ddof=0)})
        return mix, mix["mean"].to_numpy(), mix["spread"].to_numpy() / target.y.std()
    mass = CellTable.tally(cells, target.codes, target.classes).mass.toarray()
    votes = mass / (mass.sum(axis=0) if balanced else 1)
    runner_up, winner = np.sort(votes, axis=1)[:, -2:].T
    mix = pd.DataFrame(mass / mass.sum(axis=1, keepdims=True), columns=target.classes)
    return mix, target.classes[votes.argmax(axis=1)], runner_up / winner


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
