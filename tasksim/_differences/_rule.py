"""The third question: does the rule differ where both tables have rows, and in which regions?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from tasksim._base import Booleans, Floats
from tasksim._differences._conditions import Candidates, Region, inside
from tasksim._differences._contrast import Contrast
from tasksim._differences._effects import EFFECTS_SHARE, Account, Effect, EffectSearch
from tasksim._differences._outcomes import Outcomes
from tasksim._differences._overlap import CommonGround
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import LEVEL, Measurement, combined, detectable
from tasksim._differences._search import LEAST_MERIT, Search
from tasksim._tasks import CROSS_VALIDATION_INFLATION

MOST_REGIONS = 3
#: On less of the target than this, a test that could miss any change has compared nothing.
_LEAST_COVERED = 0.5
#: "Could have been missed" speaks of a region that holds this share of the rows.
REGION_SHARE = 0.2
#: The effects leave half of the level to three tests: of the whole tables, of each single
#: condition, and of the regions that one half finds and the other judges.
_WHOLE_SHARE = 0.15 * (1 - EFFECTS_SHARE)
_SCAN_SHARE = 0.6 * (1 - EFFECTS_SHARE)
_HALVES_SHARE = 0.25 * (1 - EFFECTS_SHARE)
#: A region is confirmed if the half that did not find it gives less than this p-value.
_CONFIRMED = 0.025
_HALVINGS = 2
#: A column is cut into so many equal parts for the scan of single conditions, and for the search.
_SCAN_PARTS = 5
_SEARCH_PARTS = 10
_MOST_CONDITIONS = 800
_MOST_CHECKED = 5


@dataclass(frozen=True, eq=False)
class RegionCounts:
    """A region, counted on all its rows. Each pair is the target's and then the source's.

    ``p_value`` is from the half that did not find it. ``means`` has shape (2, classes). ``fits``
    is the accuracy there of the larger table's rule, or for a number its correlation.
    """

    region: Region
    p_value: float
    rows: list[int]
    means: Floats
    fits: list[float]


@dataclass(frozen=True, eq=False)
class RuleTest:
    """How the rules differ.

    Attributes
    ----------
    covered : float
        The share of the target on which they were compared.
    account : str or None
        The simplest description of the difference, or None if none was found or confirmed.
    factor : float
        For the account "factor", how many times as strong the target's whole rule is.
    """

    measured: Measurement
    covered: float
    effects: list[Effect]
    regions: list[RegionCounts]
    account: Account | None
    factor: float


def compare_rules(
    rows: PooledRows, ground: CommonGround, outcomes: Outcomes, seed: int
) -> RuleTest | None:
    """Test the rules and find the simplest account; None if the tables have too little alike."""
    contrast = Contrast.build(rows, ground, outcomes)
    if contrast is None:
        return None
    search = EffectSearch.run(
        rows, ground.features, np.abs(contrast.test.table_residuals), outcomes
    )
    effects = search.effects() if search else []
    least = min((effect.p_value for effect in effects), default=1.0)
    measured, regions, throughout = _test_regions(rows, contrast, ground.features, least, seed)

    unswapped, factor = outcomes.unswapped(rows.in_target), 1.0
    account: Account | None = "regions" if regions else None
    if search and search.changed:
        account, factor = search.simplest_account(list(regions), unswapped)
    elif unswapped is not None:
        account = "swap"
    if throughout and account in ("regions", None):
        account = "throughout"
    if account not in ("regions", "throughout"):
        # A region can then only illustrate a changed effect.
        changed = search.changed if search and account == "effects" else []
        features = rows.encoder.features
        regions = {
            region: p_value
            for region, p_value in regions.items()
            if all(features[condition.feature].column in changed for condition in region)
        }
        # One region says more than that one effect has another shape.
        if len(regions) == len(changed) == 1 and effects[0].kind == "reshaped":
            account = "regions"
    counts = [_count(rows, outcomes, *entry) for entry in regions.items()]
    covered = float(contrast.used[rows.in_target & rows.scored].mean())
    if not measured.differs and measured.detectable >= 1 and covered < _LEAST_COVERED:
        return None
    return RuleTest(measured, covered, effects, counts, account, factor)


def _count(rows: PooledRows, outcomes: Outcomes, region: Region, p_value: float) -> RegionCounts:
    region = tuple(condition.rounded(rows.values, rows.encoder.features) for condition in region)
    parts = [inside(region, rows.values) & table for table in rows.tables]
    means = np.array([outcomes.Y[part].mean(axis=0) for part in parts])
    fits = [_fit(outcomes, outcomes.predicted[rows.larger], part & rows.scored) for part in parts]
    return RegionCounts(region, p_value, [int(part.sum()) for part in parts], means, fits)


def _fit(outcomes: Outcomes, predicted: Floats, part: Booleans) -> float:
    """Return the accuracy of predictions on some rows, or for numbers their correlation."""
    if outcomes.numbers is None:
        return float(np.mean(predicted[part].argmax(axis=1) == outcomes.codes[part]))
    pair = np.array([predicted[part, 0], outcomes.Y[part, 0]])
    return float(np.corrcoef(pair)[0, 1]) if np.ptp(pair, axis=1).all() else 0.0


def _test_regions(
    rows: PooledRows, contrast: Contrast, usable: Booleans, effects_p_value: float, seed: int
) -> tuple[Measurement, dict[Region, float], bool]:
    """Test the rules, and if they differ find where. Regions use the ``usable`` features.

    Return the test, the confirmed regions' p-values, and whether the difference is throughout.
    """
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
        (effects_p_value, 1),  # It allows for its share already.
        (whole, _WHOLE_SHARE),
        (_scan_p_value(coarse, contrast), _SCAN_SHARE),
        (len(first) * min(p for _, p in first), _HALVES_SHARE),
    )
    regions, throughout = {}, False
    if p_value < LEVEL:
        proposed = first + [_propose(full, contrast, *pair) for pair in pairs[2:]]
        best = max((region for region, _ in proposed if region), key=full.merit, default=())
        throughout = whole < LEVEL and _reaches_beyond(best, full, contrast)
        if throughout:
            full = search(_SEARCH_PARTS, levels_only=True)
            proposed = [_propose(full, contrast, *pair) for pair in pairs]
        regions = _regions(full, contrast, pairs, proposed)
    missed = _detectable(contrast, len(coarse.candidates.conditions))
    return Measurement(p_value, _size(contrast, rows.values, regions), missed), regions, throughout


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
    change = np.linalg.lstsq(left.T * test.weight @ left, test.table_residuals @ left, 1e-3)[0]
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
    measured = test.clusters.variance(residuals * test.table_residuals[:, None])
    error = np.sqrt(np.max([test.weight @ np.square(residuals), measured])) / test.weight.sum()
    worst = error * np.sqrt(test.inflation / (REGION_SHARE * (1 - REGION_SHARE)))
    missed = detectable(worst, max(tests, 1) / _SCAN_SHARE, contrast.directions.shape[1])
    return missed if residuals.shape[1] == 1 else min(missed, 1.0)
