"""The nine pairs of the CEC 2017 evolutionary multitasking benchmark."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tasksim._base import Array, Floats, check_choice, check_seed
from tasksim.multitask._evolution._objective import Objective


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


class _Problem(NamedTuple):
    function: str
    #: The shift of the first half of the coordinates, and of the second.
    shift: tuple[float, float] = (0, 0)
    dimensions: int = 50


PAIRS = {
    "CI-HS": (_Problem("Griewank"), _Problem("Rastrigin")),
    "CI-MS": (_Problem("Ackley"), _Problem("Rastrigin")),
    "CI-LS": (_Problem("Ackley", (42.096, 42.096)), _Problem("Schwefel")),
    "PI-HS": (_Problem("Rastrigin"), _Problem("Sphere", (0, 20))),
    "PI-MS": (_Problem("Ackley", (0, 1)), _Problem("Rosenbrock")),
    "PI-LS": (_Problem("Ackley"), _Problem("Weierstrass", dimensions=25)),
    "NI-HS": (_Problem("Rosenbrock"), _Problem("Rastrigin")),
    "NI-MS": (_Problem("Griewank", (10, 10)), _Problem("Weierstrass")),
    "NI-LS": (_Problem("Rastrigin"), _Problem("Schwefel")),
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


def _build(problem: _Problem, rng: np.random.Generator) -> Objective:
    function, reach, rotated = _FUNCTIONS[problem.function]
    size, rotation = problem.dimensions, None
    if rotated:
        q, r = np.linalg.qr(rng.normal(size=(size, size)))
        rotation = q * np.sign(r.diagonal())
    shift = np.where(np.arange(size) < size // 2, *problem.shift)
    moved = partial(_moved, function, shift, rotation)
    return Objective(moved, [(-reach, reach)] * size, problem.function, vectorised=True)


def _moved(
    function: Callable[[Array], Array], shift: Floats, rotation: Floats | None, x: Floats
) -> Array:
    return function(x - shift if rotation is None else (x - shift) @ rotation.T)
