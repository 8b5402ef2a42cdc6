"""The parts of the Explore page."""

from tasksim.dashboard.explore._settings import (
    FIELDS,
    controls,
    main_control,
    open_link,
    swap_button,
)
from tasksim.dashboard.explore._views import lead, show, title

__all__ = [
    "FIELDS",
    "controls",
    "lead",
    "main_control",
    "open_link",
    "show",
    "swap_button",
    "title",
]
