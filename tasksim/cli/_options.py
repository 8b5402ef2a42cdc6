"""The options that several commands share, and the tasks that they make of files."""

from __future__ import annotations

import argparse
import csv
from collections.abc import Sequence
from functools import partial
from os.path import isfile
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from tasksim._base import InputError, check_integer
from tasksim.cli._output import Destination, input_files, print_notes

if TYPE_CHECKING:
    from tasksim.data import Table, Tasks


Commands: TypeAlias = "argparse._SubParsersAction[Any]"


class Parser(argparse.ArgumentParser):
    """Refuses a bad command line with one message, as other bad input is refused."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def add_count(
    parser: argparse.ArgumentParser, flag: str, text: str, default: int | None = None
) -> None:
    """Add an option that takes a whole number."""
    parser.add_argument(flag, type=int, default=default, metavar="N", help=text)


def add_switch(parser: argparse.ArgumentParser, flag: str, text: str) -> None:
    """Add ``--flag`` and ``--no-flag``. The value is None if neither is given."""
    parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)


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
    add_count(
        parser, "--n-jobs", "local workers; -1 uses every core (default: %(default)s)", n_jobs
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    parser.add_argument("--json", action="store_true", help="print strict JSON")


def add_destination(parser: argparse._ActionsContainer, option: str, text: str) -> None:
    """Add an option whose value is a :class:`Destination`, or None."""
    parser.add_argument(option, type=partial(Destination, option), metavar="FILE", help=text)


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``read_table``."""
    add = parser.add_argument_group("reading files (each is detected unless given)").add_argument
    add("--header", type=_header, metavar="yes|no|ROW", help="whether or where there is a header")
    add("--names", metavar="A,B,...", help="column names for files without a header")
    add("--sheet", help="a workbook's sheet, by name or position")
    add("--separator", metavar="SEP", help="a character, or comma, semicolon, tab, pipe or space")
    add(
        "--encoding",
        action="append",
        metavar="CODEC",
        help="such as cp1250; FILE=CODEC sets one file's",
    )
    add("--decimal", choices=["point", "comma"], help="the decimal mark")
    add("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    add("--missing", metavar="A,B,...", help="cells that mean no value, in place of NA, ? and kin")


def add_task_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``read_tasks``."""
    group = parser.add_argument_group(
        "making tasks",
        "COL is a name, a position from 1, 'first' or 'last'. COLS is one or more, with commas.",
    )

    def add_columns(flag: str, text: str, metavar: str = "COLS") -> None:
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=text)

    add_columns(
        "--label",
        "the label; each file makes a task of each of these that it has. FILE=COL sets one file's",
    )
    group.add_argument("--by", metavar="COL", help="make a task of each value of this column")
    add_columns(
        "--cut",
        "cut a numeric label: 5 (above 5 against the rest), '>=6', 4,6, median, quartiles, q0.9; "
        "task-median and the like, within each task; or none, if each of many values is a class",
        "AT",
    )
    group.add_argument(
        "--outcome",
        choices=["class", "number"],
        help="what the label holds (default: classes, unless it has many numeric values)",
    )
    group.add_argument(
        "--group",
        metavar="COL",
        help="whose each row is, such as a patient's id; a group is held out whole (default: "
        "detected; 'none' detects nothing)",
    )
    group.add_argument(
        "--time",
        metavar="COL",
        help="a date or number, or 'row' for the file's order; only earlier rows judge a row "
        "(default: detected; 'none' detects nothing)",
    )
    add_columns("--drop", "columns to leave out")
    add_columns("--keep", "columns to use though they look like ids, free text or constants")
    add_columns("--rename", "match a column that files name differently", "OLD=NEW")
    add_columns("--text", "free text to embed as features")
    group.add_argument(
        "--text-model",
        metavar="NAME",
        help="embed --text with fasttext or a sentence-transformers model (default: n-grams)",
    )
    add_reader_options(parser)


def table_from(args: argparse.Namespace, path: str) -> Table:
    """Read one file under the options of :func:`add_reader_options`."""
    from tasksim.data import read_table

    return read_table(path, **_reader_options(args))


def tasks_from(
    args: argparse.Namespace, paths: Sequence[str], *, unlabelled: bool = False
) -> Tasks:
    """Read tasks under the options of :func:`add_task_options`.

    Any task may lack labels if ``unlabelled``; otherwise only that of a command's ``--target``.
    """
    from tasksim.data import check_task_count, expand_wildcards, read_tasks

    paths = expand_wildcards(paths)
    check_task_count(len(paths), "These files")
    tables = [table_from(args, str(path)) for path in paths]
    return read_tasks(
        tables,
        _labels(args.label, tables),
        group=args.group,
        time=args.time,
        outcome=args.outcome,
        unlabelled=unlabelled or getattr(args, "target", False),
        by=args.by,
        cut=",".join(args.cut) if args.cut else None,
        drop=_columns(args.drop, tables),
        keep=_columns(args.keep, tables),
        rename=dict(pair for value in args.rename for pair in _renames(value)),
        text=_columns(args.text, tables),
        text_model=args.text_model,
        seed=getattr(args, "seed", 0),
        **_reader_options(args),
    )


def several_tasks_from(args: argparse.Namespace, *, unlabelled: bool = False) -> Tasks:
    """Read the tasks of ``args.files``, for a command that needs at least two."""
    tasks = tasks_from(args, args.files, unlabelled=unlabelled)
    if len(tasks) < 2:
        print_notes(tasks.notes if args.by else [])
        raise InputError(
            f"{args.files[0]} makes one task, so there is no source to compare. Add a file, name "
            "a task column with --by, or give --label several columns."
        )
    return tasks


def checked_max_rows(value: int) -> int | None:
    """Return the value of ``--max-rows`` as Python takes it: 0 is no limit."""
    return check_integer("--max-rows", value, 100) if value else None


def _reader_options(args: argparse.Namespace) -> dict[str, Any]:
    plain = ("header", "sheet", "separator", "decimal", "dates")
    options = {key: getattr(args, key) for key in plain}
    for key in ("names", "missing"):
        options[key] = None if getattr(args, key) is None else _split(getattr(args, key))
    return options | {"encoding": _encodings(args)}


def _encodings(args: argparse.Namespace) -> str | dict[str, str] | None:
    """Return the codec for all files, or a mapping if any is given as FILE=CODEC."""
    from tasksim.data import names_file

    codecs: dict[str, str] = {}
    for file, _, codec in (value.rpartition("=") for value in args.encoding or []):
        paths = [path for path in input_files(args) if names_file(file, path) and isfile(path)]
        if file and not paths:
            raise InputError(
                f"--encoding names {file}, which is none of the files. Check its name."
            )
        codecs |= dict.fromkeys(paths if file else ["*"], codec)
    return codecs if codecs.keys() - {"*"} else codecs.get("*")


def _header(text: str) -> bool | int:
    if text.lower() in ("yes", "no"):
        return text.lower() == "yes"
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"give yes, no or a row's number from 1, not {text!r}")


def _split(text: str) -> list[str]:
    return [part.strip() for row in csv.reader(text.splitlines()) for part in row]


def _columns(values: list[str], tables: list[Table]) -> list[str]:
    """Split at commas, except within a name that a file has."""
    whole = {value for value in values if any(table.find(value) for table in tables)}
    return [name for value in values for name in ([value] if value in whole else _split(value))]


def _labels(values: list[str], tables: list[Table]) -> Any:
    """Return the labels for all files, or a mapping if any is given as FILE=COL."""
    from tasksim.data import task_names

    paths = [table.name for table in tables]
    files = {*paths, *task_names(paths), *(PurePath(path).name for path in paths)}
    labels: dict[str, list[str]] = {}
    for value in _columns(values, tables):
        file, _, column = value.partition("=")
        own = bool(column) and file in files
        labels.setdefault(file if own else "*", []).append(column if own else value)
    if labels.keys() - {"*"}:
        return labels
    shared = labels.get("*", [])
    return shared[0] if len(shared) == 1 else shared


def _renames(value: str) -> list[tuple[str, str]]:
    pairs = [part.partition("=") for part in ([value] if value.count("=") == 1 else _split(value))]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise InputError(f"--rename takes OLD=NEW, such as gender=sex; got {value!r}.")
    return [(old.strip(), new.strip()) for old, _, new in pairs]
