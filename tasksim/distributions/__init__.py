"""Classification distributions that know their optimal partition.

Examples
--------
>>> from tasksim import distributions as d
>>> noisy = d.xor().rotate(30).with_label_noise(0.1)
>>> noisy.n_cells, noisy.sample(750, seed=0).X.shape
(4, (750, 2))
"""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "Cell",
    "Distribution",
    "blobs",
    "checkerboard",
    "custom",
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
