"""A quick model that predicts every row from other rows: a linear fit, then a few trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sklearn
from scipy import optimize, special, stats
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

from tasksim._base import Array, Booleans, Floats, logistic
from tasksim._tasks import Split

#: The linear fit may bend at a column's quartiles, if no more than this many columns have any.
_MOST_BENT = 40
_PIECES = 4
_PENALTY = 3.0
_TREES = 6
#: More trees are fitted to what is left while the last ones' held-out correlation with it is this.
_WORTH_A_ROUND = 0.2
_MOST_ROUNDS = 3
_LEAST_LEAF = 8
#: A tree weighs up to this many columns at each cut.
_CANDIDATES = 8


@dataclass(frozen=True, eq=False)
class HeldOutFit:
    """Held-out predictions, with a column for each class, or one for a numeric outcome.

    ``linear + trees`` is fitted without a row's own outcome. ``blended`` weighs the two
    parts by how well they predicted, so it is nearly constant where there is nothing to learn.
    """

    linear: Floats
    trees: Floats
    blended: Floats


@dataclass(frozen=True, eq=False)
class Predictor:
    """Rows made ready for fitting. Only the order within a column counts, so units do not."""

    ranks: Array
    basis: Floats

    @classmethod
    def prepare(cls, X: Floats) -> Predictor:
        """Rank the columns, and expand them for the linear fit."""
        ranks = (stats.rankdata(X, axis=0) - 0.5) / len(X)
        low, high = ranks.min(axis=0), ranks.max(axis=0)
        graded = ((ranks > low) & (ranks < high)).any(axis=0)
        parts = [ranks[:, ~graded] > low[~graded], special.ndtri(ranks[:, graded]) / 2]
        if graded.sum() <= _MOST_BENT:
            parts += [np.clip(_PIECES * ranks[:, graded] - k, 0, 1) for k in range(_PIECES)]
        basis = np.column_stack(parts)
        return cls(np.ascontiguousarray(ranks, dtype=np.float32), basis - basis.mean(axis=0))

    def held_out(
        self, outcome: Floats, splits: Sequence[Split], known: Booleans, seed: int
    ) -> HeldOutFit:
        """Learn ``outcome`` from the ``known`` rows of each split, and predict all its test rows.

        ``outcome`` has a 0/1 column for each of several classes, or one column of numbers. Rows
        that no split tests get its mean.
        """
        mean = outcome[known].mean(axis=0)
        linear, trees = np.tile(mean, (len(outcome), 1)), np.zeros(outcome.shape)
        random = np.random.RandomState(seed)
        fits = [(split.train & known, split.test) for split in splits]
        fits = [fit for fit in fits if fit[0].any() and np.ptp(outcome[fit[0]], axis=0).any()]
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            residuals = []
            for train, test in fits:
                fitted = self._linear(outcome, train)
                linear[test] = fitted[test]
                residuals.append(outcome - fitted)
            for _ in range(_MOST_ROUNDS):
                before, step = (outcome - linear - trees)[known], np.zeros(outcome.shape)
                for (train, test), left in zip(fits, residuals, strict=True):
                    fitted = self._trees(left, train, random)
                    step[test] = fitted[test]
                    left -= fitted
                trees += step
                lengths = np.linalg.norm(before) * np.linalg.norm(step[known])
                if np.sum(before * step[known]) <= _WORTH_A_ROUND * lengths:
                    break
        parts = np.column_stack([(linear - mean)[known].ravel(), trees[known].ravel()])
        weights = np.minimum(optimize.nnls(parts, (outcome - mean)[known].ravel())[0], [1, 1.5])
        blended = mean + weights[0] * (linear - mean) + weights[1] * trees
        if outcome.shape[1] > 1:
            blended = np.maximum(blended, 0)
            blended /= blended.sum(axis=1, keepdims=True)
        return HeldOutFit(linear, trees, blended)

    def _linear(self, outcome: Floats, train: Booleans) -> Floats:
        if outcome.shape[1] == 1:
            model = Ridge(_PENALTY).fit(self.basis[train], outcome[train, 0])
            return np.asarray(model.predict(self.basis))[:, None]
        model = logistic(_PENALTY, tol=2e-3, max_iter=1000)
        model.fit(self.basis[train], outcome[train].argmax(axis=1))
        fitted = np.zeros(outcome.shape)
        fitted[:, model.classes_] = model.predict_proba(self.basis)
        return fitted

    def _trees(self, residuals: Floats, train: Booleans, random: np.random.RandomState) -> Floats:
        # Of two classes, one's residuals are the other's negated.
        signs = np.array([1, -1]) if residuals.shape[1] == 2 else None
        # Rounding keeps the last digits of a number from choosing between equally good cuts.
        values = np.round(residuals[train, : None if signs is None else 1] * 2**12) / 2**12
        rows, new = self.ranks[train], self.ranks
        tree = ExtraTreeRegressor(
            min_samples_leaf=max(_LEAST_LEAF, len(rows) // 150),
            max_features=min(rows.shape[1], max(_CANDIDATES, int(rows.shape[1] ** 0.5))),
            random_state=random,
        )
        total = sum(
            tree.fit(rows, values, check_input=False).predict(new, check_input=False)
            for _ in range(_TREES)
        )
        total = np.reshape(total, (len(new), -1))
        return np.asarray(total * (1 if signs is None else signs) / _TREES)
