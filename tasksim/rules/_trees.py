"""Rules whose cells are the leaves of decision trees."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tasksim._base import Array, Floats, Integers, check_integer, check_number
from tasksim.rules._rule import Rule, Transformer
from tasksim.rules._scaling import TreeScale, is_numeric, rounding, standard_outcome

#: For each column that is cut, the interval (low, high]. One end may be infinite.
Box: TypeAlias = dict[int, tuple[float, float]]

#: A pruned tree's leaf averages at least this many values of a numeric outcome, as is usual
#: for regression trees.
_LEAST_AVERAGED = 5


class Leaves(Transformer):
    """Sends a row to its leaf in each of some fitted trees, numbered across the trees.

    The ``trees`` work on scaled columns; :meth:`boxes` gives their cuts in the columns' units.
    """

    def __init__(self, trees: Sequence[Any], scale: TreeScale | None) -> None:
        self.trees = list(trees)
        self._scale = scale
        self._offsets = np.cumsum([0] + [tree.tree_.node_count for tree in trees])
        self.cell_bound = int(self._offsets[-1])

    def transform(self, X: Floats) -> Integers:
        rows = X if self._scale is None else self._scale.transform(X)
        leaves = [tree.apply(rows, check_input=False) for tree in self.trees]
        if len(leaves) == 1:
            return np.asarray(leaves[0])[:, None]
        return np.asarray(np.column_stack(leaves) + self._offsets[:-1])

    @property
    def n_leaves(self) -> int:
        """The mean number of leaves in a tree."""
        return round(sum(int(tree.get_n_leaves()) for tree in self.trees) / len(self.trees))

    def boxes(self) -> dict[int, Box]:
        """Return the box of each leaf, under the number that :meth:`transform` gives it."""
        boxes: dict[int, Box] = {}
        for tree, root in zip(self.trees, self._offsets[:-1].tolist(), strict=True):
            nodes = tree.tree_
            boxes[root] = {}
            # A parent comes before its children, and hands its box down to them.
            for node in np.flatnonzero(nodes.children_left >= 0).tolist():
                column, cut = int(nodes.feature[node]), float(nodes.threshold[node])
                if self._scale is not None:
                    cut = self._scale.restore(column, cut)
                box = boxes.pop(root + node)
                low, high = box.get(column, (-np.inf, np.inf))
                boxes[root + int(nodes.children_left[node])] = box | {column: (low, cut)}
                boxes[root + int(nodes.children_right[node])] = box | {column: (cut, high)}
        return boxes


class _TreeRule(Rule):
    @abstractmethod
    def _estimator(self, codes: Array, seed: int) -> Any:
        """Return the unfitted scikit-learn tree or forest."""

    def fit(self, X: Floats, codes: Array, seed: int = 0) -> Leaves:
        codes = np.asarray(codes)
        return _grow(self._estimator(codes, seed), X, codes, self._scale(X), self._weights(codes))

    def fit_like(self, reference: Transformer, X: Floats, codes: Array, seed: int = 0) -> Leaves:
        assert isinstance(reference, Leaves)
        estimator = self._estimator(codes, seed)
        estimator.max_depth, estimator.ccp_alpha = None, 0.0
        if reference.n_leaves < 2:
            estimator.min_samples_split = len(X) + 1
        else:
            estimator.max_leaf_nodes = reference.n_leaves
        return _grow(estimator, X, codes, self._scale(X), self._weights(codes))

    def prepare(self, parts: Sequence[Floats]) -> tuple[Rule, Array]:
        if (type(self).fit, type(self).fit_like) != (_TreeRule.fit, _TreeRule.fit_like):
            return super().prepare(parts)  # a subclass's own fit expects the columns as they are
        scale = TreeScale.fit(np.concatenate([part[:: len(parts)] for part in parts]))
        if not all(scale.serves(TreeScale.fit(part)) for part in parts):
            return super().prepare(parts)
        return _Prescaled(self), np.concatenate([scale.transform(part) for part in parts])

    def _scale(self, X: Floats) -> TreeScale | None:
        return TreeScale.fit(X)

    def _weights(self, codes: Array) -> Floats | None:
        """Return the rows' weights in a single tree; None makes them equal."""
        return None


@dataclass(frozen=True)
class _Prescaled(_TreeRule):
    """A tree rule for rows that :meth:`Rule.prepare` has scaled."""

    rule: _TreeRule

    def _estimator(self, codes: Array, seed: int) -> Any:
        return self.rule._estimator(codes, seed)

    def _weights(self, codes: Array) -> Floats | None:
        return self.rule._weights(codes)

    def _scale(self, X: Floats) -> None:
        return None


def _grow(
    estimator: Any, X: Array, codes: Array, scale: TreeScale | None, weights: Floats | None
) -> Leaves:
    rows = X if scale is None else scale.transform(X)
    # Cuts lie midway between training values. Raising those by more than rounding can move
    # them sends a value that is exactly midway to the lower side, in any units.
    rows = rows + 2 * rounding(rows)
    outcome = standard_outcome(codes)
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        if hasattr(estimator, "n_estimators"):
            trees = estimator.fit(rows, outcome).estimators_
        else:
            trees = [estimator.fit(rows, outcome, weights, check_input=False)]
    return Leaves(trees, scale)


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

    def _estimator(self, codes: Array, seed: int) -> Any:
        tree = DecisionTreeRegressor if is_numeric(codes) else DecisionTreeClassifier
        return tree(max_depth=self.max_depth, random_state=seed)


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
        For a numeric outcome a leaf must explain 2 × alpha of the variance, which is the same
        demand as for two classes.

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

    def _estimator(self, codes: Array, seed: int) -> Any:
        if is_numeric(codes):
            least = int(np.clip(len(codes) // (2 * _LEAST_AVERAGED), 1, _LEAST_AVERAGED))
            return DecisionTreeRegressor(
                min_samples_leaf=least, ccp_alpha=2 * self.alpha, random_state=seed
            )
        alpha = self.alpha * min(1.0, 4 / np.count_nonzero(np.bincount(codes)))
        return DecisionTreeClassifier(ccp_alpha=alpha, random_state=seed)

    def _weights(self, codes: Array) -> Floats | None:
        # This is class_weight="balanced", whose checks take longer than growing a small tree.
        if is_numeric(codes):
            return None
        sizes = np.bincount(codes)
        return np.asarray(len(codes) / (np.count_nonzero(sizes) * sizes[codes]))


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

    def _estimator(self, codes: Array, seed: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = RandomForestRegressor if is_numeric(codes) else RandomForestClassifier
        return forest(
            self.n_trees, max_depth=self.max_depth, max_features="sqrt", random_state=seed
        )
