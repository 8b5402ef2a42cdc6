"""The parts of the Pre-training page."""

from tasksim.dashboard.pretraining._page import controls, main_control, open_link, show

__all__ = ["controls", "main_control", "open_link", "show"]
