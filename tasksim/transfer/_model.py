"""The classifier that a comparison hands over."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from tasksim._task import Task, as_rows, check_tasks, column_names, has_names
from tasksim._utils.folds import FOLDS
from tasksim._utils.seeds import check_seed
from tasksim._utils.types import Array, Floats, Progress
from tasksim.transfer._blend import Blend
from tasksim.transfer._source import Lender, Pair, SourceModel
from tasksim.transfer._strategies import Borrowed, Own
from tasksim.transfer._validation import Split, Target, held_out_evidence

#: The model that is kept gets more trees than those that are only measured.
_EFFORT = 2.0
_ROWS_AT_ONCE = 20_000


class TransferClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classes a target's rows with the help of a source. ``Comparison.model`` returns one.

    It blends extra trees on the target with the source's re-voted cells, the source's
    predictions and, where the classes correspond, pooled rows. The weights are learned
    from held-out target rows.

    Parameters
    ----------
    source : Task or None
        None learns from the target alone.
    balanced : bool or None
        Whether every class matters equally, however rare. None does so for imbalanced labels.
    random_state : int
        Seeds the folds and the trees.

    Attributes
    ----------
    classes_ : ndarray
        The target's labels.
    balanced_ : bool
        If true, ``predict_proba`` answers as if all classes were equally common.
    strategies_ : dict of str to float
        Each strategy's share of the evidence, greatest first.
    """

    def __init__(
        self, source: Task | None = None, *, balanced: bool | None = None, random_state: int = 0
    ) -> None:
        self.source = source
        self.balanced = balanced
        self.random_state = random_state

    def fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike) -> Self:
        """Learn from the target's raw columns and labels."""
        return self._fit(Task(X, y, "target"))

    def _fit(self, task: Task, progress: Progress | None = None) -> Self:
        check_tasks([task] if self.source is None else [task, self.source])
        seed = check_seed(self.random_state)
        target, random = Target.of(task, self.balanced, seed), np.random.RandomState(seed)
        self._encoder, self._borrowed = target.encoder, None
        sources: list[Lender | None] = [None]
        if self.source is not None:
            pair = Pair.of(task, self.source, seed)
            self._pair_encoder, self._source_model = pair.encoder, SourceModel(pair, seed)
            lent = Lender.of(pair, seed, self._source_model)
            self._borrowed = Borrowed(target.X, lent.view, task.codes, lent.pool, _EFFORT, random)
            sources.append(lent)
        self._own = Own(target.X, task.codes, len(task.classes), _EFFORT, random)

        parts, labels = [], []
        for fold in range(FOLDS):
            split = Split(0, (fold,))
            held, scored = target.held(split), target.holdout.scored
            found = [held_out_evidence(split, target, source) for source in sources]
            parts.append(np.concatenate(found, axis=-1)[scored[held]])
            labels.append(task.codes[held & scored])
            if progress is not None:
                progress(fold + 1, FOLDS)
        evidence = np.concatenate(parts)
        self._blend = Blend.fit(evidence, np.concatenate(labels), target.balanced)
        self.classes_, self.balanced_ = task.classes, target.balanced
        self.strategies_ = self._blend.influence(evidence) if len(evidence) else {}
        self.n_features_in_ = task.X.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if has_names(task.X):
            self.feature_names_in_ = np.array(column_names(task.X), dtype=object)
        return self

    def predict_proba(self, X: ArrayLike | pd.DataFrame) -> Floats:
        """Return the probability of each of ``classes_`` for rows with the target's columns."""
        check_is_fitted(self)
        rows = as_rows(X, "New rows")
        own = self._encoder.transform(rows)
        shared = own if self._borrowed is None else self._pair_encoder.transform(rows)
        shares = np.empty((len(own), len(self.classes_)))
        for start in range(0, len(own), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            evidence = [self._own.evidence(own[part])]
            if self._borrowed is not None:
                view = self._source_model.view(shared[part])
                evidence.append(self._borrowed.evidence(own[part], view))
            logits = self._blend.logits(np.concatenate(evidence, axis=-1))
            shares[part] = special.softmax(logits, axis=1)
        return shares

    def predict(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Return the target's own label for each row."""
        shares = self.predict_proba(X)
        return np.asarray(self.classes_[shares.argmax(axis=1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags
