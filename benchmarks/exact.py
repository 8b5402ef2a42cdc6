"""How the cost of exact similarity grows with the cells, and its errors."""

from __future__ import annotations

import argparse
import itertools
import time
from collections.abc import Callable

import numpy as np

from benchmarks._common import report, time_pair
from tasksim import distributions as d
from tasksim import exact_similarity


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(parser.parse_args().seed)

    # Every call makes new distributions, so building the cells is timed and nothing is cached.
    def voronoi(cells: int) -> d.Distribution:
        return d.voronoi(cells, classes=cells, seed=int(rng.integers(2**32)))

    def checkerboard(cells: int) -> d.Distribution:
        return d.checkerboard(round(cells**0.5)).rotate(rng.uniform(0, 90))

    def polygons(cells: int) -> d.Distribution:
        return d.polygons([cell.polygon for cell in voronoi(cells).cells()], range(cells))

    def pair(make: Callable[[int], d.Distribution], cells: int) -> Callable[[], object]:
        return lambda: exact_similarity(make(cells), make(cells))

    for make in (voronoi, checkerboard, polygons):
        pair(make, 250)()
        large, small = time_pair(pair(make, 2500), pair(make, 250))
        report(f"{make.__name__}: 2,500 cells over 250, time", large / small, at_most=15)

    blobs = [(*rng.uniform(-1, 1, 2), rng.uniform(0.1, 0.4), i % 3) for i in range(9)]
    drawing = ["".join(rng.choice(list("012."), 12)) for _ in range(12)]
    families = [d.xor(), d.finer_xor(), d.stripes(), d.wedges(), d.voronoi(), d.rings()]
    families += [d.spirals(), d.moons(), d.gaussian_xor(), d.blobs(blobs), d.painted(drawing)]
    seconds, errors = [], []
    for target, source in itertools.product(families, repeat=2):
        exact_similarity(target, source)
        start = time.process_time()
        errors.append(exact_similarity(target, source.rotate(rng.uniform(0, 360))).error)
        seconds.append(time.process_time() - start)
    report("A pair of families after a turn, median CPU seconds", float(np.median(seconds)))
    report("A pair of families after a turn, most CPU seconds", max(seconds))
    report("Greatest stated error over those pairs, thousandths", 1000 * max(errors), at_most=1)

    # Some of the same pairs, with the source seen only through its functions.
    def as_custom(source: d.Distribution) -> d.Distribution:
        return d.custom(
            lambda n, random: random.uniform(-1, 1, (n, 2)), source.bayes_label, source.cell_index
        )

    misses = []
    for target, source in itertools.permutations(families[::2], 2):
        truth = exact_similarity(target, source).ts
        misses.append(abs(exact_similarity(target, as_custom(source)).ts - truth))
    report("Monte Carlo: greatest TS error of 30 pairs, thousandths", 1000 * max(misses), at_most=5)
    tied = exact_similarity(d.checkerboard(64), as_custom(d.checkerboard(32)))
    report(
        "Monte Carlo, 1,024 tied cells: TS error, thousandths", 1000 * (tied.ts - 0.5), at_most=5
    )
    report("The same for a plain tally of those points", 1000 * (tied.cells.ts - 0.5))


if __name__ == "__main__":
    main()
