"""Functions to minimise, and the nine pairs of them in the CEC 2017 multitasking benchmark."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tasksim._base import Array, Floats, InputError, check_choice, check_seed


class Objective:
    """A function to minimise inside a box.

    Parameters
    ----------
    function : callable
        Takes a point and returns its cost. NaN, infinity or None marks a failed evaluation,
        which ranks last. An exception ends the search.
    bounds : array of shape (dimensions, 2)
        The lowest and highest value of each coordinate. Objectives exchange coordinates by
        position, as fractions of their own bounds, so list matching coordinates in the same order.
    name : str
        What results and messages call this objective.
    vectorised : bool
        Whether ``function`` takes a matrix with a point in each row, and returns all their costs.

    Examples
    --------
    >>> Objective(lambda x: (x**2).sum(), [(-5, 5)] * 3, "bowl")
    Objective('bowl', dimensions=3)
    """

    def __init__(
        self,
        function: Callable[[Floats], Any],
        bounds: ArrayLike,
        name: str = "objective",
        *,
        vectorised: bool = False,
    ) -> None:
        self.function, self.name, self.vectorised = function, str(name), vectorised
        if not callable(function):
            raise InputError(f"{name}: function must be callable; got {type(function).__name__}.")
        pairs = (
            f"{name}: bounds must hold a (low, high) pair for each dimension, like [(-5, 5)] * 3"
        )
        try:
            self.bounds: Floats = np.array(bounds, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{pairs} ({error}).") from error
        if self.bounds.ndim != 2 or self.bounds.shape[1] != 2 or not self.bounds.size:
            raise InputError(f"{pairs}; got shape {self.bounds.shape}.")
        sound = np.isfinite(self.bounds).all(axis=1) & (self.bounds[:, 0] <= self.bounds[:, 1])
        if not sound.all():
            raise InputError(
                f"{name}: bounds must be finite, the lower first; dimension {sound.argmin()} "
                f"has {self.bounds[sound.argmin()].tolist()}."
            )

    def __repr__(self) -> str:
        return f"Objective({self.name!r}, dimensions={len(self.bounds)})"


def decode(objective: Objective, genes: Floats) -> Floats:
    """Rescale the leading genes from [0, 1] to the objective's box."""
    low, high = objective.bounds.T
    leading = genes[..., : len(low)]
    points: Floats = np.minimum(np.maximum(low * (1 - leading) + high * leading, low), high)
    return points


def evaluate(objective: Objective, genes: Floats) -> Floats:
    """Return the cost of each row of genes, or infinity where the evaluation failed."""
    points, function = decode(objective, genes), objective.function
    returned = function(points) if objective.vectorised else [function(x) for x in points]
    wanted = "one number for each row" if objective.vectorised else "one number"
    try:
        costs = np.array(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{objective.name}: the function must return {wanted} ({error})."
        ) from error
    if costs.shape not in ((len(points),), (len(points), 1)):
        raise InputError(
            f"{objective.name}: the function must return {wanted}; {len(points)} points gave "
            f"shape {costs.shape}. Check it against vectorised={objective.vectorised}."
        )
    return np.where(np.isfinite(costs), costs, np.inf).ravel()


def _sphere(z: Array) -> Array:
    return np.asarray((z * z).sum(axis=-1))


def _rosenbrock(z: Array) -> Array:
    return np.asarray(100 * _sphere(z[..., 1:] - z[..., :-1] ** 2) + _sphere(z[..., :-1] - 1))


def _ackley(z: Array) -> Array:
    bowl = np.exp(-0.2 * np.sqrt(_sphere(z) / z.shape[-1]))
    return np.asarray(20 * (1 - bowl) + (np.e - np.exp(np.cos(2 * np.pi * z).mean(axis=-1))))


def _rastrigin(z: Array) -> Array:
    return np.asarray((z * z - 10 * np.cos(2 * np.pi * z) + 10).sum(axis=-1))


def _griewank(z: Array) -> Array:
    waves = np.cos(z / np.sqrt(np.arange(1, z.shape[-1] + 1))).prod(axis=-1)
    return np.asarray(1 + _sphere(z) / 4000 - waves)


def _weierstrass(z: Array) -> Array:
    # Cubing a point of the unit circle triples its angle, at a fraction of a cosine's cost.
    wave, total = -np.exp(2j * np.pi * z), np.zeros(z.shape)
    for k in range(21):
        total += 0.5**k * (wave.real + 1)
        wave = wave * wave * wave
    return np.asarray(total.sum(axis=-1))


