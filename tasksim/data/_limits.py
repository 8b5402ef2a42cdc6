"""The sizes beyond which input is refused.

A file is limited by the memory that reading it would take, which each format estimates before
it allocates anything. ``benchmarks/reading.py`` compares the estimates with real use.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tasksim._base import InputError

MOST_MEMORY = 2 * 2**30
#: Reading an upload may take this many times the largest size that can be uploaded.
_MEMORY_AN_UPLOADED_BYTE = 20
#: Text is held this many times over: as it came, as cells, and converted.
_TEXT_COPIES = 3
#: What a cell takes besides its text, even an empty one.
_CELL_BYTES = 20
#: What a row takes besides its cells.
_ROW_BYTES = 40
#: What a cell takes if Python has to hold it as an object of its own.
OBJECT_BYTES = 150
MOST_COLUMNS = 5000
MOST_TASKS = 200

_upload_bytes: ContextVar[int | None] = ContextVar("upload_bytes", default=None)


@contextmanager
def upload_limit(most_bytes: int) -> Iterator[None]:
    """Read files within the memory that suits a server whose uploads have this limit."""
    token = _upload_bytes.set(most_bytes)
    try:
        yield
    finally:
        _upload_bytes.reset(token)


def is_upload() -> bool:
    """Return whether the file being read is a visitor's."""
    return _upload_bytes.get() is not None


def most_memory() -> int:
    """Return the bytes that reading one file may take."""
    upload = _upload_bytes.get()
    return MOST_MEMORY if upload is None else min(MOST_MEMORY, _MEMORY_AN_UPLOADED_BYTE * upload)


def memory_for(text: float = 0, rows: float = 0, columns: int = 0) -> float:
    """Estimate the bytes that reading takes, from a table's bytes of text and its shape."""
    return _TEXT_COPIES * text + rows * (_ROW_BYTES + _CELL_BYTES * columns)


def check_memory(size: float, name: str) -> None:
    """Refuse a file whose reading would take ``size`` bytes."""
    most = most_memory()
    if size > most:
        limit = f"{most / 2**30:.3g} GB" if most >= 2**30 else f"{most / 2**20:,.0f} MB"
        raise InputError(
            f"{name} is too large once unpacked: reading it would take more than {limit} of "
            "memory, which is the limit. Save a sample of its rows."
        )


def check_bytes(size: float, name: str) -> None:
    """Refuse a file that would unpack to ``size`` bytes."""
    check_memory(memory_for(size), name)


def check_columns(number: int, name: str) -> None:
    """Refuse a table with ``number`` columns."""
    if number > MOST_COLUMNS:
        raise InputError(
            f"{name} has {number:,} columns; the limit is {MOST_COLUMNS:,}. Save the columns "
            "that you need, and check that each example is on a line of its own."
        )


def check_task_count(number: int, cause: str) -> None:
    """Refuse ``number`` tasks."""
    if number > MOST_TASKS:
        raise InputError(
            f"{cause} would make {number:,} tasks; the limit is {MOST_TASKS}. Use fewer files, "
            "or a task column with fewer values."
        )
