"""Add up the models' evidence, with weights learned from held-out target rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from tasksim._base import Booleans, Floats
from tasksim.transfer._evidence import (
    AS_IT_IS,
    OWN_CELLS,
    POOLED,
    SOURCE_CELLS,
    SOURCE_MODEL,
    Block,
    Evidence,
)
from tasksim.transfer._links import RELATED, SourceLink
from tasksim.transfer._outcomes import Classes, Outcome, take_columns

#: The sources' share of the starting weights, if they surely bear on the target.
_SOURCES_SHARE = 0.72
#: Prior standard deviations: of each weight, of the balance between target and sources, and of
#: all weights together, which sets how bold the probabilities are.
_WEIGHT_SD = 0.2
_BALANCE_SD = 0.3
_BOLDNESS_SD = 0.3
#: Offsets have a heavy-tailed prior around the sources' class shares: its precision and freedom.
_OFFSET_PRECISION = 6.0
_OFFSET_FREEDOM = 4.0
#: Pools compete by their skill on the target, as if it had this many rows at most.
_ROWS_IN_COMPETITION = 30
#: A pool whose starting share is below this, relative to the leader's, is left out.
_LEAST_SHARE = 0.06
_SURE = 0.99
#: Weights are fitted to at most about this many rows × classes.
_MOST_SCORES = 400_000
#: The score of a class that nothing can predict.
IMPOSSIBLE = -50.0


class Stack:
    """Scores as a weighted sum of evidence, plus an offset for each class.

    The weights are non-negative. They maximise the likelihood of ``outcome`` under a prior, so
    a few rows move them little and many rows move them freely.

    Parameters
    ----------
    evidence : Evidence
        For each row, from models that have not seen it.
    outcome : Classes or Numbers
        Of the same rows. With no rows, the largest pool is taken as it is.
    draws : int
        How many independent rows they amount to.

    Attributes
    ----------
    links : dict
        For each pool's members, its link.
    used : dict
        For the members of each pool that has a say, its share of the sources' starting weight.
    possible : ndarray of bool
        The classes that the target or a used pool has.
    """

    def __init__(self, evidence: Evidence, outcome: Outcome, draws: int) -> None:
        self.links = {block.pool.members: block.link(outcome, draws) for block in evidence.blocks}
        shares = _shares(evidence.blocks, list(self.links.values()), draws)
        self.used = {key: share for key, share in zip(self.links, shares, strict=True) if share}
        self.possible = np.ones(outcome.width, dtype=bool)
        design, starts = self._design(evidence), self._starts(evidence, bool(draws))
        centre = outcome.summary.intercept
        if isinstance(outcome, Classes):
            self.possible, centre = self._class_prior(evidence, outcome)
        self._weights, self._offsets = starts, centre
        if draws:
            own = np.arange(len(starts)) < len(evidence.own_starts)
            some = np.arange(0, len(design), 1 + design[..., 0].size // _MOST_SCORES)
            data = design[some], outcome[some], draws * len(some) / len(design)
            self._weights, self._offsets = _fit(*data, starts, centre, own)
        self._sizes = self._weights * np.abs(design).mean(axis=(0, 1)) if draws else starts
        self._log_shares = centre
        if draws and isinstance(outcome, Classes):
            predicted = special.softmax(design @ self._weights + self._offsets, axis=1).mean(axis=0)
            # A class that the target lacks so far must not be favoured for being rare.
            rarest = predicted[outcome.sizes > 0].min()
            self._log_shares = np.log(np.maximum(predicted, rarest / 2))

    def scores(self, evidence: Evidence) -> Floats:
        """Return scores at the target's own class shares."""
        return np.asarray(self._design(evidence) @ self._weights + self._offsets)

    def balanced(self, scores: Floats) -> Floats:
        """Return scores as they would be if all classes were equally common."""
        return np.where(self.possible, scores - self._log_shares, IMPOSSIBLE)

    def influence(self, evidence: Evidence) -> tuple[dict[str, float], dict[int, float]]:
        """Return the share of the weighted evidence from each strategy, and from each source."""
        sizes = iter(self._sizes / max(self._sizes.sum(), 1e-12))
        strategies = {OWN_CELLS: sum(next(sizes) for _ in evidence.own_starts)}
        sources: dict[int, float] = {}

        def credit(strategy: str, members: Sequence[int], shares: Floats) -> None:
            size = next(sizes)
            strategies[strategy] = strategies.get(strategy, 0.0) + size
            for member, share in zip(members, shares / shares.sum(), strict=True):
                sources[member] = sources.get(member, 0.0) + float(size * share)

        for block, link in self._used(evidence):
            members, rows = block.pool.members, block.pool.sizes.astype(float)
            for number in range(len(block.starts) if link.columns is not None else 0):
                if number < len(members):
                    credit(AS_IT_IS, members[number : number + 1], np.ones(1))
                else:
                    credit(POOLED, members, rows)
            credit(SOURCE_CELLS, members, rows)
            credit(SOURCE_MODEL, members, rows)
        shares = np.array(list(sources.values())) + _LEAST_SHARE
        for strategy, _ in evidence.joint_shares if self.used else ():
            credit(strategy, list(sources), shares)
        ranked = sorted(strategies.items(), key=lambda item: -item[1])
        return {name: float(size) for name, size in ranked if size > 0}, sources

    def _used(self, evidence: Evidence) -> list[tuple[Block, SourceLink]]:
        return [
            (b, self.links[b.pool.members]) for b in evidence.blocks if b.pool.members in self.used
        ]

    def _design(self, evidence: Evidence) -> Floats:
        parts = [evidence.own]
        for block, link in self._used(evidence):
            if link.columns is not None:
                parts.append(take_columns(block.direct, link.columns))
            parts.append(block.revoted)
        if evidence.joint is not None and self.used:
            parts.append(evidence.joint)
        return np.concatenate(parts, axis=-1, dtype=float)

    def _starts(self, evidence: Evidence, has_rows: bool) -> Floats:
        used = self._used(evidence)
        borrowed = _SOURCES_SHARE * max((link.probability for _, link in used), default=0)
        borrowed = borrowed if has_rows or not used else 1.0
        joint = np.array([share for _, share in evidence.joint_shares if used])
        parts = [(1 - borrowed) * evidence.own_starts]
        for block, link in used:
            share = self.used[block.pool.members] * borrowed * (1 - joint.sum())
            if link.columns is None:
                parts.append(np.full(2, share / 2))
            else:
                parts += [share * block.starts, np.zeros(2)]
        return np.concatenate([*parts, joint * borrowed])

    def _class_prior(self, evidence: Evidence, outcome: Classes) -> tuple[Booleans, Floats]:
        """Return the possible classes, and their log shares in the pools, or else the target."""
        prior = np.exp(outcome.summary.intercept) * (outcome.sizes > 0)
        mixed = prior * (not self.used)
        for block, link in self._used(evidence):
            theirs = prior
            if link.columns is not None:
                lent = np.exp(block.pool.outcome.intercept)[link.columns]
                theirs = np.where(link.columns >= 0, lent, prior)
            mixed += self.used[block.pool.members] * theirs
        possible = mixed > 1e-12
        if not possible.any():
            return ~possible, outcome.summary.intercept
        logs = np.log(np.maximum(mixed / mixed.sum(), 1e-12))
        return possible, np.where(possible, logs, IMPOSSIBLE)


