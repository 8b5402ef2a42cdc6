"""``tasksim`` with no subcommand: serve the dashboard."""

from __future__ import annotations

import argparse
import errno
import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

from tasksim._base import APP_ROOT, InputError, check_integer

#: Streamlit's own default.
_DEFAULT_PORT = 8501
#: Windows reserves ports in blocks of 100, and several blocks can be adjacent.
_PORTS_TRIED = 1000
_WINDOWS_DENIED = 10013  # WSAEACCES
#: How long a visitor's uploads outlive the connection. One's own laptop may sleep overnight,
#: but a host cannot keep the uploads of everyone who has left.
_LOCAL_SESSION_SECONDS = 24 * 60 * 60
_SESSION_VARIABLE = "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL"
_HOSTS_VARIABLE = "STREAMLIT_SERVER_ALLOWED_HOSTS"
#: The names that ``.streamlit/config.toml`` allows.
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
#: A wildcard is an address to listen on, and not one to open.
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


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
    from click import Abort
    from streamlit.web.cli import main as streamlit

    flags = [f"--{name}={value}" for name, value in _options(args.host, port).items()]
    greeting = (args.host, port, not args.no_browser)
    threading.Thread(target=_greet, args=greeting, daemon=True).start()
    with suppress(Abort):  # Ctrl-C is the ordinary way to stop
        streamlit(["run", str(APP_ROOT / "app.py"), *flags], standalone_mode=False)
    print("tasksim has stopped.", flush=True)


def _options(host: str, port: int) -> dict[str, object]:
    """Return Streamlit's settings, beyond those of ``.streamlit/config.toml``."""
    options: dict[str, object] = {
        "server.address": host,
        "server.port": port,
        "server.fileWatcherType": "none",
        "server.headless": "true",
        "logger.hideWelcomeMessage": "true",
        "logger.level": os.environ.get("STREAMLIT_LOGGER_LEVEL", "warning"),
    }
    if _is_loopback(host) and _SESSION_VARIABLE not in os.environ:
        options["server.disconnectedSessionTTL"] = _LOCAL_SESSION_SECONDS
    if host not in _LOCAL_NAMES and _HOSTS_VARIABLE not in os.environ:
        # A network may know this machine by any name.
        options["server.allowedHosts"] = host if _is_loopback(host) else "*"
    return options


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _greet(host: str, port: int, open_browser: bool) -> None:
    """Wait until the port answers, then say where the dashboard is and open it."""
    reachable = _LOOPBACK_OF.get(host, host)
    while True:
        with suppress(OSError), socket.create_connection((reachable, port), timeout=1):
            break
        time.sleep(0.05)
    url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    lines = [f"tasksim is running at {url}"]
    if host in _LOOPBACK_OF:
        lines.append(
            f"Others on your network can open http://{socket.gethostname()}:{port}, "
            "or use this machine's address in place of its name."
        )
    print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
    if open_browser and _has_desktop():
        webbrowser.open(url)


def _has_desktop() -> bool:
    """On Linux without one, ``webbrowser`` would start a text browser in this terminal."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return named or sys.platform != "linux"


def _choose_port(host: str, wanted: int | None) -> int:
    if wanted is not None:
        ports = [check_integer("--port", wanted, 1, 65535)]
    else:
        ports = list(range(_DEFAULT_PORT, min(_DEFAULT_PORT + _PORTS_TRIED, 65536)))
    # Windows answers "access denied" for a port that it has reserved.
    taken = {errno.EADDRINUSE} | ({errno.EACCES, _WINDOWS_DENIED} if wanted is None else set())
    for port in ports:
        try:
            _try_to_bind(host, port)
        except OSError as error:
            if error.errno not in taken:
                raise InputError(
                    f"Cannot listen on {host}, port {port}: {error.strerror}. Give --host an "
                    "address of this machine and --port a number above 1023 that the system has "
                    "not reserved."
                ) from error
        else:
            return port
    raise InputError(
        f"Port {ports[0]} is already in use. Stop the program that has it, or choose another "
        "with --port."
    )


def _try_to_bind(host: str, port: int) -> None:
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        if os.name == "posix":  # elsewhere this would let two servers share a port
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))
