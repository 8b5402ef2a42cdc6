"""What only a browser can show of the frame: history, touch, slides and a lost connection."""

from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from tests.browser.driver import settle
from tests.browser.test_explore import SMALL, after, drag, numbers, picture, setting

PHONE = {"has_touch": True, "is_mobile": True, "user_agent": "Mobile"}
BREAKABLE_SOCKET = """window.WebSocket = class extends WebSocket {
    constructor(...parts) {
        super(...parts);
        window.socket = this;
        if (window.offline) this.close();
    }
}"""


@pytest.fixture
def phone(browser):
    with browser.new_page(viewport={"width": 390, "height": 844}, **PHONE) as page:
        yield page


def place(page):
    assert "could not be used" not in page.inner_text("body")
    return urlsplit(page.url), page.locator(".st-key-title h3").inner_text()


def test_back_and_forward_retrace_pages_and_lessons(visit):
    page = visit(f"/?target=quads&{SMALL}")
    after(page, page.get_by_role("button", name="Swap").click)
    trail = [place(page)]
    page.locator(".stMain").evaluate("main => main.scrollTo(0, 500)")
    for way in (page.get_by_role("link", name="Lessons"), page.get_by_text("3. Ties")):
        after(page, way.first.click)
        trail.append(place(page))
        assert page.locator(".stMain").evaluate("main => main.scrollTop") == 0
    for step, expected in ((page.go_back, 1), (page.go_back, 0), (page.go_forward, 1)):
        step()
        page.get_by_role("heading", name=trail[expected][1]).wait_for()
        settle(page)
        assert place(page) == trail[expected]


def test_back_from_an_entry_of_figure_1_returns_to_its_place(visit):
    page = visit("/figure1?tasks=xor+quads+rxor+fxor+stripes&rows=40")
    matrix, main = page.locator(".st-key-ets_fine .nsewdrag"), page.locator(".stMain")
    matrix.scroll_into_view_if_needed()
    top = main.evaluate("main => main.scrollTop")
    assert top > 200
    sizes = page.locator(".heatmap-label text").evaluate_all(
        "all => all.map(t => t.style.fontSize)"
    )
    assert min(float(size.removesuffix("px")) for size in sizes) >= 13
    matrix.click(force=True)
    page.get_by_role("button", name="Swap").wait_for()
    settle(page)
    page.go_back()
    matrix.wait_for()
    settle(page)
    assert main.evaluate("main => main.scrollTop") == pytest.approx(top, abs=5)


def test_on_a_phone_taps_choose_what_is_tapped_and_pictures_scroll(visit, phone):
    page = visit(f"/?target=xor&source=quads&{SMALL}", phone)
    picture(page)
    assert page.get_by_role("combobox", name="Source").is_visible()
    area, chosen = page.locator(".st-key-overlay .nsewdrag"), []
    for x, y in ((0.2, 0.3), (0.8, 0.8)):
        box = area.bounding_box()
        spot = {"x": x * box["width"], "y": y * box["height"]}
        after(page, lambda spot=spot: area.tap(position=spot, force=True))
        chosen.append(setting(page, "cell"))
        result = page.locator(".st-key-cell_sentence").bounding_box()
        assert result["y"] + result["height"] <= page.viewport_size["height"]
    assert chosen == ["1", "4"]

    top = area.bounding_box()["y"]
    finger = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        points = [{"x": 200, "y": top + 200 - 30 * step}]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)
    assert area.bounding_box()["y"] < top - 50


def test_a_slide_keeps_its_control_and_its_picture_grows_with_the_window(visit):
    page = visit(f"/?present=1&{SMALL}")
    assert not page.get_by_role("link", name="Lessons").is_visible()
    after(page, lambda: page.get_by_role("slider", name="Angle").press("Home"))
    assert numbers(page)[0] == "1.000"
    small = page.locator(".st-key-overlay .nsewdrag").bounding_box()
    assert small["y"] + small["height"] < 720
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function(
        "least => document.querySelector('.st-key-overlay .nsewdrag').getBBox().width > least",
        arg=1.3 * small["width"],
    )


def test_a_saved_animation_has_its_title_and_no_buttons(visit):
    page = visit("/lessons?lesson=turn")
    assert "Play" in page.locator(".updatemenu-container").first.text_content()
    page.get_by_role("button", name="Share").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save SVG").click()
    drawn = ElementTree.parse(saved.value.path()).getroot()
    words = " ".join("".join(text.itertext()) for text in drawn.findall(".//{*}text"))
    assert "XOR" in words
    assert "Play" not in words
    assert b"non-scaling-stroke" not in ElementTree.tostring(drawn)


def test_a_stroke_made_while_the_connection_is_lost_counts_once_it_is_back(visit, tab):
    tab.add_init_script(BREAKABLE_SOCKET)  # harmless until a page is told to go offline
    page = visit(f"/?source=painted~rows_00x00&{SMALL}")
    page.evaluate("window.offline = true; window.socket.close()")
    page.wait_for_selector(".stApp:not([data-test-connection-state=CONNECTED])")
    drag(page, "canvas", (0.1, 0.1))
    page.get_by_text("Your strokes will count").wait_for()
    page.evaluate("window.offline = false")
    page.wait_for_function("location.search.includes('rows_10x00')", polling=200)
