"""The sizes beyond which input is refused."""

from tasksim._utils.errors import InputError

MOST_UPLOAD_BYTES = 200 * 2**20
MOST_BYTES = 2 * 2**30
#: The least memory that a cell takes, even an empty one.
CELL_BYTES = 8
MOST_COLUMNS = 5000
MOST_TASKS = 200


def check_bytes(size: float, name: str) -> None:
    """Refuse a file that would unpack to ``size`` bytes."""
    if size > MOST_BYTES:
        raise InputError(
            f"{name} holds more than {MOST_BYTES / 2**30:g} GB once unpacked, which is the limit. "
            "Save a sample of its rows."
        )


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
