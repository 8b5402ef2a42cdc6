"""One pair's ETS beside its chance level, and its chance-corrected similarity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tasksim._encoding.copies import identities, row_groups
from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.folds import Holdout, Overlap
from tasksim.rules import Rule
from tasksim.similarity._agreement import agreement, revote
from tasksim.similarity._chance import (
    SHUFFLES,
    HeldOutVotes,
    held_out_credits,
    partitions,
    similarity_interval,
)
from tasksim.similarity._empirical import rule_notes, trivial_note


@dataclass(frozen=True)
class CorrectedSimilarity:
    """The similarity columns of a comparison's table, and notes on them."""

    ets: float
    ets_chance: float
    similarity: float
    similarity_low: float
    similarity_high: float
    notes: tuple[str, ...]


def corrected_similarity(target: Task, source: Task, rule: Rule, seed: int) -> CorrectedSimilarity:
    """Compare the source's cells with equally fine cells fitted to its shuffled labels."""
    own = Encoder([target])
    groups = row_groups([target], [own.transform(target.X)], own).numbers[0]
    holdout = Holdout.plan(target.codes, groups, seed)
    encoder = Encoder([target, source])
    X, source_X, codes = encoder.transform(target.X), encoder.transform(source.X), target.codes
    identity = identities(np.concatenate([X, source_X]), encoder)
    overlap = Overlap.find(identity[: len(X)], identity[len(X) :], seed)

    own_labels = revote(rule.fit(X, codes, seed), X, codes)
    cells = list(partitions(rule, source_X, source.codes, SHUFFLES, seed))
    ets = [agreement(own_labels, revote(partition, X, codes)) for partition in cells]
    votes = HeldOutVotes.of(X, [holdout])
    if len(overlap.blocks) > 1:
        credits = held_out_credits(rule, votes, source_X, source.codes, overlap, SHUFFLES, seed)
    else:
        # Shuffled labels have nothing to leak, so only the real cells must forget shared rows.
        if (shared := overlap.in_source).any() and rule.uses_labels:
            labels = np.unique(source.codes[~shared], return_inverse=True)[1]
            cells[0] = rule.fit(source_X[~shared], labels, seed)
        credits = np.array([votes.credit(partition) for partition in cells])
    notes = (*rule_notes(rule), *trivial_note(target.name, target, own_labels))
    return CorrectedSimilarity(
        ets[0], float(np.mean(ets[1:])), *similarity_interval(credits, holdout), notes
    )


def self_similarity(task: Task, rule: Rule, seed: int) -> float:
    """Return the similarity of one half of a task to the other: a yardstick for its sources."""
    return corrected_similarity(task, task, rule, seed).similarity
