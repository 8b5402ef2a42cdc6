"""What a distribution is made of: weighted parts, each carrying a share of every class."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from tasksim._base import Array, Floats, Integers
from tasksim.distributions._checks import Label
from tasksim.distributions._geometry import OptimalPartition, Slivers

#: Class weights that differ by less than this share of the greater are equal.
EQUAL = 1e-12


@dataclass(frozen=True, eq=False)
class JointModel(ABC):
    """A joint distribution of points and labels.

    ``weights[part, class]`` times the part's size is proportional to their joint probability,
    so merging classes, priors and label noise are all products of ``weights`` with a matrix.
    """

    classes: Array
    weights: Floats

    @cached_property
    def joint(self) -> Floats:
        """The probability of each part and class."""
        mass = self.weights * self.sizes[:, None]
        return np.asarray(mass / mass.sum())

    @property
    @abstractmethod
    def sizes(self) -> Floats:
        """What each part's weights are multiplied by."""

    @property
    @abstractmethod
    def partition(self) -> OptimalPartition:
        """The optimal partition."""

    @property
    @abstractmethod
    def ambiguous(self) -> bool:
        """Whether several classes may be the most probable throughout some region."""

    @property
    @abstractmethod
    def support(self) -> shapely.Geometry | None:
        """Where the mass lies; None for the whole plane."""

    @property
    @abstractmethod
    def extent(self) -> Array:
        """Shapes that a picture should hold."""

    @property
    @abstractmethod
    def slivers(self) -> Slivers:
        """The strips whose mass may have the wrong Bayes label, since curves are straightened."""

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        """Draw points, and the positions of their labels in ``classes``."""

    @abstractmethod
    def split(self, cells: Array) -> tuple[Integers, Integers, Floats]:
        """Cut the mass along ``cells``: return each fragment's cell, Bayes label and mass."""

    @abstractmethod
    def density_along(self, slivers: Slivers) -> Floats:
        """Return the marginal density beside each sliver."""

    def permute_classes(self, labels: tuple[Label, ...]) -> Self:
        """Give class i the label ``labels[i]``. Classes that get one label become one."""
        classes, codes = np.unique(labels, return_inverse=True)
        weights = np.zeros((len(classes), len(self.weights)))
        np.add.at(weights, codes, self.weights.T)
        return replace(self, classes=classes, weights=weights.T)

    def merge_classes(self, *groups: tuple[Label, ...]) -> Self:
        merged = {label: group[0] for group in groups for label in group}
        return self.permute_classes(tuple(merged.get(c, c) for c in self.classes.tolist()))

    def with_priors(self, priors: tuple[float, ...]) -> Self:
        present = self.joint.sum(axis=0)
        weights = self.weights * np.array(priors) / np.where(present > 0, present, 1.0)
        floor = np.where(weights > 0, 1e-100, 0)  # no positive weight may underflow to zero
        return replace(self, weights=np.maximum(weights / weights.max(), floor))

    def with_label_noise(self, rate: float) -> Self:
        if len(self.classes) == 1:
            return self
        others = self.weights.sum(axis=1, keepdims=True) - self.weights
        weights = (1 - rate) * self.weights + rate / (len(self.classes) - 1) * others
        return replace(self, weights=weights)


def choose(weights: Floats, parts: Integers, uniform: Floats) -> Integers:
    """Pick a class for each of ``parts`` in proportion to its weights, given a number in [0, 1)."""
    used, rows = np.unique(parts, return_inverse=True)
    cumulative = weights[used].cumsum(axis=1)
    # Row i is laid over [2i, 2i + 1], so that one search serves all rows.
    steps = cumulative / cumulative[:, -1:] + 2 * np.arange(len(used))[:, None]
    found = np.searchsorted(steps.ravel(), 2 * rows + uniform.clip(1e-9, 1 - 1e-9))
    return np.asarray(found - rows * weights.shape[1])


def one_hot(labels: Array, weights: Floats | float = 1) -> tuple[Array, Array]:
    """Return the classes and the weights of parts that have one label each."""
    classes, codes = np.unique(labels, return_inverse=True)
    # With a class for every part the table is large, so plain ones are kept in a byte each.
    table = np.zeros((len(codes), len(classes)), np.uint8 if isinstance(weights, int) else float)
    table[np.arange(len(codes)), codes] = weights
    return classes, table
