"""Nested cross-validation of the target alone and with a source.

The blend that judges a fold is weighed on evidence from which that fold is wholly absent.
The fit without folds i and j serves the inner loops of both, so 15 fits do the work of 25.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from tasksim._encoding.copies import identities
from tasksim._encoding.encoder import Encoder
from tasksim._task import Task
from tasksim._utils.folds import FOLDS, REPEATS, Holdout, is_imbalanced
from tasksim._utils.types import Booleans, Floats, Integers
from tasksim.transfer._blend import Blend
from tasksim.transfer._source import Lender
from tasksim.transfer._strategies import BORROWED, OWN, Borrowed, Own

#: Larger targets are steady enough with one round of folds, and with fewer trees.
_REPEAT_UP_TO = 300
_FULL_EFFORT_UP_TO = 2_000
_INNER_EFFORT = 0.4


@dataclass(frozen=True)
class Split:
    """The folds, of one repeat, that a fit leaves out."""

    repeat: int
    folds: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Target:
    """A target, encoded on its own, and how it is cross-validated."""

    encoder: Encoder
    X: Floats
    holdout: Holdout
    balanced: bool
    seed: int
    repeats: int
    #: The rows that may be learned from. A learning curve allows only some.
    trainable: Booleans

    @classmethod
    def of(cls, task: Task, balanced: bool | None, seed: int) -> Target:
        encoder = Encoder([task])
        X = encoder.transform(task.X)
        return cls(
            encoder,
            X.astype(np.float32),
            Holdout.plan(task.codes, identities(X, encoder), seed),
            is_imbalanced(task.codes) if balanced is None else balanced,
            seed,
            REPEATS if len(X) <= _REPEAT_UP_TO else 1,
            np.ones(len(X), dtype=bool),
        )

    def splits(self) -> list[Split]:
        """Return the outer and inner splits of every repeat."""
        left_out = [folds for size in (1, 2) for folds in combinations(range(FOLDS), size)]
        return [Split(repeat, folds) for repeat in range(self.repeats) for folds in left_out]

    def held(self, split: Split) -> Booleans:
        return np.isin(self.holdout.folds[split.repeat], split.folds)


def held_out_evidence(split: Split, target: Target, source: Lender | None = None) -> Floats:
    """Fit the target's own strategies, or else a source's, and apply them to the rows left out."""
    held = target.held(split)
    train, n_classes = target.trainable & ~held, target.holdout.n_classes
    if not train.any() or not held.any():
        shape = (held.sum(), n_classes, len(OWN if source is None else BORROWED))
        return np.zeros(shape, dtype=np.float32)
    effort = max(0.4, min(1.0, (_FULL_EFFORT_UP_TO / train.sum()) ** 0.5))
    effort *= _INNER_EFFORT if len(split.folds) > 1 else 1
    random = np.random.RandomState([target.seed, source is None, split.repeat, *split.folds])
    X, codes = target.X[train], target.holdout.codes[train]
    if source is None:
        return Own(X, codes, n_classes, effort, random).evidence(target.X[held])
    view = source.view_without(held)
    fitted = Borrowed(X, view[train], codes, source.pool, effort, random)
    return fitted.evidence(target.X[held], view[held])


@dataclass(frozen=True, eq=False)
class Losses:
    """Each target row's held-out loss, averaged over the repeats.

    ``smooth`` also counts how narrowly a row was classed. With few rows, it ranks sources far
    more steadily than ``wrong``, into which it turns as rows are added.
    """

    wrong: Floats
    smooth: Floats


def nested_losses(target: Target, *parts: Sequence[Floats]) -> Losses:
    """Blend and judge. Each of ``parts`` holds one array of evidence for each split."""
    evidence = dict(zip(target.splits(), zip(*parts, strict=True), strict=True))
    codes = target.holdout.codes
    logits = np.zeros((target.repeats, len(codes), target.holdout.n_classes))
    for repeat, folds in enumerate(target.holdout.folds[: target.repeats]):
        for fold in np.unique(folds).tolist():
            inner, labels = [], []
            for other in sorted(set(range(FOLDS)) - {fold}):
                split = Split(repeat, (min(fold, other), max(fold, other)))
                rows = (folds == other) & target.trainable & target.holdout.scored
                inner.append(np.concatenate(evidence[split], axis=-1)[rows[target.held(split)]])
                labels.append(codes[rows])
            blend = Blend.fit(np.concatenate(inner), np.concatenate(labels), target.balanced)
            outer = np.concatenate(evidence[Split(repeat, (fold,))], axis=-1)
            logits[repeat, folds == fold] = blend.logits(outer)
    return _losses(logits, codes)


def _losses(logits: Floats, codes: Integers) -> Losses:
    truth = codes[:, None] == np.arange(logits.shape[-1])
    margins = logits[:, truth] - np.where(truth, -np.inf, logits).max(axis=-1)
    # Margins are measured against the model's usual lead, so that boldness alone earns nothing.
    lead = np.diff(np.sort(logits, axis=-1)[..., -2:]).mean()
    width = max(lead, 1e-9) * min(0.5, 4 / len(codes) ** 0.5)
    wrong = logits.argmax(axis=-1) != codes
    return Losses(wrong.mean(axis=0), special.expit(-margins / width).mean(axis=0))