def _shares(blocks: Sequence[Block], links: Sequence[SourceLink], draws: int) -> Floats:
    """Share the sources' starting weight between the pools that probably bear on the target."""
    probability = np.array([link.probability for link in links])
    skill = np.array([max(link.skill, 0) for link in links])
    related = probability >= RELATED
    if not related.any():
        return np.zeros(len(links))
    lead = skill**2 - np.max(skill[related]) ** 2
    size = np.array([np.sqrt(block.pool.sizes).sum() for block in blocks])
    shares = related * probability * size
    shares *= np.exp(np.minimum(min(draws, _ROWS_IN_COMPETITION) * lead / 2, 0))
    shares /= shares.max()
    if not draws:
        return np.asarray(np.eye(len(links))[shares.argmax()])
    # Pools with other labels may each know something that the leader does not.
    floor = [_LEAST_SHARE * (link.kind != "named" and link.probability > _SURE) for link in links]
    shares = np.where(shares >= _LEAST_SHARE, shares, floor)
    return np.asarray(shares / shares.sum())


def _fit(
    design: Floats, outcome: Outcome, draws: float, starts: Floats, centre: Floats, own: Booleans
) -> tuple[Floats, Floats]:
    """Return the weights and offsets of greatest posterior density."""
    members, flat = len(starts), design.reshape(-1, len(starts))
    covariance = _WEIGHT_SD**2 * np.eye(members) + _BOLDNESS_SD**2 * np.outer(starts, starts)
    if not own.all():
        balance = starts / np.where(own, -starts[own].sum(), starts[~own].sum())
        covariance += _BALANCE_SD**2 * np.outer(balance, balance)
    precision = np.linalg.inv(covariance)
    trust = draws / len(outcome) / outcome.noise(design @ starts + centre)
    firmness = _OFFSET_PRECISION * isinstance(outcome, Classes)
    freedom = _OFFSET_FREEDOM + outcome.width

    def objective(moves: Floats) -> tuple[float, Floats]:
        weights, offsets = moves[:members], moves[members:]
        scores = (flat @ (starts + weights)).reshape(-1, outcome.width) + centre + offsets
        loss, gradient = outcome.loss(scores)
        pull, spread = precision @ weights, 1 + firmness * (offsets @ offsets) / freedom
        value = trust * loss + weights @ pull / 2 + freedom * np.log(spread) / 2
        return float(value), np.concatenate(
            [
                trust * (gradient.ravel() @ flat) + pull,
                trust * gradient.sum(axis=0) + firmness * offsets / spread,
            ]
        )

    moves = optimize.minimize(
        objective,
        np.zeros(members + outcome.width),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(np.r_[-starts, np.full(outcome.width, -np.inf)], np.inf),
        options={"ftol": 1e-6, "maxiter": 60},
    ).x
    return starts + moves[:members], centre + moves[members:]
