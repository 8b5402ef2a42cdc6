"""The parts of the Lessons page. The lessons themselves are in :mod:`tasksim._lessons`."""

from tasksim.dashboard.lessons._page import actions, contents, lead, show, title
from tasksim.dashboard.lessons._settings import controls, main_control, open_link

__all__ = ["actions", "contents", "controls", "lead", "main_control", "open_link", "show", "title"]
