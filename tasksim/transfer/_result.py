"""The result of a comparison."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import pandas as pd

from tasksim._base import (
    InputError,
    Progress,
    Result,
    check_choice,
    distinct_notes,
    solver_warnings_hidden,
)
from tasksim._tasks import Task, prepare
from tasksim.rules import Rule
from tasksim.similarity import pairwise_similarity
from tasksim.transfer import _wording
from tasksim.transfer._baselines import baseline_figures
from tasksim.transfer._classifier import TransferClassifier
from tasksim.transfer._curve import learning_curve
from tasksim.transfer._explain import Explanation, explain
from tasksim.transfer._ranking._scores import TITLES
from tasksim.transfer._recommendation import Recommendation
from tasksim.transfer._regressor import TransferRegressor
from tasksim.transfer._validation import Validation

COLUMNS = (
    "ets",
    "ets_chance",
    "similarity",
    "similarity_low",
    "similarity_high",
    "error_alone",
    "error_with",
    "transfer_efficiency",
    "verdict",
)
DETAILS = ("reason", "expected_gain", "gain_low", "gain_high", "probability", "score_with", "used")


@dataclass(frozen=True, eq=False)
class Study:
    """The rows, settings and held-out answers of a comparison. ``tasks`` are as sampled."""

    whole_target: Task
    tasks: list[Task]
    validation: Validation
    rule: Rule
    max_rows: int | None
    baselines: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def seed(self) -> int:
        return self.validation.problem.settings.seed

    @property
    def units(self) -> _wording.Units:
        return _wording.Units(self.tasks[0].outcome == "number", self.validation.problem.balanced)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The result of :func:`tasksim.compare`.

    Its frames have a row for each source, judged singly, with the greatest expected gain first.
    If ``measured`` is false, their numbers are missing.

    Attributes
    ----------
    recommendation : Recommendation
        Which sources to learn from together, and what to expect.
    table : DataFrame
        ``ets`` and its level under shuffled labels, ``ets_chance``; the chance-corrected
        ``similarity`` with its 90% interval; cross-validated ``error_alone``, ``error_with``
        and their ratio, ``transfer_efficiency`` (lower is better); and the ``verdict``.
    details : DataFrame
        The ``reason`` for the verdict; ``expected_gain`` with its 90% interval, ``gain_low`` to
        ``gain_high``; the ``probability`` of any gain; the AUC or R², ``score_with``; and whether
        the source is ``used`` by the recommendation.
    scores : DataFrame
        LEEP, NCE, LogME, both H-scores and TransRate, of the source model's probabilities. A
        numeric target has LogME only.
    best : str or None
        The first source's name, even if its verdict is unclear; None if no gain is expected.
    balanced : bool
        Whether the errors weigh every class equally.
    self_similarity : float or None
        The similarity of one half of the target to the other: a yardstick for the sources'.
    warnings : tuple of str
        Doubts that belong beside the headline, such as a suspected leak.
    notes : tuple of str
        All that a reader should know before trusting the numbers, the warnings first.

    Examples
    --------
    >>> import tasksim
    >>> from tasksim import distributions as d
    >>> result = tasksim.compare(d.xor().sample(30), d.quads().sample(400, seed=1))
    >>> result.headline
    'Learn from Quads: ...error falls from about ...'
    """

    _figure: ClassVar[str] = "comparison_figure"

    table: pd.DataFrame
    details: pd.DataFrame
    scores: pd.DataFrame
    best: str | None
    balanced: bool
    notes: tuple[str, ...]
    recommendation: Recommendation
    self_similarity: float | None
    warnings: tuple[str, ...]
    _study: Study = field(repr=False)

    @classmethod
    def _of(cls, frame: pd.DataFrame, *, study: Study, **fields: Any) -> Comparison:
        """Split a frame of every column. What was not measured is missing."""
        frame = frame.assign(used=frame.index.isin(fields["recommendation"].sources))
        frame = frame.reindex(columns=list(dict.fromkeys([*frame, *COLUMNS, *DETAILS])))
        problem = study.validation.problem
        return cls(
            table=frame[list(COLUMNS)],
            details=frame[list(DETAILS)],
            scores=frame[[name for name in TITLES if name in frame]],
            balanced=problem.balanced,
            warnings=distinct_notes(problem.warnings),
            _study=study,
            **fields,
        )

    def __repr__(self) -> str:
        return f"Comparison({self.headline!r}, best={self.best!r}, sources={len(self.table)})"

    @property
    def headline(self) -> str:
        """What to do, and what it gains."""
        return _wording.headline(self.recommendation, self.tasks[0].name, self._study.units)

    @property
    def advice(self) -> str:
        """How sure the answer is, what would settle it, and why sources are left out."""
        problem, units = self._study.validation.problem, self._study.units
        return _wording.advice(self.recommendation, problem, self.tasks[0].name, units)

    @property
    def tasks(self) -> list[Task]:
        """The target and then the sources, with the rows that were used."""
        return self._study.tasks

    @property
    def outcome(self) -> str:
        """The target's kind of outcome: "class" or "number"."""
        return self.tasks[0].outcome

    @property
    def measured(self) -> bool:
        """False if the target has no labels or one class, so nothing could be judged on it."""
        return self._study.validation.problem.measured

    @property
    def rule(self) -> Rule:
        """The rule behind the similarities."""
        return self._study.rule

    @property
    def seed(self) -> int:
        """The seed of the folds, the shuffles and the models."""
        return self._study.seed

    @property
    def error_name(self) -> str:
        """What the errors are: "error", "balanced error" or "RMSE"."""
        return self._study.units.error_name

    @property
    def score_name(self) -> str:
        """What the scores beside the errors are: "AUC" or "R²"."""
        return self._study.units.score_name

    def format_error(self, error: float, finer: int = 0) -> str:
        """Write an error as the headline does.

        Parameters
        ----------
        error : float
            A share of rows, or an RMSE in the outcome's units.
        finer : int
            How many more digits to show than the headline has.

        Returns
        -------
        str
            A percentage for classes, and a plain number for a numeric outcome.
        """
        return self._study.units.error(error, finer)

    @property
    def baselines(self) -> pd.DataFrame:
        """The result of :meth:`measure_baselines`, which is computed on first use."""
        return self.measure_baselines()

    def measure_baselines(
        self, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> pd.DataFrame:
        """Judge plain models, alone and pooled, on the folds that judged ours.

        Parameters
        ----------
        n_jobs, progress
            As in :func:`tasksim.compare`. The work is done once.

        Returns
        -------
        DataFrame
            Each model's cross-validated ``error``, and its ``auc`` or ``r2``. It has no rows if
            nothing was ``measured``.
        """
        study, found, figures = self._study, self.recommendation, {}
        if self.measured:
            if not study.baselines:
                with solver_warnings_hidden():
                    study.baselines.update(
                        baseline_figures(study.validation.problem, n_jobs, progress)
                    )
            figures = {
                "tasksim, recommended": (found.measured_error, found.score),
                "tasksim, target alone": (found.error_alone, found.score_alone),
                **study.baselines,
            }
        columns = ["error", "r2" if self.outcome == "number" else "auc"]
        index = pd.Index(list(figures), name="model", dtype=str)
        return pd.DataFrame(list(figures.values()), index, columns, float)

    def model(
        self,
        source: str | Iterable[str] | None = None,
        *,
        n_jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Any:
        """Fit a model that takes the target's raw columns and predicts its outcome.

        Parameters
        ----------
        source : str, list of str or None
            The sources to learn from; by default the recommended ones. An empty list, or the
            target's own name, gives the target alone.
        n_jobs, progress
            As in :func:`tasksim.compare`.

        Returns
        -------
        TransferClassifier or TransferRegressor
            Fitted to the rows that the comparison used.
        """
        target, whole = self.tasks[0], self._study.whole_target
        tasks = [self.tasks[1 + number] for number in self._numbers(source)]
        options = {
            "source": tasks if len(tasks) > 1 else next(iter(tasks), None),
            "estimator": self._study.validation.problem.settings.estimator,
            "random_state": self.seed,
        }
        if self.outcome == "number":
            return TransferRegressor(**options)._fit(target, progress, n_jobs)
        model = TransferClassifier(**options, balanced=self.balanced)._fit(target, progress, n_jobs)
        if len(target) < len(whole) and self.measured:
            model._undo_sampling(whole, target)
        return model

    def explain(self, source: str | None = None) -> Explanation:
        """Show how the target lies in the cells of a source.

        Parameters
        ----------
        source : str or None
            By default the table's first.

        Returns
        -------
        Explanation
            The cells in words, and how far the source's rows reach.
        """
        self._require_labels("An explanation")
        name = check_choice("source", source or self.table.index[0], self.table.index.tolist())
        task = self.tasks[1 + self._numbers(name)[0]]
        return explain(prepare([self.tasks[0], task], self.seed), self.rule, self.balanced)

    def learning_curve(
        self,
        source: str | Iterable[str] | None = None,
        *,
        n_jobs: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Measure the errors again with fewer target rows to learn from.

        Parameters
        ----------
        source : str, list of str or None
            One source, by default the table's first, or several, such as the recommended ones.
        n_jobs, progress
            As in :func:`tasksim.compare`.

        Returns
        -------
        DataFrame
            ``error_alone`` and ``error_with`` by the number of target rows. For one source, the
            last row is the table's.
        """
        self._require_labels("A learning curve")
        numbers = self._numbers(self.table.index[0] if source is None else source)
        with solver_warnings_hidden():
            return learning_curve(self._study.validation, numbers, n_jobs, progress)

    def matrix(
        self, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> pd.DataFrame:
        """Measure ``similarity`` for all pairs of the tasks that have labels.

        Parameters
        ----------
        n_jobs, progress
            As in :func:`tasksim.compare`.

        Returns
        -------
        DataFrame
            Targets in rows, and 1 on the diagonal. The target's row is the table's.
        """
        tasks = self.tasks if self.measured else self.tasks[1:]
        matrix = pairwise_similarity(
            tasks, rule=self.rule, seed=self.seed, n_jobs=n_jobs, progress=progress
        )
        if self.measured:
            matrix.loc[self.tasks[0].name, self.table.index] = self.table["similarity"]
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """Return ``table``, ``details`` and ``scores`` side by side."""
        return pd.concat([self.table, self.details, self.scores], axis=1)

    def _fields(self) -> dict[str, Any]:
        return {
            "target": self.tasks[0].name,
            "outcome": self.outcome,
            "headline": self.headline,
            "advice": self.advice,
            "warnings": self.warnings,
            "recommendation": asdict(self.recommendation),
            "baselines": self.baselines.reset_index().to_dict("records"),
            "best": self.best,
            "balanced": self.balanced,
            "self_similarity": self.self_similarity,
            "seed": self.seed,
            "sources": self.to_frame().reset_index(names="name").to_dict("records"),
        }

    def _summary(self) -> str:
        return " ".join([self.headline, self.advice])

    def _numbers(self, source: str | Iterable[str] | None) -> list[int]:
        """Return the positions of the named sources, or else of the recommended ones."""
        chosen = self.recommendation.sources if source is None else source
        given = chosen if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
        ranked, (target, *names) = self.table.index.tolist(), [task.name for task in self.tasks]
        return sorted(
            {names.index(check_choice("source", n, ranked)) for n in given if n != target}
        )

    def _require_labels(self, what: str) -> None:
        if not self.measured:
            raise InputError(
                f"{what} needs labels of at least two classes in {self.tasks[0].name}. Label "
                "some of its rows."
            )
