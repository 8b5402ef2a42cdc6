"""Compare sources for one target: check and sample the tasks, validate, read off the answer."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Progress,
    check_integer,
    check_seed,
    distinct_names,
    listing,
    run_jobs,
    solver_warnings_hidden,
    stages,
)
from tasksim._columns import Encoder
from tasksim._tasks import Task, check_tasks, subsample
from tasksim.rules import Rule, as_rule
from tasksim.similarity import EncodedRows, corrected_similarity, self_similarity
from tasksim.transfer import _notes
from tasksim.transfer._classifier import balances, check_balanced
from tasksim.transfer._gain import judge_pools
from tasksim.transfer._learners import Settings, check_estimator
from tasksim.transfer._model import check_target
from tasksim.transfer._problem import Problem, spelled_alike
from tasksim.transfer._recommendation import recommend, recommend_unmeasured
from tasksim.transfer._result import Comparison, Study
from tasksim.transfer._singly import judge_source
from tasksim.transfer._validation import Validation

MAX_ROWS = 20_000
#: Tasks are sampled further if they have more than this many features, or classes.
_USUAL_FEATURES = 300
_USUAL_CLASSES = 150
_FEWEST_SAMPLED = 100
_FEWEST_GROUPS = 4


def compare(
    target: Task,
    sources: Task | Iterable[Task],
    *,
    estimator: Any = None,
    rule: Any = None,
    balanced: bool | None = None,
    max_rows: int | None = MAX_ROWS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Find which sources help to learn ``target``, by how much and how surely.

    Parameters
    ----------
    target : Task
        The task to be learned, with classes or a numeric outcome. If it has no labels, or one
        class so far, the model is learned from the sources alone.
    sources : Task or iterable of Task
        Each uses the columns that it shares with the target. Its labels need not correspond.
    estimator : scikit-learn classifier or regressor, optional
        A model of your own, which joins the built-in ones and the baselines. It is given the
        columns as an array of scaled numbers.
    rule : Rule, str, estimator or None
        How the cells behind ``ets`` and ``similarity`` are learned. It does not affect the
        errors or the model. None is ``rules.PrunedTree()``.
    balanced : bool or None
        Whether errors weigh every class equally. None does so if the target's largest class
        has over 1.5 times the rows of its smallest.
    max_rows : int or None
        A larger task is sampled down to about this many rows, with a note, and to proportionally
        fewer beyond 300 encoded features or 150 classes. None uses all rows.
    seed : int
        Seeds the folds, the shuffles and the models.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable or None
        Called with (steps done, steps in all).

    Returns
    -------
    Comparison
        The recommendation, each source judged singly, and a way to the fitted model.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> sources = [d.rotated_xor().sample(500, seed=1), d.quads().sample(500, seed=2)]
    >>> compare(d.xor().sample(30, seed=0), sources).recommendation.sources
    ('Quads',)
    """
    given, rule, seed = (
        _checked(target, sources, balanced, max_rows),
        as_rule(rule),
        check_seed(seed),
    )
    settings = Settings(seed, check_estimator(estimator, given[0].outcome))
    tasks = _sampled(given, max_rows, seed)
    balanced = balances(given[0], given[1:]) if balanced is None else bool(balanced)
    with solver_warnings_hidden():
        problem = Problem.of(
            tasks[0], tasks[1:], balanced and tasks[0].outcome == "class", settings
        )
        if problem.measured:
            _require_rows(tasks[0], problem)
        validating, answering = stages(progress, 1, 1)
        study = Study(given[0], tasks, Validation.run(problem, n_jobs, validating), rule, max_rows)
        result = (_measured if problem.measured else _unmeasured)(study, n_jobs, answering)
    answering(1, 1)
    notes = [note for task in given for note in task.notes]
    notes += [*problem.notes, *_notes.sampling_notes(given, tasks, max_rows), *result.notes]
    return replace(result, notes=(*result.warnings, *notes))