def _schwefel(z: Array) -> Array:
    return np.asarray((418.9829 - z * np.sin(np.sqrt(np.abs(z)))).sum(axis=-1))


#: Each function, the half-width of its box, and whether it is rotated.
_FUNCTIONS: dict[str, tuple[Callable[[Array], Array], float, bool]] = {
    "Sphere": (_sphere, 100, False),
    "Rosenbrock": (_rosenbrock, 50, False),
    "Ackley": (_ackley, 50, True),
    "Rastrigin": (_rastrigin, 50, True),
    "Griewank": (_griewank, 100, True),
    "Weierstrass": (_weierstrass, 0.5, True),
    "Schwefel": (_schwefel, 500, False),
}


class _Benchmark(NamedTuple):
    function: str
    #: The shift of the first half of the coordinates, and of the second.
    shift: tuple[float, float] = (0, 0)
    dimensions: int = 50


PAIRS = {
    "CI-HS": (_Benchmark("Griewank"), _Benchmark("Rastrigin")),
    "CI-MS": (_Benchmark("Ackley"), _Benchmark("Rastrigin")),
    "CI-LS": (_Benchmark("Ackley", (42.096, 42.096)), _Benchmark("Schwefel")),
    "PI-HS": (_Benchmark("Rastrigin"), _Benchmark("Sphere", (0, 20))),
    "PI-MS": (_Benchmark("Ackley", (0, 1)), _Benchmark("Rosenbrock")),
    "PI-LS": (_Benchmark("Ackley"), _Benchmark("Weierstrass", dimensions=25)),
    "NI-HS": (_Benchmark("Rosenbrock"), _Benchmark("Rastrigin")),
    "NI-MS": (_Benchmark("Griewank", (10, 10)), _Benchmark("Weierstrass")),
    "NI-LS": (_Benchmark("Rastrigin"), _Benchmark("Schwefel")),
}


def benchmark_pair(name: str, *, seed: int = 0) -> tuple[Objective, Objective]:
    """Return one of the nine CEC 2017 pairs of objectives. The least cost of each is about 0.

    Parameters
    ----------
    name : str
        "CI-HS", "CI-MS", "CI-LS", "PI-HS", "PI-MS", "PI-LS", "NI-HS", "NI-MS" or "NI-LS". The
        two optima intersect completely, partly or not at all (CI, PI, NI), and the landscapes'
        similarity is high, medium or low (HS, MS, LS).
    seed : int
        Draws the rotations. They are not the competition's, so costs are comparable with
        published ones, but not official.

    Returns
    -------
    tuple of two Objective
        Each has 50 dimensions, except that Weierstrass has 25 in PI-LS.

    Notes
    -----
    ====== ===================== ===================== ===================
    Optima HS                    MS                    LS
    ====== ===================== ===================== ===================
    CI     Griewank, Rastrigin   Ackley, Rastrigin     Ackley, Schwefel
    PI     Rastrigin, Sphere     Ackley, Rosenbrock    Ackley, Weierstrass
    NI     Rosenbrock, Rastrigin Griewank, Weierstrass Rastrigin, Schwefel
    ====== ===================== ===================== ===================

    References
    ----------
    .. [1] Da et al., "Evolutionary multitasking for single-objective continuous optimization:
       benchmark problems, performance metric, and baseline results", arXiv:1706.03470, 2017.

    Examples
    --------
    >>> benchmark_pair("PI-LS")
    (Objective('Ackley', dimensions=50), Objective('Weierstrass', dimensions=25))
    """
    first, second = PAIRS[check_choice("name", name, PAIRS)]
    rng = np.random.default_rng([check_seed(seed), list(PAIRS).index(name), 1])
    return _build(first, rng), _build(second, rng)


def _build(benchmark: _Benchmark, rng: np.random.Generator) -> Objective:
    function, reach, rotated = _FUNCTIONS[benchmark.function]
    size, rotation = benchmark.dimensions, None
    if rotated:
        q, r = np.linalg.qr(rng.normal(size=(size, size)))
        rotation = q * np.sign(r.diagonal())
    shift = np.where(np.arange(size) < size // 2, *benchmark.shift)
    moved = partial(_moved, function, shift, rotation)
    return Objective(moved, [(-reach, reach)] * size, benchmark.function, vectorised=True)


def _moved(
    function: Callable[[Array], Array], shift: Floats, rotation: Floats | None, x: Floats
) -> Array:
    return function(x - shift if rotation is None else (x - shift) @ rotation.T)
