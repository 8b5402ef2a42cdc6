"""Empirical task similarity (Eq. 3): vote in some cells, then measure the agreement."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, Floats, Note, ProgressOption, Result, run_jobs
from tasksim._columns import winsorised
from tasksim._tasks import Task, check_tasks, prepare
from tasksim.rules import (
    Rule,
    Transformer,
    as_rule,
    is_numeric,
    standard_outcome,
)
from tasksim.similarity._cells import CellMeans, CellTable, pair_frame

#: Votes on a standardised outcome that differ by less than this are equal but for rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class EmpiricalSimilarity(Result):
    """The result of :func:`empirical_similarity`.

    Attributes
    ----------
    ets : float
        The share of target rows on which the re-voted source cells and the target's own
        rule agree. For a numeric target it is the concordance of their means, from 0 to 1.
    cells : CellTable or CellMeans
        Target rows by true label, in the source cells that hold any. Where a row has several
        cells, as in a forest, its mass is split evenly between them. A numeric target has
        a mean and a spread in each cell, of its outcome with extreme values capped.
    trivial : bool
        The target's own rule predicts one class or value, so ``ets`` says nothing of the source.
    notes : tuple of str
        What a reader should know before trusting the number.
    rule : Rule
        The rule that was used.
    target_transformer, source_transformer : Transformer
        The cells that it learned from each task.
    target_name, source_name : str
        What was compared.

    Notes
    -----
    ``plot()`` draws the target's classes or means in the largest of the source's cells.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> target, source = d.xor().sample(750, seed=0), d.quads().sample(750, seed=1)
    >>> result = empirical_similarity(target, source, "tree:2")
    >>> len(result.cells), result.trivial
    (4, False)
    """

    ets: float
    cells: CellTable | CellMeans
    trivial: bool
    notes: tuple[str, ...]
    rule: Rule
    target_transformer: Transformer = field(repr=False)
    source_transformer: Transformer = field(repr=False)
    target_name: str = field(default="target", repr=False)
    source_name: str = field(default="source", repr=False)

    _figure = "empirical_bars"

    def to_frame(self) -> pd.DataFrame:
        """Return one row, indexed by target and source: ``ets`` and ``trivial``."""
        return pair_frame(self.target_name, self.source_name, ets=self.ets, trivial=self.trivial)

    def _fields(self) -> dict[str, Any]:
        return {
            "target": self.target_name,
            "source": self.source_name,
            "ets": self.ets,
            "trivial": self.trivial,
            "rule": repr(self.rule),
            "cells": len(self.cells),
        }

    def _summary(self) -> str:
        return f"Empirical task similarity under {self.rule!r}"


def empirical_similarity(
    target: Task,
    source: Task,
    rule: Any = None,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> EmpiricalSimilarity:
    """Measure how well cells learned from ``source`` reproduce the rule learned on ``target``.

    Parameters
    ----------
    target, source : Task
        Tasks over the same columns. Their labels need not correspond, and either may have
        a numeric outcome.
    rule : Rule, str, estimator or None
        How cells are learned. None is ``rules.PrunedTree()``.
    seed : int
        Seeds the rule.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (tasks fitted, 2). True shows a bar.

    Returns
    -------
    EmpiricalSimilarity
        Empirical task similarity (``ets``) and the cell table behind it.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Eq. 3.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> target, source = d.xor().sample(750, seed=0), d.quads().sample(750, seed=1)
    >>> empirical_similarity(target, source).ets > 0.95
    True
    """
    tasks = check_tasks([target, source], one_class=True, numbers=True)
    rule = as_rule(rule)
    prepared = prepare(tasks, seed, as_given=rule.users_own).within_memory()
    samples = list(zip(prepared.X, map(outcome_of, prepared.tasks), strict=True))
    own, borrowed = run_jobs(
        fit_cells, samples, rule, prepared.seed, n_jobs=n_jobs, progress=progress
    )
    X, outcome = samples[0]
    own_labels = revote(own, X, outcome)
    Z = borrowed.transform(X)
    borrowed_labels = borrowed.relabel(Z, outcome, np.array([0, len(X)]))

    trivial = trivial_note(target.name, prepared.tasks[0], own_labels)
    return EmpiricalSimilarity(
        ets=agreement(own_labels, borrowed_labels),
        cells=_tally(prepared.tasks[0], borrowed.cells(Z)),
        trivial=bool(trivial),
        notes=(*prepared.notes, *rule_notes(rule, samples[1], prepared.seed), *trivial),
        rule=rule,
        target_transformer=own,
        source_transformer=borrowed,
        target_name=target.name,
        source_name=source.name,
    )


def outcome_of(task: Task) -> Array:
    """Return what a task's rows vote with: class numbers, or a standardised numeric outcome."""
    return standard_outcome(task.y) if task.outcome == "number" else task.codes


