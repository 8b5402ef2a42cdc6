"""What commands print and write: notes, progress, JSON, CSV and files."""

from __future__ import annotations

import argparse
import glob
import io
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TextIO

from tasksim._base import (
    InputError,
    Note,
    about,
    as_flag,
    as_note,
    distinct_notes,
    printable,
    worded,
)

if TYPE_CHECKING:
    from tasksim._base import Progress


_WIDTH = 88
#: Control characters other than tab and newline, and the marks that reverse text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
#: How a progress bar redraws itself: it opens with a return, or only moves up.
_REDRAW = re.compile(r"\r|(\x1b\[A)+\Z")

#: The arguments, of any command, that name files to read.
_INPUTS = ("files", "file", "data", "predict")


def print_notes(notes: Iterable[str]) -> None:
    """Print each note once, on standard error. Subjects of the same remark share a line."""
    subjects: dict[Note, list[str]] = {}
    for note in map(as_note, distinct_notes(notes)):
        subjects.setdefault(note.remark, []).append(note.subject)
    for remark, names in subjects.items():
        folded = about(", ".join(filter(None, names)), remark)
        print(f"note: {worded(folded, as_flag)}", file=sys.stderr)


def print_json(document: Any) -> None:
    """Print strict JSON."""
    from tasksim._base import to_json

    print(to_json(document))


def wrapped(text: str, indent: str = "") -> str:
    """Return a sentence or a note as a paragraph, whose first line opens with ``indent``."""
    return textwrap.fill(
        printable(worded(text, as_flag)),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_on_hyphens=False,
        break_long_words=False,
    )


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a progress callback. On a terminal, a bar appears after one second."""
    from tqdm import tqdm

    with tqdm(desc=label, delay=1, leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


class _EscapingStream:
    """A text stream that shows control characters as ``\\x1b`` and the like."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        redraw = _REDRAW.match(text)
        start = redraw.end() if redraw else 0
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


@dataclass
class Destination:
    """A file to write: refused before the work, and never at the cost of the summary."""

    option: str
    path: str
    failure: InputError | None = None

    def __fspath__(self) -> str:
        return self.path

    def write(self, content: str | bytes) -> None:
        """Write the file. A failure is reported when the command has printed its summary."""
        from tasksim._base import write_file

        try:
            write_file(self.path, content)
        except InputError as error:
            self.failure = error


@contextmanager
def checked_destinations(args: argparse.Namespace) -> Iterator[None]:
    """Refuse unusable destinations on entering, and those that failed on leaving."""
    destinations = [value for value in vars(args).values() if isinstance(value, Destination)]
    if destinations:
        _check(destinations, args)
    yield
    failures = [str(each.failure) for each in destinations if each.failure]
    if failures:
        raise InputError(" ".join(failures))


def _check(destinations: list[Destination], args: argparse.Namespace) -> None:
    """Refuse now what writing would refuse later, and two outputs of one name."""
    from tasksim._base import check_writable, is_stream, protect_input

    for file in input_files(args):
        protect_input(file)
    options: dict[str, str] = {}
    for destination in destinations:
        path = check_writable(destination)
        first = options.setdefault(os.path.realpath(path).casefold(), destination.option)
        if first != destination.option and not is_stream(path):
            raise InputError(f"{first} and {destination.option} both name {path}. Name two files.")


def input_files(args: argparse.Namespace) -> Iterator[str]:
    """Yield the paths that the command is to read, and the files that its patterns stand for."""
    for name in _INPUTS:
        value = getattr(args, name, None) or []
        for path in map(os.path.expanduser, value if isinstance(value, list) else [value]):
            yield from (path, *glob.glob(path, recursive=True))
