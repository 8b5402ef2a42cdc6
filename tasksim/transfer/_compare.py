"""Compare sources for one target: check and sample the tasks, validate, read off the answer."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Floats,
    InputError,
    Progress,
    ProgressOption,
    check_integer,
    check_seed,
    run_jobs,
    stages,
)
from tasksim._tasks import RAISE_MAX_ROWS, PreparedTasks, Task, check_tasks, prepare
from tasksim.rules import as_rule
from tasksim.transfer import _wording
from tasksim.transfer._errors import Judgement, estimate_error
from tasksim.transfer._learners import Settings, check_estimator, fitting
from tasksim.transfer._problem import Problem, balances, check_holdout, check_target
from tasksim.transfer._ranking._scores import FEATURE_SCORES, PROBABILITY_SCORES, logme
from tasksim.transfer._recommendation import judge_quickly, recommend, recommend_unmeasured
from tasksim.transfer._result import Comparison, Study
from tasksim.transfer._validation import Validation

MAX_ROWS = 20_000
#: Tasks are sampled further if they have more than this many features, or classes.
_USUAL_FEATURES = 300
_USUAL_CLASSES = 150
_FEWEST_SAMPLED = 100
#: The published scores are computed on at most about this many rows × source classes.
_MOST_SCORED = 200_000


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
    progress: ProgressOption = None,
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
        How the cells behind ``ets`` are learned. It does not affect ``similarity``, the errors
        or the model. None is ``rules.PrunedTree()``.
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
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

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
    target, sources = _checked(target, sources)
    balanced, rule = balances(balanced, target, sources), as_rule(rule)
    settings = Settings(check_seed(seed), check_estimator(estimator, target.outcome))
    # A user's own model may rely on the order of the table's columns.
    as_given = estimator is not None or rule.users_own
    prepared = _sampled(
        [target, *sources], max_rows, partial(prepare, seed=seed, as_given=as_given)
    )
    validating, answering = stages(progress, 1, 3)
    with fitting():
        problem = Problem.of(prepared, balanced, settings)
        if problem.measured:
            check_holdout(prepared.tasks[0], problem.holdout)
        validation = Validation.run(problem, n_jobs, validating)
        study = Study([target, *sources], prepared, validation, rule, max_rows)
        if problem.measured:
            result = _measured(study, n_jobs, answering)
        else:
            result = _unmeasured(study, n_jobs, answering)
    answering(1, 1)
    return result


def _checked(target: Task, sources: Task | Iterable[Task]) -> tuple[Task, list[Task]]:
    """Refuse what cannot be compared. An unlabelled target takes the sources' kind of outcome."""
    check_tasks([target], one_class=True, numbers=True, unlabelled=True)
    listed = check_tasks(sources, numbers=True)
    if not listed:
        raise InputError("There is no source to compare. Give at least one beside the target.")
    if not target.labelled:
        target = copy.copy(target)
        target.outcome = listed[0].outcome
    check_target(target, listed)
    return target, listed


def _sampled(
    tasks: list[Task], max_rows: int | None, preparing: Callable[..., PreparedTasks]
) -> PreparedTasks:
    """Cap each task's rows, and more tightly where features or classes make rows costly."""
    if max_rows is None:
        return preparing(tasks)
    check_integer("max_rows", max_rows, _FEWEST_SAMPLED)
    prepared = preparing(tasks, max_rows=max_rows, remark=RAISE_MAX_ROWS)
    if max(map(len, tasks)) * 10 < max_rows:  # too few rows to be costly at any width
        return prepared
    features = len(prepared.select(0).encoder.features) if len(tasks[0]) > 1 else 1
    cost = max(features / _USUAL_FEATURES, *(len(task.classes) / _USUAL_CLASSES for task in tasks))
    if cost <= 1:
        return prepared
    remark = "With so many features or classes, more would be slow. " + RAISE_MAX_ROWS
    return preparing(tasks, max_rows=max(int(max_rows / cost), _FEWEST_SAMPLED), remark=remark)


def _measured(study: Study, n_jobs: int | None, progress: Progress) -> Comparison:
    (target, *sources), validation = study.tasks, study.validation
    problem, (first, second) = validation.problem, stages(progress, 3, 1)
    found, together, links, causes = recommend(validation, n_jobs, first)
    found = replace(found, left_out=_wording.left_out(causes, sources))
    assert found.error_alone is not None
    singly = [together]
    if len(sources) > 1:
        numbers = range(len(sources))
        singly = run_jobs(_judge_source, numbers, validation, n_jobs=n_jobs, progress=second)
    alone, rows = estimate_error(validation.alone), []
    for number, (source, each) in enumerate(zip(sources, singly, strict=True)):
        before, after = alone.measured, each.error.measured
        error = each.error.around(found.error_alone - each.gain.value)
        rows.append(
            _published_scores(validation.tested(number).outputs, target)
            | {
                "error_alone": before,
                "error_with": after,
                "transfer_efficiency": after / before if before else np.inf if after else 1.0,
                "verdict": each.verdict,
                "reason": _wording.reason(each, found.left_out.get(source.name)),
                "expected_gain": each.gain.value,
                "gain_low": each.gain.low,
                "gain_high": each.gain.high,
                "probability": each.probability,
                "score_with": each.error.score,
                "expected_error": error.value,
                "error_low": error.low,
                "error_high": error.high,
            }
        )
    frame = pd.DataFrame(rows, pd.Index([source.name for source in sources], name="source"))
    order = np.lexsort((-frame["logme"], -frame["expected_gain"]))
    return Comparison._of(
        frame.iloc[order],
        recommendation=found,
        best=sources[order[0]].name if singly[order[0]].worthwhile else None,
        _alone=alone.around(found.error_alone),
        notes=(
            *_wording.holdout_notes(target, problem),
            *_wording.class_notes(target, problem, links),
        ),
        study=study,
    )


def _unmeasured(study: Study, n_jobs: int | None, progress: Progress) -> Comparison:
    sources = study.tasks[1:]
    found, tried, causes = recommend_unmeasured(study.validation, sources, n_jobs, progress)
    found = replace(found, left_out=_wording.left_out(causes, sources))
    names = pd.Index([*found.sources, *found.left_out], name="source")
    reasons = [found.left_out.get(name, _wording.NO_LABELS) for name in names]
    errors = {name: each.error for name, each in tried.items()}
    return Comparison._of(
        pd.DataFrame({"verdict": "unclear", "reason": reasons}, names),
        recommendation=found,
        best=None,
        _alone=None,
        notes=(_wording.stand_in_note(errors, study.units),),
        study=study,
    )


def _judge_source(number: int, validation: Validation) -> Judgement:
    return judge_quickly(validation, [number])


def _published_scores(outputs: Floats, target: Task) -> dict[str, float]:
    """Score a source's probabilities, or its one number, in each way that has a meaning."""
    rows = slice(None, None, 1 + outputs.size // _MOST_SCORED)
    outputs = outputs[rows].astype(float)
    if target.outcome == "number":
        return {"logme": logme(outputs, target.y[rows], outcome="number")}
    scores = PROBABILITY_SCORES | FEATURE_SCORES if outputs.shape[1] > 1 else FEATURE_SCORES
    return {name: score(outputs, target.codes[rows]) for name, score in scores.items()}
