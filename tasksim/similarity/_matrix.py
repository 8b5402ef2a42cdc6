"""ETS and similarity between all pairs of some tasks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import Array, InputError, Note, ProgressOption, Result, listing, run_jobs
from tasksim._tasks import Task, check_tasks, prepare
from tasksim.rules import Rule, as_rule, is_numeric
from tasksim.similarity._cells import target_by_source
from tasksim.similarity._empirical import agreement, outcome_of, rule_notes, trivial_note
from tasksim.similarity._rule._families import RuleMatrix, rule_matrix


@dataclass(frozen=True, eq=False)
class SimilarityMatrix(Result):
    """The result of :func:`similarity_matrix`.

    Every frame has targets in rows and sources in columns. All but ``ets`` and ``notes`` is
    computed on first use.

    Attributes
    ----------
    ets : DataFrame
        The paper's ETS: whether a source's cells serve the target.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws ETS, and ``plot(kind="similarity")`` the similarities, family by family.
    ``to_dict()`` is what ``tasksim matrix --json`` prints.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> shapes = [d.xor(), d.xor(), d.rotated_xor()]
    >>> found = similarity_matrix(one.sample(200, seed=k) for k, one in enumerate(shapes))
    >>> found.families
    [['XOR', 'XOR (2)'], ['R-XOR']]
    >>> found.headline
    'These 3 tasks follow one rule, except R-XOR.'
    """

    ets: pd.DataFrame
    notes: tuple[str, ...]
    _measure: Callable[[ProgressOption], RuleMatrix] = field(repr=False)
    _measured: list[RuleMatrix] = field(default_factory=list, repr=False)

    _figure = "matrix_heatmap"

    def measure_rules(self, progress: ProgressOption = None) -> RuleMatrix:
        """Compute the similarities and families now, unless that has been done.

        Parameters
        ----------
        progress : callable, bool or None
            Called with (pairs done, pairs in all). True shows a bar.

        Returns
        -------
        object
            What the attributes are read from. Its own attributes may change.
        """
        if not self._measured:
            self._measured.append(self._measure(progress))
        return self._measured[0]

    @property
    def similarity(self) -> pd.DataFrame:
        """The correlation between the target's rule and the best relabelling of the source's."""
        return self.measure_rules().frame("value")

    @property
    def similarity_low(self) -> pd.DataFrame:
        """The lower end of its 90% interval. The interval is 0 to 1 if a task shows no rule."""
        return self.measure_rules().frame("low")

    @property
    def similarity_high(self) -> pd.DataFrame:
        """The upper end of that interval."""
        return self.measure_rules().frame("high")

    @property
    def swapped(self) -> pd.DataFrame:
        """Whether a pair is alike only with the source's labels swapped."""
        return self.measure_rules().frame("swapped", diagonal=False)

    @property
    def families(self) -> list[list[str]]:
        """The names of the tasks that follow each rule. Every task is in exactly one list."""
        return self.measure_rules().families

    @property
    def unplaced(self) -> list[str]:
        """The tasks whose rows cannot tell their family. Each is alone in ``families``."""
        return self.measure_rules().unplaced

    @property
    def headline(self) -> str:
        """Which tasks follow one rule, in words."""
        return self.measure_rules().headline

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``ets``."""
        return self.ets.copy()

    def _fields(self) -> dict[str, Any]:
        frames = ("ets", "similarity", "similarity_low", "similarity_high", "swapped")
        return {
            "tasks": list(self.ets.index),
            **{name: getattr(self, name) for name in ("headline", "families", "unplaced")},
            **{name: getattr(self, name).to_numpy() for name in frames},
        }

    def _summary(self) -> str:
        return (
            "ETS, with targets in rows and sources in columns. See also .similarity and .headline."
        )


def similarity_matrix(
    tasks: Iterable[Task],
    rule: Any = None,
    n_jobs: int | None = None,
    *,
    max_rows: int | None = None,
    seed: int = 0,
    progress: ProgressOption = None,
) -> SimilarityMatrix:
    """Compute ETS and similarity for every ordered pair of ``tasks``, and find their families.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks over the same columns, with classes or numeric outcomes.
    rule : Rule, str, estimator or None
        How the cells behind ETS are learned. None is ``rules.PrunedTree()``.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    max_rows : int or None
        For ETS, a larger task is sampled down to about this many rows, with a note. None uses all
        rows. Similarity always uses about 5,000 at most, so that a pair has one value everywhere.
    seed : int
        Seeds the rule and the samples.
    progress : callable, bool or None
        Called with (tasks done, tasks in all) while ETS is computed. True shows a bar.

    Returns
    -------
    SimilarityMatrix
        Its ``ets`` costs one fit a task. Its ``similarity`` and ``families`` wait until used.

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
    rule, measure = as_rule(rule), partial(rule_matrix, listed, seed, n_jobs)
    prepared = prepare(listed, seed, max_rows=max_rows, as_given=rule.users_own).within_memory()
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
    return SimilarityMatrix(target_by_source(ets, names), tuple(notes), measure)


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
