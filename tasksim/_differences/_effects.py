"""Which columns have another effect in the target, and whether that is the simplest account.

Changed columns enter the additive model one at a time, the best supported first, while one is
significant. Every column is then tested given the others that entered, so a column that merely
goes with a changed one is cleared.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import special

from tasksim._base import Booleans, Floats
from tasksim._columns import from_days
from tasksim._differences._additive import AdditiveModel, ColumnBasis, Fit
from tasksim._differences._conditions import Region, inside
from tasksim._differences._outcomes import Outcomes
from tasksim._differences._rows import PooledRows
from tasksim._differences._score_tests import LEVEL

#: The effects' share of the level at which the rule is tested.
EFFECTS_SHARE = 0.5
#: Time grows with the square of the terms modelled, and in proportion to the others.
_MOST_TERMS = 250
_MOST_COLUMNS = 40
_MOST_WATCHED = 5
_MOST_CHANGED = 6
#: Akaike's price of a parameter, in deviance.
_PARAMETER = 2.0
#: One account is clearly better than another by this much deviance: two standard errors.
_CLEARLY = 4.0
#: A change of the whole rule must beat changed effects by about three.
_WIDELY = 9.0
#: A region's condition is chosen among about this many independent cuts of each column.
_CUTS = 5
#: The normal quantile of a 90% interval.
_INTERVAL = 1.645
#: A curve is clearly not flat, or two noises are clearly unequal, at so many standard errors.
_CLEAR_Z = 2.5
#: An unclear effect counts as none if it is less than this share of the other table's.
_SLIGHT = 0.3
#: Two curves have one shape, or opposite shapes, if their correlation is beyond this.
_ONE_SHAPE = 0.7

Kind: TypeAlias = Literal["reversed", "stronger", "weaker", "new", "gone", "reshaped"]
Account: TypeAlias = Literal["effects", "effect or swap", "swap", "factor", "regions", "throughout"]


@dataclass(frozen=True, eq=False)
class Effect:
    """One column's effect in both tables.

    Attributes
    ----------
    watched : int
        The class whose log odds are described; 0 for a numeric outcome.
    suspected : bool
        Whether this effect has changed, or else that of one of its ``rivals``, which would
        explain the same rows about as well.
    curves : DataFrame
        For each value of the column, the mean outcome of each table if all its rows had that
        value, with a 90% band.
    ends : list of int
        Two rows of ``curves``. ``target`` and ``source`` are the effects of going from the first
        to the second, and ``margin`` is half the 90% interval of their difference.
    ratio : float
        The target's curve over the source's.
    """

    column: str
    watched: int
    p_value: float
    suspected: bool
    rivals: tuple[str, ...]
    curves: pd.DataFrame
    ends: list[int]
    target: float
    source: float
    margin: float
    kind: Kind
    ratio: float

    @property
    def differs(self) -> bool:
        return self.suspected and not self.rivals


@dataclass(frozen=True)
class _ColumnTest:
    """The test of one column. ``gain`` is its chi-squared statistic less what it must pay."""

    gain: float
    p_value: float
    watched: int


@dataclass(eq=False)
class EffectSearch:
    """One additive model for each watched class, and the columns that have changed in them.

    ``Y`` has all the classes, or the number. ``units`` turn a model's outcome back into the
    target's and the source's own. ``tested`` counts the columns that vary.
    """

    rows: PooledRows
    Y: Floats
    models: dict[int, AdditiveModel]
    tested: int
    units: tuple[float, float] = (1.0, 1.0)
    changed: list[str] = field(default_factory=list)
    _tests: dict[tuple[str, ...], dict[str, _ColumnTest]] = field(default_factory=dict)

    @classmethod
    def run(
        cls, rows: PooledRows, usable: Booleans, weights: Floats, outcomes: Outcomes
    ) -> EffectSearch | None:
        """Find the changed columns among the ``usable`` features; None if none of them varies."""
        Y, numeric = outcomes.Y, outcomes.numbers is not None
        watched = [0] if numeric else _watched(outcomes, weights, rows.in_target)
        bases, tested = _bases(rows, usable, weights, Y[:, watched])
        if not bases:
            return None
        # Scaled to sum to the effective number of rows (Kish, 1965).
        weights = weights * weights.sum() / (weights @ weights)
        models = {
            k: AdditiveModel(bases, Y[:, k], numeric, rows.in_target, weights, rows.clusters)
            for k in watched
        }
        search = cls(rows, Y, models, tested)
        return search._select_with_scale() if numeric else search._select()

    def _select_with_scale(self) -> EffectSearch:
        """Search a number as it is, or in another unit if its noise says so and that is simpler."""
        plain = self._rescaled(1.0)._select()
        if not plain.changed:
            return plain
        target, source = (self.Y[table].std() or 1.0 for table in self.rows.tables)
        model = self._rescaled(target / source).models[0]
        squares = model.fit(self.columns).residuals ** 2 + 1e-12
        ours, theirs = (np.average(squares, weights=model.weights * t) for t in self.rows.tables)
        noise = float(target / source * np.sqrt(ours / theirs))
        # The logarithm of that ratio has a standard error of about √(2 / rows).
        if abs(np.log(noise)) < _CLEAR_Z * np.sqrt(2 / model.weights.sum()):
            return plain
        rough = self._rescaled(noise)
        steepness = noise * rough.models[0].fit_regions([self.rows.in_target])[1]
        searches = [plain, rough._select()]
        if steepness > 0 and abs(np.log(steepness / noise)) < abs(np.log(noise)):
            searches.insert(1, self._rescaled(steepness)._select())
        return min(searches, key=lambda search: len(search.changed))

    def _rescaled(self, factor: float) -> EffectSearch:
        """Return the search of a standardised number, the target's divided by ``factor``."""
        y, in_target = self.Y[:, 0], self.rows.in_target
        y = np.where(in_target, (y - y[in_target].mean()) / factor, y - y[~in_target].mean())
        unit = float(y.std()) or 1.0
        models = {0: replace(self.models[0], y=y / unit)}
        return EffectSearch(self.rows, self.Y, models, self.tested, (unit * factor, unit))

    def _test_columns(self, changed: Sequence[str]) -> dict[str, _ColumnTest]:
        """Test each further column, allowing for the columns, classes and shapes tried."""
        key = tuple(changed)
        if key not in self._tests:
            self._tests[key] = {}
            fits = {k: model.fit(changed) for k, model in self.models.items()}
            for column in (name for name in self.columns if name not in changed):
                tests = [
                    (statistic - _PARAMETER * freedom, special.chdtrc(freedom, statistic), k)
                    for k, fit in fits.items()
                    for statistic, freedom in fit.test_change(column)
                ]
                gain, _, watched = max(tests)
                share = self._shares[column]
                gain += 2 * np.log(share)
                p_value = min(p for _, p, _ in tests) * len(tests) / (share * EFFECTS_SHARE)
                self._tests[key][column] = _ColumnTest(gain, min(float(p_value), 1.0), watched)
        return self._tests[key]

    @cached_property
    def _shares(self) -> dict[str, float]:
        """Each column's share of the level: half is even, and half goes by its pooled effect.

        A strong effect has more room to change, and under no change it is independent of its test.
        """
        fits = [model.pooled for model in self.models.values()]
        strengths = {
            column: sum(fit.strength(column) for fit in fits) + 1e-12 for column in self.columns
        }
        total = sum(strengths.values()) * self.tested / len(strengths)
        return {name: (1 / self.tested + own / total) / 2 for name, own in strengths.items()}

    @property
    def columns(self) -> list[str]:
        """The columns that are modelled."""
        return list(next(iter(self.models.values())).bases)

    def _select(self) -> EffectSearch:
        while len(self.changed) < _MOST_CHANGED:
            found = self._test_columns(self.changed)
            significant = [column for column in found if found[column].p_value < LEVEL]
            if not significant:
                break
            self.changed.append(max(significant, key=lambda column: found[column].gain))
        # A column may have stood in for two that entered later.
        for column in list(self.changed):
            if self._test_columns(self._others(column))[column].p_value >= LEVEL:
                self.changed.remove(column)
        return self

    def _others(self, column: str) -> list[str]:
        return [other for other in self.changed if other != column]

    def _rivals(self, column: str) -> tuple[str, ...]:
        """Return the columns that gain nearly as much, and lose most of it to this one."""
        before, after = self._test_columns(self._others(column)), self._test_columns(self.changed)
        least = before[column].gain - _CLEARLY
        near = [other for other in after if before[other].gain > max(least, 2 * after[other].gain)]
        return tuple(sorted(near, key=lambda other: -before[other].gain))

    def effects(self) -> list[Effect]:
        """Describe every column: the changed ones, their rivals, and the rest by their gain."""
        rivals = {column: self._rivals(column) for column in self.changed}
        stands_for = {rival: column for column in self.changed for rival in rivals[column]}
        found = []
        for column in self.columns:
            others = self._others(stands_for.get(column, column))
            test = self._test_columns(others)[column]
            fit = self.models[test.watched].fit([*others, column])
            own = (stands_for[column],) if column in stands_for else rivals.get(column, ())
            rank = column in self.changed, bool(own), test.gain
            found.append((rank, self._describe(column, fit, test, own)))
        return [effect for _, effect in sorted(found, key=lambda entry: entry[0], reverse=True)]

    def _describe(
        self, column: str, fit: Fit, test: _ColumnTest, rivals: tuple[str, ...]
    ) -> Effect:
        """Read a column's effect from a fit whose last coefficients are its change."""
        basis, place = fit.model.bases[column], fit.model.places[column]
        # Each of these turns the coefficients into a curve: (points, coefficients).
        width = basis.terms.shape[1]
        shared, change = np.zeros((2, len(basis.points), len(fit.coefficients)))
        shared[:, place], change[:, -width:] = basis.at_points, basis.at_points
        sides = shared + change / 2, shared - change / 2
        values = [side @ fit.coefficients for side in sides]

        curves: dict[str, Floats] = {}
        for k, name in enumerate(("target", "source")):
            own = fit.coefficients[place] + (0.5 - k) * fit.coefficients[-width:]
            with_level = sides[k].copy()
            with_level[:, :2] = fit.model.levels[self.rows.tables[k].argmax()]
            margin = _INTERVAL * fit.errors(with_level)
            bands = np.array([values[k], values[k] - margin, values[k] + margin])
            means = self._mean_outcome(fit, test.watched, k, basis.terms @ own, bands)
            curves.update(zip((name, f"{name}_low", f"{name}_high"), means, strict=True))
        suspected = column in self.changed or bool(rivals) or test.p_value < LEVEL
        first, last = _ends(fit, basis, change if suspected else shared)
        steps = [self.units[1] * (side[last] - side[first]) for side in sides]
        points = basis.points
        if basis.feature is not None and basis.feature.kind == "date":
            points = from_days(points + basis.feature.first_day).to_numpy()
        return Effect(
            column,
            test.watched,
            test.p_value,
            suspected,
            rivals,
            pd.DataFrame(curves, index=pd.Index(points, name=column)),
            [first, last],
            float(steps[0] @ fit.coefficients),
            float(steps[1] @ fit.coefficients),
            float(_INTERVAL * fit.errors((steps[0] - steps[1])[None])[0]),
            *_kind(values, [fit.errors(side) for side in sides]),
        )

    def _mean_outcome(
        self, fit: Fit, watched: int, side: int, own: Floats, curve: Floats
    ) -> Floats:
        """Return one table's partial dependence: its mean outcome with ``curve`` for ``own``."""
        table, y = self.rows.tables[side], self.Y[:, watched]
        table = table & (fit.model.weights > 0)
        if fit.model.numeric:
            return np.asarray(y[table].mean() + self.units[side] * (curve - own[table].mean()))
        # The weights gave both tables one share of the class; this puts the table's own back.
        shares = y[table].mean(), np.average(y[table], weights=fit.model.weights[table])
        actual, weighted = special.logit(np.clip(shares, 1e-6, 1 - 1e-6))
        rest = (fit.design @ fit.coefficients - own)[table] + actual - weighted
        return np.asarray(special.expit(np.add.outer(rest, curve)).mean(axis=0))

    def simplest_account(
        self, regions: Sequence[Region], unswapped: Floats | None
    ) -> tuple[Account, float]:
        """Weigh the changed effects against a swap, one factor on the whole rule, and regions.

        Each account costs its deviance, its parameters, and 2·log(choices) for each column or
        condition that it names. ``unswapped`` is ``Y`` with a suspected swap of labels undone.
        Return the account, and the factor on the whole rule.
        """
        rows, models = self.rows, self.models
        named = 2 * np.log(self.tested)
        effects = _cost(model.fit(self.changed) for model in models.values())
        effects += named * (len(self.changed) - 1)
        if unswapped is not None:
            swap = _cost(replace(model, y=unswapped[:, k]).fit() for k, model in models.items())
            # Where only one column matters, its reversal and a swap are the same thing.
            if len(self.changed) == 1 and -_WIDELY < swap - effects < _CLEARLY:
                return "effect or swap", -1.0
            if swap < effects + _CLEARLY:
                return "swap", -1.0
        whole = [model.fit_regions([rows.in_target]) for model in models.values()]
        # A factor can imitate a change in the strongest effect, and a region one in its column.
        costs: dict[Account, float] = {
            "effects": effects,
            "factor": _cost(fit for fit, _ in whole) + _PARAMETER * len(models) + _WIDELY,
        }
        if regions:
            masks = [inside(region, rows.values) & rows.in_target for region in regions]
            costs["regions"] = (
                _cost(model.fit_regions(masks)[0] for model in models.values())
                + _PARAMETER * len(models)
                + (named + 2 * np.log(_CUTS)) * sum(map(len, regions))
                - named
                + _CLEARLY
            )
        account, factor = min(costs, key=costs.__getitem__), np.mean([each for _, each in whole])
        if account == "factor" and factor < 0 and unswapped is not None:
            account = "swap"
        return account, float(factor)


