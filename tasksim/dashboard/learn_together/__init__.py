"""The parts of the Learn together page."""

from tasksim.dashboard.learn_together._page import TABS, open_link, open_tab

__all__ = ["TABS", "open_link", "open_tab"]
