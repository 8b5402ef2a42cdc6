"""Classes and numbers behind one interface, as in a generalised linear model.

Models answer with *scores* of shape (rows, width): a logit for each class, or one standardised
number, which for skewed amounts is the logarithm of the mean. *Evidence* is a score less that of
a model that ignores the columns, so it is 0 where a model knows nothing. For classes it is the
log-likelihood ratio, Good's "weight of evidence".
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import special, stats

from tasksim._base import Array, Floats, Integers
from tasksim._columns import all_classes, matching_classes, winsorised
from tasksim._tasks import Task

#: Added to each probability or relative amount, so that no model's logarithm is infinite.
_SMOOTHING = 0.02
#: The least share of an outcome's variance that is taken for noise.
_LEAST_NOISE = 1e-3
#: Outcomes that are never negative are amounts, with a log link, above this skewness.
_SKEWED = 0.5
#: A source is in other units if its spread, or its level in spreads, is off by more than this.
_OTHER_UNITS = 2.0
#: The score of a class that nothing can predict.
IMPOSSIBLE = -50.0


@dataclass(frozen=True, eq=False)
class ClassSummary:
    """What a fitted model remembers of its classes: their names and how many rows each had."""

    names: Array
    sizes: Integers

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def base(self) -> Floats:
        """The classes' shares."""
        return np.asarray(self.sizes / max(self.sizes.sum(), 1))

    def link(self, shares: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(shares, np.exp(IMPOSSIBLE))))

    def evidence(self, probabilities: Floats) -> Floats:
        """Convert a fitted model's probabilities of the classes that have rows."""
        present = self.sizes > 0
        ratios = probabilities / self.sizes[present]
        ratios /= np.maximum(ratios.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        logs = np.log(ratios + _SMOOTHING / present.sum())
        evidence = np.zeros((len(logs), self.width), dtype=np.float32)
        evidence[:, present] = logs - logs.mean(axis=1, keepdims=True)
        return evidence

    def outputs(self, evidence: Floats) -> Floats:
        """Return the evidence as probabilities, were all classes equally common."""
        return np.asarray(special.softmax(evidence, axis=1))


@dataclass(frozen=True)
class Scale:
    """How an outcome is standardised: y = (value − centre) / unit.

    ``amounts`` have a log link, a centre of 0 and their mean as the unit. No prediction is below
    ``floor``.
    """

    centre: float = 0.0
    unit: float = 1.0
    amounts: bool = False
    floor: float = -np.inf

    @classmethod
    def of(cls, values: Floats, amounts: bool) -> Scale:
        floor = 0.0 if values.min() >= 0 else -np.inf
        amounts = amounts and floor == 0
        capped = _capped(values, amounts)
        if amounts:
            return cls(0.0, float(capped.mean()) or 1.0, True, floor)
        return cls(float(capped.mean()), float(capped.std()) or 1.0, False, floor)

    def suits(self, other: Scale) -> bool:
        """Return whether both outcomes seem to be in the same units."""
        return (
            self.amounts == other.amounts
            and 1 / _OTHER_UNITS < other.unit / self.unit < _OTHER_UNITS
            and abs(other.centre - self.centre) < _OTHER_UNITS * self.unit
        )


@dataclass(frozen=True)
class NumberSummary:
    """What a fitted model remembers of its outcome: the mean and range of y, and its scale."""

    mean: float
    low: float
    high: float
    scale: Scale
    width = 1

    @property
    def base(self) -> Floats:
        return np.array([self.mean])

    def link(self, means: Floats) -> Floats:
        return np.log(np.maximum(means, 0) + _SMOOTHING) if self.scale.amounts else means

    def evidence(self, predictions: Floats) -> Floats:
        """Convert a fitted model's predictions, held near the range that it learned from."""
        margin = 0 if self.scale.amounts else (self.high - self.low) / 2  # a log link overshoots
        held = np.clip(predictions.ravel(), self.low - margin, self.high + margin)
        return np.asarray(self.link(held[:, None]) - self.link(self.base), dtype=np.float32)

    def outputs(self, evidence: Floats) -> Floats:
        return evidence

    def means(self, scores: Floats) -> Floats:
        """Return the expected y of each row."""
        column = scores[:, 0].astype(float)
        return np.exp(column) if self.scale.amounts else column

    def predictions(self, scores: Floats) -> Floats:
        """Return scores in the outcome's own units."""
        scale = self.scale
        return np.asarray(np.maximum(scale.centre + scale.unit * self.means(scores), scale.floor))


@dataclass(frozen=True, eq=False)
class Classes:
    """Each row's position in ``names``. Some names may have no row."""

    names: Array
    codes: Integers

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> Classes:
        return replace(self, codes=self.codes[rows])

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def y(self) -> Array:
        """What a scikit-learn model is fitted to."""
        return self.codes

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.codes, minlength=self.width)

    @property
    def summary(self) -> ClassSummary:
        return ClassSummary(self.names, self.sizes)

    @property
    def spread(self) -> float:
        """The size of a usual difference between scores."""
        return 1.0

    def dispersion(self, scores: Floats) -> float:
        return 1.0

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """Return the negative log-likelihood and its gradient in the scores."""
        shifted = scores - scores.max(axis=1, keepdims=True)
        gradient, truth = np.exp(shifted), (np.arange(len(self)), self.codes)
        totals = gradient.sum(axis=1, keepdims=True)
        gradient /= totals
        gradient[truth] -= 1
        return float(np.log(totals).sum() - shifted[truth].sum()), gradient

    def skill(self, evidence: Floats) -> float:
        """Return how well evidence follows the outcome: its permutation z-score over √rows."""
        if not len(self):
            return 0.0
        outputs = self.summary.outputs(evidence.astype(float))
        outputs -= outputs.mean(axis=0)
        shares = self.sizes / len(self)
        variance = float(np.mean(outputs**2 @ shares - (outputs @ shares) ** 2))
        return _ratio(outputs[np.arange(len(self)), self.codes].mean(), variance)

    def losses(self, scores: Floats) -> Floats:
        """Return whether each row is classed wrongly."""
        return np.asarray(scores.argmax(axis=1) != self.codes, dtype=float)

    def error(self, mean_loss: float) -> float:
        return mean_loss

    def quality(self, scores: Floats) -> float:
        """Return the area under the ROC curve, averaged over the classes against the rest."""
        ranks = stats.rankdata(special.log_softmax(scores, axis=1).round(9), axis=0)
        sizes, judged = self.sizes, self.sizes > 0
        sums = np.bincount(self.codes, ranks[np.arange(len(self)), self.codes], self.width)
        wins = sums - sizes * (sizes + 1) / 2
        return float(np.mean(wins[judged] / np.maximum(sizes * (len(self) - sizes), 1)[judged]))