def _cost(fits: Iterable[Fit]) -> float:
    """Return Akaike's criterion. A coefficient counts as far as the data outweigh its prior."""
    costs = [fit.deviance + _PARAMETER * np.sum(1 - fit.covariance.diagonal()) for fit in fits]
    return float(np.sum(costs))


def _watched(outcomes: Outcomes, weights: Floats, in_target: Booleans) -> list[int]:
    """Return one of two classes, or else the commonest few, with any that seem swapped first."""
    sizes = weights @ outcomes.Y
    present = np.flatnonzero(sizes)
    if len(present) == 2:
        return [int(present[1]) if len(sizes) > 2 else outcomes.telling_class(np.arange(2.0))]
    unswapped = outcomes.unswapped(in_target)
    kept = np.zeros(len(sizes)) if unswapped is None else (unswapped == outcomes.Y).all(axis=0)
    return sorted(present.tolist(), key=lambda k: (kept[k], -sizes[k]))[:_MOST_WATCHED]


def _bases(
    rows: PooledRows, usable: Booleans, weights: Floats, Y: Floats
) -> tuple[dict[str, ColumnBasis], int]:
    """Expand the columns that go most with the outcome in either table, and count all that vary."""
    features, bases = rows.encoder.features, {}
    for column, positions in rows.positions.items():
        if usable[positions[0]] and features[positions[0]].kind != "text":
            basis = ColumnBasis.of(
                rows.values[:, positions], [features[k] for k in positions], weights
            )
            if basis is not None:
                bases[column] = basis

    def association(column: str) -> float:
        terms = bases[column].terms * weights[:, None]
        scores = [terms[t].T @ (Y[t] - Y[t].mean(axis=0)) for t in rows.tables]
        return float(np.square(scores).sum() / np.square(terms).sum())

    ranked = sorted(bases, key=association, reverse=True)[:_MOST_COLUMNS]
    terms = np.cumsum([bases[column].terms.shape[1] for column in ranked])
    kept = ranked[: int(np.sum(terms <= _MOST_TERMS))]
    return {column: basis for column, basis in bases.items() if column in kept}, len(bases)


