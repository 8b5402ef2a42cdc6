"""Error against the number of target rows, with and without sources."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tasksim._base import Booleans, Progress, run_jobs
from tasksim._tasks import draw_rows
from tasksim.transfer._gain import Judgement, judge_pools
from tasksim.transfer._pools import Pool
from tasksim.transfer._validation import TREES, Validation

_POINTS = 4
_FEWEST = 10
_LEAST_OF_A_CLASS = 3
#: Whether sources help a smaller target is tried at these sizes, with this many trees.
_TRIED_SIZES = (30, 100, 300, 1_000)
_FEW_TREES = 10


def learning_curve(
    validation: Validation,
    sources: Sequence[int],
    n_jobs: int | None,
    progress: Progress | None,
) -> pd.DataFrame:
    """Repeat the cross-validation with fewer rows to learn from; every row is still judged."""
    whole = [pool for pool in validation.pools if set(pool.members) <= set(sources)]
    pooled = {member for pool in whole for member in pool.members}
    pools = whole + [validation.singles[number] for number in sources if number not in pooled]
    codes = validation.problem.holdout.codes
    n = len(codes)
    fewest = min(max(_FEWEST, n // 64, _LEAST_OF_A_CLASS * (codes.max() + 1)), n)
    drawn = [_draw(validation, size) for size in np.geomspace(fewest, n, _POINTS + 1)[:-1]]
    drawn = [rows for rows in drawn if rows.sum() < 0.9 * n] + [codes >= 0]
    found = run_jobs(_judge, drawn, validation, pools, TREES, n_jobs=n_jobs, progress=progress)
    errors = {
        round(np.mean([np.sum(split.train & rows) for split in validation.splits])): (
            judgement.error_alone,
            judgement.error_with,
        )
        for rows, judgement in zip(drawn, found, strict=True)
    }
    curve = pd.DataFrame.from_dict(errors, orient="index", columns=["error_alone", "error_with"])
    return curve.rename_axis("target_rows")


def largest_helped_size(
    validation: Validation, pools: Sequence[Pool], n_jobs: int | None, progress: Progress | None
) -> int | None:
    """Return the largest of some smaller targets that the pools help, or None if they help none."""
    sizes = [size for size in _TRIED_SIZES if 2 * size <= len(validation.problem.outcome)]
    drawn = [_draw(validation, size) for size in sizes]
    found = run_jobs(_judge, drawn, validation, pools, _FEW_TREES, n_jobs=n_jobs, progress=progress)
    helped = [size for size, each in zip(sizes, found, strict=True) if each.verdict == "helps"]
    return max(helped, default=None)


def _draw(validation: Validation, size: float) -> Booleans:
    codes, seed = validation.problem.holdout.codes, validation.problem.settings.seed
    drawn = draw_rows(codes, int(size), seed, least=_LEAST_OF_A_CLASS)
    return np.isin(np.arange(len(codes)), drawn)


def _judge(rows: Booleans, validation: Validation, pools: Sequence[Pool], trees: int) -> Judgement:
    limited = validation if rows.all() else validation.limited_to(rows, trees)
    return judge_pools(pools, limited, limited.scores(limited.evidence([])))
