"""ETS between all pairs of some tasks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    InputError,
    Integers,
    Progress,
    Result,
    check_seed,
    distinct_names,
    listing,
    run_jobs,
)
from tasksim._columns import Encoder
from tasksim._tasks import Task, check_tasks, encodable
from tasksim.rules import Rule, as_rule, is_numeric
from tasksim.similarity._agreement import agreement, outcome_of
from tasksim.similarity._empirical import rule_notes, trivial_note
from tasksim.similarity._frames import target_by_source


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
    seed : int
        Seeds the rule.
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
    listed = check_tasks(
        [tasks] if isinstance(tasks, Task) else tasks, one_class=True, numbers=True
    )
    if len(listed) < 2:
        raise InputError(f"A similarity matrix needs at least two tasks; got {len(listed)}.")
    rule, seed, encoder = as_rule(rule), check_seed(seed), Encoder(listed)
    listed = encodable(listed, encoder, seed)
    prepared, X = rule.prepare([encoder.transform(task.X) for task in listed])
    stack = _Stack(X, list(map(outcome_of, listed)), np.cumsum([0, *map(len, listed)]))
    columns = run_jobs(
        _revote_all, range(len(listed)), stack, prepared, seed, n_jobs=n_jobs, progress=progress
    )

    own = [column[k] for k, column in enumerate(columns)]
    ets = [[agreement(votes, column[k]) for column in columns] for k, votes in enumerate(own)]
    names = distinct_names([task.name for task in listed])
    notes = [note for task in listed for note in task.notes] + encoder.notes + rule_notes(rule)
    numeric = [name for name, task in zip(names, listed, strict=True) if task.outcome == "number"]
    if 0 < len(numeric) < len(names):
        notes.append(
            f"With a numeric target ({listing(numeric, quoted=False)}), unrelated cells give an "
            "ETS near 0; with classes they give far more. Compare entries only within a row."
        )
    for name, task, labels in zip(names, listed, own, strict=True):
        notes += trivial_note(name, task, labels)
    return SimilarityMatrix(target_by_source(ets, names), tuple(notes))


@dataclass(frozen=True, eq=False)
class _Stack:
    """All tasks' rows; task ``i`` holds rows ``bounds[i]`` to ``bounds[i + 1]``."""

    X: Array
    outcomes: list[Array]
    bounds: Integers

    @cached_property
    def codes(self) -> Array:
        """All outcomes in turn. They are floats if any task is numeric."""
        return np.concatenate(self.outcomes)


def _revote_all(source: int, stack: _Stack, rule: Rule, seed: int) -> list[Array]:
    """Fit one task's cells and let every task vote in them."""
    starts = stack.bounds[1:-1]
    rows = slice(stack.bounds[source], stack.bounds[source + 1])
    transformer = rule.fit(stack.X[rows], stack.outcomes[source], seed)
    Z = transformer.transform(stack.X)
    if is_numeric(stack.codes):
        return [
            transformer.relabel(cells, outcome, np.array([0, len(cells)]))
            for cells, outcome in zip(np.split(Z, starts), stack.outcomes, strict=True)
        ]
    labels = transformer.relabel(Z, stack.codes, stack.bounds)
    labels = labels.astype(np.min_scalar_type(stack.codes.max()))
    return [labels[start:stop] for start, stop in pairwise(stack.bounds.tolist())]
