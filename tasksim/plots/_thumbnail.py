"""A distribution as a tiny image."""

from __future__ import annotations

import base64
import copy
import io
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL import Image

from tasksim.plots._outlines import grid_points
from tasksim.plots._partitions import class_slots
from tasksim.plots._theme import CLASS_COLOURS

if TYPE_CHECKING:
    from tasksim.distributions import Distribution

_PIXELS = 64
_ROWS = 1500
_PALETTE = bytes.fromhex("".join(colour[1:] for colour in CLASS_COLOURS))
_BLANK = len(CLASS_COLOURS)


def thumbnail(distribution: Distribution) -> str:
    """Return a PNG data address: Bayes labels over the support, or a sample if it has no edge."""
    left, bottom, right, _ = distribution.bounds
    slots = np.array(class_slots(distribution.classes)) % len(CLASS_COLOURS)
    pixels = np.full(_PIXELS**2, _BLANK, dtype=np.uint8)
    if distribution.support is None:
        task = distribution.sample(_ROWS)
        boxes = ((np.asarray(task.X) - (left, bottom)) / (right - left) * _PIXELS).astype(int)
        places, labels = boxes.clip(0, _PIXELS - 1) @ (1, _PIXELS), task.y
    else:
        points = grid_points(_PIXELS) * (right - left) + (left, bottom)
        # The test prepares its shape in place, which is not safe in one that threads share.
        places = np.flatnonzero(shapely.intersects_xy(copy.copy(distribution.support), points))
        labels = distribution.bayes_label(points[places])
    pixels[places] = slots[np.searchsorted(distribution.classes, labels)]
    image = Image.fromarray(pixels.reshape(_PIXELS, _PIXELS)[::-1])
    image.putpalette(_PALETTE + bytes(3))
    file = io.BytesIO()
    image.save(file, "PNG", transparency=_BLANK)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
