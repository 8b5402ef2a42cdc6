"""The parts of the Languages page."""

from tasksim.dashboard.languages._page import TABS, controls, lead, main_control, open_link, show

__all__ = ["TABS", "controls", "lead", "main_control", "open_link", "show"]