@dataclass(frozen=True, eq=False)
class Numbers:
    """``y`` is standardised and has its extreme values capped; ``values`` are as given."""

    y: Floats
    values: Floats
    scale: Scale
    width = 1

    @classmethod
    def of(cls, values: Floats, scale: Scale) -> Numbers:
        return cls((_capped(values, scale.amounts) - scale.centre) / scale.unit, values, scale)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array) -> Numbers:
        return replace(self, y=self.y[rows], values=self.values[rows])

    @property
    def summary(self) -> NumberSummary:
        y = self.y if len(self) else np.full(1, float(self.scale.amounts))
        return NumberSummary(y.mean(), y.min(), y.max(), self.scale)

    @property
    def spread(self) -> float:
        return float(self.y.std()) or 1.0

    def dispersion(self, scores: Floats) -> float:
        """Return the residual variance or, for amounts, its ratio to the mean."""
        means = self.summary.means(scores)
        if self.scale.amounts:
            means *= (self.y.mean() or 1) / means.mean()
        variance = np.var(self.y - means) / (means.mean() if self.scale.amounts else 1)
        return max(float(variance), _LEAST_NOISE * self.spread**2)

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """Return the normal or Poisson negative log-likelihood and its gradient in the scores."""
        means = self.summary.means(scores)
        residuals = means - self.y
        terms = means - self.y * scores[:, 0] if self.scale.amounts else residuals**2 / 2
        return float(terms.sum()), residuals[:, None]

    def skill(self, evidence: Floats) -> float:
        """Return the correlation of the evidence with the outcome."""
        if not len(self):
            return 0.0
        outputs = evidence[:, 0] - evidence[:, 0].mean(dtype=float)
        return _ratio(np.mean(outputs * self.y), outputs.var() * self.y.var())

    def losses(self, scores: Floats) -> Floats:
        """Return each row's squared error, in the outcome's own units."""
        return (self.summary.predictions(scores) - self.values) ** 2

    def error(self, mean_loss: float) -> float:
        return float(np.sqrt(max(mean_loss, 0)))

    def quality(self, scores: Floats) -> float:
        """Return R², the share of the variance that the scores explain."""
        variance = self.values.var()
        return float(1 - self.losses(scores).mean() / variance) if variance else 0.0


