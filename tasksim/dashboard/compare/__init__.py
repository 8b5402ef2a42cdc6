"""The parts of the Compare page."""

from tasksim.dashboard.compare._page import show
from tasksim.dashboard.compare._settings import controls, open_link

__all__ = ["controls", "open_link", "show"]
