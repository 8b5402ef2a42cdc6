"""The tabs of the Languages page."""

from tasksim.dashboard.languages._classes import show_classes
from tasksim.dashboard.languages._languages import show_languages

__all__ = ["show_classes", "show_languages"]
