"""Figure 1: exact and empirical similarity between toy distributions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd

from tasksim import distributions as d
from tasksim._base import (
    SEED_LIMIT,
    InputError,
    ProgressOption,
    Result,
    about,
    as_note,
    check_integer,
    distinct_names,
    distinct_notes,
    stages,
    tracked,
)
from tasksim._tasks import Task, prepare
from tasksim.rules import Rule, as_rule
from tasksim.similarity import exact_similarity, similarity_matrix, stack_matrices, target_by_source

FINE_RULE = "knn:1"
_MATRICES = ("ts", "ats", "ets_coarse", "ets_fine")


@dataclass(frozen=True, eq=False)
class RecoveredMatrices(Result):
    """The result of :meth:`Figure1.recover`. Targets are rows and sources are columns.

    Attributes
    ----------
    ts, ats : DataFrame
        Estimates of the true values, from the samples alone.
    reasons : DataFrame of str
        Why an estimate is not reliable; empty where it is.

    Notes
    -----
    ``plot()`` draws both matrices, and ``plot(measure="ts")`` one. A question mark follows each
    estimate that is not reliable.

    Examples
    --------
    >>> recovered = figure1([d.xor(), d.quads()], rows=20).recover()
    >>> recovered.notes[0]
    'XOR has too few rows (20); at least 40 are needed.'
    """

    ts: pd.DataFrame = field(repr=False)
    ats: pd.DataFrame = field(repr=False)
    reasons: pd.DataFrame = field(repr=False)

    _figure = "recovered_heatmaps"

    @property
    def reliable(self) -> pd.DataFrame:
        """Whether each estimate can be trusted."""
        return self.reasons == ""

    @property
    def notes(self) -> tuple[str, ...]:
        """Each reason for distrust, once."""
        return distinct_notes(self.reasons.to_numpy().ravel())

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each target and source: ``ts``, ``ats`` and ``reliable``."""
        return stack_matrices(ts=self.ts, ats=self.ats, reliable=self.reliable)

    def _fields(self) -> dict[str, Any]:
        matrices = {name: getattr(self, name).to_numpy() for name in ("ts", "ats", "reliable")}
        return {"tasks": list(self.ts.index), **matrices}

    def _summary(self) -> str:
        return "TS and ATS, recovered from the samples of Figure 1"


