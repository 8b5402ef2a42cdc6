"""The parts of the Pre-training page."""

from tasksim.dashboard.pretraining._page import controls, open_link, show

__all__ = ["controls", "open_link", "show"]