def _measured(study: Study, n_jobs: int | None, progress: Progress) -> Comparison:
    (target, *sources), validation = study.tasks, study.validation
    problem, (first, second, third) = validation.problem, stages(progress, 4, 2, 1)
    pairs = [(task, source.pair) for task, source in zip(sources, problem.sources, strict=True)]
    *similarities, yardstick = run_jobs(
        _similarity, [*pairs, None], target, study.rule, study.seed, n_jobs=n_jobs, progress=first
    )
    alone = validation.scores(validation.evidence([]))
    singly = run_jobs(
        judge_source, range(len(sources)), target, validation, alone, n_jobs=n_jobs, progress=second
    )
    together = (
        singly[0][0] if len(sources) == 1 else judge_pools(validation.pools, validation, alone)
    )
    recommendation = recommend(together, validation, study.tasks, n_jobs, third)

    rows = [found | row for found, (_, row) in zip(similarities, singly, strict=True)]
    frame = pd.DataFrame(rows, pd.Index([source.name for source in sources], name="source"))
    order = np.lexsort((-frame["skill"], -frame["expected_gain"]))
    judgements = {source.name: found for source, (found, _) in zip(sources, singly, strict=True)}
    leader = sources[order[0]].name
    return Comparison._of(
        frame.iloc[order],
        recommendation=recommendation,
        best=leader if judgements[leader].worthwhile else None,
        self_similarity=yardstick,
        notes=(
            *_notes.holdout_notes(target, problem),
            *_notes.class_notes(target, validation, together.stack, recommendation.sources),
            *(note for found in similarities for note in found["notes"]),
            *_notes.chance_notes(frame),
            *([_notes.NUMERIC_SCORES_NOTE] if target.outcome == "number" else []),
        ),
        study=study,
    )


def _unmeasured(study: Study, n_jobs: int | None, progress: Progress) -> Comparison:
    sources = study.tasks[1:]
    recommendation, errors = recommend_unmeasured(study.validation, sources, n_jobs, progress)
    names = pd.Index([*recommendation.sources, *recommendation.left_out], name="source")
    reasons = [
        recommendation.left_out.get(name, "the target has no labels to judge by") for name in names
    ]
    frame = pd.DataFrame({"verdict": "unclear", "reason": reasons}, names)
    figures = (f"{study.units.error(error)} on {name}" for name, error in errors.items())
    return Comparison._of(
        frame,
        recommendation=recommendation,
        best=None,
        self_similarity=None,
        notes=(f"Held out, the {study.units.error_name} is {listing(figures, quoted=False)}.",),
        study=study,
    )


def _similarity(
    pair: tuple[Task, EncodedRows | None] | None, target: Task, rule: Rule, seed: int
) -> Any:
    """Return a source's similarity columns or, for None, the target's similarity to itself."""
    if pair is None:
        return self_similarity(target, rule, seed)
    return asdict(corrected_similarity(target, pair[0], rule, seed, encoded=pair[1]))


def _checked(target: Task, sources: Any, balanced: object, max_rows: object) -> list[Task]:
    """Return the target and the sources, under distinct names."""
    tasks = check_tasks([target], one_class=True, numbers=True, unlabelled=True)
    tasks = [copy.copy(task) for task in (*tasks, *check_tasks(sources, numbers=True))]
    if len(tasks) < 2:
        raise InputError("There is no source to compare. Give at least one beside the target.")
    if not target.labelled:
        tasks[0].outcome = tasks[1].outcome
    check_target(tasks[0], tasks[1:])
    check_balanced(balanced)
    if max_rows is not None:
        check_integer("max_rows", max_rows, _FEWEST_SAMPLED)
    for task, name in zip(tasks, distinct_names([task.name for task in tasks]), strict=True):
        task.name = name
    return spelled_alike(tasks)


def _sampled(tasks: list[Task], max_rows: int | None, seed: int) -> list[Task]:
    """Cap each task's rows, and more tightly where features or classes make rows costly."""
    if max_rows is None:
        return tasks
    sampled = [subsample(task, max_rows, seed) for task in tasks]
    if max(map(len, sampled)) * 10 < max_rows:  # too few rows to be costly at any width
        return sampled
    features = len(Encoder([sampled[0]]).features) if len(sampled[0]) > 1 else 1
    classes = max(len(task.classes) for task in sampled)
    cost = max(1, features / _USUAL_FEATURES, classes / _USUAL_CLASSES)
    return [subsample(task, max(int(max_rows / cost), _FEWEST_SAMPLED), seed) for task in sampled]


def _require_rows(task: Task, problem: Problem) -> None:
    """Refuse a target from which nothing can be held out."""
    holdout = problem.holdout
    if task.outcome == "number":
        if (groups := len(np.unique(holdout.groups[holdout.scored]))) < _FEWEST_GROUPS:
            raise InputError(
                f"{task.name}: measuring an error takes at least {_FEWEST_GROUPS} different rows "
                f"or groups that can be held out, but there are {groups}. Add rows."
            )
    elif not holdout.usable:
        single = task.classes[holdout.class_sizes < 2].tolist()
        cause = f"there is only 1 of {listing(single)}" if single else "later rows have one class"
        raise InputError(
            f"{task.name}: to measure an error, two classes need at least 2 different rows or "
            f"groups each, but {cause}. Add rows, or merge rare classes."
        )
