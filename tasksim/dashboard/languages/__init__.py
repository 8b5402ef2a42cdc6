"""The parts of the Languages page."""

from tasksim.dashboard.languages._page import controls, lead, main_control, open_link, show

__all__ = ["controls", "lead", "main_control", "open_link", "show"]
