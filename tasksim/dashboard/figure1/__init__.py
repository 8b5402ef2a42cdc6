"""The parts of the Figure 1 page."""

from tasksim.dashboard.figure1._page import controls, main_control, open_link, show

__all__ = ["controls", "main_control", "open_link", "show"]
