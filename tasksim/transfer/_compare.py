"""Compare sources for one target."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tasksim._task import Task, check_tasks, subsample
from tasksim._utils.errors import InputError, check_integer
from tasksim._utils.folds import is_imbalanced
from tasksim._utils.intervals import (
    CROSS_VALIDATION_INFLATION,
    paired_gain,
    row_weights,
    sample_design,
)
from tasksim._utils.jobs import iterate_jobs
from tasksim._utils.seeds import check_seed
from tasksim._utils.text import distinct_names
from tasksim._utils.types import Floats, Progress
from tasksim.rules import Rule, as_rule
from tasksim.similarity import (
    corrected_similarity,
)
from tasksim.transfer import _wording
from tasksim.transfer._expectation import expectation
from tasksim.transfer._result import COLUMNS, DETAILS, Comparison, Study
from tasksim.transfer._scores import FEATURE_SCORES, PROBABILITY_SCORES
from tasksim.transfer._source import Lender, Pair
from tasksim.transfer._validation import Losses, Split, Target, held_out_evidence, nested_losses

MAX_ROWS = 20_000

Item = TypeVar("Item")

#: A smaller expected gain counts as none.
_LEAST_GAIN = 0.001


def compare(
    target: Task,
    sources: Task | Iterable[Task],
    *,
    rule: Any = None,
    balanced: bool | None = None,
    max_rows: int | None = MAX_ROWS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Measure how much each source helps to learn ``target``, and how surely.

    Parameters
    ----------
    target : Task
        The task to be learned.
    sources : iterable of Task
        Tasks over the same columns. Their labels need not correspond to the target's.
    rule : Rule, str, estimator or None
        How the cells behind ``ets`` and ``similarity`` are learned. It does not affect the
        errors or the model. None is ``rules.PrunedTree()``.
    balanced : bool or None
        Whether errors weigh every class equally. None does so if the target's largest class
        has over 1.5 times the rows of its smallest.
    max_rows : int or None
        A larger task is sampled down to about this many rows, with a note. None uses all.
    seed : int
        Seeds the folds, the shuffles and the trees.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable or None
        Called with (steps done, steps in all).

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> sources = [d.rotated_xor().sample(500, seed=1), d.quads().sample(500, seed=2)]
    >>> compare(d.xor().sample(30, seed=0), sources).best
    'Quads'
    """
    given = _check(target, sources, balanced, max_rows)
    rule, seed = as_rule(rule), check_seed(seed)
    names = distinct_names([task.name for task in given])
    task, *others = (subsample(each, max_rows, seed) for each in given)
    plan = Target.of(task, is_imbalanced(target.codes) if balanced is None else balanced, seed)
    _wording.require_rows(task, plan.holdout)

    splits = plan.splits()
    steps = _Steps(progress, 3 * len(others) + len(splits) * (len(others) + 1))
    pairs = list(steps.count(Pair.of(task, source, seed) for source in others))

    def run(function: Any, items: Any, *shared: Any) -> Iterator[Any]:
        return steps.count(iterate_jobs(function, items, *shared, n_jobs=n_jobs))

    similarities = list(run(_similarities, others, task, rule, seed))
    borrowed = list(run(Lender.of, pairs, seed))
    own = list(run(held_out_evidence, splits, plan))
    alone = nested_losses(plan, own)
    jobs = [(number, split) for number in range(len(pairs)) for split in splits]
    evidence = run(_borrowed_evidence, jobs, plan, borrowed)
    rows = []
    for similarity, lender in zip(similarities, borrowed, strict=True):
        losses = nested_losses(plan, own, list(islice(evidence, len(splits))))
        scores = PROBABILITY_SCORES | FEATURE_SCORES
        rows.append(
            similarity
            | _errors(task, plan, alone, losses, len(pairs))
            | asdict(expectation(plan, lender, alone, losses, len(pairs)))
            | {name: score(lender.view.shares, task.codes) for name, score in scores.items()}
        )
    next(evidence, None)  # lets the workers be released

    frame = pd.DataFrame(rows, index=pd.Index(names[1:], name="source"))
    frame = frame.iloc[np.lexsort((-frame["expected_gain"], frame["verdict"] != "helps"))]
    notes = [
        *(note for each in given for note in each.notes),
        *_wording.encoding_notes([task, *others], pairs),
        *_wording.sampling_notes(names, given, [task, *others]),
        *_wording.holdout_notes(names, task, plan, pairs),
        *(note for similarity in similarities for note in similarity["notes"]),
        *_wording.chance_notes(frame),
    ]
    return Comparison(
        table=frame[list(COLUMNS)],
        details=frame[list(DETAILS)],
        scores=frame[[*PROBABILITY_SCORES, *FEATURE_SCORES]],
        best=str(frame.index[0]) if _is_promising(frame.iloc[0]) else None,
        balanced=plan.balanced,
        notes=tuple(dict.fromkeys(notes)),
        _study=Study(task, dict(zip(names[1:], others, strict=True)), plan, rule, max_rows),
    )


def _is_promising(leader: pd.Series[Any]) -> bool:
    """Return whether the model should use this source."""
    gain = leader["expected_gain"]
    measured = (
        gain > max(leader["luck"], _LEAST_GAIN) and leader["error_with"] <= leader["error_alone"]
    )
    similar = gain > _LEAST_GAIN and leader["mostly_prior"] and leader["similarity_low"] > 0
    return bool(leader["verdict"] == "helps" or measured or similar)


def _check(target: Task, sources: Any, balanced: object, max_rows: object) -> list[Task]:
    tasks = check_tasks([target]) + check_tasks(sources)
    if len(tasks) < 2:
        raise InputError("There is no source to compare. Give at least one beside the target.")
    if balanced is not None and not isinstance(balanced, bool):
        raise InputError(f"balanced must be True, False or None; got {balanced!r}.")
    if max_rows is not None:
        check_integer("max_rows", max_rows, 100)
    return tasks


class _Steps:
    """Reports one run of progress over several batches of jobs."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._total, self._done = progress, total, 0

    def count(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            self._done += 1
            if self._progress is not None:
                self._progress(self._done, self._total)
            yield item


def _similarities(source: Task, target: Task, rule: Rule, seed: int) -> dict[str, Any]:
    return asdict(corrected_similarity(target, source, rule, seed))


def _borrowed_evidence(job: tuple[int, Split], target: Target, sources: list[Lender]) -> Floats:
    return held_out_evidence(job[1], target, sources[job[0]])


def _errors(
    task: Task, plan: Target, alone: Losses, helped: Losses, n_sources: int
) -> dict[str, Any]:
    weights = row_weights(plan.holdout, plan.balanced)
    before, after = (round(float(weights @ losses.wrong), 12) for losses in (alone, helped))
    gain = paired_gain(
        alone.wrong - helped.wrong,
        *sample_design(plan.holdout, plan.balanced),
        comparisons=n_sources,
        inflation=CROSS_VALIDATION_INFLATION,
    )
    return {
        "error_alone": before,
        "error_with": after,
        "transfer_efficiency": after / before if before else np.inf if after else 1.0,
        "verdict": gain.verdict,
        "reason": _wording.reason(gain, before, task, plan, n_sources),
        "gain_low": max(gain.low, before - 1),
        "gain_high": min(gain.high, before),
    }
