"""The parts of the Learn together page."""

from tasksim.dashboard.learn_together._page import controls, open_link, show

__all__ = ["controls", "open_link", "show"]
