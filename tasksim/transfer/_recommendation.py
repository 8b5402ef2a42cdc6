"""Which sources to learn from together, and what to expect of them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from tasksim._base import InputError, Note, Progress, as_note
from tasksim._differences import differences
from tasksim._tasks import Task
from tasksim.transfer._curve import largest_helped_size
from tasksim.transfer._gain import Judgement
from tasksim.transfer._links import RELATED
from tasksim.transfer._pools import Pool
from tasksim.transfer._stack import Stack
from tasksim.transfer._stand_ins import stand_in_results
from tasksim.transfer._validation import Validation

#: A pool whose share of the evidence is below this is left out.
_LEAST_WEIGHT = 0.02
_MOST_EXAMINED = 2
_ROWS_EXAMINED = 1_000

NOISE = Note("its labels cannot be predicted from its columns", kind="noise")
UNAVAILABLE = Note(
    "all its rows are later than the target's, or in the same groups", kind="unavailable"
)
UNRELATED = Note("what it teaches does not hold in the target", kind="unrelated")
OUTDONE = Note("it disagrees with sources that fit the target better", kind="outdone")
NOT_NEEDED = Note("it adds nothing to the target's own rows", kind="not needed")
MINORITY = Note("it disagrees with the larger sources", kind="minority")


@dataclass(frozen=True)
class Recommendation:
    """What to do, and what it should gain on new rows. It is ``Comparison.recommendation``.

    Errors are shares of rows, balanced if the comparison is, or an RMSE in the outcome's units.
    If the target has no labels to measure by, ``error`` and ``score`` come from leaving one source
    out at a time, and the other figures are None.

    Attributes
    ----------
    sources : tuple of str
        The sources to learn from together, the weightiest first. It is empty if none is worth it.
    weights : dict of str to float
        Each one's share of the model's evidence. The rest is the target's own.
    error_alone : float
        The cross-validated error of the target alone.
    error : float
        The error to expect: ``error_alone`` less ``gain``.
    gain, gain_low, gain_high : float
        The expected fall in error, and its 90% interval.
    probability : float
        That the error falls at all.
    verdict : str
        "helps" if that is at least 0.8, and otherwise "unclear".
    measured_error : float
        The cross-validated error with these sources. On few rows it is noisier than ``error``.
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
    >>> found.sources, found.verdict
    (('Quads',), 'helps')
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


def recommend(
    found: Judgement,
    validation: Validation,
    tasks: list[Task],
    n_jobs: int | None,
    progress: Progress | None,
) -> Recommendation:
    """Say what to do, given the judgement of all the sources together against the target alone."""
    stack = found.stack
    weights = _weights(validation, found.weights) if found.worthwhile else {}
    helped_up_to = None
    if stack.used and found.verdict != "helps":
        helped_up_to = largest_helped_size(validation, validation.pools, n_jobs, progress)
    gain, low, high = (found.gain, found.low, found.high) if weights else (0.0, 0.0, 0.0)
    return Recommendation(
        sources=tuple(weights),
        weights=weights,
        error=found.error_alone - gain,
        score=found.score_with if weights else found.score_alone,
        error_alone=found.error_alone,
        gain=gain,
        gain_low=low,
        gain_high=high,
        probability=found.probability if weights else 0.0,
        verdict="helps" if weights and found.verdict == "helps" else "unclear",
        measured_error=found.error_with if weights else found.error_alone,
        score_alone=found.score_alone,
        left_out=_with_differences(_left_out(validation, stack, weights), tasks, validation),
        helped_up_to=helped_up_to,
    )


def recommend_unmeasured(
    validation: Validation, sources: list[Task], n_jobs: int | None, progress: Progress | None
) -> tuple[Recommendation, dict[str, float]]:
    """Take the largest group of sources that agree. Also return the error on each stand-in."""
    problem, evidence = validation.problem, validation.evidence(validation.pools)
    stack = validation.stack(evidence)
    weights = _weights(validation, stack.influence(evidence)[1])
    used = [source for source in sources if source.name in weights] or sources
    results = stand_in_results(used, problem.balanced, problem.settings, n_jobs, progress)
    return Recommendation(
        sources=tuple(weights),
        weights=weights,
        error=sum(result.error for result in results) / len(results),
        score=sum(result.score for result in results) / len(results),
        left_out=_left_out(validation, stack, weights),
    ), {result.name: result.error for result in results}


def _weights(validation: Validation, shares: dict[int, float]) -> dict[str, float]:
    kept = [
        member
        for pool in validation.pools
        if sum(shares.get(member, 0) for member in pool.members) >= _LEAST_WEIGHT
        for member in pool.members
    ]
    ranked = sorted(kept, key=lambda member: -shares[member])
    return {validation.problem.sources[member].name: shares[member] for member in ranked}


def _left_out(validation: Validation, stack: Stack, used: dict[str, float]) -> dict[str, str]:
    sources = validation.problem.sources
    pool_of = {member: pool for pool in validation.pools for member in pool.members}
    return {
        source.name: why_unused(pool_of[member], validation, stack, bool(used))
        for member, source in enumerate(sources)
        if source.name not in used
    }


def _with_differences(
    reasons: dict[str, str], tasks: list[Task], validation: Validation
) -> dict[str, str]:
    """Say where the first few sources that do not fit differ from the target, if that shows."""
    target, seed = tasks[0], validation.problem.settings.seed
    misfits = UNRELATED.kind, OUTDONE.kind
    unfit = [t for t in tasks[1:] if as_note(reasons.get(t.name, "")).kind in misfits]
    for source in [task for task in unfit if task.outcome == target.outcome][:_MOST_EXAMINED]:
        with suppress(InputError):  # too few rows to examine; the general reason stands
            found = differences(target, source, max_rows=_ROWS_EXAMINED, seed=seed)
            if found.brief:
                reasons[source.name] += f"; {found.brief}"
    return reasons


def why_unused(pool: Pool, validation: Validation, stack: Stack, others_used: bool) -> str:
    """Say in a clause why a pool gets no weight."""
    masks = [m for member in pool.members for m in validation.problem.sources[member].allowed]
    if not any(mask.any() for mask in masks):
        return UNAVAILABLE
    related = stack.links[pool.members].probability >= RELATED
    if not related and not pool.learnable:
        return NOISE
    if not validation.problem.measured:
        return MINORITY
    if not related:
        return UNRELATED
    return OUTDONE if others_used and pool.members not in stack.used else NOT_NEEDED
