"""The error to expect on a target without labels, from sources that stand in for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tasksim._base import Floats, Progress, check_seed, run_jobs
from tasksim._columns import matching_classes
from tasksim._tasks import Task, prepare
from tasksim.transfer._learners import Settings
from tasksim.transfer._outcomes import Classes, Numbers, Outcome
from tasksim.transfer._problem import Problem
from tasksim.transfer._validation import Validation

_MOST_STAND_INS = 6


@dataclass(frozen=True, eq=False)
class StandInResult:
    """How a model of the other sources did on one source: each row's loss, the error, the AUC."""

    name: str
    losses: Floats
    error: float
    score: float


def stand_in_results(
    sources: Sequence[Task],
    balanced: bool,
    settings: Settings,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[StandInResult]:
    """Leave each source out in turn, up to six. A lone source is cross-validated instead."""
    generator = np.random.default_rng(check_seed(settings.seed))
    chosen = sorted(generator.permutation(len(sources))[:_MOST_STAND_INS].tolist())
    return run_jobs(
        _stand_in, chosen, sources, balanced, settings, n_jobs=n_jobs, progress=progress
    )


def _stand_in(
    number: int, sources: Sequence[Task], balanced: bool, settings: Settings
) -> StandInResult:
    task, others = sources[number], [s for k, s in enumerate(sources) if k != number]
    tasks = [task.relabel(None) if others else task, *others]
    problem = Problem.of(prepare(tasks, settings.seed, respell=False), balanced, settings)
    validation = Validation.run(problem)
    scores = validation.scores(validation.evidence(validation.pools))
    truth: Outcome
    if isinstance(known := problem.outcome, Classes):
        codes = matching_classes(task.classes.tolist(), known.names.tolist())[task.codes]
        truth, rows = Classes(known.names, codes), codes >= 0  # the others are always wrong
    else:
        truth, rows = Numbers(known.y, task.y, known.centre, known.scale), np.isfinite(task.y)
    losses = truth.losses(scores.deciding)
    weights = 1 / np.bincount(task.codes)[task.codes] if balanced else None
    error = truth.error(float(np.average(losses, weights=weights)))
    score = truth[rows].quality(scores.natural[rows]) if rows.any() else 0.5
    return StandInResult(task.name, losses, error, score)
