"""What a distribution is made of: weighted parts, each carrying a share of every class."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from tasksim._base import Array, Floats, Integers
from tasksim.distributions._geometry import Partition, Slivers

#: Class weights that differ by less than this share of the greater are equal.
EQUAL = 1e-12


@dataclass(frozen=True, eq=False)
class Model(ABC):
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
    def partition(self) -> Partition:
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
        """The doubt in where the mass of each Bayes label lies."""

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
        """Draw points, and the positions of their labels in ``classes``."""

    @abstractmethod
    def split(self, cells: Array) -> tuple[Integers, Integers, Floats]:
        """Cut the mass along ``cells``: return each fragment's cell, Bayes label and mass."""

    @abstractmethod
    def density_along(self, slivers: Slivers) -> Floats:
        """Return the marginal density beside each sliver."""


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
