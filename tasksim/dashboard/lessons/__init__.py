"""The parts of the Lessons page. The lessons themselves are in :mod:`tasksim.plots`."""

from tasksim.dashboard.lessons._controls import controls, main_control
from tasksim.dashboard.lessons._page import actions, contents, lead, show, title
from tasksim.dashboard.lessons._settings import open_link

__all__ = ["actions", "contents", "controls", "lead", "main_control", "open_link", "show", "title"]
