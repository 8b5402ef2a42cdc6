"""ETS beside the level that it has when the source's outcomes are shuffled."""

from __future__ import annotations

import numpy as np

from tasksim._base import child_seeds
from tasksim._tasks import PreparedTasks
from tasksim.rules import Rule
from tasksim.similarity._empirical import agreement, outcome_of, revote, rule_notes, trivial_note

#: The level varies by about 0.02 between shuffles, so a few are enough.
_SHUFFLES = 3


def ets_with_chance(pair: PreparedTasks, rule: Rule) -> tuple[float, float, list[str]]:
    """Return ETS of a prepared target and source, its chance level, and notes.

    The chance level is the mean ETS of equally fine cells that are fitted to shuffled outcomes.
    """
    (target, source), seed = pair.tasks, pair.seed
    y, source_y = outcome_of(target), outcome_of(source)
    scaled_rule, stacked = rule.prepare(pair.X)
    X, source_X = np.split(stacked, [len(target)])
    own, cells = (
        revote(scaled_rule.fit(X, y, seed), X, y),
        scaled_rule.fit(source_X, source_y, seed),
    )
    rng = np.random.default_rng(seed)
    shuffled = [
        scaled_rule.fit_like(cells, source_X, rng.permutation(source_y), child)
        for child in child_seeds(rng, _SHUFFLES)
    ]
    ets, *chance = (agreement(own, revote(each, X, y)) for each in (cells, *shuffled))
    notes = rule_notes(rule, (pair.X[1], source_y), seed) + trivial_note(target.name, target, own)
    return ets, float(np.mean(chance)), notes
