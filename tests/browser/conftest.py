"""One server, one browser and one tab for each test process.

TASKSIM_COMMAND names the ``tasksim`` of another installation to check in place of this one.
"""

import os

import pytest

from tests.browser.driver import TASKSIM, chromium, find_chromium, serve, settle

WINDOW = {"width": 1280, "height": 720}


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("playwright", reason='install the extra: pip install -e ".[browser]"')
    if find_chromium() is None:
        pytest.skip("put Chromium on PATH, or name it in TASKSIM_CHROMIUM")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    command = os.environ.get("TASKSIM_COMMAND")
    with serve([command] if command else TASKSIM, tmp_path_factory.mktemp("elsewhere")) as address:
        yield address


@pytest.fixture(scope="session")
def tab(browser):
    """Each load is a new visitor, and a tab that has compiled the scripts loads far sooner."""
    return browser.new_page()


@pytest.fixture
def visit(tab, server):
    """Open a path, or a whole address, as a new visitor; returns the settled page.

    The first visit of a process is also a deep link to a cold server.
    """

    def open_page(path="/", page=tab):
        page.set_default_timeout(60_000)
        page.goto(path if "://" in path else server + path)
        settle(page)
        assert page.title().endswith(" · tasksim")
        return page

    tab.set_viewport_size(WINDOW)
    return open_page
