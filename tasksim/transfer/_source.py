"""What is learned from a source once, and how target rows look through it."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from tasksim._encoding.copies import identities
from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.folds import Overlap
from tasksim._utils.types import Booleans, Floats, Integers
from tasksim.rules import PrunedTree
from tasksim.transfer._forest import ExtraTrees

_TREES = 60


@dataclass(frozen=True, eq=False)
class Pair:
    """A target and a source, encoded together as :func:`empirical_similarity` encodes them."""

    encoder: Encoder
    target_X: Floats
    source_X: Floats
    source_codes: Integers
    overlap: Overlap
    #: For each target class, the source class of the same name, or -1.
    namesakes: Integers

    @classmethod
    def of(cls, target: Task, source: Task, seed: int) -> Pair:
        encoder = Encoder([target, source])
        X, source_X = encoder.transform(target.X), encoder.transform(source.X)
        identity = identities(np.concatenate([X, source_X]), encoder)
        overlap = Overlap.find(identity[: len(X)], identity[len(X) :], seed)
        numbers = {label: number for number, label in enumerate(source.classes.tolist())}
        namesakes = np.array([numbers.get(label, -1) for label in target.classes.tolist()])
        return cls(encoder, X, source_X, source.codes, overlap, namesakes)


@dataclass(frozen=True, eq=False)
class View:
    """Target rows as a source sees them. Every field has one row for each of them.

    Attributes
    ----------
    X : ndarray
        The columns that both tasks have.
    shares : ndarray
        The source model's class probabilities.
    cells : ndarray
        Cells in all of the source's trees, numbered across the trees.
    fair : ndarray of bool
        Which of those trees have seen no copy of the row, and so may judge it.
    """

    X: Floats
    shares: Floats
    cells: Integers
    fair: Booleans

    def __getitem__(self, rows: Booleans) -> View:
        return View(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Pool:
    """The source's rows that are not also the target's."""

    X: Floats
    codes: Integers
    namesakes: Integers

    @classmethod
    def of(cls, pair: Pair) -> Pool:
        fresh = ~pair.overlap.in_source
        return cls(
            pair.source_X[fresh].astype(np.float32), pair.source_codes[fresh], pair.namesakes
        )


class SourceModel:
    """A forest and a pruned tree for each block of the source's rows."""

    def __init__(self, pair: Pair, seed: int) -> None:
        random = np.random.RandomState([seed, 2])
        n_classes = int(pair.source_codes.max()) + 1
        n_trees = _TREES // len(pair.overlap.blocks)
        self._forests, self._trees = [], []
        for learned, _ in pair.overlap.blocks:
            X, codes = pair.source_X[learned], pair.source_codes[learned]
            self._forests.append(ExtraTrees(X, codes, n_classes, n_trees, random, coarse=0.5))
            self._trees.append(PrunedTree().fit(X, codes, seed))

    def view(self, X: Floats, overlap: Overlap | None = None) -> View:
        """Look at new rows, or, given their ``overlap`` with the source, at the target's."""
        judged = np.ones((len(X), len(self._forests)), dtype=bool)
        if overlap is not None:
            judged = np.column_stack([rows for _, rows in overlap.blocks])
        shares = np.stack([forest.shares(X) for forest in self._forests], axis=1)
        leaves = np.column_stack(
            [tree.transform(X) for tree in self._trees]
            + [forest.leaves(X) for forest in self._forests]
        )
        return View(
            X.astype(np.float32),
            (shares * judged[..., None]).sum(axis=1) / judged.sum(axis=1, keepdims=True),
            (leaves * leaves.shape[1] + np.arange(leaves.shape[1])).astype(np.int32),
            np.column_stack([judged, np.repeat(judged, _TREES // len(self._forests), axis=1)]),
        )


@dataclass(frozen=True, eq=False)
class Lender:
    """What a source lends to the cross-validation of a target."""

    view: View
    pool: Pool
    #: Kept if the tasks share so many rows that the source is fitted again for each split.
    overlapping: Pair | None
    seed: int

    @classmethod
    def of(cls, pair: Pair, seed: int, model: SourceModel | None = None) -> Lender:
        view = (model or SourceModel(pair, seed)).view(pair.target_X, pair.overlap)
        return cls(view, Pool.of(pair), pair if len(pair.overlap.blocks) > 1 else None, seed)

    def view_without(self, held: Booleans) -> View:
        """Return the view through a source that has seen no copy of the ``held`` rows.

        Judging each row by the other block is not enough: the training rows' predictions
        would still carry the labels of the held rows' copies.
        """
        if self.overlapping is None:
            return self.view
        pair = replace(self.overlapping, overlap=self.overlapping.overlap.without(held))
        return SourceModel(pair, self.seed).view(pair.target_X, pair.overlap)


def pruned_columns(view: View) -> int:
    """Return how many of the first columns of ``view.cells`` come from pruned trees."""
    return int(view.cells.shape[1]) - _TREES
