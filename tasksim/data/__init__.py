"""Files to tables, and tables, text and images to tasks."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "Table",
    "Tasks",
    "TextEmbedder",
    "example_tasks",
    "read_images",
    "read_table",
    "read_tasks",
]
