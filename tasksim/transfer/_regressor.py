"""The regressor that a comparison hands over."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from tasksim._base import Floats, check_number
from tasksim._tasks import CONFIDENCE, Task
from tasksim.transfer._evidence import Evidence
from tasksim.transfer._model import TransferModel
from tasksim.transfer._outcomes import NumberSummary
from tasksim.transfer._stand_ins import stand_in_results
from tasksim.transfer._validation import Validation

#: The held-out errors are kept as this many quantiles, not one for each row.
_LEVELS = np.linspace(0, 1, 201)


class TransferRegressor(RegressorMixin, TransferModel):  # type: ignore[misc]
    """Predict a number with the help of sources. ``Comparison.model`` returns one.

    It works as :class:`TransferClassifier` does. Each source's outcome is standardised, so
    sources may differ from the target in level, scale and sign, or have classes.

    Parameters
    ----------
    source : Task, list of Task or None
        None learns from the target alone.
    estimator : regressor or None
        A scikit-learn regressor of your own, to be fitted beside the built-in models.
    random_state : int, RandomState or None
        Seeds the folds and the models.

    Attributes
    ----------
    weights_ : dict of str to float
        Each used source's share of the evidence. The rest is the target's own.
    strategies_ : dict of str to float
        Each strategy's share of the evidence, greatest first.

    References
    ----------
    Vovk (2015), "Cross-conformal predictors", Annals of Mathematics and Artificial
    Intelligence 74.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (430, 2))
    >>> y = X[:, 0] * X[:, 1]
    >>> source = Task(X[30:], 100 + 5 * y[30:], "other units", outcome="number")
    >>> model = TransferRegressor(source).fit(X[:30], y[:30])
    >>> model.score(X, y) > 0.9, list(model.predict_interval(X))
    (True, ['low', 'high'])
    """

    _outcome = "number"

    def __init__(
        self,
        source: Task | Iterable[Task] | None = None,
        *,
        estimator: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.source = source
        self.estimator = estimator
        self.random_state = random_state

    def predict(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Predict the outcome of each row.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the target's columns.

        Returns
        -------
        ndarray of shape (rows,)
            Numbers in the target's units.
        """
        return self._in_units(self._scores(X))

    def predict_interval(
        self, X: ArrayLike | pd.DataFrame, confidence: float = CONFIDENCE
    ) -> pd.DataFrame:
        """Return an interval for each row's outcome, from the size of the held-out errors.

        The intervals are equally wide, and hold on average over rows like the target's.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the target's columns.
        confidence : float
            The share of outcomes that the intervals should hold.

        Returns
        -------
        DataFrame
            The columns ``low`` and ``high``, and the index of ``X`` if it has one.
        """
        centres = self._in_units(self._scores(X))
        level = check_number("confidence", confidence, 0, 1) * (1 + 1 / self._n_errors)
        reach = np.interp(level, _LEVELS, self._errors)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({"low": centres - reach, "high": centres + reach}, index)

    def _in_units(self, scores: Floats) -> Floats:
        assert isinstance(self._ensemble.outcome, NumberSummary)
        return self._ensemble.outcome.predictions(scores)

    def _finish(self, task: Task, validation: Validation, evidence: Evidence) -> None:
        problem = validation.problem
        if problem.measured:
            losses = problem.outcome.losses(validation.scores(evidence).natural)
            losses = losses[problem.holdout.scored] if problem.holdout.scored.any() else losses
        else:
            used = [self._sources()[number] for number in sorted(self._ensemble.sources)]
            results = stand_in_results(used or self._sources(), False, problem.settings)
            losses = np.concatenate([result.losses for result in results])
        self._errors, self._n_errors = np.quantile(np.sqrt(losses), _LEVELS), len(losses)
