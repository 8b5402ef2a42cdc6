"""A small family of related tasks to try the methods on."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tasksim._base import check_integer, check_seed, child_seeds
from tasksim._tasks import Task
from tasksim.distributions import rotated_xor

#: Each task's angle in degrees, and whether its two labels are swapped.
_MEMBERS = ((0, False), (4, False), (8, True), (45, False), (49, False), (53, True))


def toy_family(rows: int = 40, *, noise_columns: int = 0, seed: int = 0) -> list[Task]:
    """Draw six rotated XOR tasks that form two groups of three.

    One task in each group has its labels swapped, so pooling the rows does harm even within
    a group.

    Parameters
    ----------
    rows : int
        The number of rows in each task.
    noise_columns : int
        Columns without information, added after ``x1`` and ``x2``.
    seed : int
        Seeds the rows.

    Returns
    -------
    list of Task
        The six tasks, each named after its angle.

    Examples
    --------
    >>> [task.name for task in toy_family()]
    ['0°', '4°', '8° flipped', '45°', '49°', '53° flipped']
    """
    rows = check_integer("rows", rows, 2)
    noise_columns = check_integer("noise_columns", noise_columns, 0)
    generator = np.random.default_rng(check_seed(seed))
    columns = ["x1", "x2", *(f"noise{number + 1}" for number in range(noise_columns))]
    tasks = []
    for (angle, flipped), own_seed in zip(
        _MEMBERS, child_seeds(generator, len(_MEMBERS)), strict=True
    ):
        drawn = rotated_xor(angle=angle).sample(rows, seed=own_seed)
        X = np.hstack([drawn.X, generator.uniform(-1, 1, (rows, noise_columns))])
        y = 1 - drawn.y if flipped else drawn.y
        name = f"{angle}° flipped" if flipped else f"{angle}°"
        tasks.append(Task(pd.DataFrame(X, columns=columns), y, name))
    return tasks
