"""Empirical task similarity (Eq. 3) of one pair."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task, check_tasks
from tasksim._utils.jobs import run_jobs
from tasksim._utils.results import Result
from tasksim._utils.seeds import check_seed
from tasksim._utils.types import Floats, Integers, Progress
from tasksim.rules import Rule, Transformer, as_rule
from tasksim.similarity._agreement import agreement, revote
from tasksim.similarity._cells import CellTable
from tasksim.similarity._frames import pair_frame


@dataclass(frozen=True, eq=False)
class EmpiricalSimilarity(Result):
    """The result of :func:`empirical_similarity`.

    Attributes
    ----------
    ets : float
        The share of target rows on which the re-voted source cells and the target's own
        rule agree.
    cells : CellTable
        Target rows by true label, in the source cells that hold any. Where a row has several
        cells, as in a forest, its mass is split evenly between them.
    trivial : bool
        The target's own rule predicts one class, so ``ets`` says nothing of the source.
    notes : tuple of str
        What a reader should know before trusting the number.
    rule : Rule
        The rule that was used.
    target_name, source_name : str
        What was compared.

    Notes
    -----
    ``plot()`` draws the target's classes in the largest of the source's cells.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> target, source = d.xor().sample(750, seed=0), d.quads().sample(750, seed=1)
    >>> result = empirical_similarity(target, source, "tree:2")
    >>> len(result.cells), result.trivial
    (4, False)
    """

    ets: float
    cells: CellTable
    trivial: bool
    notes: tuple[str, ...]
    rule: Rule
    _target_transformer: Transformer = field(repr=False)
    _source_transformer: Transformer = field(repr=False)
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
    progress: Progress | None = None,
) -> EmpiricalSimilarity:
    """Measure how well cells learned from ``source`` reproduce the rule learned on ``target``.

    Parameters
    ----------
    target, source : Task
        Tasks over the same columns. Their labels need not correspond.
    rule : Rule, str, estimator or None
        How cells are learned. None is ``rules.PrunedTree()``.
    seed : int
        Seeds the rule.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable or None
        Called with (tasks fitted, 2).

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
    tasks = check_tasks([target, source], one_class=True)
    rule, seed, encoder = as_rule(rule), check_seed(seed), Encoder(tasks)
    X = encoder.transform(target.X)
    samples = [(X, target.codes), (encoder.transform(source.X), source.codes)]
    own, borrowed = run_jobs(fit_cells, samples, rule, seed, n_jobs=n_jobs, progress=progress)
    own_labels = revote(own, X, target.codes)
    Z = borrowed.transform(X)
    borrowed_labels = borrowed.relabel(Z, target.codes, np.array([0, len(X)]))

    cells = borrowed.cells(Z)
    numbers = np.unique(cells.ravel(), return_inverse=True)[1]
    trivial = trivial_note(target.name, target, own_labels)
    notes = [*target.notes, *source.notes, *encoder.notes, *rule_notes(rule), *trivial]
    return EmpiricalSimilarity(
        ets=agreement(own_labels, borrowed_labels),
        cells=CellTable.tally(numbers, np.repeat(target.codes, cells.shape[1]), target.classes),
        trivial=bool(trivial),
        notes=tuple(notes),
        rule=rule,
        _target_transformer=own,
        _source_transformer=borrowed,
        target_name=target.name,
        source_name=source.name,
    )


def fit_cells(sample: tuple[Floats, Integers], rule: Rule, seed: int) -> Transformer:
    """Fit the rule to encoded rows and their class numbers, as a job for ``run_jobs``."""
    return rule.fit(*sample, seed)


def trivial_note(name: str, target: Task, own_labels: Integers) -> list[str]:
    """Return a note if the target's own rule predicts a single class, else nothing."""
    if np.any(own_labels != own_labels[0]):
        return []
    label = target.classes.tolist()[own_labels[0]]
    return [
        f"{name}: its own rule predicts one class ({label!r}) for every row, so ETS with it as "
        "the target is trivially 1, or close to it, and says nothing about any source."
    ]


def rule_notes(rule: Rule) -> list[str]:
    """Return what limits the meaning of ETS under this rule."""
    if rule.uses_labels:
        return []
    return [
        "This rule's cells ignore the source's labels, so ETS shows how fine the cells are "
        "and where the source's rows lie, not how alike the labels are."
    ]
