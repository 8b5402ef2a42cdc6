"""Every page opens on a picture, offline."""

import re

import pytest

from tasksim.dashboard.shell import PAGES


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
def test_page_opens_with_a_picture_in_view(visit, tab, server, name):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    page = visit("/" if name == "explore" else f"/{name}")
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
    assert not [url for url in requested if url.startswith("http") and server not in url]
