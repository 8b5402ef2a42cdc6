"""Fixtures for the whole suite."""

import os
from pathlib import Path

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


@pytest.fixture(scope="session", autouse=True)
def _no_search_for_components():
    """Each AppTest would search all installed packages for components, and we use none."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
        yield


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
