"""ETS and test errors of a pair, over rules, sample sizes and repeated draws."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Integers,
    Note,
    ProgressOption,
    about,
    as_note,
    check_integer,
    check_seed,
    distinct_names,
    distinct_notes,
    draw,
    notebook_view,
    run_jobs,
)
from tasksim._tasks import Task, check_tasks, prepare
from tasksim.distributions import Distribution, check_dimensions
from tasksim.rules import Rule, Transformer, as_rule
from tasksim.similarity import EmpiricalSimilarity, empirical_similarity

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

#: Gives a test error a standard error of about 0.01.
_TEST_ROWS = 2000
#: The kinds of a draw's notes that are about the rule, and not about its samples.
_RULE_NOTES = ("rule ignores labels", "rule not seeded", "trivial target")
#: The rows of the target and of the source.
Sizes: TypeAlias = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Draw:
    """Independent samples of a target and a source, and more of the target to test on."""

    target: Task
    source: Task
    test: Task
    seed: int

    @classmethod
    def of(
        cls,
        target: Distribution,
        source: Distribution,
        rows: Sizes,
        seed: int,
        number: int = 0,
    ) -> Draw:
        """Make the draw with this number, with ``rows`` of the target and of the source."""
        seeds = np.random.SeedSequence([seed, number]).generate_state(4).tolist()
        return cls(
            target.sample(rows[0], seeds[0]),
            source.sample(rows[1], seeds[1]),
            target.sample(_TEST_ROWS, seeds[2]),
            seeds[3],
        )

    def fit(self, rule: Rule) -> EmpiricalSimilarity:
        """Learn the cells of both samples."""
        return empirical_similarity(self.target, self.source, rule, seed=self.seed)

    def error(self, transformer: Transformer) -> float:
        """Return the test error of these cells once the target's rows have voted in them."""
        Z = transformer.transform(np.vstack([self.target.X, self.test.X]))
        train, test = np.split(Z, [len(self.target)])
        voter = transformer.fit_voter(train, self.target.codes, len(self.target.classes))
        return float(np.mean(self.target.classes[voter.decide(test)] != self.test.y))


class _TaskDraws:
    """Draws from two tasks. Each fold of the target tests in turn, and the others are sampled.

    The source lends no row that is in a test row's group, or later than the test period.
    """

    def __init__(self, tasks: list[Task], seed: int) -> None:
        prepared = prepare(tasks, seed).within_memory()
        self.notes = [*prepared.notes, *prepared.groups.notes]
        self._target, self._source = (
            Task(X, task.y, task.name) for X, task in zip(prepared.X, prepared.tasks, strict=True)
        )
        groups, times = prepared.groups.numbers, prepared.times[1]
        self._pools: list[list[Integers]] = []
        for split in prepared.holdout(0).splits():
            lent = ~np.isin(groups[1], groups[0][split.test])
            if times is not None:
                lent &= times < split.before
            if split.train.any() and lent.any():
                self._pools.append(
                    [np.flatnonzero(rows) for rows in (split.train, lent, split.test)]
                )
        if not self._pools:
            raise InputError("No rows are left to learn from once the test rows are held out.")
        self.most_rows = np.min([list(map(len, pool[:2])) for pool in self._pools], axis=0)

    def __call__(self, rows: Sizes, seed: int, number: int) -> Draw:
        train, lent, test = self._pools[number % len(self._pools)]
        rng = np.random.default_rng([seed, number])
        return Draw(
            self._target.take(rng.permutation(train)[: rows[0]]),
            self._source.take(rng.permutation(lent)[: rows[1]]),
            self._target.take(rng.permutation(test)[:_TEST_ROWS]),
            int(rng.integers(2**32)),
        )


class RuleSweep(pd.DataFrame):
    """The table of :func:`sweep_rules`. Whatever pandas derives from it is a plain DataFrame."""

    _metadata = ["notes"]  # noqa: RUF012
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """Return a plain DataFrame, with ``name`` as a column."""
        return self.reset_index()

    def plot(self, measure: str = "ets") -> Figure:  # type: ignore[override]
        """Draw one measure against the rows, with a line for each rule."""
        return draw("sweep_figure", self.to_frame(), measure)

    def _repr_html_(self) -> str:
        means = self.groupby(["name", "target_rows", "source_rows"], sort=False).mean()
        return notebook_view(
            "Means over the draws", means.drop(columns=["draw", "rule"]), self.notes
        )


