"""The parts of the Languages page."""

from tasksim.dashboard.languages._page import controls, open_link, show

__all__ = ["controls", "open_link", "show"]
