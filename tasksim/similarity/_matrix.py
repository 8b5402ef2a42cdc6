"""ETS between all pairs of some tasks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    InputError,
    Note,
    Progress,
    Result,
    listing,
    run_jobs,
)
from tasksim._tasks import Task, check_tasks, prepare
from tasksim.rules import Rule, as_rule, is_numeric
from tasksim.similarity._cells import target_by_source
from tasksim.similarity._empirical import agreement, outcome_of, rule_notes, trivial_note


@dataclass(frozen=True, eq=False)
class SimilarityMatrix(Result):
    """The result of :func:`similarity_matrix`.

    Attributes
    ----------
    ets : DataFrame
        Targets in rows, sources in columns.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws the heatmap, and ``to_dict()`` is what ``tasksim matrix --json`` prints.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> result = similarity_matrix([d.xor().sample(100), d.quads().sample(100)])
    >>> result.to_dict()["tasks"]
    ['XOR', 'Quads']
    """

    ets: pd.DataFrame
    notes: tuple[str, ...]

    _figure = "matrix_heatmap"

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``ets``."""
        return self.ets.copy()

    def _fields(self) -> dict[str, Any]:
        return {"tasks": list(self.ets.index), "ets": self.ets.to_numpy()}

    def _summary(self) -> str:
        return "Empirical task similarity, with targets in rows and sources in columns"


def similarity_matrix(
    tasks: Iterable[Task],
    rule: Any = None,
    n_jobs: int | None = None,
    *,
    max_rows: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> SimilarityMatrix:
    """Compute ETS for every ordered pair of ``tasks``, fitting one transformer a task.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks over the same columns, with classes or numeric outcomes.
    rule : Rule, str, estimator or None
        How cells are learned. None is ``rules.PrunedTree()``.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    max_rows : int or None
        A larger task is sampled down to about this many rows, with a note. None uses all rows.
    seed : int
        Seeds the rule and the samples.
    progress : callable or None
        Called with (tasks done, tasks in all).

    Returns
    -------
    SimilarityMatrix
        Its ``ets`` has targets in rows and sources in columns.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Eq. 3.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> tasks = [one.sample(750) for one in (d.xor(), d.quads(), d.rotated_xor())]
    >>> ets = similarity_matrix(tasks).ets
    >>> bool(ets.loc["XOR", "Quads"] > ets.loc["XOR", "R-XOR"])
    True
    """
    listed = check_tasks(tasks, one_class=True, numbers=True)
    if len(listed) < 2:
        raise InputError(f"A similarity matrix needs at least two tasks; got {len(listed)}.")
    rule, prepared = as_rule(rule), prepare(listed, seed, max_rows=max_rows).within_memory()
    listed, names = prepared.tasks, prepared.names
    scaled_rule, X = rule.prepare(prepared.X)
    outcomes = [outcome_of(task) for task in listed]
    shared = X, outcomes, np.concatenate(outcomes), scaled_rule, prepared.seed
    # votes[source][target] is what each of the target's rows is given in the source's cells.
    votes = run_jobs(_revote_all, range(len(listed)), *shared, n_jobs=n_jobs, progress=progress)
    ets = [[agreement(votes[k][k], column[k]) for column in votes] for k in range(len(listed))]

    notes = prepared.notes + rule_notes(rule, (prepared.X[0], outcomes[0]), prepared.seed)
    numeric = [task.name for task in listed if task.outcome == "number"]
    if 0 < len(numeric) < len(names):
        remark = (
            f"With a numeric target ({listing(numeric, quoted=False)}), unrelated cells give an "
            "ETS near 0; with classes they give far more. Compare entries only within a row."
        )
        notes.append(Note(remark, kind="mixed outcomes"))
    for k, task in enumerate(listed):
        notes += trivial_note(task.name, task, votes[k][k])
    return SimilarityMatrix(target_by_source(ets, names), tuple(notes))


def _revote_all(
    source: int, X: Array, outcomes: list[Array], stacked: Array, rule: Rule, seed: int
) -> list[Array]:
    """Fit one task's cells and let every task vote in them.

    ``X`` and ``stacked`` hold the rows and the ``outcomes`` of all tasks in turn.
    """
    bounds = np.cumsum([0, *map(len, outcomes)])
    transformer = rule.fit(X[bounds[source] : bounds[source + 1]], outcomes[source], seed)
    Z = transformer.transform(X)
    if is_numeric(stacked):  # some task is numeric, so each votes by itself
        return [
            transformer.relabel(cells, outcome, np.array([0, len(cells)]))
            for cells, outcome in zip(np.split(Z, bounds[1:-1]), outcomes, strict=True)
        ]
    labels = transformer.relabel(Z, stacked, bounds).astype(np.min_scalar_type(stacked.max()))
    return [labels[start:stop] for start, stop in pairwise(bounds.tolist())]
