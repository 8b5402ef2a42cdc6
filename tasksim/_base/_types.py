"""Type aliases shared across the package."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]

#: Called with (steps done, steps in all). An exception raised in it cancels the work.
Progress: TypeAlias = Callable[[int, int], None]
#: What ``progress=`` accepts: such a callback, True for a bar, or False or None for silence.
ProgressOption: TypeAlias = Progress | bool | None
