"""Extra trees without the cost per call of scikit-learn's forests."""

from __future__ import annotations

from typing import Any

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from tasksim._utils.types import Floats, Integers

#: Below this many rows × classes, checking labels takes a classifier longer than growing the
#: tree. Regression on class indicators chooses the same splits and skips the check.
_SMALL = 2_000
#: Leaves grow beyond one row so that a tree's leaves × classes stay under about this.
_LARGEST_TREE = 60_000
_UNEVENNESS = 2
_LEAST_DRAWN = 20


class _SmallTree(ExtraTreeRegressor):  # type: ignore[misc]
    """Builds its tags once: ``fit`` asks for them often enough to outweigh a small tree."""

    _TAGS = ExtraTreeRegressor().__sklearn_tags__()

    def __sklearn_tags__(self) -> Any:
        return self._TAGS


class ExtraTrees:
    """Extremely randomised trees. A comparison grows thousands, most of them tiny.

    A share ``coarse`` of the trees keep several rows in a leaf, which suits noisy labels. With
    ``even``, each tree sees only a sample of any class much larger than the median one;
    otherwise a rare class would win nowhere but right beside its own rows.
    """

    def __init__(
        self,
        X: Floats,
        codes: Integers,
        n_classes: int,
        n_trees: int,
        random: np.random.RandomState,
        *,
        coarse: float = 0,
        even: bool = True,
    ) -> None:
        X = np.ascontiguousarray(X, dtype=np.float32)
        self._n_classes = n_classes
        self._present, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        most = max(_UNEVENNESS * np.sort(sizes)[(len(sizes) - 1) // 2], _LEAST_DRAWN)
        self._sizes = np.minimum(sizes, most) if even else sizes
        members = [np.flatnonzero(codes == code) for code in range(len(sizes))]
        n_rows = int(self._sizes.sum())
        small = n_rows * len(sizes) < _SMALL
        y = np.eye(len(sizes))[codes] if small else codes
        grower = (_SmallTree if small else ExtraTreeClassifier)(
            max_features="sqrt", random_state=random
        )
        fine_leaf = max(1, n_rows * len(sizes) // _LARGEST_TREE)
        coarse_leaf = max(2, fine_leaf, round(n_rows**0.5 / 4))
        self._trees: list[Any] = []
        with sklearn.config_context(skip_parameter_validation=True):
            for number in range(n_trees):
                rows: Any = slice(None)
                if n_rows < len(X):
                    rows = np.concatenate([random.permutation(each)[:most] for each in members])
                grower.min_samples_leaf = coarse_leaf if number < coarse * n_trees else fine_leaf
                self._trees.append(grower.fit(X[rows], y[rows], check_input=False).tree_)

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
