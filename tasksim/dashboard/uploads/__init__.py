"""Uploaded files, and the controls that turn them into tasks. All state is the visitor's own.

``choose_tasks`` draws the panel. ``uploaded_tasks`` gives the same tasks on any page without it.
"""

from tasksim.dashboard.uploads._choice import (
    ChosenTasks,
    example_choice,
    has_uploads,
    uploaded_tasks,
)
from tasksim.dashboard.uploads._files import (
    Upload,
    most_upload_bytes,
    page_choices,
    single_file,
)
from tasksim.dashboard.uploads._panel import FORMATS_HELP, choose_tasks
from tasksim.dashboard.uploads._widgets import CONTROL_TITLES

__all__ = [
    "CONTROL_TITLES",
    "FORMATS_HELP",
    "ChosenTasks",
    "Upload",
    "choose_tasks",
    "example_choice",
    "has_uploads",
    "most_upload_bytes",
    "page_choices",
    "single_file",
    "uploaded_tasks",
]
