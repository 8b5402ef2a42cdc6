"""Prediction intervals that widen where the outcome varies more.

Quantile boosting learns how large held-out residuals get, σ(x), from the target's rows and the
sources'. An interval is the prediction ± q · σ(x), where q is a quantile of the target's held-out
|residual| / σ(x): normalised cross-conformal prediction (Vovk 2015).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from sklearn.ensemble import HistGradientBoostingRegressor

from tasksim._base import Array, Floats
from tasksim._tasks import CONFIDENCE, t_quantile
from tasksim.transfer._outcomes import Numbers
from tasksim.transfer._stand_ins import StandIn
from tasksim.transfer._validation import Combination

#: A row's σ is at least this share of the mean residual.
_LEAST_SIGMA = 0.01
#: Residuals are also calibrated within bands of the predictions that have this many rows each.
_BAND_ROWS = 25
_MOST_BANDS = 5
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
        self._amounts, self._model = amounts, None
        sizes = [np.abs(task.y - task.means) / self._usual(task.means) for task in tasks]
        kept = [(task, size) for task, size in zip(tasks, sizes, strict=True) if size.any()]
        if not kept:
            return
        X = np.concatenate([np.column_stack([task.X, task.means]) for task, _ in kept])
        relative = np.concatenate([size / size.mean() for _, size in kept])
        self._model = HistGradientBoostingRegressor(
            loss="quantile",
            quantile=CONFIDENCE,
            learning_rate=0.2,
            max_iter=15,
            max_leaf_nodes=4,
            min_samples_leaf=30,
            max_bins=31,
            early_stopping=False,
            random_state=seed,
        ).fit(X, np.log(relative + _LEAST_SIGMA))

    def __call__(self, X: Floats, means: Floats) -> Floats:
        if self._model is None or not len(X):
            return self._usual(means)
        logs = self._model.predict(np.column_stack([X, means]))
        return np.asarray(np.exp(logs) * self._usual(means))

    def _usual(self, means: Floats) -> Floats:
        """An amount's standard deviation grows at least as the root of its mean."""
        return np.sqrt(np.maximum(means, _LEAST_SIGMA)) if self._amounts else np.ones(len(means))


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
        lent = [sources[n][np.isfinite(sources[n].means)] for n in model.corresponding]
        means = outcome.summary.means(model.scores.natural)
        target = _Residuals(problem.shared_rows.X, means, outcome.y)
        tested = np.any([split.test for split in problem.splits], axis=0) & problem.measured
        self._sigma = _Sigma([target[tested], *lent], scale.amounts, seed)

        ratios, places = [], []
        if problem.measured:
            misses = np.sqrt(outcome.losses(model.scores.natural))
            for split in problem.splits:
                sigma = _Sigma([target[split.train & tested], *lent], scale.amounts, seed)
                places.append(means[split.test])
                ratios.append(misses[split.test] / sigma(target.X[split.test], places[-1]))
        for found in stand_ins:
            rows = sources[found.position][np.isfinite(found.losses)]
            places.append(np.nan_to_num(rows.means))
            misses = np.sqrt(found.losses[np.isfinite(found.losses)])
            ratios.append(misses / self._sigma(rows.X, places[-1]))
        every, place = np.concatenate(ratios), np.concatenate(places)
        self._draws = problem.draws(tested) if problem.measured else len(every)
        # Rows that are easily covered, such as sure zeros, must not narrow the others' intervals.
        # So each band of predictions has its own quantiles, if they are greater.
        bands = np.array_split(np.argsort(place), np.clip(len(place) // _BAND_ROWS, 1, _MOST_BANDS))
        self._band_starts = [place[band[0]] for band in bands[1:]]
        own = [np.quantile(every[band], _LEVELS) for band in bands]
        self._quantiles = np.maximum(own, np.quantile(every, _LEVELS))

    def reach(self, X: Floats, means: Floats, confidence: float) -> Floats:
        """Return half of each row's interval, in the outcome's own units."""
        # From n independent rows or groups, the conformal quantile is at confidence · (1 + 1 / n).
        # It is itself unsure, so it is widened as a normal interval is, by t / z.
        usual = np.clip(confidence, _LEVELS[1], _LEVELS[-2])
        widening = t_quantile(max(self._draws - 1, 1), usual) / special.ndtri((1 + usual) / 2)
        level = min(confidence * (1 + 1 / self._draws), (1 + confidence) / 2)
        by_band = np.array([np.interp(level, _LEVELS, band) for band in self._quantiles])
        quantile = by_band[np.searchsorted(self._band_starts, means)]
        return np.asarray(widening * quantile * self._sigma(X, means))
