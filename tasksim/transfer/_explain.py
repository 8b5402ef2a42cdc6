"""Why a source does or does not fit: its cells in words, and its reach."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, InputError, Integers, Note, Result, distinct_names
from tasksim._columns import Feature, word_flags
from tasksim._differences import share_outside
from tasksim._tasks import Outcome, PreparedTasks, Task
from tasksim.rules import PrunedTree, Rule, Tree
from tasksim.similarity import CellTable, describe_box
from tasksim.transfer._features import texts_of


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
        The share of the target that lies where the source has no rows, as in
        :class:`tasksim.Differences`. Rows drawn like the source's give about 0.
    out_of_range : Series
        For each column but free text, the share of target rows beyond the source's range,
        greatest first.
    notes : tuple of str
        What a reader should know of the cells.
    outcome : {"class", "number"}
        The kind of the target's outcome.
    balanced : bool
        Whether all classes weigh the same in a vote.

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
    outcome: Outcome
    balanced: bool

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


def explain(pair: PreparedTasks, rule: Rule, balanced: bool) -> Explanation:
    """Describe the rule's cells if it is one tree, and else the default rule's."""
    (target, source), seed = pair.tasks, pair.seed
    X, source_X, features, words = _readable_columns(pair)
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
            "conditions": [describe_box(boxes[leaf], features, words=words) for leaf in leaves],
            "rows": rows,
            "share": rows / len(target),
            "vote": vote,
            "ambiguity": ambiguity,
        }
    )
    numbers = pd.RangeIndex(1, len(order) + 1, name="cell")
    beyond = ((source_X.min(axis=0) > X) | (source_X.max(axis=0) < X)).mean(axis=0)
    names = np.array(distinct_names([feature.name for feature in features]))
    note = Note("The cells are a pruned tree's, which can be put in words.", kind="other rule")
    return Explanation(
        cells=table.iloc[order].set_axis(numbers),
        mix=mix.iloc[order].set_axis(numbers),
        outside=share_outside(pair),
        out_of_range=pd.Series(beyond[: len(names)], names).sort_values(ascending=False),
        notes=() if readable is rule else (note,),
        outcome=target.outcome,
        balanced=balanced,
    )


def _readable_columns(pair: PreparedTasks) -> tuple[Floats, Floats, list[Feature], list[str]]:
    """Encode both tasks. Flags of common words follow the features, in place of embedded text."""
    (target, source), encoder = pair.tasks, pair.encoder
    plain = [k for k, feature in enumerate(encoder.features) if feature.kind != "text"]
    X = np.concatenate([part[:, plain] for part in pair.X])
    words: list[str] = []
    texts = texts_of(target.X, encoder) + texts_of(source.X, encoder)
    if texts:
        words, flags = word_flags(texts)
        X = np.column_stack([X, flags])
    if not X.shape[1]:
        raise InputError(f"{target.name} and {source.name} have no word or column to explain by.")
    return X[: len(target)], X[len(target) :], [encoder.features[k] for k in plain], words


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
