"""The parts of the Learn together page."""

from tasksim.dashboard.learn_together._page import controls, main_control, open_link, show

__all__ = ["controls", "main_control", "open_link", "show"]
