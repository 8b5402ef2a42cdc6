"""Which sources to learn from together, and what to expect of them at each size of the target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from tasksim._base import ProgressOption, run_jobs
from tasksim._tasks import Task, draw_rows, t_quantile
from tasksim.transfer._errors import Judgement, judge, measure
from tasksim.transfer._links import PoolLink
from tasksim.transfer._stand_ins import StandIn, stand_ins
from tasksim.transfer._validation import Validation

Cause = Literal["unavailable", "noise", "unrelated", "outdone", "not needed", "minority"]

#: A pool is left out if its log-likelihood on the target is this far below the leading pool's.
_MOST_BEHIND = 2.0
#: Pooled sources are kept down to this chance of a gain.
_LEAST_CHANCE = 1 / 3
#: A target may have rows enough if sources lower its error by at most this share.
_SMALL_GAIN = 0.05
#: The learning curve has this many points below the target's own size.
_POINTS = 4
_FEWEST_ROWS = 10
_LEAST_OF_A_CLASS = 3
#: Whether sources help a smaller target is tried at those of these sizes that are up to a quarter.
_TRIED_SIZES = (1_000, 300, 100, 30)


@dataclass(frozen=True)
class Recommendation:
    """What to do, and what to expect on new rows. It is ``Comparison.recommendation``.

    Errors are shares of rows, balanced if the comparison is, or an RMSE in the outcome's units.
    If the target has no labels to measure by, ``error``, its interval and ``score`` come from
    leaving one source out at a time, and the other figures are None.

    Attributes
    ----------
    sources : tuple of str
        The sources to learn from together, the weightiest first. It is empty if none is worth it.
    weights : dict of str to float
        Each one's share of the model's evidence. The rest is the target's own.
    error, error_low, error_high : float
        The error to expect of the recommended model, and its 90% interval. A target without
        labels has no interval unless two sources are used.
    error_alone : float
        The error to expect of the target alone: ``error`` plus ``gain``.
    gain, gain_low, gain_high : float
        The expected fall in error, and its 90% interval.
    probability : float
        That the error falls at all.
    verdict : str
        "helps" if that is at least 0.8, and otherwise "unclear".
    measured_error, measured_error_alone : float
        The cross-validated errors with and without these sources. On few rows they are noisier
        than the expected ones, which also draw on the sources.
    score_alone, score : float
        The cross-validated AUC without and with them, or R² for a numeric outcome.
    left_out : dict of str to str
        Each of the other sources, and why it is not used.
    helped_up_to : int or None
        If the target has rows enough, the largest of some smaller sizes that the sources help.

    Examples
    --------
    >>> import tasksim
    >>> from tasksim import distributions as d
    >>> found = tasksim.compare(d.xor().sample(30), d.quads().sample(400, seed=1)).recommendation
    >>> found.sources, found.verdict, found.error_low <= found.error <= found.error_high
    (('Quads',), 'helps', True)
    """

    sources: tuple[str, ...]
    weights: dict[str, float]
    error: float
    score: float
    error_alone: float | None = None
    gain: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None
    probability: float | None = None
    verdict: str = "unclear"
    measured_error: float | None = None
    score_alone: float | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    helped_up_to: int | None = None
    error_low: float | None = None
    error_high: float | None = None
    measured_error_alone: float | None = None


def choose_links(
    validation: Validation, sources: Sequence[int]
) -> tuple[list[PoolLink], dict[int, Cause]]:
    """Return the links of these sources that bear on the target, and why the others do not."""
    problem, rows = validation.problem, validation.rows
    kept: list[PoolLink] = []
    causes: dict[int, Cause] = {}
    for link in validation.links(sources):
        cause: Cause | None = None
        if not link.pool.available:
            cause = "unavailable"
        elif link.probability(problem, rows) < 0.5:
            cause = "unrelated" if link.pool.shows_rule else "noise"
        elif kept and not link.pool.shows_rule:  # it stands apart from the leader, for no gain
            cause = "noise"
        elif kept and not problem.measured:
            cause = "minority"
        # Re-voted pools may each know something else, so they do not compete with each other.
        elif kept and {kept[0].reading, link.reading} != {"revoted"}:
            behind = kept[0].log_likelihood(problem, rows) - link.log_likelihood(problem, rows)
            # Re-voting is itself fitted to the target, so it gets no allowance.
            allowance = 0 if link.reading == "revoted" else _MOST_BEHIND
            cause = "outdone" if behind > allowance else None
        if cause is None:
            kept.append(link)
        else:
            causes |= dict.fromkeys(link.pool.sizes, cause)
    return kept, causes


def recommend(
    validation: Validation, n_jobs: int | None, progress: ProgressOption
) -> tuple[Recommendation, Judgement, list[PoolLink], dict[int, Cause]]:
    """Judge the related sources together. ``left_out`` is for the wording to fill in."""
    sources = validation.problem.sources
    links, causes = choose_links(validation, range(len(sources)))
    model = validation.combine(links, n_jobs=n_jobs, progress=progress)
    together = found = judge(model)
    related = [number for link in links for number in link.pool.sizes]
    # Sources with the target's labels stay pooled unless a loss is clearly the likelier.
    pooled = bool(links) and links[0].reading == "named" and found.probability > _LEAST_CHANCE
    measured_alone, score_alone = measure(validation.problem, validation.alone.scores)
    if not found.worthwhile and not (pooled and measured_alone > 0):
        causes |= dict.fromkeys(related, "not needed")
        model, found = validation.alone, judge(validation.alone)
    weights = {sources[number].name: share for number, share in model.influence()[1].items()}
    error = found.error.around(found.error.expected)
    rows_enough = found.verdict != "helps" and found.gain.value <= _SMALL_GAIN * error.value
    recommendation = Recommendation(
        sources=tuple(weights),
        weights=weights,
        error=error.value,
        error_low=error.low,
        error_high=error.high,
        error_alone=error.value + found.gain.value,
        gain=found.gain.value,
        gain_low=found.gain.low,
        gain_high=found.gain.high,
        probability=found.probability,
        verdict="helps" if found.verdict == "helps" else "unclear",
        measured_error=found.error.measured,
        measured_error_alone=measured_alone,
        score=found.error.score,
        score_alone=score_alone,
        helped_up_to=_helped_size(validation, related) if rows_enough else None,
    )
    return recommendation, together, list(model.links), causes


def recommend_unmeasured(
    validation: Validation, tasks: Sequence[Task], n_jobs: int | None, progress: ProgressOption
) -> tuple[Recommendation, dict[str, StandIn], dict[int, Cause]]:
    """Take the largest pool of the source ``tasks``, and leave each of them out in turn."""
    problem = validation.problem
    links, causes = choose_links(validation, range(len(tasks)))
    sizes = {tasks[n].name: rows for link in links for n, rows in link.pool.sizes.items()}
    used = [task for task in tasks if task.name in sizes] or tasks
    found = stand_ins(used, problem.balanced, problem.settings, n_jobs, progress)
    errors, low, high = np.array([each.error for each in found]), None, None
    if len(errors) > 1:  # a prediction interval for one more site
        reach = t_quantile(len(errors) - 1) * errors.std(ddof=1) * np.sqrt(1 + 1 / len(errors))
        most = np.inf if used[0].outcome == "number" else 1.0
        low, high = np.clip(errors.mean() + reach * np.array([-1, 1]), 0, most).tolist()
    names = sorted(sizes, key=lambda name: -sizes[name])
    recommendation = Recommendation(
        sources=tuple(names),
        weights={name: sizes[name] / sum(sizes.values()) for name in names},
        error=float(errors.mean()),
        error_low=low,
        error_high=high,
        score=float(np.mean([each.score for each in found])),
    )
    return recommendation, {used[each.position].name: each for each in found}, causes


def learning_curve(
    validation: Validation, sources: Sequence[int], n_jobs: int | None, progress: ProgressOption
) -> pd.DataFrame:
    """Repeat the cross-validation with fewer rows to learn from; every row is still judged."""
    codes = validation.problem.holdout.codes
    fewest = min(
        max(_FEWEST_ROWS, len(codes) // 64, _LEAST_OF_A_CLASS * (codes.max() + 1)), len(codes)
    )
    drawn = [_limited(validation, n) for n in np.geomspace(fewest, len(codes), _POINTS + 1)[:-1]]
    drawn = [each for each in drawn if each.rows.mean() < 0.9] + [validation]
    found = run_jobs(_errors, drawn, sources, n_jobs=n_jobs, progress=progress)
    sizes = [round(np.mean([split.train.sum() for split in each.splits])) for each in drawn]
    errors = dict(zip(sizes, found, strict=True))
    curve = pd.DataFrame.from_dict(errors, orient="index", columns=["error_alone", "error_with"])
    return curve.rename_axis("target_rows")


def judge_quickly(validation: Validation, sources: Sequence[int]) -> Judgement:
    """Judge sources by their own models, sparing the pooled ones unless there is one source."""
    links = choose_links(validation, sources)[0]
    if not links:
        return judge(validation.alone)
    return judge(validation.combine(links, pooled=len(validation.problem.sources) == 1))


def _errors(validation: Validation, sources: Sequence[int]) -> tuple[float, float]:
    problem = validation.problem
    if len(sources) == 1:  # as in the table
        helped = judge_quickly(validation, sources).error.measured
    else:
        links = choose_links(validation, sources)[0]
        helped = measure(problem, validation.combine(links).scores)[0]
    return measure(problem, validation.alone.scores)[0], helped


def _helped_size(validation: Validation, sources: Sequence[int]) -> int | None:
    """Return the largest of some smaller targets that the sources help, or None."""
    for size in _TRIED_SIZES if sources else ():
        if 4 * size <= len(validation.rows):
            limited = _limited(validation, size)
            model = limited.combine(choose_links(limited, sources)[0], pooled=False)
            if judge(model).verdict == "helps":
                return size
    return None


def _limited(validation: Validation, size: float) -> Validation:
    codes, seed = validation.problem.holdout.codes, validation.problem.settings.seed
    drawn = draw_rows(codes, int(size), seed, least=_LEAST_OF_A_CLASS)
    return replace(validation, rows=np.isin(np.arange(len(codes)), drawn))
