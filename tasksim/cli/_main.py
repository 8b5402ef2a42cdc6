"""Parse the command line, run a subcommand and turn refusals into exit codes."""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext

import tasksim
from tasksim._utils.errors import InputError
from tasksim._utils.notes import as_flag, worded
from tasksim.cli import _classes, _compare, _example, _inspect, _matrix, _reproduce, _serve
from tasksim.cli._console import Parser
from tasksim.cli._destination import checked_destinations
from tasksim.cli._interrupt import INTERRUPTED, prompt_interrupt

_EXAMPLES = """examples:
  tasksim                                          open the dashboard
  tasksim inspect red.csv                          see how a file is read
  tasksim compare red.csv white.csv --label quality --cut 5
  tasksim matrix clinics.csv --by clinic --label outcome
  tasksim reproduce figure1

'tasksim COMMAND --help' lists a command's options."""


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command."""
    parser = Parser(
        prog="tasksim",
        description="How similar are two classification tasks, and will one help to learn the "
        "other?\nWith no command, opens the dashboard.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"tasksim {tasksim.__version__}")
    _serve.add_arguments(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (_compare, _matrix, _inspect, _classes, _example, _reproduce):
        module.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code: 0, 2 for bad input, 130 if interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # scikit-learn would repeat this for every tree; our notes say it once.
    warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
    try:
        args = build_parser().parse_args(argv)
        address = getattr(args, "scheduler", None)
        with (
            nullcontext() if args.run is _serve.run else prompt_interrupt(),
            checked_destinations(args),
            nullcontext() if address is None else tasksim.cluster(address),
        ):
            args.run(args)
        sys.stdout.flush()
    except InputError as error:
        print(f"tasksim: {worded(error, as_flag)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0
