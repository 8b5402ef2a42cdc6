"""One distribution of every family, and random partitions for property tests."""

import numpy as np
import shapely

from tasksim import distributions as d

LOWER, UPPER = [(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]

EXAMPLES = {
    "xor": d.xor(),
    "quads": d.quads().merge_classes([0, 1]).shift(0.2, -0.1),
    "rotated_xor": d.rotated_xor(30).with_priors([3, 1]),
    "finer_xor": d.finer_xor().with_label_noise(0.2),
    "checkerboard": d.checkerboard(3).rotate(10),
    "stripes": d.stripes(5, classes=3).permute_classes([2, 0, 1]),
    "wedges": d.wedges(5),
    "voronoi": d.voronoi(9, seed=4),
    "rings": d.rings(4, classes=3).shift(0.3, 0),
    "spirals": d.spirals(1.25, classes=3),
    "moons": d.moons().rotate(-20),
    "gaussian_xor": d.gaussian_xor(0.3).with_priors([0.7, 0.3]).rotate(15),
    "gaussian_mixture": d.gaussian_mixture(
        [(-0.4, 0), (0.4, 0.1), (0, 0.5)],
        ["cat", "dog", "eel"],
        covariances=[0.04, [[0.2, 0.08], [0.08, 0.06]], 0.3],
        weights=[1, 2, 1.5],
    ),
    "blobs": d.blobs([(-0.5, 0, 0.2, 0), (0.5, 0.2, 0.3, 3), (0, -0.6, 0.1, 3)]).named("It's mine"),
    "polygons": d.polygons([LOWER, UPPER], ["a", "b"], densities=[3, 1]).shift(-0.4, -0.7),
    "painted": d.painted(["00..", "0.11", "2..1", "..00"]),
}


def random_tiles(seed, n):
    """Return n convex polygons that tile the square."""
    sites = shapely.multipoints(np.random.default_rng(seed).uniform(-1, 1, (n, 2)))
    square = shapely.box(-1, -1, 1, 1)
    regions = shapely.get_parts(shapely.voronoi_polygons(sites, extend_to=square))
    return list(shapely.intersection(regions, square))


def random_distribution(seed, n, classes=3):
    """Return random tiles with random labels and densities."""
    rng = np.random.default_rng([seed, 1])
    labels, densities = rng.integers(classes, size=n), rng.uniform(0.2, 5, n)
    return d.polygons(random_tiles(seed, n), labels, densities=densities)
