"""What holds for the tests and for the examples in docstrings alike."""

import os
import zipfile

# Tests run in parallel processes, where numerical thread pools only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from PIL import Image


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    wanted = item.config.getoption("slow") or os.environ.get("TASKSIM_NO_SKIPS")
    if item.get_closest_marker("slow") and not wanted:
        pytest.skip("slow; add --slow to run it")


@pytest.fixture(autouse=True)
def _example_needs(request):
    """Give a docstring's example the extra and the file that it takes for granted."""
    if not isinstance(request.node, pytest.DoctestItem):
        return
    function = request.node.name.rpartition(".")[2]
    if function == "backward":
        pytest.importorskip("torch", reason='install the extra: pip install -e ".[torch]"')
    elif function == "read_images":
        pytest.importorskip("transformers", reason='install the extra: pip install -e ".[embed]"')
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        with zipfile.ZipFile("pets.zip", "w") as archive:
            for pet, colour in (("cats", "black"), ("dogs", "brown")):
                with archive.open(f"{pet}/1.png", "w") as file:
                    Image.new("RGB", (32, 32), colour).save(file, "PNG")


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
