"""The parts of the Languages page."""

from tasksim.dashboard.languages._page import TABS, controls, lead, open_link, open_tab

__all__ = ["TABS", "controls", "lead", "open_link", "open_tab"]
