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
from tasksim.transfer._model import TransferModel
from tasksim.transfer._outcomes import NumberSummary
from tasksim.transfer._spread import Spread
from tasksim.transfer._stand_ins import stand_ins
from tasksim.transfer._validation import Combination


class TransferRegressor(RegressorMixin, TransferModel):  # type: ignore[misc]
    """Predict a number with the help of sources. ``Comparison.model`` returns one.

    It works as :class:`TransferClassifier` does. Sources may differ from the target in level,
    scale and sign, or have classes. Counts and skewed amounts get a log link, and an outcome that
    is never negative gets no negative prediction or bound.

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
        Each source's share of the evidence. The rest is the target's own.
    strategies_ : dict of str to float
        Each strategy's share of the evidence, greatest first.
    training_tasks_, caveats_
        As in :class:`TransferClassifier`.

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
        scores = self._scores(X)
        return self._summary.predictions(scores)

    def predict_interval(
        self, X: ArrayLike | pd.DataFrame, confidence: float = CONFIDENCE
    ) -> pd.DataFrame:
        """Return an interval for each row's outcome, from the size of the held-out errors.

        The intervals are wider where the outcome varies more. With groups, they are for new ones.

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
        batches, level = self._batches(X), check_number("confidence", confidence, 0, 1)
        summary, bounds = self._summary, [np.empty((0, 2))]
        for columns, scores in batches:
            reach = self._spread.reach(columns, summary.means(scores), level)
            bounds.append(summary.predictions(scores)[:, None] + np.outer(reach, [-1, 1]))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(
            np.maximum(np.concatenate(bounds), summary.scale.floor), index, ["low", "high"]
        )

    @property
    def _summary(self) -> NumberSummary:
        assert isinstance(self._ensemble.outcome, NumberSummary)
        return self._ensemble.outcome

    def _finish(self, task: Task, model: Combination) -> None:
        problem = model.validation.problem
        others = [] if problem.measured else stand_ins(self._sources(), False, problem.settings)
        self._spread = Spread(model, others)
