"""What only a browser can show of Explore and Figure 1."""

import re
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.browser.driver import settle

SMALL = "target_rows=100&source_rows=100"


def setting(page, name):
    return dict(parse_qsl(urlsplit(page.url).query))[name]


def after(page, action):
    """Do something that changes the address, and wait for the page to follow."""
    before = page.url
    action()
    page.wait_for_function("before => location.href !== before", arg=before, polling=100)
    settle(page)


def drag(page, selector, *points):
    """Press, move and release at shares of an element's width and height."""
    box = page.locator(selector).bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    page.mouse.move(*places[0])
    page.wait_for_timeout(150)  # Plotly clicks what it last hovered over
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place)
    page.mouse.up()


def numbers(page):
    return page.get_by_test_id("stMetricValue").all_inner_texts()


def picture(page):
    page.wait_for_selector(".st-key-overlay .shapelayer path", state="attached")
    return page.locator(".st-key-overlay .shapelayer path").evaluate_all(
        "paths => paths.map(path => path.getAttribute('d'))"
    )


def test_painting_choosing_a_cell_and_sharing(visit, tmp_path):
    page = visit(f"/?target=quads&source=painted~rows_0000x0000x0000x0000&{SMALL}")
    assert numbers(page)[:2] == ["0.250", "0.000"]
    after(page, lambda: drag(page, "canvas", (0.1, 0.1)))
    assert setting(page, "source") == "painted~rows_1000x0000x0000x0000"
    page.get_by_role("button", name="Box", exact=True).click()
    after(page, lambda: drag(page, "canvas", (0.1, 0.1), (0.4, 0.4)))
    page.get_by_role("button", name="Lasso").click()
    page.get_by_role("button", name="Class 2").click()
    loop = (0.5, 0.5), (0.99, 0.5), (0.99, 0.99), (0.5, 0.99)
    after(page, lambda: drag(page, "canvas", *loop))
    assert setting(page, "source") == "painted~rows_1100x1100x0022x0022"
    assert numbers(page)[:2] == ["1.000", "1.000"]
    after(page, page.get_by_role("button", name="Undo").click)
    assert numbers(page)[:2] == ["0.500", "0.250"]

    picture(page)
    after(page, lambda: drag(page, ".st-key-overlay .nsewdrag", (0.7, 0.75)))
    assert "adds 0.25 to TS and 0 to ATS" in page.inner_text(".st-key-chosen")

    page.get_by_role("button", name="Share").click()
    link = page.get_by_label("Link to this page")
    page.get_by_text("The link is to localhost").wait_for()
    for kind in ("SVG", "PNG"):
        with page.expect_download() as saved:
            page.get_by_role("button", name=f"Save {kind}").click()
        saved.value.save_as(tmp_path / saved.value.suggested_filename)
    drawn = ElementTree.parse(tmp_path / "explore.svg").getroot()
    assert {path.get("d") for path in drawn.findall(".//{*}path")} >= set(picture(page))
    words = " ".join(drawn.itertext())
    assert all(part in words for part in ("Target: Quads", "TS 0.500", "class 3", "@font-face"))
    colours = Image.open(tmp_path / "explore.png").convert("RGB").getcolors(2**24)
    assert {colour for _, colour in colours} >= {(0x00, 0x72, 0xB2), (0xE6, 0x9F, 0x00)}
    assert max(colours)[1] == (255, 255, 255)

    shared = numbers(page), picture(page)
    page = visit(link.input_value())
    assert (numbers(page), picture(page)) == shared
    assert page.get_by_test_id("stAlert").count() == 0


def test_an_entry_of_figure_1_leads_to_its_pair_and_blobs_are_placed(visit):
    page = visit("/figure1?tasks=xor+blobs&rows=100&seed=4")
    page.wait_for_selector(".st-key-ts .nsewdrag")
    printed = page.locator(".st-key-ts .heatmap-label text", has_text=".")
    by_place = sorted(printed.all(), key=lambda text: [float(text.get_attribute(a)) for a in "yx"])
    shown = [text.text_content() for text in by_place]
    after(page, lambda: drag(page, ".st-key-ts .nsewdrag", (0.75, 0.25)))
    page.wait_for_selector("canvas")
    settle(page)
    assert [setting(page, name) for name in ("target", "source", "seed")] == ["xor", "blobs", "4"]
    assert float(numbers(page)[0]) == pytest.approx(float(shown[1]), abs=0.006)

    after(page, lambda: drag(page, "canvas", (0.9, 0.9), (0.9, 0.8)))
    assert re.search(r"x0\.8\d?x-0\.8\d?x0\.1x1$", setting(page, "source"))
