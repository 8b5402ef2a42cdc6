"""The tabs of the Pre-training page."""

from tasksim.dashboard.pretraining._tabs import show_miniature, show_recorded, show_uploaded

__all__ = ["show_miniature", "show_recorded", "show_uploaded"]
