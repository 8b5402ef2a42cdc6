"""The parts of the Lessons page."""

from tasksim.dashboard.lessons._catalogue import LESSONS
from tasksim.dashboard.lessons._page import (
    contents,
    controls,
    lead,
    neighbours,
    open_link,
    show,
    title,
)

__all__ = ["LESSONS", "contents", "controls", "lead", "neighbours", "open_link", "show", "title"]
