import signal
import socket
import subprocess
import sys

import pytest

import tasksim
from tasksim.cli._serve import _choose_port


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--version"], f"tasksim {tasksim.__version__}"),
        (["--help"], "examples:"),
        (["compare", "--help"], "--label"),
        (["reproduce", "--help"], "figure3"),
    ],
)
def test_help_and_version(command, capsys, arguments, expected):
    with pytest.raises(SystemExit, match="0"):
        command(*arguments)
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--port", "70000"], "--port"),
        (["frobnicate"], "invalid choice"),
        (["reproduce"], "FIGURE"),
        (["compare", "absent.csv", "gone.csv", "--label", "y"], "absent.csv"),
    ],
)
def test_bad_input_gets_one_message(command, arguments, expected):
    code, output, errors = command(*arguments)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert expected in errors


def test_a_busy_port_is_refused_if_named_and_passed_over_if_not(command, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, _, errors = command("--port", port)
        monkeypatch.setattr("tasksim.cli._serve._DEFAULT_PORT", port)
        assert _choose_port("127.0.0.1", None) > port
    assert code == 2
    assert f"Port {port} is already in use" in errors


STUCK_IN_COMPILED_CODE = """
import hashlib, sys
from tasksim.cli import _inspect, main

def run(args):
    print("started", flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

_inspect.register = lambda commands: commands.add_parser("inspect").set_defaults(run=run)
sys.exit(main(["inspect"]))
"""


def test_ctrl_c_stops_a_command_that_is_inside_compiled_code():
    with subprocess.Popen(
        [sys.executable, "-c", STUCK_IN_COMPILED_CODE],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30) == ("", "tasksim: interrupted\n")
            assert process.returncode == 130
        finally:
            process.kill()
