"""Fixtures for the whole suite."""

import os
from pathlib import Path

# Tests run in parallel processes, where numerical thread pools only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def golden():
    """The folder of reference inputs and values."""
    return ROOT / "tests" / "golden"


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data sets."""
    folder = os.environ.get("TASKSIM_DATA")
    if not folder:
        pytest.skip("set TASKSIM_DATA to the folder of real data; see docs/contributing.md")
    assert Path(folder).is_dir(), f"TASKSIM_DATA names no folder: {folder}"
    return Path(folder).resolve()


@pytest.fixture
def command(capsys):
    """Run the command in this process; returns (exit code, standard output, standard error)."""
    from tasksim.cli import main

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def open_app():
    """Run a page without a browser; returns Streamlit's AppTest."""
    from streamlit.testing.v1 import AppTest

    def run(name, **query):
        app = AppTest.from_file(str(ROOT / "pages" / f"{name}.py"), default_timeout=120)
        app.query_params.update(query)
        return app.run()

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip((yield))


def forbid_skip(report):
    """CI provides everything that a test can need, so there a skip is a failure."""
    if report.skipped and os.environ.get("TASKSIM_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped while TASKSIM_NO_SKIPS is set: {report.longrepr}"
    return report
