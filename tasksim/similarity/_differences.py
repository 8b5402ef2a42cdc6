"""The public import path of the names that ``tasksim._differences`` defines."""

from tasksim._differences import Differences, Finding, LabelChange, differences

__all__ = ["Differences", "Finding", "LabelChange", "differences"]
