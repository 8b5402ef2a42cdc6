"""Read an ARFF file, the format of Weka and OpenML."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from tasksim._base import InputError
from tasksim.data._files import to_utf8
from tasksim.data._limits import OBJECT_BYTES, check_columns, check_memory, memory_for

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(.*)$""", re.IGNORECASE | re.M
)
_RELATION = re.compile(r"^[ \t]*@relation\s.*$", re.IGNORECASE | re.M)


def is_arff(data: bytes) -> bool:
    """Return whether a file's unpacked content opens with ``@relation``, after any comments."""
    return bool(_OPENING.match(data))


def read_arff(data: bytes, name: str, encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows under the attributes' names, and notes. Nominal ones are categories."""
    import arff

    data, notes = to_utf8(data, name, encoding)
    text = _RELATION.sub("@relation table", re.sub("\r\n?", "\n", data.decode()), count=1)
    text, width = _ATTRIBUTE.subn(_plain_attribute, text)
    check_columns(width, name)
    check_memory(memory_for(len(text)) + OBJECT_BYTES / 2 * width * text.count("\n"), name)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        raise InputError(
            f"{name} is not valid ARFF ({_cause(error)}). Mend it, or save it as CSV."
        ) from error
    titles = [title for title, _ in content["attributes"]]
    nominal = {title: "category" for title, kind in content["attributes"] if isinstance(kind, list)}
    return pd.DataFrame(content["data"], columns=titles).astype(nominal), notes


def _plain_attribute(match: re.Match[str]) -> str:
    """Restate a declaration for the library, which knows no dates and truncates integers."""
    kind = re.sub(r"\s+%[^}]*$", "", match[2]).strip()
    if re.match("date", kind, re.IGNORECASE):
        kind = "string"
    elif re.match("integer|real|numeric", kind, re.IGNORECASE):
        kind = "numeric"
    return f"@attribute {match[1]} {kind}"


def _cause(error: Any) -> str:
    try:
        return str(error).rstrip(".")[:200]
    except (TypeError, ValueError):  # the library's messages fail on a value that holds %
        return f"line {error.line}"
