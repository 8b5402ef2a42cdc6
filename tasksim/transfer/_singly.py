"""Each source judged by itself: the rows of a comparison's table."""

from __future__ import annotations

from typing import Any

import numpy as np

from tasksim._base import Floats
from tasksim._tasks import Task
from tasksim.transfer import _wording
from tasksim.transfer._gain import Judgement, judge_pools
from tasksim.transfer._ranking._scores import FEATURE_SCORES, PROBABILITY_SCORES, logme
from tasksim.transfer._recommendation import why_unused
from tasksim.transfer._validation import Scores, Validation

#: The published scores are computed on at most about this many rows × source classes.
_MOST_SCORED = 200_000


def judge_source(
    number: int, target: Task, validation: Validation, alone: Scores
) -> tuple[Judgement, dict[str, Any]]:
    """Return how one source does by itself, and its row of errors, verdict and scores."""
    pool = validation.singles[number]
    found = judge_pools([pool], validation, alone)
    before, after = found.error_alone, found.error_with
    reason = _wording.reason(found, validation.problem)
    return found, {
        "error_alone": before,
        "error_with": after,
        "transfer_efficiency": after / before if before else np.inf if after else 1.0,
        "verdict": found.verdict,
        "reason": reason if found.stack.used else why_unused(pool, validation, found.stack, False),
        "expected_gain": found.gain,
        "gain_low": found.low,
        "gain_high": found.high,
        "probability": found.probability,
        "score_with": found.score_with,
        "skill": found.stack.links[pool.members].skill,
    } | _published_scores(validation.outputs(number), target)


def _published_scores(outputs: Floats, target: Task) -> dict[str, float]:
    """Score a source's probabilities, or its one number, in each way that has a meaning."""
    rows = slice(None, None, 1 + outputs.size // _MOST_SCORED)
    outputs = outputs[rows].astype(float)
    if target.outcome == "number":
        return {"logme": logme(outputs, target.y[rows], outcome="number")}
    scores = PROBABILITY_SCORES | FEATURE_SCORES if outputs.shape[1] > 1 else FEATURE_SCORES
    return {name: score(outputs, target.codes[rows]) for name, score in scores.items()}
