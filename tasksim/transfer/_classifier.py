"""The classifier that a comparison hands over."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin

from tasksim._base import Array, Floats, InputError
from tasksim._tasks import Task
from tasksim.transfer._model import TransferModel
from tasksim.transfer._outcomes import Classes
from tasksim.transfer._problem import balances
from tasksim.transfer._validation import Combination


class TransferClassifier(ClassifierMixin, TransferModel):  # type: ignore[misc]
    """Classify a target's rows with the help of sources. ``Comparison.model`` returns one.

    It starts from models of the pooled rows, and moves its weights as far as held-out target rows
    warrant. A source whose labels differ from the target's is used by letting target rows vote in
    its cells. Every source is used, though one that does not bear on the target weighs little.

    Parameters
    ----------
    source : Task, list of Task or None
        None learns from the target alone.
    balanced : bool or None
        Whether every class matters equally, however rare. None does so for imbalanced labels.
    estimator : classifier or None
        A scikit-learn classifier of your own, to be fitted beside the built-in models.
    random_state : int, RandomState or None
        Seeds the folds and the models.

    Attributes
    ----------
    classes_ : ndarray
        The target's labels, and any further ones of sources whose classes correspond.
    balanced_ : bool
        If true, ``predict`` and ``predict_proba`` answer as if all classes were equally common.
    weights_ : dict of str to float
        Each source's share of the evidence. The rest is the target's own.
    strategies_ : dict of str to float
        Each strategy's share of the evidence, greatest first.
    training_tasks_ : list of Task
        Those whose labels it learned from.
    caveats_ : tuple of str
        What anyone who uses its predictions should know, such as that it only guesses.

    References
    ----------
    Wolpert (1992), "Stacked generalization", Neural Networks 5(2).

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> target, new = d.xor().sample(30, seed=0), d.xor().sample(200, seed=1)
    >>> model = TransferClassifier(d.quads().sample(400)).fit(target.X, target.y)
    >>> model.score(new.X, new.y) > 0.9
    True
    """

    _outcome = "class"

    def __init__(
        self,
        source: Task | Iterable[Task] | None = None,
        *,
        balanced: bool | None = None,
        estimator: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.source = source
        self.balanced = balanced
        self.estimator = estimator
        self.random_state = random_state

    def predict(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the target's columns.

        Returns
        -------
        ndarray of shape (rows,)
            One of ``classes_`` for each row.
        """
        scores = self._deciding(self._scores(X))
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    def predict_proba(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Return the probabilities of ``classes_`` by which ``predict`` decides.

        If ``balanced_``, they are those of a world in which all classes are equally common.
        For the chance that a row is in a class, use :meth:`class_probabilities`.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the target's columns.

        Returns
        -------
        ndarray of shape (rows, classes)
            A column for each of ``classes_``. Each row sums to 1.
        """
        return np.asarray(special.softmax(self._deciding(self._scores(X)), axis=1))

    def class_probabilities(self, X: ArrayLike | pd.DataFrame) -> pd.DataFrame:
        """Return calibrated probabilities, at the target's real class shares.

        Parameters
        ----------
        X : array or DataFrame
            Rows with the target's columns.

        Returns
        -------
        DataFrame
            A column for each of ``classes_``, and the index of ``X`` if it has one.
        """
        scores = self._scores(X)[:, self._columns] + self._log_sampling
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(special.softmax(scores, axis=1), index, self.classes_)

    def _deciding(self, scores: Floats) -> Floats:
        balanced = self._ensemble.stack.balanced(scores) if self.balanced_ else scores
        return balanced[:, self._columns]

    def _task(self, rows: Any, y: Any, groups: Any, times: Any) -> Task:
        try:
            return super()._task(rows, y, groups, times)
        except InputError as error:
            if np.asarray(y).dtype.kind == "f" and np.any(np.nan_to_num(y) % 1):
                raise InputError("Unknown label type: continuous. ", error) from error
            raise

    def _balances(self, task: Task) -> bool:
        self.balanced_ = balances(self.balanced, task, self._sources())
        return self.balanced_

    def _finish(self, task: Task, model: Combination) -> None:
        outcome = model.validation.problem.outcome
        assert isinstance(outcome, Classes)
        self._columns = np.flatnonzero(self._ensemble.stack.possible)
        self.classes_ = task.classes
        if not np.array_equal(self._columns, np.arange(len(task.classes))):
            names = outcome.names[self._columns].tolist()
            order = sorted(range(len(names)), key=lambda k: (isinstance(names[k], str), names[k]))
            self._columns = self._columns[order]
            self.classes_ = pd.Series(names).iloc[order].to_numpy()
        self._log_sampling = np.zeros(len(self._columns))

    def _undo_sampling(self, whole: Task, sample: Task) -> None:
        """Correct the probabilities for a sample that spared the rare classes of ``whole``."""
        whole_shares, shares = (
            pd.Series(t.y).value_counts(normalize=True) for t in (whole, sample)
        )
        ratios = (whole_shares / shares).reindex(self.classes_).fillna(1)
        self._log_sampling = np.log(ratios.to_numpy(float))
