"""Standard output and error, which names from users' files must not be able to command."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

#: Control characters other than tab and newline, and the marks that reverse text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
#: How a progress bar redraws itself: it opens with a return, or only moves up.
_REDRAW = re.compile(r"\r|(\x1b\[A)+\Z|")


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


class _EscapingStream:
    """A text stream that shows control characters as ``\\x1b`` and the like."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        start = redraw.end() if (redraw := _REDRAW.match(text)) else 0
        self.stream.write(text[:start] + _escaped(text[start:]))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def escaped_output() -> Iterator[None]:
    """Escape control characters, and those that the locale lacks, in all that is printed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stdout(_EscapingStream(sys.stdout)), redirect_stderr(_EscapingStream(sys.stderr)):
        yield


def print_csv(text: str) -> None:
    """Print CSV as UTF-8 in any locale. Its cells are escaped only for a terminal."""
    header, newline, rows = text.partition("\n")
    text = _escaped(header) + newline + (_escaped(rows) if sys.stdout.isatty() else rows)
    if not hasattr(sys.stdout, "buffer"):
        sys.stdout.write(text)
        return
    sys.stdout.flush()
    # Without buffering, as under "python -u", one write may take only a part.
    data = memoryview(text.encode(errors="backslashreplace"))
    while data:
        data = data[sys.stdout.buffer.write(data) :]
