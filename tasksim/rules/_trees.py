"""Rules whose cells are the leaves of decision trees."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from tasksim._utils.errors import check_integer, check_number
from tasksim._utils.types import Floats, Integers
from tasksim.rules._base import Rule, Transformer


class Leaves(Transformer):
    """Sends a row to its leaf in each of some fitted trees, numbered across the trees."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self.trees = list(trees)
        self._offsets = np.cumsum([0] + [tree.tree_.node_count for tree in trees])
        self.cell_bound = int(self._offsets[-1])

    def transform(self, X: Floats) -> Integers:
        rows = np.ascontiguousarray(X, dtype=np.float32)
        if len(self.trees) == 1:
            return np.asarray(self.trees[0].apply(rows, check_input=False))[:, None]
        leaves = [tree.apply(rows, check_input=False) for tree in self.trees]
        return np.asarray(np.column_stack(leaves) + self._offsets[:-1])

    @property
    def n_leaves(self) -> int:
        """The mean number of leaves in a tree."""
        return round(float(np.mean([tree.get_n_leaves() for tree in self.trees])))


class _TreeRule(Rule):
    dtype: ClassVar[type] = np.float32

    @abstractmethod
    def _estimator(self, codes: Integers, seed: int) -> Any:
        """Return the unfitted scikit-learn tree or forest."""

    def fit(self, X: Floats, codes: Integers, seed: int = 0) -> Leaves:
        return _grow(self._estimator(codes, seed), X, codes)

    def fit_like(self, reference: Transformer, X: Floats, codes: Integers, seed: int = 0) -> Leaves:
        assert isinstance(reference, Leaves)
        size: dict[str, int] = {"max_leaf_nodes": reference.n_leaves}
        if reference.n_leaves < 2:
            size = {"min_samples_split": len(X) + 1}
        estimator = self._estimator(codes, seed).set_params(max_depth=None, ccp_alpha=0.0, **size)
        return _grow(estimator, X, codes)


def _grow(estimator: Any, X: Floats, codes: Integers) -> Leaves:
    estimator.fit(X, codes)
    return Leaves(getattr(estimator, "estimators_", [estimator]))


@dataclass(frozen=True)
class Tree(_TreeRule):
    """scikit-learn's plain greedy tree, as in the paper. Cells are its leaves.

    Parameters
    ----------
    max_depth : int or None
        Deeper is finer; None grows until every leaf is pure.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.

    Examples
    --------
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> len(empirical_similarity(target, source, Tree(max_depth=2)).cells)
    4
    """

    max_depth: int | None = 6

    def __post_init__(self) -> None:
        if self.max_depth is not None:
            check_integer("max_depth", self.max_depth, 1)

    def _estimator(self, codes: Integers, seed: int) -> Any:
        return DecisionTreeClassifier(max_depth=self.max_depth, random_state=seed)


@dataclass(frozen=True)
class PrunedTree(_TreeRule):
    """The default rule: a full tree with balanced classes, pruned by cost-complexity.

    Growing first and pruning afterwards finds structure that no single split reveals,
    such as XOR's, while leaving few cells on noise.

    Parameters
    ----------
    alpha : float
        The Gini impurity that a leaf must remove to be kept. Smaller is finer. With
        K > 4 classes it is scaled by 4 / K, since a whole class then removes only 1 / K.

    Examples
    --------
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> len(empirical_similarity(target, source, PrunedTree(alpha=0.02)).cells)
    4
    """

    alpha: float = 0.0075

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0)

    def _estimator(self, codes: Integers, seed: int) -> Any:
        alpha = self.alpha * min(1.0, 4 / np.count_nonzero(np.bincount(codes)))
        return DecisionTreeClassifier(class_weight="balanced", ccp_alpha=alpha, random_state=seed)


@dataclass(frozen=True)
class Forest(_TreeRule):
    """A random forest. Each tree's leaves vote, and the votes are averaged over trees.

    Parameters
    ----------
    max_depth : int or None
        Deeper is finer; None grows until every leaf is pure.
    n_trees : int
        The number of trees.

    Examples
    --------
    >>> from tasksim import distributions as d, empirical_similarity
    >>> target, source = d.xor().sample(300, seed=0), d.quads().sample(300, seed=1)
    >>> empirical_similarity(target, source, Forest(max_depth=6, n_trees=10)).ets > 0.9
    True
    """

    max_depth: int | None = 4
    n_trees: int = 30

    def __post_init__(self) -> None:
        if self.max_depth is not None:
            check_integer("max_depth", self.max_depth, 1)
        check_integer("n_trees", self.n_trees, 1)

    def _estimator(self, codes: Integers, seed: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(self.n_trees, max_depth=self.max_depth, random_state=seed)
