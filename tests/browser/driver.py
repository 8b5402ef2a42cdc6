"""Start a dashboard on loopback and drive it with Chromium. Benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

TASKSIM = (sys.executable, "-m", "tasksim")

SETTLED = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    const busy = !app || app.dataset.testScriptState !== 'notRunning'
        || app.dataset.testConnectionState !== 'CONNECTED'
        || !document.querySelector('[data-testid=stElementContainer]')
        || document.querySelector('[data-stale=true], [data-testid=stSkeleton]');
    if (busy || !window.quietSince) window.quietSince = performance.now();
    return performance.now() - window.quietSince > 400;
}"""


def find_chromium():
    """Return the browser named by TASKSIM_CHROMIUM or found on PATH, or None."""
    names = (os.environ.get("TASKSIM_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, process, seconds=90):
    """Return whether ``process`` started to listen on ``port``."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port), timeout=1).close()
        except OSError:
            time.sleep(0.02)
        else:
            return True
    return False


@contextmanager
def serve(command=TASKSIM, cwd=None, log=None):
    """Yield the address of a new server. Its output goes to the open file ``log``, if given."""
    port = free_port()
    with tempfile.TemporaryFile("w+") as spare:
        arguments = [*command, "--port", str(port), "--no-browser"]
        process = subprocess.Popen(arguments, cwd=cwd, stdout=log or spare, stderr=log or spare)
        try:
            if not wait_for_port(port, process):
                spare.seek(0)
                raise RuntimeError(f"The server did not start:\n{spare.read()}")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


@contextmanager
def chromium():
    """Yield a headless Playwright browser."""
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        try:
            yield browser
        finally:
            browser.close()


def settle(page):
    """Wait until the script has finished and the page is drawn; fail if it raised."""
    page.evaluate("window.quietSince = 0")
    page.wait_for_function(SETTLED, polling=100, timeout=120_000)
    assert page.get_by_test_id("stException").count() == 0, page.inner_text("body")