Outcome: TypeAlias = Classes | Numbers
Summary: TypeAlias = ClassSummary | NumberSummary


def are_amounts(outcomes: Sequence[Floats]) -> bool:
    """Return whether the outcomes that are never negative are skewed, on average over rows."""
    capped = [winsorised(values) for values in outcomes if values.min() >= 0]
    cubes = [((y - y.mean()) / y.std()) ** 3 for y in capped if np.ptp(y)]
    return bool(cubes) and bool(np.concatenate(cubes).mean() > _SKEWED)


def outcome_of(task: Task, scale: Scale) -> Outcome:
    """Return a labelled task's outcome. Numbers take ``scale`` unless they are in other units."""
    if task.outcome == "class":
        return Classes(task.classes, task.codes)
    own = Scale.of(task.y, scale.amounts)
    return Numbers.of(task.y, scale if scale.suits(own) else own)


def joined(outcomes: Sequence[Outcome]) -> Outcome:
    """Lay outcomes of one kind end to end: classes by name, and numbers as standardised."""
    if isinstance(outcomes[0], Numbers):
        y = np.concatenate([outcome.y for outcome in outcomes])
        return Numbers(y, y, Scale(amounts=outcomes[0].scale.amounts))
    classes = [outcome for outcome in outcomes if isinstance(outcome, Classes)]
    names = np.array(all_classes(each.names.tolist() for each in classes), dtype=object)
    codes = [matching_classes(each.names.tolist(), names)[each.codes] for each in classes]
    return Classes(names, np.concatenate(codes))


def columns_by_name(wanted: Summary, given: Summary) -> Integers:
    """Return the column of ``given``'s evidence for each of ``wanted``'s, or -1 if it has none."""
    if isinstance(wanted, ClassSummary) and isinstance(given, ClassSummary):
        return matching_classes(wanted.names.tolist(), given.names.tolist())
    if isinstance(wanted, NumberSummary) and isinstance(given, NumberSummary):
        return np.array([0 if wanted.scale.amounts == given.scale.amounts else -1])
    return np.full(wanted.width, -1)


def take_columns(evidence: Floats, columns: Integers) -> Floats:
    """Rearrange evidence by :func:`columns_by_name`. A class with no column gets none."""
    taken = evidence[:, columns]
    taken[:, columns < 0] = 0
    return taken


def _capped(values: Floats, amounts: bool) -> Floats:
    """Cap extreme values. Amounts have long tails by nature, so their roots are judged."""
    return winsorised(np.sqrt(values)) ** 2 if amounts else winsorised(values)


def _ratio(covariance: float, variance: float) -> float:
    return float(covariance / np.sqrt(variance)) if variance > 1e-12 else 0.0
