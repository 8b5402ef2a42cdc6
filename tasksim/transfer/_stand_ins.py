"""The error to expect on a target without labels, from sources that stand in for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tasksim._base import Floats, ProgressOption, run_jobs
from tasksim._columns import matching_classes
from tasksim._tasks import Task, prepare
from tasksim.transfer._learners import Settings
from tasksim.transfer._outcomes import Classes, Numbers, Outcome
from tasksim.transfer._problem import Problem
from tasksim.transfer._validation import Validation

_MOST_STAND_INS = 6


@dataclass(frozen=True, eq=False)
class StandIn:
    """How a model of the other sources did on one: each row's loss, the error, the AUC or R²."""

    position: int
    losses: Floats
    error: float
    score: float


def stand_ins(
    sources: Sequence[Task],
    balanced: bool,
    settings: Settings,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> list[StandIn]:
    """Leave each source out in turn, up to six. A lone source is cross-validated instead."""
    generator = np.random.default_rng(settings.seed)
    chosen = sorted(generator.permutation(len(sources))[:_MOST_STAND_INS].tolist())
    return run_jobs(
        _stand_in, chosen, sources, balanced, settings, n_jobs=n_jobs, progress=progress
    )


def _stand_in(number: int, sources: Sequence[Task], balanced: bool, settings: Settings) -> StandIn:
    task, others = sources[number], [s for k, s in enumerate(sources) if k != number]
    tasks = [task.relabel(None) if others else task, *others]
    problem = Problem.of(prepare(tasks, settings.seed, respell=False), balanced, settings)
    validation = Validation.run(problem)
    scores, known = validation.combine(validation.links(range(len(others)))).scores, problem.outcome
    rows = problem.holdout.scored if problem.measured else np.ones(len(task), dtype=bool)
    truth: Outcome
    if isinstance(known, Classes):
        codes = matching_classes(task.classes.tolist(), known.names.tolist())[task.codes]
        truth, ranked = Classes(known.names, codes), rows & (codes >= 0)  # others are always wrong
    else:
        truth, ranked = Numbers(known.y, task.y, known.scale), rows
    losses = np.where(rows, truth.losses(scores.deciding), np.nan)
    weights = 1 / np.bincount(task.codes[rows])[task.codes[rows]] if balanced else None
    error = truth.error(float(np.average(losses[rows], weights=weights))) if rows.any() else 0.5
    score = truth[ranked].quality(scores.natural[ranked]) if ranked.any() else 0.5
    return StandIn(number, losses, error, score)
