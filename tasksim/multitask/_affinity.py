"""A similarity matrix as evolution and the network use it: without signs, from 0 to 1."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tasksim._base import Floats, InputError
from tasksim.multitask._prior import SimilarityPrior
from tasksim.multitask._separable import check_task_matrix
from tasksim.similarity import SimilarityMatrix

#: A similarity may exceed 1 by this much through rounding.
_ROUNDING = 1e-9


def check_affinity(name: str, similarity: Any, tasks: Sequence[Hashable]) -> Floats:
    """Return the sizes of the similarities, in the order of ``tasks``.

    Signs are dropped, since tasks with swapped labels want the same columns and the same trunk.
    Entries are read one by one, so the matrix need not be positive semi-definite.
    """
    if isinstance(similarity, SimilarityMatrix):
        raise InputError(
            f"{name} cannot be raw ETS, which is high even for unrelated tasks. Pass "
            "multitask.similarity_prior(tasks), which corrects it for chance."
        )
    if isinstance(similarity, SimilarityPrior):
        similarity = similarity.similarity
    sizes = np.abs(check_task_matrix(name, similarity, tasks, psd=False))
    np.fill_diagonal(sizes, 1)
    if sizes.max() > 1 + _ROUNDING:
        raise InputError(
            f"{name} must hold similarities from -1 to 1; one has size {sizes.max():.3g}. "
            "Rescale the matrix to a unit diagonal."
        )
    return np.minimum(sizes, 1)
