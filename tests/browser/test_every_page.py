"""Every page opens on a picture, offline, starting with a deep link to a cold server.

TASKSIM_COMMAND names the ``tasksim`` of another installation to check in place of this one.
"""

import os
import re
import tempfile

import pytest

from tasksim.dashboard.shell.navigation import PAGES
from tests.browser.driver import TASKSIM, serve, settle


@pytest.fixture(scope="module")
def cold_server(browser):
    command = os.environ.get("TASKSIM_COMMAND")
    launch = [command] if command else TASKSIM
    with tempfile.TemporaryDirectory() as elsewhere, serve(launch, cwd=elsewhere) as address:
        yield address


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(60_000)
        yield context


def serious_faults(page):
    """Return what axe-core finds that would stop someone from using the page."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    return [
        (fault["id"], node["html"])
        for fault in axe.run(page).response["violations"]
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]


@pytest.mark.parametrize("name", list(PAGES)[::-1])
def test_page_opens_with_a_picture_in_view(context, cold_server, name):
    requested = []
    with context.new_page() as page:
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{cold_server}/{'' if name == 'explore' else name}")
        settle(page)
        picture = page.locator(".js-plotly-plot:has(.point, .hm, .shapelayer path)").first
        picture.wait_for(timeout=60_000)
        assert picture.bounding_box()["y"] < 560
        assert page.title() == f"{PAGES[name]} · tasksim"
        assert page.get_by_test_id("stAlertContentError").count() == 0
        assert "Page not found" not in page.inner_text("body")
        if page.locator(".hm").count():
            printed = page.locator(".heatmap-label text").all_text_contents()
            assert printed
            assert all(re.fullmatch(r"-?\d\.\d\d\??|\s*", value) for value in printed), printed
        assert serious_faults(page) == []
    assert not [url for url in requested if url.startswith("http") and cold_server not in url]
