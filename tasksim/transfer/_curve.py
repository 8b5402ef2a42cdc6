"""Error against the number of target rows, with and without a source."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from tasksim._task import Task
from tasksim._utils.folds import FOLDS
from tasksim._utils.intervals import row_weights
from tasksim._utils.jobs import run_jobs
from tasksim._utils.sampling import draw_rows
from tasksim._utils.types import Floats, Progress
from tasksim.transfer._source import Lender, Pair
from tasksim.transfer._validation import Split, Target, held_out_evidence, nested_losses

_POINTS = 4
_FEWEST = 10
_LEAST_OF_A_CLASS = 3


def learning_curve(
    target: Task,
    source: Task,
    plan: Target,
    full_errors: Floats,
    n_jobs: int | None,
    progress: Progress | None,
) -> pd.DataFrame:
    """Repeat the cross-validation with fewer rows to learn from; every row is still judged."""
    n = len(target)
    fewest = min(max(_FEWEST, n // 64, _LEAST_OF_A_CLASS * len(target.classes)), n)
    plans = {}
    for size in np.geomspace(fewest, n, _POINTS + 1)[:-1].astype(int):
        rows = draw_rows(target.codes, size, _LEAST_OF_A_CLASS, plan.seed)
        if len(rows) < 0.9 * n:
            plans[_learned(len(rows))] = replace(plan, trainable=np.isin(np.arange(n), rows))

    borrowed = Lender.of(Pair.of(target, source, plan.seed), plan.seed)
    jobs = [(size, split) for size in plans for split in plan.splits()]
    found = run_jobs(_evidence, jobs, plans, borrowed, n_jobs=n_jobs, progress=progress)
    evidence = dict(zip(jobs, found, strict=True))
    weights, errors = row_weights(plan.holdout, plan.balanced), {}
    for size, limited in plans.items():
        own, lent = zip(*(evidence[size, split] for split in plan.splits()), strict=True)
        losses = nested_losses(limited, own), nested_losses(limited, own, lent)
        errors[size] = [weights @ loss.wrong for loss in losses]
    errors[_learned(n)] = list(full_errors)
    curve = pd.DataFrame.from_dict(errors, orient="index", columns=["error_alone", "error_with"])
    return curve.rename_axis("target_rows")


def _learned(rows: int) -> int:
    return round(rows * (FOLDS - 1) / FOLDS)


def _evidence(
    job: tuple[int, Split], plans: dict[int, Target], source: Lender
) -> tuple[Floats, Floats]:
    plan, split = plans[job[0]], job[1]
    return held_out_evidence(split, plan), held_out_evidence(split, plan, source)
