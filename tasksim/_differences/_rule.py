"""The third question: does the rule differ where both tables have rows, and in which regions?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import Booleans, Floats
from tasksim._differences._conditions import Candidates, Region, inside
from tasksim._differences._contrast import Contrast
from tasksim._differences._finding import LEVEL, detectable
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import combined
from tasksim._differences._search import LEAST_MERIT, Search
from tasksim._tasks import CROSS_VALIDATION_INFLATION

MOST_REGIONS = 3
#: "Could have been missed" speaks of a region that holds this share of the rows.
REGION_SHARE = 0.2
#: The level is shared by three tests: of the whole tables, of each single condition, and of the
#: regions that one half finds and the other judges.
_WHOLE_SHARE, _SCAN_SHARE, _HALVES_SHARE = 0.15, 0.6, 0.25
#: A region is confirmed if the half that did not find it gives less than this p-value.
_CONFIRMED = 0.025
_HALVINGS = 2
_SCAN_PARTS, _SEARCH_PARTS = 5, 10
_MOST_CONDITIONS = 800
_MOST_CHECKED = 5


@dataclass(frozen=True, eq=False)
class RuleTest:
    """The test's numbers, and the confirmed regions with their p-values on the other half.

    ``throughout`` is true if the difference is not confined to any region.
    """

    p_value: float
    size: float
    detectable: float
    regions: dict[Region, float]
    throughout: bool = False


def compare_rules(rows: PooledRows, contrast: Contrast, usable: Booleans, seed: int) -> RuleTest:
    """Test the rules, and if they differ find where. Regions use the ``usable`` features."""
    features = [int(k) for k in np.flatnonzero(usable) if rows.encoder.features[k].kind != "text"]
    most = max(2, _MOST_CONDITIONS // (2 * len(features) + 1))

    def search(parts: int, *, levels_only: bool = False) -> Search:
        found = Candidates.at_quantiles(rows.values, features, min(parts, most), (True, False))
        return Search.prepare(
            rows.values, found.distinct(), contrast, rows.in_target, levels_only=levels_only
        )

    rng, full, coarse = np.random.default_rng(seed), search(_SEARCH_PARTS), search(_SCAN_PARTS)
    pairs = [rows.halve(rng) for _ in range(_HALVINGS)]
    # With times, only the earlier half may propose and only the later may judge.
    pairs = pairs[:1] if rows.order is not None else [p for a, b in pairs for p in ((a, b), (b, a))]
    first = [_propose(full, contrast, *pair) for pair in pairs[:2]]
    whole = _whole_p_value(contrast, contrast.used)
    p_value = combined(
        (whole, _WHOLE_SHARE),
        (_scan_p_value(coarse, contrast), _SCAN_SHARE),
        (len(first) * min(p for _, p in first), _HALVES_SHARE),
    )
    regions, throughout = {}, False
    if p_value < LEVEL:
        proposed = first + [_propose(full, contrast, *pair) for pair in pairs[2:]]
        best = max((region for region, _ in proposed if region), key=full.merit, default=())
        if throughout := bool(whole < LEVEL and _reaches_beyond(best, full, contrast)):
            full = search(_SEARCH_PARTS, levels_only=True)
            proposed = [_propose(full, contrast, *pair) for pair in pairs]
        regions = _regions(full, contrast, pairs, proposed)
    missed = _detectable(contrast, len(coarse.candidates.conditions))
    return RuleTest(p_value, _size(contrast, rows.values, regions), missed, regions, throughout)


def _reaches_beyond(region: Region, search: Search, contrast: Contrast) -> bool:
    """Whether the whole table explains more than its best region, and differs outside it too."""
    rest = ~inside(region, search.values)
    if search.merit(()) < search.merit(region):
        return False
    return bool(rest.mean() < 0.5 or _whole_p_value(contrast, rest) < LEVEL)


def _whole_p_value(contrast: Contrast, rows: Booleans) -> float:
    """Test whether each table's outcomes follow its own model better than the other's."""
    fit = (contrast.residuals * contrast.gap).sum(axis=1, keepdims=True)
    z = contrast.test.among(rows).z_scores(fit)[0]
    return float(special.ndtr(-z / CROSS_VALIDATION_INFLATION**0.5))


def _scan_p_value(search: Search, contrast: Contrast) -> float:
    """Test every region of one condition on all the rows, allowing for their number."""
    met = search.candidates.met
    gains = search.gains(contrast.used, met)
    tried = int(np.isfinite(gains).sum())
    leaders = np.argsort(-gains, kind="stable")[: min(tried, _MOST_CHECKED)]
    found = [contrast.test.joint_p_value(contrast.directions * met[:, [k]]) for k in leaders]
    return tried * min(found) if tried else 1.0


def _propose(
    search: Search, contrast: Contrast, finder: Booleans, judge: Booleans
) -> tuple[Region | None, float]:
    """Find a region and its kind of change in one half, and test just that in the other."""
    region = search.among(finder).best()
    if region is None:
        return None, 1.0
    directions = contrast.directions[:, : search.n_directions]
    quantities = directions * inside(region, search.values)[:, None]
    test = contrast.test.among(finder & search.active)
    left = test.residuals(quantities)
    change = np.linalg.lstsq(left.T * test.weight @ left, test.surprise @ left, 1e-3)[0]
    z = contrast.test.among(judge & search.active).z_scores(quantities @ change[:, None])[0]
    return region, float(special.ndtr(-z))


def _regions(
    search: Search,
    contrast: Contrast,
    pairs: list[tuple[Booleans, Booleans]],
    proposed: list[tuple[Region | None, float]],
) -> dict[Region, float]:
    """Take the best confirmed region, and look for further ones among the rows outside it."""
    regions: dict[Region, float] = {}
    while len(regions) < MOST_REGIONS:
        if regions:
            proposed = [_propose(search, contrast, *pair) for pair in pairs[:2]]
        level = _CONFIRMED / (10 if regions else 1)
        confirmed = {search.adjusted(r): p for r, p in proposed if r and p < level}
        best = max(confirmed, key=search.merit, default=None)
        if best is None or (regions and search.merit(best) < LEAST_MERIT):
            break
        regions[best] = confirmed[best]
        search = search.among(~inside(best, search.values))
    return regions


def _size(contrast: Contrast, values: Floats, regions: dict[Region, float]) -> float:
    """Estimate the mean distance between the rules, from below.

    Each row's residual counts with the sign of the difference that other rows predict for it.
    """
    test, residuals = contrast.test, contrast.residuals
    signs = np.sign(contrast.gap - (residuals.shape[1] > 1) * contrast.gap.mean(1, keepdims=True))
    sizes = [0.0, test.estimates((residuals * signs).sum(axis=1, keepdims=True))[0][0]]
    for region in regions:
        part = residuals * inside(region, values)[:, None]
        sizes.append(np.abs(test.estimates(part)[0]).sum())
    return float(max(sizes) if residuals.shape[1] == 1 else min(max(sizes) / 2, 1))


def _detectable(contrast: Contrast, tests: int) -> float:
    """Return the change in a class's share, or in the mean, that a typical region would show."""
    test, residuals = contrast.test, contrast.residuals
    measured = test.clusters.variance(residuals * test.surprise[:, None])
    error = np.sqrt(np.max([test.weight @ np.square(residuals), measured])) / test.weight.sum()
    worst = error * np.sqrt(test.inflation / (REGION_SHARE * (1 - REGION_SHARE)))
    return detectable(worst, max(tests, 1) / _SCAN_SHARE, contrast.directions.shape[1])
