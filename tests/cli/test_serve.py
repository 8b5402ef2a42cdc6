"""Starting and stopping the dashboard."""

import errno
import http.client
import os
import signal
import subprocess
from contextlib import closing

import pytest

from tasksim import InputError
from tasksim.cli import _serve
from tests.browser.driver import TASKSIM, free_port


def handshake(port, host):
    """Return the status with which the server answers a page that calls it ``host``."""
    headers = {"Host": f"{host}:{port}", "Origin": f"http://{host}:{port}"}
    headers |= {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Protocol": "streamlit"}
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_it_opens_a_browser_prints_its_own_lines_and_stops_quietly():
    port = free_port()
    browser = "echo opened %s"
    with subprocess.Popen(
        [*TASKSIM, "--port", str(port)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"BROWSER": browser},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            lines = [process.stdout.readline().strip() for _ in range(3)]
            answers = [handshake(port, host) for host in ("localhost", "[::1]", "rebound.test")]
            process.send_signal(signal.SIGINT)
            rest = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert answers == [101, 101, 403]
    url = f"http://127.0.0.1:{port}"
    assert lines == [f"tasksim is running at {url}", "Press Ctrl-C to stop.", f"opened {url}"]
    assert (rest.splitlines()[-1], process.returncode) == ("tasksim has stopped.", 0)
    assert "Traceback" not in rest


@pytest.mark.parametrize("denied", [errno.EACCES, 10013])
def test_a_reserved_port_is_passed_over_unless_it_is_named(monkeypatch, denied):
    def bind(host, port):
        if port < 8750:
            raise OSError(denied, "Access is forbidden")

    monkeypatch.setattr(_serve, "_try_to_bind", bind)
    assert _serve._choose_port("127.0.0.1", None) == 8750
    with pytest.raises(InputError, match="not reserved"):
        _serve._choose_port("127.0.0.1", 8600)


def test_uploads_outlive_a_night_only_for_local_use(monkeypatch):
    lifetime = "server.disconnectedSessionTTL"
    assert _serve._options("localhost", 8501)[lifetime] >= 12 * 60 * 60
    assert lifetime not in _serve._options("0.0.0.0", 8501)
    monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "120")
    assert lifetime not in _serve._options("127.0.0.1", 8501)


def test_a_host_is_reached_by_any_name_unless_it_lists_its_own(monkeypatch):
    assert _serve._options("0.0.0.0", 8501)["server.allowedHosts"] == "*"
    assert _serve._options("127.0.0.2", 8501)["server.allowedHosts"] == "127.0.0.2"
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "tasks.example.org")
    assert "server.allowedHosts" not in _serve._options("0.0.0.0", 8501)
