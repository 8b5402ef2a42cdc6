"""Seeds that NumPy and scikit-learn both accept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tasksim._base._errors import check_integer

if TYPE_CHECKING:
    from numpy.random import Generator

SEED_LIMIT = 2**32


def check_seed(seed: object) -> int:
    """Return ``seed`` if it is a valid one."""
    return check_integer("seed", seed, 0, SEED_LIMIT - 1)


def child_seeds(generator: Generator, number: int) -> list[int]:
    """Draw seeds for jobs, so that a job's result does not depend on where or when it runs."""
    return list(map(int, generator.integers(SEED_LIMIT, size=number)))