def revote(transformer: Transformer, X: Floats, outcome: Array) -> Array:
    """Return the class or the mean that each row is given once these rows have voted."""
    return transformer.relabel(transformer.transform(X), outcome, np.array([0, len(X)]))


def agreement(own: Array, borrowed: Array) -> float:
    """Return ETS, given each target row's vote by its own rule and through a source's cells.

    For classes it is the share of equal votes. For means a and b it is Lin's concordance,
    1 − E(a − b)² / (var a + var b + (E a − E b)²), or 0 if that is negative.
    """
    if not is_numeric(own):
        return int(np.count_nonzero(own == borrowed)) / len(own)
    if is_constant(own) or is_constant(borrowed):
        return float(is_constant(own) and is_constant(borrowed))
    if_unrelated = own.var() + borrowed.var() + (own.mean() - borrowed.mean()) ** 2
    return max(float(1 - np.mean((own - borrowed) ** 2) / if_unrelated), 0.0)


def is_constant(votes: Array) -> bool:
    """Return whether every row gets the same vote."""
    return bool(np.ptp(votes) < _ROUNDING)


def _tally(target: Task, cells: Array) -> CellTable | CellMeans:
    numbers, each = np.unique(cells.ravel(), return_inverse=True)[1], cells.shape[1]
    if target.outcome == "number":
        return CellMeans.tally(numbers, np.repeat(winsorised(target.y), each))
    return CellTable.tally(numbers, np.repeat(target.codes, each), target.classes)


def fit_cells(sample: tuple[Floats, Array], rule: Rule, seed: int) -> Transformer:
    """Fit the rule to encoded rows and their outcomes, as a job for ``run_jobs``."""
    return rule.fit(*sample, seed)


def trivial_note(name: str, target: Task, own_labels: Array) -> list[str]:
    """Return a note if the target's own rule predicts a single class or value, else nothing."""
    if not is_constant(own_labels):
        return []
    if target.outcome == "number":
        prediction, ets = "one value", "0 or 1"
    else:
        prediction = f"one class ({target.classes.tolist()[own_labels[0]]!r})"
        ets = "1, or close to it"
    remark = (
        f"the fitted rule predicts {prediction} for every row, so ETS with such a target is "
        f"trivially {ets}, and says nothing about any source."
    )
    return [Note(remark, kind="trivial target", subject=name)]


def rule_notes(rule: Rule, sample: tuple[Floats, Array], seed: int) -> list[str]:
    """Return what limits the meaning of ETS under this rule.

    A built-in rule says whether it uses labels. A user's is tried on ``sample``, which is some
    task's encoded rows and outcomes: if shuffling the outcomes leaves its cells, it ignores them.
    """
    ignores = Note(
        "This rule's cells ignore the source's labels, so ETS shows how fine the cells are "
        "and where the source's rows lie, not how alike the labels are.",
        kind="rule ignores labels",
    )
    if not rule.users_own:
        return [] if rule.uses_labels else [ignores]
    X, outcome = sample

    def cells(labels: Array) -> Array:
        return rule.fit(X, labels, seed).transform(X)

    def same(first: Array, second: Array) -> bool:
        return first.shape == second.shape and np.allclose(first, second, rtol=_ROUNDING, atol=0)

    real, shuffled = cells(outcome), np.random.default_rng(seed).permutation(outcome)
    if (real == real[0]).all() or np.array_equal(outcome, shuffled):
        return []
    if same(real, cells(shuffled)):
        return [ignores]
    if same(real, cells(outcome)):
        return []
    remark = (
        "This rule gives other cells each time, so ETS cannot be repeated. If its cells ignore "
        "the labels, ETS shows only how fine they are. Seed the rule to find out."
    )
    return [Note(remark, kind="rule not seeded")]
