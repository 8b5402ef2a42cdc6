"""Write the Python call that reads the same tasks again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tasksim.data._table import Table


def read_tasks_code(
    tables: Sequence[Table],
    names: Sequence[str] | None,
    shared: Mapping[str, Any],
    options: Mapping[str, Any],
) -> str:
    """Return ``tasks = tasksim.read_tasks(...)``. ``shared`` holds the reader's options."""
    files = [_file(table, shared) for table in tables]
    if names is None:
        listed = f"[{', '.join(files)}]"
    else:
        pairs = (f"{name!r}: {file}" for name, file in zip(names, files, strict=True))
        listed = f"{{{', '.join(pairs)}}}"
    lines = "".join(f"    {line},\n" for line in [listed, *_keywords({**options, **shared})])
    return f"tasks = tasksim.read_tasks(\n{lines})"


def _file(table: Table, shared: Mapping[str, Any]) -> str:
    if not table._call or table._call == shared:
        return repr(table.name)
    return f"tasksim.read_table({', '.join([repr(table.name), *_keywords(table._call)])})"


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_plain(value)!r}" for key, value in options.items() if value is not None]


def _plain(value: Any) -> Any:
    """Return ``value`` in types whose repr is a literal."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else str(value)