def sweep_rules(
    target: Distribution | Task,
    source: Distribution | Task,
    rules: Sequence[Any],
    *,
    target_rows: int | Sequence[int] = 750,
    source_rows: int | Sequence[int] = 750,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> RuleSweep:
    """Measure ETS and transfer under each rule and sample size, on the same repeated draws.

    Parameters
    ----------
    target, source : Distribution or Task
        Two distributions, or two tasks with classes. Tasks are sampled without replacement, and
        a fifth of the target is held out for the test errors.
    rules : list
        Rules, in any form that :func:`tasksim.empirical_similarity` takes.
    target_rows, source_rows : int or list of int
        The sample sizes. Two lists are taken in step. A size beyond what a task can give is
        lowered to that, with a note.
    draws : int
        How many times both samples are drawn afresh.
    seed : int
        Seeds the samples and the rules.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (draws done, draws in all). True shows a bar.

    Returns
    -------
    DataFrame
        A row for each size, draw and rule, indexed by the rule's ``name``: ``target_rows``,
        ``source_rows``, ``draw``, ``rule`` (its position in ``rules``), ``ets``, ``trivial`` (the
        target's own rule predicts one class), and the error on up to 2,000 other target rows of
        the target's own cells (``error_alone``) and of the source's (``error_with``). Like a
        result it has ``notes``, ``to_frame()`` and ``plot(measure="ets")``.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> table = sweep_rules(d.xor(), d.quads(), ["tree:2"], target_rows=[10, 40], draws=5)
    >>> errors = table.groupby("target_rows").error_with.mean()
    >>> bool(errors[40] < errors[10])
    True
    """
    if not isinstance(rules, list | tuple) or not rules:
        raise InputError(f"rules must be a list of rules, such as ['tree:2']; got {rules!r}.")
    names = distinct_names(
        [rule if isinstance(rule, str) else repr(as_rule(rule)) for rule in rules]
    )
    named = dict(zip(names, map(as_rule, rules), strict=True))
    sizes, seed = _sizes(target_rows, source_rows), check_seed(seed)
    sampler: Callable[[Sizes, int, int], Draw]
    if isinstance(target, Distribution) and isinstance(source, Distribution):
        check_dimensions(target, source)
        sampler, notes = partial(Draw.of, target, source), [*target.notes, *source.notes]
    else:
        sampler = tasks = _TaskDraws(check_tasks([target, source]), seed)
        notes, most = tasks.notes, tasks.most_rows
        if np.any(sizes > most):
            remark = (
                f"With the test rows held out, a draw has at most {most[0]:,} rows of the target "
                f"and {most[1]:,} of the source."
            )
            notes.append(Note(remark, kind="sizes lowered"))
        sizes = np.minimum(sizes, most)
    jobs = list(product(np.unique(sizes, axis=0).tolist(), range(check_integer("draws", draws, 1))))
    parts = run_jobs(_measure, jobs, sampler, named, seed, n_jobs=n_jobs, progress=progress)
    records = [record for part in parts for record in part]
    notes += [note for record in records for note in record.pop("notes")]
    table = RuleSweep(pd.DataFrame(records).set_index("name"))
    table.notes = distinct_notes(notes)
    return table


def _sizes(target_rows: Any, source_rows: Any) -> Integers:
    """Return the pairs of sizes, of shape (pairs, 2)."""
    target, source = (
        [check_integer(name, size, 1) for size in np.ravel(given).tolist()]
        for name, given in (("target_rows", target_rows), ("source_rows", source_rows))
    )
    if not target or not source or len({len(target), len(source)} - {1}) > 1:
        raise InputError(
            "target_rows and source_rows must be numbers, or lists of one length; got "
            f"{target_rows!r} and {source_rows!r}."
        )
    return np.column_stack(np.broadcast_arrays(target, source))


def _measure(
    job: tuple[Sizes, int],
    sampler: Callable[[Sizes, int, int], Draw],
    rules: dict[str, Rule],
    seed: int,
) -> list[dict[str, Any]]:
    rows, number = job
    drawn = sampler(rows, seed, number)
    results = {name: drawn.fit(rule) for name, rule in rules.items()}
    return [
        {
            "name": name,
            "draw": number,
            "rule": position,
            "ets": result.ets,
            "trivial": result.trivial,
            "error_alone": drawn.error(result.target_transformer),
            "error_with": drawn.error(result.source_transformer),
            "target_rows": rows[0],
            "source_rows": rows[1],
            "notes": [
                about(name, note) for note in result.notes if as_note(note).kind in _RULE_NOTES
            ],
        }
        for position, (name, result) in enumerate(results.items())
    ]