@dataclass(frozen=True, eq=False)
class Figure1(Result):
    """The result of :func:`figure1`. In each matrix, targets are rows and sources are columns.

    Attributes
    ----------
    ts, ats : DataFrame
        The exact values.
    error : DataFrame
        How far those may be out, through curved borders or Monte Carlo.
    ets_coarse, ets_fine : DataFrame
        ETS under the rules ``coarse`` and ``fine``.
    targets, sources : tuple of Task
        The two independent samples of each distribution.
    notes : tuple of str
        What a reader should know before trusting the numbers.
    coarse, fine : Rule
        The two rules.
    seed : int
        The seed that was used.

    Notes
    -----
    ``plot()`` draws the four matrices, and ``plot(measure="ats")`` one of them.

    Examples
    --------
    >>> list(figure1([d.xor(), d.quads()], rows=50).to_frame())
    ['ts', 'ats', 'ets_coarse', 'ets_fine']
    """

    ts: pd.DataFrame = field(repr=False)
    ats: pd.DataFrame = field(repr=False)
    error: pd.DataFrame = field(repr=False)
    ets_coarse: pd.DataFrame = field(repr=False)
    ets_fine: pd.DataFrame = field(repr=False)
    targets: tuple[Task, ...]
    sources: tuple[Task, ...] = field(repr=False)
    coarse: Rule
    fine: Rule
    seed: int
    notes: tuple[str, ...] = field(repr=False)

    _figure = "figure1_heatmaps"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each target and source, and a column for each of the four matrices."""
        return stack_matrices(**{name: getattr(self, name) for name in _MATRICES})

    def _fields(self) -> dict[str, Any]:
        return {
            "tasks": list(self.ts.index),
            **{name: getattr(self, name).to_numpy() for name in (*_MATRICES, "error")},
            "rows": len(self.targets[0]),
            "seed": self.seed,
            "coarse": repr(self.coarse),
            "fine": repr(self.fine),
        }

    def _summary(self) -> str:
        return f"Figure 1: exact TS and ATS, and ETS under {self.coarse!r} and {self.fine!r}"

    def recover(
        self, *, n_jobs: int | None = None, progress: ProgressOption = None
    ) -> RecoveredMatrices:
        """Estimate TS and ATS from the same samples, as ``recovered_similarity`` does.

        Parameters
        ----------
        n_jobs : int or None
            Workers, as in scikit-learn. The result does not depend on it.
        progress : callable, bool or None
            Called with (samples done, samples in all). True shows a bar.

        Returns
        -------
        RecoveredMatrices
            The estimates, and why any of them is not reliable.
        """
        from tasksim.similarity import recover_tasks, recovered_pair

        fits = recover_tasks(
            [*self.targets, *self.sources], seed=self.seed, n_jobs=n_jobs, progress=progress
        )
        size = len(self.targets)
        pairs = [recovered_pair(target, source) for target in fits[:size] for source in fits[size:]]
        names = list(self.ts.index)
        return RecoveredMatrices(
            ts=target_by_source([pair.ts for pair in pairs], names),
            ats=target_by_source([pair.ats for pair in pairs], names),
            reasons=target_by_source([pair.reason for pair in pairs], names),
        )


def figure1(
    distributions: Iterable[d.Distribution] | None = None,
    *,
    rows: int = 750,
    coarse: Any = None,
    fine: Any = FINE_RULE,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> Figure1:
    """Compute TS, ATS and ETS under two rules, for every ordered pair of some distributions.

    Parameters
    ----------
    distributions : iterable of Distribution or None
        Two or more, of one dimension. By default the paper's: XOR, Quads, R-XOR and F-XOR.
    rows : int
        The size of each sample.
    coarse, fine : Rule, str, estimator or None
        A rule that learns few cells, by default ``rules.PrunedTree()``, and one that
        overpartitions.
    seed : int
        Seeds the rules and the targets' samples. The sources' samples use ``seed + 1``, so
        that a distribution is compared with a fresh sample of itself.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

    Returns
    -------
    Figure1
        The four matrices and the samples. Its ``recover`` estimates TS and ATS from them.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Figure 1.

    Examples
    --------
    >>> figure1(rows=100).ats.loc["R-XOR"].round(2).tolist()
    [0.0, 0.0, 1.0, 0.5]
    """
    chosen = _checked(distributions)
    rows, seed = check_integer("rows", rows, 1), check_integer("seed", seed, 0, SEED_LIMIT - 2)
    rules = as_rule(coarse), as_rule(fine)
    names, size = distinct_names([one.name for one in chosen]), len(chosen)
    targets, sources = (
        tuple(prepare([one.sample(rows, draw) for one in chosen], seed, respell=False).tasks)
        for draw in (seed, seed + 1)
    )
    solving, *fitting = stages(progress, size * size, 2 * size, 2 * size)
    pairs = list(product(chosen, repeat=2))
    exact = [
        exact_similarity(target, source, seed=seed) for target, source in tracked(pairs, solving)
    ]
    notes = [note for result in exact for note in result.notes]
    ets = []
    for rule, advance in zip(rules, fitting, strict=True):
        both = similarity_matrix([*targets, *sources], rule, n_jobs, seed=seed, progress=advance)
        ets.append(target_by_source(both.ets.to_numpy()[:size, size:], names))
        # The source samples are never targets here, so notes on them in that role are left out.
        for note in map(as_note, both.notes):
            if note.subject not in both.ets.index[size:]:
                notes.append(about(repr(rule), note))
    return Figure1(
        ts=target_by_source([result.ts for result in exact], names),
        ats=target_by_source([result.ats for result in exact], names),
        error=target_by_source([result.error for result in exact], names),
        ets_coarse=ets[0],
        ets_fine=ets[1],
        targets=targets,
        sources=sources,
        coarse=rules[0],
        fine=rules[1],
        seed=seed,
        notes=tuple(notes),
    )


def _checked(distributions: Iterable[d.Distribution] | None) -> list[d.Distribution]:
    if distributions is None:
        return [d.xor(), d.quads(), d.rotated_xor(), d.finer_xor()]
    chosen = list(distributions) if isinstance(distributions, Iterable) else []
    if len(chosen) < 2 or not all(isinstance(one, d.Distribution) for one in chosen):
        raise InputError(
            "distributions must list two or more distributions, such as [d.xor(), d.rings()]."
        )
    return chosen
