"""The parts of the Pre-training page."""

from tasksim.dashboard.pretraining._page import TABS, controls, main_control, open_link, show

__all__ = ["TABS", "controls", "main_control", "open_link", "show"]
