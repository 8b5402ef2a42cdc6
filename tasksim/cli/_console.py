"""What subcommands share: common options, notes and progress on standard error."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from tasksim._base import InputError, as_flag, distinct_notes, worded

if TYPE_CHECKING:
    from tasksim._base import Progress

Commands: TypeAlias = "argparse._SubParsersAction[Any]"


class Parser(argparse.ArgumentParser):
    """Refuses a bad command line with one message, as other bad input is refused."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def add_rule_option(parser: argparse.ArgumentParser, default: str = "pruned") -> None:
    """Add ``--rule``. Its value, None if absent, can be passed as ``rule=`` unchanged."""
    parser.add_argument(
        "--rule",
        metavar="NAME[:SIZE]",
        help="how cells are learned: pruned[:ALPHA], tree[:DEPTH], forest[:DEPTH], knn[:K], "
        f"histogram[:BINS] or network[:WIDTH] (default: {default})",
    )


def add_run_options(parser: argparse.ArgumentParser, n_jobs: int = -1) -> None:
    """Add ``--seed``, ``--n-jobs`` with this default, ``--scheduler`` and ``--json``."""
    parser.add_argument("--seed", type=int, default=0, help="seed of all randomness (default: 0)")
    parser.add_argument(
        "--n-jobs",
        type=int,
        default=n_jobs,
        metavar="N",
        help="local workers; -1 uses every core (default: %(default)s)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def print_notes(notes: Iterable[str]) -> None:
    """Print each note once, on standard error. Files with the same remark share a line."""
    subjects: dict[str, list[str]] = {}
    for note in distinct_notes(worded(note, as_flag) for note in notes):
        subject, colon, remark = note.partition(": ")
        if colon:
            subjects.setdefault(colon + remark, []).append(subject)
        else:
            subjects[note] = []
    for remark, names in subjects.items():
        print(f"note: {', '.join(names)}{remark}", file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a progress callback. On a terminal, a bar appears after one second."""
    from tqdm import tqdm

    with tqdm(desc=label, delay=1, leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
