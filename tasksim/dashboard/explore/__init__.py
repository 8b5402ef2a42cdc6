"""The parts of the Explore page."""

from tasksim.dashboard.explore._settings import (
    FIELDS,
    chosen_pair,
    controls,
    open_link,
    swap_button,
)
from tasksim.dashboard.explore._views import (
    details,
    headline,
    overlay,
    partitions,
    prepare,
    verdict,
)

__all__ = [
    "FIELDS",
    "chosen_pair",
    "controls",
    "details",
    "headline",
    "open_link",
    "overlay",
    "partitions",
    "prepare",
    "swap_button",
    "verdict",
]
