"""What the transfer classifier and the transfer regressor have in common."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from tasksim._base import (
    SEED_LIMIT,
    Array,
    Floats,
    InputError,
    Progress,
    check_seed,
    clear_tree_padding,
    distinct_names,
    solver_warnings_hidden,
    stages,
)
from tasksim._columns import as_rows, column_names, has_names
from tasksim._tasks import Outcome, Task, check_tasks, prepare
from tasksim.transfer._ensemble import Ensemble
from tasksim.transfer._evidence import Evidence
from tasksim.transfer._learners import Settings, check_estimator
from tasksim.transfer._problem import Problem, check_target
from tasksim.transfer._validation import Validation


class TransferModel(BaseEstimator):  # type: ignore[misc]
    """Fits an :class:`Ensemble` to raw columns, and checks the rows that it is asked about."""

    _outcome: ClassVar[Outcome]

    source: Task | Iterable[Task] | None
    estimator: Any
    random_state: Any

    def fit(
        self,
        X: ArrayLike | pd.DataFrame,
        y: ArrayLike | None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Learn from the target's rows and from the sources.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            The target's raw columns, with any gaps, categories and dates.
        y : array of shape (rows,) or None
            Its outcome. With None, the model is learned from the sources alone.
        groups, times : array of shape (rows,), optional
            As in :class:`tasksim.Task`. The weights are learned from rows held out by them.

        Returns
        -------
        self
            The fitted model.
        """
        sources = self._sources()
        if y is None and not sources:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        rows = _checked_rows(X, self)
        if not isinstance(y, pd.DataFrame | pd.Series) and hasattr(y, "__array__"):
            y = np.asarray(y)
            y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
        task = self._task(rows, y, groups, times)
        if sources:  # how the sources' files were read holds for the target too
            task.hints = sources[0].hints
        return self._fit(task)

    def without_rows(self) -> Self:
        """Return a copy that predicts the same but holds no training rows, as suits saving.

        Returns
        -------
        estimator
            Its ``source`` is None, so fitting it again would use the target alone.
        """
        check_is_fitted(self)
        lean = copy.copy(self)
        lean.source, lean.training_tasks_ = None, []
        copies: dict[int, Any] = {}
        lean = copy.deepcopy(lean, copies)
        for part in copies.values():
            clear_tree_padding(part)
        for features in (lean._ensemble.own_features, lean._ensemble.shared_features):
            features.encoder.notes, features.encoder.warnings = [], []  # these quote cells
        return lean

    def _task(self, rows: Any, y: Any, groups: Any, times: Any) -> Task:
        return Task(rows, y, "target", groups, times, self._outcome)

    def _balances(self, task: Task) -> bool:
        return False

    def _finish(self, task: Task, validation: Validation, evidence: Evidence) -> None:
        """Set the attributes that only this kind of model has."""

    def _sources(self) -> list[Task]:
        return [] if self.source is None else check_tasks(self.source, numbers=True)

    def _fit(self, task: Task, progress: Progress | None = None, n_jobs: int | None = None) -> Self:
        sources, seed = self._sources(), self.random_state
        check_target(task, sources)
        if not isinstance(seed, Integral):
            seed = int(check_random_state(seed).randint(SEED_LIMIT, dtype=np.int64))
        settings = Settings(check_seed(seed), check_estimator(self.estimator, task.outcome))
        validating, fitting = stages(progress, 3, 2)
        with solver_warnings_hidden():
            problem = Problem.of(
                prepare([task, *sources], settings.seed), self._balances(task), settings
            )
            validation = Validation.run(problem, n_jobs, validating)
            evidence = validation.evidence(validation.pools)
            self._ensemble = Ensemble(validation, evidence, fitting)
            self._finish(task, validation, evidence)
        fitting(1, 1)
        names = distinct_names([source.name for source in sources])
        self.weights_ = {names[number]: share for number, share in self._ensemble.sources.items()}
        features = problem.shared_features if self.weights_ else problem.own_features
        self.strategies_, self.encoder_ = self._ensemble.strategies, features.encoder
        used = [sources[number] for number in sorted(self._ensemble.sources)]
        self.training_tasks_ = [task, *used] if problem.measured else used
        self.caveats_: tuple[str, ...] = problem.warnings
        self.n_features_in_ = task.X.shape[1]
        if has_names(task.X):
            self.feature_names_in_ = np.array(column_names(task.X), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows = _checked_rows(X, self, empty=True)
        if not isinstance(rows, pd.DataFrame) and rows.shape[1] not in (
            self.n_features_in_,
            len(self.encoder_.columns),
        ):
            raise InputError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Give the target's columns, in order."
            )
        self.encoder_.check_rows(rows).warn(stacklevel=3)
        return self._ensemble.scores(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags


def _checked_rows(X: Any, model: TransferModel, *, empty: bool = False) -> Array | pd.DataFrame:
    """Return raw rows. Arrays of the wrong shape or type are refused in scikit-learn's words."""
    if isinstance(X, np.ndarray) and not isinstance(X, np.ma.MaskedArray):
        try:
            least = int(not empty)
            check_array(
                X, dtype=None, ensure_all_finite=False, ensure_min_samples=least, estimator=model
            )
        except ValueError as error:
            raise InputError(str(error)) from error
    return as_rows(X, "X")
