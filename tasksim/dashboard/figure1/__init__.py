"""The parts of the Figure 1 page."""

from tasksim.dashboard.figure1._views import (
    FIELDS,
    Settings,
    compute,
    controls,
    matrices,
    recover,
    recovered_matrices,
    samples,
    wanted,
)

__all__ = [
    "FIELDS",
    "Settings",
    "compute",
    "controls",
    "matrices",
    "recover",
    "recovered_matrices",
    "samples",
    "wanted",
]
