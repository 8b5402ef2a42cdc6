"""Prediction intervals that widen where the outcome varies more.

A small forest learns the size of the held-out residuals, σ(x), from the target's rows and the
sources'. An interval is the prediction ± q · σ(x), where q is a quantile of the target's held-out
|residual| / σ(x): normalised cross-conformal prediction (Papadopoulos et al. 2008; Vovk 2015).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from sklearn.ensemble import ExtraTreesRegressor

from tasksim._base import Array, Floats
from tasksim._tasks import t_quantile
from tasksim.transfer._outcomes import Numbers
from tasksim.transfer._stand_ins import StandIn
from tasksim.transfer._validation import Combination

_TREES = 20
#: A leaf has at least this many rows, and this share of them, since a spread is slow to learn.
_LEAF_ROWS = 15
_LEAF_SHARE = 0.01
#: No row's σ is below this share of the mean σ.
_LEAST_SIGMA = 0.1
#: The normalised residuals are kept as these quantiles, not one for each row.
_LEVELS = np.linspace(0, 1, 201)


@dataclass(frozen=True, eq=False)
class _Residuals:
    """Some rows of one task: their columns, and their held-out and true standardised outcomes."""

    X: Floats
    means: Floats
    y: Floats

    def __getitem__(self, rows: Array) -> _Residuals:
        return _Residuals(self.X[rows], self.means[rows], self.y[rows])


class _Sigma:
    """The relative size of a row's residual. Each task's residuals are scaled to a mean of 1."""

    def __init__(self, tasks: Sequence[_Residuals], amounts: bool, seed: int) -> None:
        self._amounts, self._forest = amounts, None
        sizes = [np.abs(task.y - task.means) / self._usual(task.means) for task in tasks]
        kept = [(task, size) for task, size in zip(tasks, sizes, strict=True) if size.any()]
        if kept:
            X = np.concatenate([np.column_stack([task.X, task.means]) for task, _ in kept])
            leaf = max(_LEAF_ROWS, round(_LEAF_SHARE * len(X)))
            self._forest = ExtraTreesRegressor(_TREES, min_samples_leaf=leaf, random_state=seed)
            self._forest.fit(X, np.concatenate([size / size.mean() for _, size in kept]))

    def __call__(self, X: Floats, means: Floats) -> Floats:
        if self._forest is None or not len(X):
            return self._usual(means)
        learned = self._forest.predict(np.column_stack([X, means]))
        return np.asarray(np.maximum(learned, _LEAST_SIGMA) * self._usual(means))

    def _usual(self, means: Floats) -> Floats:
        """An amount's standard deviation grows at least as the root of its mean."""
        return np.sqrt(np.maximum(means, _LEAST_SIGMA**2)) if self._amounts else np.ones(len(means))


class Spread:
    """How far a numeric model's predictions may be off. It keeps no rows.

    ``stand_ins`` take the place of the target's residuals if it has no labels.
    """

    def __init__(self, model: Combination, stand_ins: Sequence[StandIn]) -> None:
        validation, problem = model.validation, model.validation.problem
        outcome, seed = problem.outcome, problem.settings.seed
        assert isinstance(outcome, Numbers)
        scale = outcome.scale
        sources = {
            number: _Residuals(source.rows.X, validation.out_of_bag[number], source.outcome.y)
            for number, source in enumerate(problem.sources)
            if source.outcome.width == 1
        }
        linked = [n for link in model.links if link.columns is not None for n in link.pool.sizes]
        lent = [sources[n][np.isfinite(sources[n].means)] for n in linked]
        means = outcome.summary.means(model.scores.natural)
        target = _Residuals(problem.shared_rows.X, means, outcome.y)
        tested = np.any([split.test for split in problem.splits], axis=0) & problem.measured
        self._sigma = _Sigma([target[tested], *lent], scale.amounts, seed)

        ratios = []
        if problem.measured:
            misses = np.sqrt(outcome.losses(model.scores.natural))
            for split in problem.splits:
                sigma = _Sigma([target[split.train & tested], *lent], scale.amounts, seed)
                ratios.append(misses[split.test] / sigma(target.X[split.test], means[split.test]))
        for found in stand_ins:
            rows = sources[found.position]
            ratios.append(np.sqrt(found.losses) / self._sigma(rows.X, np.nan_to_num(rows.means)))
        every = np.concatenate(ratios)
        self._quantiles = np.nanquantile(every, _LEVELS)
        self._draws = problem.draws(tested) if problem.measured else len(every)

    def reach(self, X: Floats, means: Floats, confidence: float) -> Floats:
        """Return half of each row's interval, in the outcome's own units."""
        # From n independent rows or groups, the conformal quantile is at confidence · (1 + 1 / n).
        # It is itself unsure, so it is widened as a normal interval is, by t / z.
        usual = np.clip(confidence, _LEVELS[1], _LEVELS[-2])
        widening = t_quantile(max(self._draws - 1, 1), usual) / special.ndtri((1 + usual) / 2)
        level = min(confidence * (1 + 1 / self._draws), (1 + confidence) / 2)
        quantile = np.interp(level, _LEVELS, self._quantiles)
        return np.asarray(widening * quantile * self._sigma(X, means))
