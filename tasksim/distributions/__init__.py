"""Classification distributions in the plane that know their optimal partition.

Examples
--------
>>> from tasksim import distributions as d
>>> noisy = d.xor().rotate(30).with_label_noise(0.1)
>>> noisy.n_cells, noisy.sample(750, seed=0).X.shape
(4, (750, 2))
"""

from tasksim.distributions._curves import moons, rings, spirals
from tasksim.distributions._custom import painted, polygons
from tasksim.distributions._distribution import Cell, Distribution
from tasksim.distributions._gaussians import blobs, gaussian_mixture, gaussian_xor
from tasksim.distributions._json import from_json
from tasksim.distributions._patterns import (
    checkerboard,
    finer_xor,
    quads,
    rotated_xor,
    stripes,
    voronoi,
    wedges,
    xor,
)

__all__ = [
    "Cell",
    "Distribution",
    "blobs",
    "checkerboard",
    "finer_xor",
    "from_json",
    "gaussian_mixture",
    "gaussian_xor",
    "moons",
    "painted",
    "polygons",
    "quads",
    "rings",
    "rotated_xor",
    "spirals",
    "stripes",
    "voronoi",
    "wedges",
    "xor",
]
