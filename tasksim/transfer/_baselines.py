"""Plain scikit-learn models, alone and pooled, judged on a comparison's own splits."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble, linear_model

from tasksim._base import Floats, ProgressOption, run_jobs
from tasksim._tasks import Split
from tasksim.rules import seeded_clone
from tasksim.transfer._errors import measure
from tasksim.transfer._features import Rows
from tasksim.transfer._learners import predictions
from tasksim.transfer._outcomes import Classes, Numbers, Outcome, columns_by_name, joined
from tasksim.transfer._problem import Problem
from tasksim.transfer._validation import Scores

_LINEAR = "linear model"
_FOREST = "random forest"
_OWN = "your estimator"
_FLOOR = 1e-6
#: For each row that ``Comparison.baselines`` can have: the kind of model, and what it learns from.
BASELINES = {
    f"{kind}, {rows}": (kind, rows)
    for kind in ("tasksim", _LINEAR, _FOREST, _OWN)
    for rows in ("target alone", "recommended" if kind == "tasksim" else "pooled")
}


def baseline_figures(
    problem: Problem, n_jobs: int | None, progress: ProgressOption
) -> dict[str, tuple[float, float]]:
    """Return each plain model's error and AUC or R².

    Pooling takes the sources that have a class of the same name, or a numeric outcome too, and
    adds a flag for each task, as an analyst would.
    """
    kinds = [_LINEAR, _FOREST] if problem.settings.estimator is None else [_LINEAR, _FOREST, _OWN]
    summary = problem.outcome.summary
    poolable = [
        number
        for number, source in enumerate(problem.sources)
        if summary.width == source.outcome.width == 1
        or np.any(columns_by_name(summary, source.outcome.summary) >= 0)
    ]
    models = {f"{kind}, target alone": (kind, list[int]()) for kind in kinds}
    models |= {f"{kind}, pooled": (kind, poolable) for kind in kinds if poolable}
    jobs = [(*model, split) for model in models.values() for split in range(len(problem.splits))]
    found = iter(run_jobs(_held_out, jobs, problem, n_jobs=n_jobs, progress=progress))
    figures = {}
    for name in models:
        scores = np.zeros((len(problem.outcome), summary.width))
        for split in problem.splits:
            scores[split.test] = next(found)
        figures[name] = measure(problem, Scores(scores, scores))
    return figures


def _held_out(job: tuple[str, list[int], int], problem: Problem) -> Floats:
    kind, members, number = job
    split: Split = problem.splits[number]
    target = problem.shared_rows if members else problem.own_rows
    sources = [problem.sources[member] for member in members]
    parts = [target[split.train], *(s.rows[s.allowed[number]] for s in sources)]
    outcomes = [problem.outcome[split.train], *(s.outcome[s.allowed[number]] for s in sources)]
    flags = np.repeat(np.eye(len(parts), dtype=np.float32), [len(part) for part in parts], axis=0)
    tested = np.tile(np.eye(1, len(parts)), (split.test.sum(), 1))
    outcome, answers = _joined(outcomes), np.zeros((split.test.sum(), problem.outcome.width))
    if not len(outcome) or not np.ptp(outcome.y):
        return answers
    model = _unfitted(kind, problem).fit(_design(kind, Rows.concatenate(parts), flags), outcome.y)
    found = predictions(model, _design(kind, target[split.test], tested))
    if not isinstance(outcome, Classes):
        means = found.reshape(-1, 1)
        return np.log(np.maximum(means, _FLOOR)) if outcome.scale.amounts else means
    known = model.classes_ < problem.outcome.width  # the target's classes come first
    answers[:, model.classes_[known]] = found[:, known]
    return np.asarray(np.log(answers + _FLOOR))


def _joined(outcomes: list[Outcome]) -> Outcome:
    """Pool outcomes as they stand: numbers stay in their own units, which are then the target's."""
    target = outcomes[0]
    if isinstance(target, Classes):
        return joined(outcomes)
    values = np.concatenate([each.values for each in outcomes if isinstance(each, Numbers)])
    return Numbers((values - target.scale.centre) / target.scale.unit, values, target.scale)


def _design(kind: str, rows: Rows, flags: Floats) -> Any:
    if kind == _LINEAR and rows.words is not None:
        dense = sparse.csr_array(np.column_stack([rows.X / rows.X.shape[1], flags]))
        return sparse.hstack([rows.words, dense], format="csr")
    return np.column_stack([rows.X, flags])


def _unfitted(kind: str, problem: Problem) -> Any:
    seed, weight = problem.settings.seed, "balanced" if problem.balanced else None
    if kind == _OWN:
        return seeded_clone(problem.settings.estimator, seed)
    if isinstance(problem.outcome, Numbers):
        forest = ensemble.RandomForestRegressor(
            min_samples_leaf=5, max_features=0.5, random_state=seed
        )
        return forest if kind == _FOREST else linear_model.Ridge()
    if kind == _FOREST:
        return ensemble.RandomForestClassifier(
            min_samples_leaf=5, class_weight=weight, random_state=seed
        )
    return linear_model.LogisticRegression(class_weight=weight, max_iter=300)
