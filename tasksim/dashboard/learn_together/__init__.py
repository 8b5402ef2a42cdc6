"""The parts of the Learn together page."""

from tasksim.dashboard.learn_together._page import TABS, controls, main_control, open_link, show

__all__ = ["TABS", "controls", "main_control", "open_link", "show"]
