"""``tasksim`` with no subcommand: serve the dashboard."""

from __future__ import annotations

import argparse
import errno
import os
import socket

from tasksim._utils.errors import InputError, check_integer
from tasksim._utils.paths import APP_ROOT

_DEFAULT_PORT = 8501
_PORTS_TRIED = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the dashboard's options to the top-level parser."""
    group = parser.add_argument_group("dashboard")
    group.add_argument(
        "--port", type=int, metavar="N", help=f"default: the first free one from {_DEFAULT_PORT}"
    )
    group.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="address to listen on; 0.0.0.0 admits your network (default: this machine only)",
    )
    group.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Serve until interrupted."""
    port = _choose_port(args.host, args.port)
    from streamlit.web.cli import main as streamlit

    options = {
        "server.address": args.host,
        "server.port": port,
        "server.fileWatcherType": "none",
    }
    if args.no_browser:
        options["server.headless"] = "true"
    flags = [f"--{name}={value}" for name, value in options.items()]
    streamlit(["run", str(APP_ROOT / "app.py"), *flags], standalone_mode=False)


def _choose_port(host: str, wanted: int | None) -> int:
    if wanted is not None:
        ports = [check_integer("--port", wanted, 1, 65535)]
    else:
        ports = list(range(_DEFAULT_PORT, _DEFAULT_PORT + _PORTS_TRIED))
    for port in ports:
        try:
            with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                if os.name == "posix":  # elsewhere this would let two servers share a port
                    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {host}, port {port}: {error.strerror}. Give --host an "
                    "address of this machine and --port a number above 1023."
                ) from error
        else:
            return port
    raise InputError(
        f"Port {ports[0]} is already in use. Stop the program that has it, or choose another "
        "with --port."
    )
