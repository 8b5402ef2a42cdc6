"""One server and one browser for each test process."""

import pytest

from tests.browser.driver import chromium, find_chromium, serve, settle


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("playwright", reason='install the extra: pip install -e ".[browser]"')
    if find_chromium() is None:
        pytest.skip("put Chromium on PATH, or name it in TASKSIM_CHROMIUM")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser):
    with serve() as address:
        yield address


@pytest.fixture
def visit(browser, server):
    """Open a path, or a whole address, as a new visitor; returns the settled page."""
    contexts = []

    def open_page(path="/", width=1280, height=720, theme="light", **device):
        context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme=theme, **device
        )
        context.set_default_timeout(60_000)
        contexts.append(context)
        page = context.new_page()
        page.goto(path if "://" in path else server + path)
        settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
