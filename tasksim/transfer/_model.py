"""The model that is handed over, as the transfer classifier and the regressor share it."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from dataclasses import replace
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
    single_threaded,
    stages,
    tracked,
)
from tasksim._columns import as_rows, column_names, has_names
from tasksim._tasks import Outcome, Task, check_tasks, prepare
from tasksim.transfer import _wording
from tasksim.transfer._estimates import is_guessing, measure
from tasksim.transfer._learners import Settings, check_estimator, fitting
from tasksim.transfer._members import Answers, Inputs, Training, fit_source
from tasksim.transfer._problem import Problem, check_target
from tasksim.transfer._validation import Combination, Validation

#: Rows are predicted in batches of about this many rows × (features + classes).
_BATCH = 1_000_000


class Ensemble:
    """The base models fitted to all rows, with the weights that validation found.

    It holds models and summaries, and none of the rows that it learned from.
    """

    def __init__(self, model: Combination, progress: Progress | None) -> None:
        validation, problem = model.validation, model.validation.problem
        self.outcome, self.stack = problem.outcome.summary, model.stack
        self.own_features, self.shared_features = problem.own_features, problem.shared_features
        self._sources, answers = {}, {}
        for number, source in enumerate(problem.sources):
            committee = self._sources[number] = fit_source(number, source.usable(None), problem)
            committee.pop_out_of_bag(len(source.rows))
            # Rows that are also the source's vote by the answers of models that had not seen them.
            cells = committee.cells(problem.shared_rows)
            answers[number] = replace(validation.tested(number), cells=cells)
        inputs = Inputs(problem.own_rows, problem.shared_rows, answers)[validation.rows]
        training = Training(problem, validation.rows, inputs, None)
        parts = tracked([each.part for each in model.parts], progress)
        self._members = [part.kind(training, part.links) for part in parts]

    def batches(self, X: Any) -> Iterator[tuple[Floats, Floats]]:
        """Yield the encoded columns and the scores of raw rows, a batch at a time."""
        width = len(self.shared_features.encoder.features) + self.outcome.width
        step, rows = max(_BATCH // width, 1), getattr(X, "iloc", X)
        for start in range(0, len(X), step):
            batch = rows[start : start + step]
            own = self.own_features.transform(batch)
            shared = self.shared_features.transform(batch) if self._sources else own
            with single_threaded():
                answers = {n: Answers.of(models, shared) for n, models in self._sources.items()}
                evidence = [each.evidence(Inputs(own, shared, answers)) for each in self._members]
            yield shared.X, self.stack.scores(np.concatenate(evidence, axis=-1))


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
        lean.caveats_ = tuple(note for note in self.caveats_ if note not in self._warnings)
        lean._warnings = ()  # these may quote cells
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

    def _finish(self, task: Task, model: Combination) -> None:
        """Set the attributes that only this kind of model has."""

    def _sources(self) -> list[Task]:
        return [] if self.source is None else check_tasks(self.source, numbers=True)

    def _fit(self, task: Task, progress: Progress | None = None, n_jobs: int | None = None) -> Self:
        sources, seed = self._sources(), self.random_state
        check_target(task, sources)
        if not isinstance(seed, Integral):
            seed = int(check_random_state(seed).randint(SEED_LIMIT, dtype=np.int64))
        settings = Settings(check_seed(seed), check_estimator(self.estimator, task.outcome))
        first, second, third = stages(progress, 1, 2, 2)
        with fitting():
            prepared = prepare([task, *sources], settings.seed)
            problem = Problem.of(prepared, self._balances(task), settings)
            validation = Validation.run(problem, n_jobs, first)
            links = validation.links(range(len(sources)))
            model = validation.combine(links, n_jobs=n_jobs, progress=second)
            self._ensemble = Ensemble(model, third)
            self._finish(task, model)
            judged = problem.measured and problem.holdout.scored.any()
            guessing = judged and is_guessing(measure(problem, model.scores)[1], problem)
        names = distinct_names([source.name for source in sources])
        self.strategies_, shares = model.influence()
        self.weights_ = {names[number]: share for number, share in shares.items()}
        self.encoder_ = problem.shared_features.encoder
        self.training_tasks_ = [task, *sources] if problem.measured else sources
        self._warnings = problem.warnings
        self.caveats_ = _wording.caveats(problem, task.name, bool(guessing))
        self.n_features_in_ = task.X.shape[1]
        if has_names(task.X):
            self.feature_names_in_ = np.array(column_names(task.X), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _scores(self, X: Any) -> Floats:
        parts = [scores for _, scores in self._batches(X)]
        return np.concatenate([np.empty((0, self._ensemble.outcome.width)), *parts])

    def _batches(self, X: Any) -> Iterator[tuple[Floats, Floats]]:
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
        self.encoder_.check_rows(rows).warn(stacklevel=4)
        return self._ensemble.batches(rows)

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
