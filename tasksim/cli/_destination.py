"""Files that a command writes: refused before the work, and never at the cost of its summary.

Declare the option with :func:`add_destination` and call ``args.option.write(content)``.
"""

from __future__ import annotations

import argparse
import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from tasksim._base import InputError

#: The arguments, of any command, that name files to read.
_INPUTS = ("files", "file", "target_file", "source_file", "predict")


@dataclass
class Destination:
    """The path given to ``option``, and why writing to it failed, if it did."""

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


def add_destination(parser: argparse._ActionsContainer, option: str, text: str) -> None:
    """Add an option whose value is a :class:`Destination`, or None."""
    parser.add_argument(option, type=partial(Destination, option), metavar="FILE", help=text)


@contextmanager
def checked_destinations(args: argparse.Namespace) -> Iterator[None]:
    """Refuse unusable destinations on entering, and those that failed on leaving."""
    destinations = [value for value in vars(args).values() if isinstance(value, Destination)]
    taken = {os.path.realpath(path) for path in _inputs(args)}
    for destination in destinations:
        from tasksim._base import check_writable, is_stream

        path = check_writable(destination)
        if os.path.realpath(path) in taken and not is_stream(path):
            raise InputError(
                f"{destination.option} would overwrite {destination.path}. Choose another name."
            )
        taken.add(os.path.realpath(path))
    yield
    if failures := [str(each.failure) for each in destinations if each.failure]:
        raise InputError(" ".join(failures))


def _inputs(args: argparse.Namespace) -> Iterator[str]:
    for name in _INPUTS:
        value = getattr(args, name, None) or []
        for path in map(os.path.expanduser, value if isinstance(value, list) else [value]):
            yield from (path, *glob.glob(path))
