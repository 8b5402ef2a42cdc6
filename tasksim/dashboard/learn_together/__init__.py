"""The tabs of the Learn together page: one module a tab, each with ``show(study)``."""

from tasksim.dashboard.learn_together._settings import TABS, open_link
from tasksim.dashboard.learn_together._study import choose_study

__all__ = ["TABS", "choose_study", "open_link"]
