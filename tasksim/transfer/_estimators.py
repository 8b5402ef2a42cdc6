"""The classifier and the regressor that a comparison hands over."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from tasksim._base import (
    SEED_LIMIT,
    Array,
    Floats,
    InputError,
    ProgressOption,
    check_number,
    check_seed,
    clear_tree_padding,
    distinct_names,
    single_threaded,
    stages,
    tracked,
)
from tasksim._columns import as_rows, column_names, has_names
from tasksim._tasks import CONFIDENCE, Outcome, Task, check_tasks, prepare
from tasksim.transfer import _wording
from tasksim.transfer._errors import is_guessing, measure
from tasksim.transfer._learners import Settings, check_estimator, fitting
from tasksim.transfer._members import Answers, Inputs, Training, fit_source
from tasksim.transfer._outcomes import Classes, NumberSummary
from tasksim.transfer._problem import Problem, balances, check_target
from tasksim.transfer._spread import Spread
from tasksim.transfer._stand_ins import stand_ins
from tasksim.transfer._validation import Combination, Validation

#: Rows are predicted in batches of about this many rows × (features + classes).
_BATCH = 1_000_000


class Ensemble:
    """The base models fitted to all rows, with the weights that validation found.

    It holds models and summaries, and none of the rows that it learned from.
    """

    def __init__(self, model: Combination, progress: ProgressOption) -> None:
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

    def _fit(self, task: Task, progress: ProgressOption = None, n_jobs: int | None = None) -> Self:
        sources, seed = self._sources(), self.random_state
        check_target(task, sources)
        if not isinstance(seed, Integral):
            seed = int(check_random_state(seed).randint(SEED_LIMIT, dtype=np.int64))
        settings = Settings(check_seed(seed), check_estimator(self.estimator, task.outcome))
        first, second, third = stages(progress, 1, 2, 2)
        with fitting():
            prepared = prepare([task, *sources], settings.seed, as_given=self.estimator is not None)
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
        summary = self._summary
        bounds: list[Floats] = [np.empty((0, 2))]
        for columns, scores in batches:
            with single_threaded():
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
