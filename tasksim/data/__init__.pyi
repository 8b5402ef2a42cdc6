from ._collection import Tasks as Tasks
from ._example import example_tasks as example_tasks
from ._images import read_images as read_images
from ._reader import read_table as read_table
from ._table import Table as Table
from ._tasks import read_tasks as read_tasks
from ._text import TextEmbedder as TextEmbedder
