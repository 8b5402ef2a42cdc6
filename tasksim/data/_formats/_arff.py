"""Read an ARFF file, the format of Weka and OpenML.

The library knows no dates, weights, trailing comments or spaces between values, so each line is
first restated without them.
"""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from tasksim._base import InputError, Note
from tasksim.data._files import to_utf8
from tasksim.data._limits import OBJECT_BYTES, check_columns, check_memory, memory_for

_OPENING = re.compile(rb"[\xef\xbb\xbf\xfe\xff]*(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_COMMENT = re.compile(rf"({_QUOTED})|(?<!\S)%.*")
_SPACES = re.compile(rf"({_QUOTED})|(?<=[^\s,{{])\s++(?=[^,}}])")
_WEIGHT = re.compile(r"[,\s]\s*+\{\s*[\d.eE+-]+\s*\}$")
#: The letters of Java's SimpleDateFormat as strptime's. Longer runs come first.
_DATE_CODES = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M+": "%m", "d+": "%d", "EEEE": "%A",
    "E+": "%a", "H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S", "S+": "%f", "a": "%p",
    "[ZX]+": "%z",
}  # fmt: skip


def is_arff(data: bytes) -> bool:
    """Return whether a file's unpacked content opens with ``@relation``, after any comments."""
    # UTF-16 has a zero beside each letter.
    return bool(_OPENING.match(data) or _OPENING.match(data[: 2**20].replace(b"\0", b"")))


def read_arff(data: bytes, name: str, encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows under the attributes' names, and notes. Nominal ones are categories."""
    import arff

    data, notes = to_utf8(data, name, encoding)
    width = len(re.findall(rb"(?i)@attribute\s", data))
    check_columns(width, name)
    rows = max(data.count(b"\n"), data.count(b"\r"))
    check_memory(memory_for(len(data)) + OBJECT_BYTES / 2 * (width + 1) * rows, name)
    lines = [_COMMENT.sub(r"\1", line.decode()).strip() for line in data.splitlines()]
    if any(_WEIGHT.search(line) for line in lines if not line.startswith("@")):
        notes.append(Note("gave all rows one weight, not those in braces.", kind="weights"))
    try:
        content = arff.load(map(_restated, lines))
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        raise InputError(
            f"{name} is not valid ARFF ({_cause(error)}). Mend it, or save it as CSV."
        ) from error
    frame = pd.DataFrame(content["data"], columns=[title for title, _ in content["attributes"]])
    declared = (found[2] for found in map(_ATTRIBUTE.match, lines) if found)
    for (title, kind), declaration in zip(content["attributes"], declared, strict=False):
        if isinstance(kind, list):
            frame[title] = frame[title].astype("category")
        elif declaration.lower().startswith("date"):
            frame[title] = _dates(frame[title], declaration[len("date") :].strip())
    return frame, notes


def _restated(line: str) -> str:
    attribute = _ATTRIBUTE.match(line)
    if attribute:
        kind = re.sub("(?i)^date.*", "string", attribute[2])
        kind = re.sub("(?i)^(integer|real|numeric).*", "numeric", kind)  # integers are truncated
        return f"@attribute {attribute[1]} {_with_commas(kind)}"
    if line.lower().startswith("@relation"):
        return "@relation table"
    line = _WEIGHT.sub("", line).rstrip()
    return line if line.startswith("{") else _with_commas(line)


def _with_commas(values: str) -> str:
    return _SPACES.sub(lambda found: found[1] or ",", values)


def _dates(cells: pd.Series[Any], pattern: str) -> pd.Series[Any]:
    """Read dates by their declared pattern. Cells that it does not fit are read as any text is."""
    pattern = pattern[1:-1] if pattern.startswith(("'", '"')) else pattern
    runs = "|".join(f"({letters})" for letters in _DATE_CODES)
    codes = list(_DATE_CODES.values())
    layout = re.sub(runs, lambda run: codes[(run.lastindex or 0) - 1], pattern)
    layout = re.sub(r"\\?'", "", layout)
    try:
        return pd.to_datetime(cells, format=layout, utc=True) if "%d" in layout else cells
    except (ValueError, re.error):
        return cells


def _cause(error: Any) -> str:
    try:
        return str(error).rstrip(".")[:200]
    except (TypeError, ValueError):  # the library's messages fail on a value that holds %
        return f"line {error.line}"
