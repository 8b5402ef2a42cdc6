"""The parts of the Languages page."""

from tasksim.dashboard.languages._page import TABS, controls, open_link, open_tab

__all__ = ["TABS", "controls", "open_link", "open_tab"]
