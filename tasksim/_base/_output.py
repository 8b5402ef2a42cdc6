"""Results as JSON and CSV, and files that are written whole and never over an input."""

from __future__ import annotations

import csv
import errno
import json
import math
import os
import re
import secrets
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base._errors import InputError
from tasksim._base._notes import Note, Wording, as_flag, worded

#: The version of exported dictionaries and JSON. Adding a field does not change it.
EXPORT_VERSION = 1

_FORMULA_STARTS = ("=", "+", "-", "@")
#: Where a spreadsheet that expects another separator starts a cell, and the text of that cell.
_INNER_CELL = re.compile(r'([;\t\r\n]"*)([^;\t\r\n]*)')
#: An item of a list calls no function, names no sheet and starts no program.
_LIST_ITEM = re.compile(r" *- [^\W\d][^(!|]*")
#: Signed amounts, such as -$1,234.50 or -5 %, and dashes that stand for "none", compute nothing.
_HARMLESS = re.compile(r" *(-+|[+-] ?[$€£¥₹]? ?[.,]?\d[\d.,'’ \xa0\u202f]*[%$€£¥₹]?|\+) *")
_REMEDIES = {
    errno.ENOSPC: "Free some space, or choose another disk.",
    errno.EDQUOT: "Free some space, or choose another disk.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}

#: The identity of each file that this process has read as an input.
_inputs: set[tuple[int, ...]] = set()


def exported(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return ``fields`` as plain values, under the version of the export format."""
    return dict(_plain({"format_version": EXPORT_VERSION, **fields}))


def to_json(value: Any, wording: Wording = as_flag) -> str:
    """Return strict JSON: NumPy values become plain ones, NaN and infinity become null."""
    return json.dumps(_plain(value, wording), indent=2, allow_nan=False)


def _plain(value: Any, wording: Wording | None = None) -> Any:
    if isinstance(value, Note) and wording is not None:
        return worded(value, wording)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, wording) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, wording) for item in value]
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def to_csv(frame: pd.DataFrame, *, index: bool = True) -> str:
    """Return CSV that holds no live formula."""
    safe = without_formulas(frame)
    text = safe.to_csv(index=index, lineterminator="\n")
    if "\r" in text:  # older Pythons leave it unquoted, and the rest of the cell opens a row
        return safe.to_csv(index=index, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run, in cells and in titles."""
    safe = frame.rename(index=_inert, columns=_inert)
    safe = safe.rename_axis(index=list(map(_inert, frame.index.names)))
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind in "OU":
            cells = map(_inert, safe.iloc[:, position].astype(object))
            safe.isetitem(position, np.fromiter(cells, object))
    return safe


def _inert(value: Any) -> Any:
    def guard(inner: re.Match[str]) -> str:
        live = _is_formula(inner[2]) and not _LIST_ITEM.fullmatch(inner[2])
        return f"{inner[1]}'{inner[2]}" if live else inner[0]

    if not isinstance(value, str):
        return value
    guarded = _INNER_CELL.sub(guard, value)
    return f"'{guarded}" if _is_formula(value) else guarded


def _is_formula(text: str) -> bool:
    """Look past invisible characters, and take full-width signs for plain ones."""
    visible = dropwhile(lambda letter: letter.isspace() or not letter.isprintable(), text)
    first = unicodedata.normalize("NFKC", next(visible, ""))
    if not first.startswith(_FORMULA_STARTS) or _HARMLESS.fullmatch(text):
        return False
    try:
        float(text)
    except ValueError:
        return True
    return False


def protect_input(path: str | os.PathLike[str]) -> None:
    """Record that a file is read, so that :func:`check_writable` refuses it under any name."""
    with suppress(OSError, ValueError):  # its reader says why it cannot be read
        _inputs.add(_identity(Path(os.path.expanduser(path))))


def _identity(path: Path) -> tuple[int, ...]:
    """Return what all names of a file share. The time tells it from a later one in its place."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse an output path before any work is spent on its content."""
    path = Path(os.path.expanduser(path))
    with _refusing(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # fails for a name that is too long
        if path.is_file() and _identity(path) in _inputs:
            raise InputError(f"Writing {path} would overwrite an input. Choose another name.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if not path.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: there is no folder {path.parent}. Create it first."
            )
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Choose another path.")
        if not is_stream(path):
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    return path


def is_stream(path: Path) -> bool:
    """Return whether ``path`` is a device or a pipe, which is written to but never replaced."""
    return path.exists() and not path.is_file()


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace ``path`` in one step, so that an interruption leaves the old file or none.

    A file that is replaced keeps its permissions, and its owner and group if that is allowed.
    """
    path = check_writable(path)
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with _refusing(path):
        if is_stream(path):
            path.write_bytes(data)
            return
        final = path.resolve()
        draft = final.with_name(f".tasksim-{secrets.token_hex(4)}.part")
        try:
            if final.exists():
                draft.touch(0o600)
                _copy_access(final, draft)
            draft.write_bytes(data)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)
    with suppress(PermissionError):  # some disks have no permissions
        shutil.copymode(old, new)


@contextmanager
def _refusing(destination: object) -> Iterator[None]:
    """Turn the system's failure to write into a refusal with a remedy."""
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Choose another path.")
        raise InputError(f"Cannot write {destination}: {error.strerror}. {remedy}") from error
