"""The parts of the Figure 1 page."""

from tasksim.dashboard.figure1._settings import controls, main_control, open_link
from tasksim.dashboard.figure1._views import show

__all__ = ["controls", "main_control", "open_link", "show"]
