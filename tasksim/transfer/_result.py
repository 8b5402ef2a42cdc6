"""The result of a comparison."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, field
from typing import Any, ClassVar

import pandas as pd

from tasksim._base import InputError, ProgressOption, Result, check_choice, distinct_notes, run_jobs
from tasksim._tasks import PreparedTasks, Task, prepare
from tasksim.rules import Rule
from tasksim.similarity import RuleSimilarity, ets_with_chance, rule_matrix, rule_similarity
from tasksim.transfer import _wording
from tasksim.transfer._baselines import baseline_figures
from tasksim.transfer._errors import Interval, is_guessing
from tasksim.transfer._estimators import TransferClassifier, TransferRegressor
from tasksim.transfer._explain import Explanation, explain
from tasksim.transfer._learners import fitting
from tasksim.transfer._ranking._scores import TITLES
from tasksim.transfer._recommendation import Recommendation, learning_curve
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
DETAILS = (
    "reason",
    "expected_gain",
    "gain_low",
    "gain_high",
    "probability",
    "score_with",
    "used",
    "expected_error",
    "error_low",
    "error_high",
)


@dataclass(frozen=True, eq=False)
class Study:
    """The rows, settings and held-out answers of a comparison, and what is measured later."""

    whole_tasks: list[Task]
    prepared: PreparedTasks
    validation: Validation
    rule: Rule
    max_rows: int | None
    baselines: dict[str, tuple[float, float]] = field(default_factory=dict)
    likeness: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def tasks(self) -> list[Task]:
        return self.prepared.tasks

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
    details : DataFrame
        The ``reason`` for the verdict, or for leaving the source out; ``expected_gain`` and
        ``expected_error`` with their 90% intervals, ``gain_low`` to ``gain_high`` and
        ``error_low`` to ``error_high``; the ``probability`` of any gain; the AUC or R²,
        ``score_with``; and whether the source is ``used`` by the recommendation.
    scores : DataFrame
        LEEP, NCE, LogME, both H-scores and TransRate, of the source model's probabilities. A
        numeric target has LogME only.
    best : str or None
        The first source's name, even if its verdict is unclear; None if no gain is expected.
    balanced : bool
        Whether the errors weigh every class equally.
    warnings : tuple of str
        Notes that belong beside the headline, such as a suspected leak.

    Examples
    --------
    >>> import tasksim
    >>> from tasksim import distributions as d
    >>> result = tasksim.compare(d.xor().sample(30), d.quads().sample(400, seed=1))
    >>> result.headline
    'Learn from Quads: ...error falls from about ...'
    """

    _figure: ClassVar[str] = "comparison_figure"

    details: pd.DataFrame
    scores: pd.DataFrame
    best: str | None
    balanced: bool
    recommendation: Recommendation
    warnings: tuple[str, ...]
    _errors: pd.DataFrame = field(repr=False)
    _notes: tuple[str, ...] = field(repr=False)
    _alone: Interval | None = field(repr=False)
    _study: Study = field(repr=False)

    @classmethod
    def _of(
        cls, frame: pd.DataFrame, *, study: Study, notes: Iterable[str], **fields: Any
    ) -> Comparison:
        """Split a frame of every column. What was not measured is missing."""
        frame = frame.assign(used=frame.index.isin(fields["recommendation"].sources))
        frame = frame.reindex(columns=list(dict.fromkeys([*frame, *COLUMNS, *DETAILS])))
        problem = study.validation.problem
        return cls(
            _errors=frame[list(COLUMNS)],
            _notes=(*(n for task in study.tasks for n in task.notes), *problem.notes, *notes),
            details=frame[list(DETAILS)],
            scores=frame[[name for name in TITLES if name in frame]],
            balanced=problem.balanced,
            warnings=problem.warnings,
            _study=study,
            **fields,
        )

    def __repr__(self) -> str:
        return f"Comparison({self.headline!r}, best={self.best!r}, sources={len(self.details)})"

    @property
    def headline(self) -> str:
        """What to do, and the error to expect with its interval."""
        found, units = self.recommendation, self._study.units
        return _wording.headline(found, self.tasks[0].name, units, self._guessing)

    @property
    def advice(self) -> str:
        """How sure the gain is, how the error was estimated, and why sources are left out."""
        problem, units = self._study.validation.problem, self._study.units
        return _wording.advice(self.recommendation, problem, self.tasks[0].name, units)

    @property
    def table(self) -> pd.DataFrame:
        """The result of :meth:`measure_similarities`, which is computed on first use."""
        return self.measure_similarities()

    def measure_similarities(
        self, *, n_jobs: int | None = None, progress: ProgressOption = None
    ) -> pd.DataFrame:
        """Measure how alike the target and each source are, which the errors do not need.

        Parameters
        ----------
        n_jobs, progress
            As in :func:`tasksim.compare`. The work is done once.

        Returns
        -------
        DataFrame
            ``ets`` and its level under shuffled labels, ``ets_chance``; the ``similarity`` of the
            rules with its 90% interval; cross-validated ``error_alone``, ``error_with`` and their
            ratio, ``transfer_efficiency`` (lower is better); and the ``verdict``.
        """
        study, table = self._study, self._errors.copy()
        if self.measured and not study.likeness:
            with fitting():
                positions = range(1, len(study.tasks))
                found = run_jobs(_likeness, positions, study, n_jobs=n_jobs, progress=progress)
            study.likeness.update(zip(study.prepared.names[1:], found, strict=True))
        for column in COLUMNS[:5] if self.measured else ():
            table[column] = [study.likeness[name][column] for name in table.index]
        return table

    @property
    def similarities(self) -> dict[str, RuleSimilarity]:
        """Each source's ``similarity`` in full, with its sentence, in the order of the table."""
        names = self.table.index.tolist() if self.measured else []
        return {name: self._study.likeness[name]["alike"] for name in names}

    @property
    def notes(self) -> tuple[str, ...]:
        """All that a reader should know before trusting the numbers, the warnings first."""
        of_ets = _wording.chance_notes(self.table)
        of_rule = [note for found in self._study.likeness.values() for note in found["notes"]]
        return distinct_notes([*self.warnings, *self._notes, *of_rule, *of_ets])

    @property
    def expected_errors(self) -> pd.DataFrame:
        """The ``error`` to expect, from ``low`` to ``high``, of the target and of each source.

        The row with the target's name is the target alone. It has no rows unless ``measured``.
        """
        columns = ["error", "low", "high"]
        if self._alone is None:
            return pd.DataFrame(columns=columns, dtype=float)
        alone = pd.DataFrame([astuple(self._alone)], [self.tasks[0].name], columns)
        singly = self.details[["expected_error", "error_low", "error_high"]]
        return pd.concat([alone, singly.set_axis(columns, axis=1)])

    @property
    def self_similarity(self) -> float | None:
        """The target's similarity to itself, which is 1, or None unless ``measured``."""
        return 1.0 if self.measured else None

    @property
    def _guessing(self) -> bool:
        return is_guessing(self.recommendation.score, self._study.validation.problem)

    @property
    def tasks(self) -> list[Task]:
        """The target and then the sources, with the rows that were used."""
        return self._study.tasks

    @property
    def whole_tasks(self) -> list[Task]:
        """The same tasks as they were given, before any sampling."""
        return self._study.whole_tasks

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
        """The rule behind ETS."""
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
        self, *, n_jobs: int | None = None, progress: ProgressOption = None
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
                with fitting():
                    study.baselines.update(
                        baseline_figures(study.validation.problem, n_jobs, progress)
                    )
            figures = {
                "tasksim, recommended": (found.measured_error, found.score),
                "tasksim, target alone": (found.measured_error_alone, found.score_alone),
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
        progress: ProgressOption = None,
    ) -> Any:
        """Fit a model that takes the target's raw columns and predicts its outcome.

        Parameters
        ----------
        source : str, list of str or None
            The sources to learn from, all of which are used; by default the recommended ones. An
            empty list, or the target's own name, gives the target alone.
        n_jobs, progress
            As in :func:`tasksim.compare`.

        Returns
        -------
        TransferClassifier or TransferRegressor
            Fitted to the rows that the comparison used.
        """
        target, whole = self.tasks[0], self._study.whole_tasks[0]
        tasks = [self.tasks[1 + number] for number in self._numbers(source)]
        options = {
            "source": tasks if len(tasks) > 1 else next(iter(tasks), None),
            "estimator": self._study.validation.problem.settings.estimator,
            "random_state": self.seed,
        }
        model: TransferClassifier | TransferRegressor
        if self.outcome == "number":
            model = TransferRegressor(**options)._fit(target, progress, n_jobs)
        else:
            model = TransferClassifier(**options, balanced=self.balanced)
            model._fit(target, progress, n_jobs)
            if len(target) < len(whole) and self.measured:
                model._undo_sampling(whole, target)
        if {task.name for task in tasks} == set(self.recommendation.sources):
            # The model's own folds may differ a little, but it must not contradict the headline.
            problem = self._study.validation.problem
            model._warnings = problem.warnings
            model.caveats_ = _wording.caveats(problem, target.name, self._guessing)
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
        name = check_choice("source", source or self.details.index[0], self.details.index.tolist())
        task = self.tasks[1 + self._numbers(name)[0]]
        return explain(prepare([self.tasks[0], task], self.seed), self.rule, self.balanced)

    def learning_curve(
        self,
        source: str | Iterable[str] | None = None,
        *,
        n_jobs: int | None = None,
        progress: ProgressOption = None,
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
        numbers = self._numbers(self.details.index[0] if source is None else source)
        with fitting():
            return learning_curve(self._study.validation, numbers, n_jobs, progress)

    def matrix(self, *, n_jobs: int | None = None, progress: ProgressOption = None) -> pd.DataFrame:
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
        tasks = self.whole_tasks[0 if self.measured else 1 :]

        return rule_matrix(tasks, self.seed, n_jobs, progress).frame("value")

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
        ranked, (target, *names) = self.details.index.tolist(), [task.name for task in self.tasks]
        return sorted(
            {names.index(check_choice("source", n, ranked)) for n in given if n != target}
        )

    def _require_labels(self, what: str) -> None:
        if not self.measured:
            raise InputError(
                f"{what} needs labels of at least two classes in {self.tasks[0].name}. Label "
                "some of its rows."
            )


def _likeness(position: int, study: Study) -> dict[str, Any]:
    alike = rule_similarity(study.whole_tasks[0], study.whole_tasks[position], study.seed)
    ets, chance, notes = ets_with_chance(study.prepared.select(0, position), study.rule)
    figures = ets, chance, alike.value, alike.low, alike.high
    return dict(zip(COLUMNS, figures, strict=False)) | {"notes": notes, "alike": alike}
