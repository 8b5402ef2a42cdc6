"""The parts of the Lessons page."""

from tasksim.dashboard.lessons._catalogue import LESSONS
from tasksim.dashboard.lessons._page import contents, controls, heading, neighbours, open_link, pads

__all__ = ["LESSONS", "contents", "controls", "heading", "neighbours", "open_link", "pads"]