def _ends(fit: Fit, basis: ColumnBasis, curve: Floats) -> tuple[int, int]:
    """Return the two points between which a curve differs most clearly.

    They are the ends of a number's range, unless the curve clearly turns between them.
    """
    values, covariance = curve @ fit.coefficients, curve @ fit.covariance @ curve.T
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    squares = np.triu(np.subtract.outer(values, values) ** 2 / (variances + 1e-12), 1)
    first, last = np.unravel_index(squares.argmax(), squares.shape)
    if first == last or (basis.feature and squares.max() < 2 * squares[0, -1] + _CLEARLY):
        return 0, len(values) - 1
    return int(first), int(last)


def _kind(values: Sequence[Floats], errors: Sequence[Floats]) -> tuple[Kind, float]:
    """Say how the target's curve differs from the source's, and give the ratio of the two."""
    precision = 1 / (np.square(errors).sum(axis=0) + 1e-12)
    products = np.cov(values, aweights=precision, ddof=0) + 1e-18
    weak = int(products[1, 1] < products[0, 0])
    share = products[0, 1] / products[1 - weak, 1 - weak]
    correlation = products[0, 1] / np.sqrt(products[0, 0] * products[1, 1])
    ratio = float(1 / share if weak else share)
    flat = np.all(np.abs(values[weak]) < _CLEAR_Z * errors[weak])
    slight = products[weak, weak] < _SLIGHT**2 * products[1 - weak, 1 - weak]
    if (flat and share < _SLIGHT) or (slight and abs(correlation) < _ONE_SHAPE):
        return "new" if weak else "gone", ratio
    if correlation < -_ONE_SHAPE:
        return "reversed", ratio
    if flat or correlation > _ONE_SHAPE:
        return "stronger" if weak else "weaker", ratio
    return "reshaped", ratio
