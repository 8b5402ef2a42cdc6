"""Chance-corrected similarity between all pairs of some tasks."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tasksim._encoding.copies import identities
from tasksim._encoding.encoder import Encoder
from tasksim._task import Task, check_tasks
from tasksim._utils.errors import check_integer
from tasksim._utils.folds import FEW_SHARED, Holdout, Overlap
from tasksim._utils.intervals import row_weights
from tasksim._utils.jobs import run_jobs
from tasksim._utils.seeds import check_seed
from tasksim._utils.text import distinct_names
from tasksim._utils.types import Floats, Integers, Progress
from tasksim.rules import Rule, as_rule
from tasksim.similarity._chance import (
    SHUFFLES,
    HeldOutVotes,
    corrected,
    held_out_credits,
    partitions,
)
from tasksim.similarity._frames import target_by_source


def pairwise_similarity(
    tasks: Iterable[Task],
    *,
    rule: Any = None,
    shuffles: int = SHUFFLES,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Return ``similarity`` with targets in rows and sources in columns, and 1 on the diagonal.

    Each source's real and shuffled cells are fitted once, and all targets vote in them
    together. A target with too few rows to hold any out gets 0.
    """
    listed = check_tasks(tasks, one_class=True)
    rule, seed, encoder = as_rule(rule), check_seed(seed), Encoder(listed)
    shuffles = check_integer("shuffles", shuffles, 1)
    encoded = [encoder.transform(task.X) for task in listed]
    holdouts = [
        Holdout.plan(task.codes, identities(X, encoder), seed)
        for task, X in zip(listed, encoded, strict=True)
    ]
    X = np.concatenate(encoded)
    columns = run_jobs(
        _column,
        range(len(listed)),
        HeldOutVotes.of(X, holdouts),
        holdouts,
        identities(X, encoder),
        rule,
        shuffles,
        seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    names = distinct_names([task.name for task in listed])
    return target_by_source(np.transpose(columns), names)


def _column(
    source: int,
    voting: HeldOutVotes,
    holdouts: list[Holdout],
    identity: Integers,
    rule: Rule,
    shuffles: int,
    seed: int,
) -> Floats:
    own = voting.owner == source
    X, codes = voting.X[own], voting.codes[own]
    shared = np.isin(identity, identity[own])
    credits = np.array([voting.credit(p) for p in partitions(rule, X, codes, shuffles, seed)])
    column = np.zeros(len(holdouts))
    for target, (start, stop) in enumerate(pairwise(voting.bounds)):
        holdout, rows = holdouts[target], slice(start, stop)
        if target == source or not holdout.usable:
            continue
        earned, weights = credits[:, rows], row_weights(holdout, balanced=True)
        if shared[rows].any():
            # A few shared rows go unscored, which spares fitting this source again.
            lost = np.bincount(holdout.codes, shared[rows]) / np.bincount(holdout.codes)
            if lost.max() <= FEW_SHARED:
                weights = weights * ~shared[rows] / (1 - lost[holdout.codes])
            else:
                overlap = Overlap.find(identity[rows], identity[own], seed)
                alone = HeldOutVotes.of(voting.X[rows], [holdout])
                earned = held_out_credits(rule, alone, X, codes, overlap, shuffles, seed)
        accuracy = earned @ weights
        column[target] = corrected(accuracy[0], accuracy[1:].mean())
    column[source] = 1
    return column
