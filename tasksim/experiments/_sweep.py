"""ETS and test errors of toy pairs, over rules and repeated draws."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, Progress, check_integer, check_seed, run_jobs
from tasksim._tasks import Task
from tasksim.distributions import Distribution
from tasksim.rules import Rule, Transformer, as_rule
from tasksim.similarity import EmpiricalSimilarity, empirical_similarity

#: Gives a test error a standard error of about 0.01.
_TEST_ROWS = 2000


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
        rows: tuple[int, int],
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
        train, test = (transformer.transform(np.asarray(t.X)) for t in (self.target, self.test))
        voter = transformer.fit_voter(train, self.target.codes, len(self.target.classes))
        return float(np.mean(self.target.classes[voter.decide(test)] != self.test.y))


def sweep_rules(
    target: Distribution,
    source: Distribution,
    rules: Sequence[Any],
    *,
    target_rows: int = 750,
    source_rows: int = 750,
    draws: int = 10,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure ETS and transfer under each rule, on the same repeated draws of a toy pair.

    Parameters
    ----------
    target, source : Distribution
        From :mod:`tasksim.distributions`.
    rules : list
        Rules, in any form that :func:`tasksim.empirical_similarity` takes.
    target_rows, source_rows : int
        The sample sizes.
    draws : int
        How many times both samples are drawn afresh.
    seed : int
        Seeds the samples and the rules.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable or None
        Called with (draws done, draws in all).

    Returns
    -------
    DataFrame
        A row for each draw and rule: ``draw``, ``rule`` (its position in ``rules``), ``ets``,
        ``trivial`` (the target's own rule predicts one class), and the error on 2,000 new target
        rows of the target's own cells (``error_alone``) and of the source's (``error_with``).

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> table = sweep_rules(d.xor(), d.quads(), ["tree:2"], target_rows=40, draws=5)
    >>> bool(table.error_with.mean() < table.error_alone.mean())
    True
    """
    if not isinstance(target, Distribution) or not isinstance(source, Distribution):
        raise InputError("target and source must be distributions, such as distributions.xor().")
    if not isinstance(rules, list | tuple) or not rules:
        raise InputError(f"rules must be a list of rules, such as ['tree:2']; got {rules!r}.")
    rows = (
        check_integer("target_rows", target_rows, 1),
        check_integer("source_rows", source_rows, 1),
    )
    shared = target, source, [as_rule(rule) for rule in rules], rows, check_seed(seed)
    numbers = range(check_integer("draws", draws, 1))
    parts = run_jobs(_measure, numbers, *shared, n_jobs=n_jobs, progress=progress)
    return pd.DataFrame([record for part in parts for record in part])


def _measure(
    number: int,
    target: Distribution,
    source: Distribution,
    rules: Sequence[Rule],
    rows: tuple[int, int],
    seed: int,
) -> list[dict[str, Any]]:
    draw = Draw.of(target, source, rows, seed, number)
    return [
        {
            "draw": number,
            "rule": position,
            "ets": result.ets,
            "trivial": result.trivial,
            "error_alone": draw.error(result.target_transformer),
            "error_with": draw.error(result.source_transformer),
        }
        for position, result in enumerate(map(draw.fit, rules))
    ]
