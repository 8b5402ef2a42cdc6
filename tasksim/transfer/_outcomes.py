"""The two kinds of outcome, behind one interface.

Models answer with *scores* of shape (rows, width): a logit for each class, or one standardised
number. *Evidence* is the part of a score that depends on the row, so it is 0 where a model knows
nothing. Everything else in this package works on these arrays, whatever the outcome.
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

#: Added to each probability, so that no single model can veto a class.
_SMOOTHING = 0.02
#: The least share of an outcome's variance that is taken for noise.
_LEAST_NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class ClassSummary:
    """What a fitted model remembers of its classes: their names and how many rows each had."""

    names: Array
    sizes: Integers

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def intercept(self) -> Floats:
        """The scores of a model that ignores the columns, with half a row added to each class."""
        return np.asarray(np.log((self.sizes + 0.5) / (self.sizes.sum() + 0.5 * self.width)))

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
class NumberSummary:
    """What a fitted model remembers of its outcome: its standardised range, and its units."""

    mean: float
    low: float
    high: float
    centre: float
    scale: float
    width = 1

    @property
    def intercept(self) -> Floats:
        return np.array([self.mean])

    def evidence(self, predictions: Floats) -> Floats:
        """Convert a fitted model's predictions, held near the range that it learned from."""
        margin = (self.high - self.low) / 2
        held = np.clip(predictions.ravel(), self.low - margin, self.high + margin)
        return np.asarray(held[:, None] - self.mean, dtype=np.float32)

    def outputs(self, evidence: Floats) -> Floats:
        return evidence

    def predictions(self, scores: Floats) -> Floats:
        """Return scores in the outcome's own units."""
        return np.asarray(self.centre + self.scale * scores[:, 0].astype(float))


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

    def noise(self, scores: Floats) -> float:
        return 1.0

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """Return the negative log-likelihood and its gradient in the scores."""
        shifted = scores - scores.max(axis=1, keepdims=True)
        gradient, truth = np.exp(shifted), (np.arange(len(self)), self.codes)
        totals = gradient.sum(axis=1, keepdims=True)
        gradient /= totals
        gradient[truth] -= 1
        return float(np.log(totals).sum() - shifted[truth].sum()), gradient

    def association(self, evidence: Floats) -> float:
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
    centre: float
    scale: float
    width = 1

    @classmethod
    def of(cls, values: Floats, reference: Floats | None = None) -> Numbers:
        """Standardise ``values`` by their own level and spread, or by those of ``reference``."""
        capped = winsorised(values if reference is None else reference)
        centre, scale = float(capped.mean()), float(capped.std()) or 1.0
        y = (np.clip(values, capped.min(), capped.max()) - centre) / scale
        return cls(y, values, centre, scale)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array) -> Numbers:
        return replace(self, y=self.y[rows], values=self.values[rows])

    @property
    def summary(self) -> NumberSummary:
        y = self.y if len(self) else np.zeros(1)
        return NumberSummary(y.mean(), y.min(), y.max(), self.centre, self.scale)

    def noise(self, scores: Floats) -> float:
        """Return the variance that the scores leave unexplained."""
        return max(float(np.var(self.y - scores[:, 0])), _LEAST_NOISE)

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        residuals = scores - self.y[:, None]
        return float(np.sum(residuals**2) / 2), residuals

    def association(self, evidence: Floats) -> float:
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


def outcome_of(task: Task) -> Outcome:
    """Return a labelled task's outcome."""
    return Numbers.of(task.y) if task.outcome == "number" else Classes(task.classes, task.codes)


def pooled_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    """Join outcomes of one kind: classes by name, and numbers each in its own standard units."""
    classes = [outcome for outcome in outcomes if isinstance(outcome, Classes)]
    if not classes:
        y = np.concatenate([outcome.y for outcome in outcomes])
        return Numbers(y, y, 0.0, 1.0)
    names = np.array(all_classes(each.names.tolist() for each in classes), dtype=object)
    codes = [matching_classes(each.names.tolist(), names)[each.codes] for each in classes]
    return Classes(names, np.concatenate(codes))


def columns_by_name(wanted: Summary, given: Summary) -> Integers:
    """Return the column of ``given``'s evidence for each of ``wanted``'s, or -1 if it has none."""
    if isinstance(wanted, ClassSummary) and isinstance(given, ClassSummary):
        return matching_classes(wanted.names.tolist(), given.names.tolist())
    return np.full(wanted.width, 0 if type(wanted) is type(given) else -1)


def take_columns(evidence: Floats, columns: Integers) -> Floats:
    """Rearrange evidence by :func:`columns_by_name`. A class with no column gets none."""
    taken = evidence[:, columns]
    taken[:, columns < 0] = 0
    return taken


def _ratio(covariance: float, variance: float) -> float:
    return float(covariance / np.sqrt(variance)) if variance > 1e-12 else 0.0
