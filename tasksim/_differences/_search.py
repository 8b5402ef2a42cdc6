"""Search some of the rows for regions in which the rules differ."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tasksim._base import Array, Booleans, Floats
from tasksim._differences._conditions import Candidates, Region, inside
from tasksim._differences._contrast import Contrast

MOST_CONDITIONS = 3
#: A region has at least this many rows of each table.
FEWEST_ROWS = 5
#: What a region beyond the first must be worth.
LEAST_MERIT = 10.0
#: Costs are a fixed part of a chi-squared statistic and a share of it. Each condition has one,
#: and so has a region's size: of two that explain as much, the smaller says more.
_CONDITION_COST = (10.0, 0.02)
_SIZE_COST = (2.0, 0.1)
#: What a change of shares must add, for each class, to be taken as part of the explanation.
_OFFSET_COST = 5.0
#: So many regions of one condition, and then of two, are tried with a further one.
_BEAM = (4, 2)
_FINE_PARTS = 100
_RIDGE = 1e-4
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Search:
    """Scores regions by the chi-squared statistic of a change within them.

    A change in a region and the opposite change everywhere else look alike once the shares may
    change too. A region is therefore scored both with and without a change of shares, and the
    simpler account wins.

    ``moments`` holds each row's score, information and table; ``active`` says which rows count.
    """

    values: Floats
    candidates: Candidates
    moments: Array
    active: Booleans
    n_directions: int
    n_levels: int

    @classmethod
    def prepare(
        cls,
        values: Floats,
        candidates: Candidates,
        contrast: Contrast,
        in_target: Booleans,
        *,
        levels_only: bool = False,
    ) -> Search:
        """Make ready to search all the rows; ``levels_only`` looks only at the class mix."""
        test, n_levels = contrast.test, contrast.n_levels
        chosen = slice(n_levels if levels_only else None)
        directions, typical = contrast.directions[:, chosen], contrast.typical[:, chosen]
        # The change of shares is put back, for each region to explain in its own way.
        moved = test.weight * (typical[:, :n_levels] @ contrast.offset)
        scores = directions * test.table_residuals[:, None] + typical * moved[:, None]
        scale = np.sqrt(test.weight @ np.square(typical))
        scale[scale < _NEGLIGIBLE] = np.inf
        unit = typical / scale
        products = (unit[:, :, None] * unit[:, None, :]).reshape(len(unit), -1)
        parts = [scores / scale, products * test.weight[:, None], in_target, ~in_target]
        return cls(values, candidates, np.column_stack(parts), contrast.used, len(scale), n_levels)

    def among(self, rows: Booleans) -> Search:
        """Return the search of those of its rows that are also among these."""
        return replace(self, active=self.active & rows)

    def gains(self, within: Booleans, met: Booleans) -> Floats:
        """Score the parts of ``within`` that each column of ``met`` marks."""
        rows, levels = self.active & within, slice(self.n_levels)
        sums = (self.moments[rows].T @ met[rows].astype(float)).T
        score, information = self._unpack(sums)
        everywhere = self.active.astype(float) @ self.moments
        total, whole = (part[0] for part in self._unpack(everywhere[None]))
        ridge = _RIDGE * np.eye(self.n_directions)
        inverse = np.linalg.inv((whole + ridge)[levels, levels])
        offset = total[levels] @ inverse @ total[levels] - _OFFSET_COST * self.n_levels
        shared = information[:, :, levels] @ inverse
        beyond = _statistics(
            score - shared @ total[levels], information - shared @ information[:, levels] + ridge
        )
        plain = _statistics(score, information + ridge)
        gains = np.maximum(beyond + offset, plain) - max(offset, 0)
        share = sums[:, -2:].sum(axis=1) / max(self.active.sum(), 1)
        gains -= share * _cost(_SIZE_COST, gains)
        return np.where(sums[:, -2:].min(axis=1) >= FEWEST_ROWS, np.round(gains, 6), -np.inf)

    def _unpack(self, sums: Floats) -> tuple[Floats, Floats]:
        size = self.n_directions
        return sums[:, :size], sums[:, size:-2].reshape(-1, size, size)

    def merit(self, region: Region) -> float:
        """Return a region's gain, less the cost of its conditions."""
        rows = inside(region, self.values)
        return _merit(self.gains(rows, rows[:, None])[0], region)

    def best(self) -> Region | None:
        """Return the region of greatest merit that a beam search finds."""
        beam: list[Region] = [()]
        winner, record = None, -np.inf
        for width in (*_BEAM, 1)[:MOST_CONDITIONS]:
            found: dict[frozenset[tuple[int, bool]], tuple[float, Region]] = {}
            for region in beam:
                gains = self.gains(inside(region, self.values), self.candidates.met)
                for k in np.argsort(-gains, kind="stable")[: 20 * width]:
                    longer = (*region, self.candidates.conditions[k])
                    kind = frozenset((c.feature, c.above) for c in longer)
                    if len(kind) == len(longer) and gains[k] > found.get(kind, (-np.inf,))[0]:
                        found[kind] = gains[k], longer
            ranked = sorted(found.values(), key=lambda entry: -entry[0])[:width]
            beam = [region for _, region in ranked]
            if not beam:
                break
            merit = _merit(*ranked[0])
            if merit > record:
                winner, record = beam[0], merit
            elif merit < record - LEAST_MERIT / 2:
                break
        return winner

    def adjusted(self, region: Region) -> Region:
        """Move each cut to where it gains most, and drop conditions that do not pay their way."""
        for position in [*range(len(region))] * min(len(region), 2):
            old, others = region[position], region[:position] + region[position + 1 :]
            fine = Candidates.at_quantiles(self.values, [old.feature], _FINE_PARTS, [old.above])
            met = np.column_stack([old.holds(self.values), fine.met])
            new = [old, *fine.conditions][self.gains(inside(others, self.values), met).argmax()]
            region = (*others[:position], new, *others[position:])
        if len(region) > 1:
            shorter = max(
                (region[:k] + region[k + 1 :] for k in range(len(region))), key=self.merit
            )
            if self.merit(shorter) >= self.merit(region):
                return self.adjusted(shorter)
        return region


def _cost(cost: tuple[float, float], gains: Any) -> Any:
    return cost[0] + cost[1] * np.maximum(gains, 0)


def _merit(gain: float, region: Region) -> float:
    return float(gain - len(region) * _cost(_CONDITION_COST, gain))


def _statistics(scores: Floats, information: Floats) -> Floats:
    return np.asarray((scores * np.linalg.solve(information, scores[..., None])[..., 0]).sum(1))
