"""Uploaded files, and the controls that turn them into tasks. All state is the visitor's own."""

from tasksim.dashboard.shared.uploads._choice import Choice, choose_tasks, uploaded_tasks
from tasksim.dashboard.shared.uploads._files import Upload, single_file
from tasksim.dashboard.shared.uploads._widgets import in_page_words

__all__ = ["Choice", "Upload", "choose_tasks", "in_page_words", "single_file", "uploaded_tasks"]
