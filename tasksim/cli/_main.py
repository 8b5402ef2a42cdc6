"""Parse the command line, run a subcommand, and turn refusals and Ctrl-C into exit codes."""

from __future__ import annotations

import argparse
import errno
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import tasksim
from tasksim._base import InputError, as_flag, solver_warnings_hidden, worded
from tasksim.cli import (
    _classes,
    _compare,
    _diff,
    _example,
    _handout,
    _inspect,
    _matrix,
    _reproduce,
    _serve,
)
from tasksim.cli._options import Parser
from tasksim.cli._output import checked_destinations, escaped_output

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_EPILOG = """examples:
  tasksim                                          open the dashboard
  tasksim inspect red.csv                          see how a file is read
  tasksim compare red.csv white.csv --label quality --cut 5
  tasksim diff 2025.csv 2024.csv --label relapse   see how two tables differ
  tasksim matrix clinics.csv --by clinic --label outcome
  tasksim reproduce figure1

output:
  Results go to standard output, and notes and progress to standard error.
  A file is written whole or not at all, and never over an input. --json prints
  strict JSON, with null for what is undefined; later releases only add fields.

exit codes:
  0    done
  2    bad input or a failed write; one message names the cause and the remedy
  130  interrupted with Ctrl-C
  141  the program that was reading the output closed it

'tasksim COMMAND --help' lists a command's options."""

_INTERRUPTED = "tasksim: interrupted"

#: How long an interrupted command has to clear up by itself.
_GRACE_SECONDS = 1.5


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command."""
    parser = Parser(
        prog="tasksim",
        description="How similar are two prediction tasks, and will one help to learn the "
        "other?\nWith no command, opens the dashboard.",
        epilog=_EPILOG,
    )
    parser.add_argument("--version", action="version", version=f"tasksim {tasksim.__version__}")
    _serve.add_arguments(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (_compare, _diff, _matrix, _inspect, _classes, _example, _handout, _reproduce):
        module.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code: 0, 2 for bad input, 130 if interrupted."""
    try:
        args = build_parser().parse_args(argv)
        with solver_warnings_hidden():
            if args.run is _serve.run:
                args.run(args)
            else:
                _run(args)
    except InputError as error:
        return _refuse(worded(error, as_flag))
    except KeyboardInterrupt:
        print(_INTERRUPTED, file=sys.stderr)
        return 130
    except BrokenPipeError:
        _discard_output()
        return 141
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        _discard_output()
        return _refuse(f"Cannot write the output: {error.strerror}. Free some space and try again.")
    return 0


def _run(args: argparse.Namespace) -> None:
    address = getattr(args, "scheduler", None)
    with (
        escaped_output(),
        _prompt_interrupt(),
        checked_destinations(args),
        nullcontext() if address is None else tasksim.cluster(address),
    ):
        args.run(args)
        sys.stdout.flush()


def _refuse(message: str) -> int:
    with escaped_output():
        print(f"tasksim: {message}", file=sys.stderr)
    return 2


def _discard_output() -> None:
    """Keep Python from failing again when it flushes standard output at its exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _prompt_interrupt() -> Iterator[None]:
    """End the process if the block has not unwound shortly after Ctrl-C.

    Python raises ``KeyboardInterrupt`` only once compiled code, such as the fit of a large tree,
    returns. A thread hears of the signal at once, through the wake-up socket. The system's own
    handler would stop as soon, but with no message, exit code or clearing up.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    finished = threading.Event()
    previous = signal.set_wakeup_fd(speaker.fileno())
    threading.Thread(target=_watch, args=(listener, finished), daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(previous)
        speaker.close()


def _watch(listener: socket.socket, finished: threading.Event) -> None:
    with listener:
        while signals := listener.recv(64):
            if signal.SIGINT in signals and not finished.wait(_GRACE_SECONDS):
                for worker in multiprocessing.active_children():
                    worker.terminate()
                print(_INTERRUPTED, file=sys.stderr, flush=True)
                os._exit(130)
