"""TS and ATS by Monte Carlo, for distributions that have no geometry.

TS = Σ_cell max_class mass(cell, class). A plain tally overstates it, since it takes the greatest
of some noisy counts: by about 0.4 √(cells / points) where all cells are tied. Letting one half of
the points choose each cell's class and counting the other half understates it, since the choice
can be wrong. So the truth lies between the two in expectation. The estimate is their middle, and
its error is half their gap plus sampling noise. The points double until that is small enough.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim.distributions import Distribution, draw_in_cells
from tasksim.similarity._cells import CellTable

#: Points drawn at once, which bounds the memory in many dimensions.
_BATCH = 2**15
#: With 2¹⁸ points, the tolerance for ties is about 0.005 in a quarter of the mass.
_FEWEST_BATCHES = 8
#: Doubling stops at about 17 million points...
_MOST_BATCHES = 512
#: ...or once the tally has this many entries.
_MOST_ENTRIES = 1_000_000
#: Sampling noise counts as this many standard errors.
_NOISE_ERRORS = 3
#: A smaller lead, in standard errors, is a tie. An exact tie exceeds it once in a million cells.
_TIE_ERRORS = 5


@dataclass(frozen=True)
class Tally:
    """A cell table, with TS and ATS, their error, and the number of points that were drawn."""

    cells: CellTable
    ts: float
    ats: float
    error: float
    points: int = 0


def sampled_tally(target: Distribution, source: Distribution, max_error: float, seed: int) -> Tally:
    """Count random points of the target by Bayes label and source cell."""
    rng, parts, batches = np.random.default_rng(seed), list[pd.Series](), 0
    while True:
        for _ in range(batches or _FEWEST_BATCHES):
            cell, label = draw_in_cells(target, source, _BATCH, rng)
            drawn = pd.DataFrame({"cell": cell, "label": label, "half": batches % 2})
            parts.append(drawn.value_counts(sort=False))
            batches += 1
        counts = pd.concat(parts).groupby(level=["cell", "label", "half"]).sum()
        parts = [counts]
        tally, undecided = _estimate(counts.reset_index(name="count"))
        exhausted = batches >= _MOST_BATCHES or len(counts) > _MOST_ENTRIES
        if max(tally.error, undecided) <= max_error or exhausted:
            return tally


def _estimate(counts: pd.DataFrame) -> tuple[Tally, float]:
    """Return the estimate, and what ATS would gain from leads that more points may confirm."""
    cell = pd.factorize(counts["cell"], sort=True)[0]
    code, classes = pd.factorize(counts["label"], sort=True)
    half, weights = counts["half"].to_numpy(), counts["count"].to_numpy(float)
    points, n_cells = weights.sum(), int(cell.max()) + 1

    plain = CellTable.tally(cell, code, classes.to_numpy(), weights=weights)
    winners = np.array(
        [
            CellTable.tally(cell, code, classes, weights=weights * (half != side)).winner
            for side in (0, 1)
        ]
    )
    held_out = np.bincount(cell, weights * (code == winners[half, cell]), n_cells) / points
    middle = (plain.best + held_out) / 2
    ts = min(float(middle.sum()), 1.0)
    noise = _NOISE_ERRORS * math.sqrt((ts * (1 - ts) + 1 / points) / points)

    # A lead's variance is the sum of the two leading counts.
    standard_error = np.sqrt(np.minimum(2 * plain.best, plain.total) / points)
    table = CellTable(plain.mass, plain.classes, _TIE_ERRORS * standard_error)
    lenient = CellTable(plain.mass, plain.classes, _NOISE_ERRORS * standard_error)
    ats = min(float(middle[~table.tied].sum()), ts)
    return Tally(table, ts, ats, plain.ts - ts + noise, int(points)), lenient.ats - table.ats
