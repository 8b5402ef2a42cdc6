"""Extra trees without the cost per call of scikit-learn's forests."""

from __future__ import annotations

from typing import Any

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from tasksim._typing import Floats, Integers

#: Below this many rows × classes, checking labels takes a classifier longer than growing the
#: tree. Regression on class indicators chooses the same splits and skips the check.
_SMALL = 2_000
#: Leaves grow beyond one row so that a tree's leaves × classes stay under about this.
_LARGEST_TREE = 60_000


class _SmallTree(ExtraTreeRegressor):  # type: ignore[misc]
    """Builds its tags once: ``fit`` asks for them often enough to outweigh a small tree."""

    _TAGS = ExtraTreeRegressor().__sklearn_tags__()

    def __sklearn_tags__(self) -> Any:
        return self._TAGS


class ExtraTrees:
    """Extremely randomised trees. A comparison grows thousands, most of them tiny."""

    def __init__(
        self,
        X: Floats,
        codes: Integers,
        n_classes: int,
        n_trees: int,
        random: np.random.RandomState,
        *,
        leaf: int = 1,
    ) -> None:
        X = np.ascontiguousarray(X, dtype=np.float32)
        self._n_classes = n_classes
        self._present, codes, self._sizes = np.unique(
            codes, return_inverse=True, return_counts=True
        )
        size = len(X) * len(self._present)
        small = size < _SMALL
        y = np.eye(len(self._present))[codes] if small else codes
        grower = (_SmallTree if small else ExtraTreeClassifier)(
            max_features="sqrt",
            min_samples_leaf=max(leaf, size // _LARGEST_TREE),
            random_state=random,
        )
        with sklearn.config_context(skip_parameter_validation=True):
            self._trees: list[Any] = [
                grower.fit(X, y, check_input=False).tree_ for _ in range(n_trees)
            ]

    def leaves(self, X: Floats) -> Integers:
        """Return each row's leaf in each tree, of shape (rows, trees)."""
        X = np.ascontiguousarray(X, dtype=np.float32)
        return np.column_stack([tree.apply(X) for tree in self._trees])

    def shares(self, X: Floats) -> Floats:
        """Return class probabilities as they would be if all classes were equally common.

        Class weights cannot do this, as they change nothing in a leaf of one class.
        """
        X = np.ascontiguousarray(X, dtype=np.float32)
        votes = sum(tree.value[tree.apply(X)] for tree in self._trees)
        shares = np.zeros((len(X), self._n_classes))
        shares[:, self._present] = np.reshape(votes, (len(X), -1)) / self._sizes
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
