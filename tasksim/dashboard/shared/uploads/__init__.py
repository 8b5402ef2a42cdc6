"""Uploaded files, and the controls that turn them into tasks. All state is the visitor's own."""

from tasksim.dashboard.shared.uploads._choice import ChosenTasks, choose_tasks, uploaded_tasks
from tasksim.dashboard.shared.uploads._files import Upload, single_file
from tasksim.dashboard.shared.uploads._widgets import CONTROL_TITLES

__all__ = [
    "CONTROL_TITLES",
    "ChosenTasks",
    "Upload",
    "choose_tasks",
    "single_file",
    "uploaded_tasks",
]
