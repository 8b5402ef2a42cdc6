"""The turning figure follows the drag by itself, and a challenge is checked as it is painted."""

import math
import re

from tasksim._lessons import LESSONS, render_handout
from tests.browser import layout
from tests.browser.driver import settle

TITLE = "document.querySelector('.gtitle').textContent"
PICTURE = "[...document.querySelectorAll('.shapelayer path')].map(p => p.getAttribute('d')).join()"
COUNT_MESSAGES = """() => {
    const send = WebSocket.prototype.send;
    window.sent = 0;
    WebSocket.prototype.send = function (data) { window.sent += 1; send.call(this, data); };
}"""


def test_the_picture_follows_the_drag_without_the_server(visit):
    page = visit("/lessons?lesson=turn&turn.angle=0")
    page.locator(".slider-grip-rect").wait_for()
    page.evaluate(COUNT_MESSAGES)
    grip, rail = (page.locator(f".slider-{p}-rect").bounding_box() for p in ("grip", "rail"))
    start, y = grip["x"] + grip["width"] / 2, grip["y"] + grip["height"] / 2
    length = rail["width"] - 2 * (start - rail["x"])

    pictures = {page.evaluate(PICTURE)}
    page.mouse.move(start, y)
    page.mouse.down()
    for angle in (44, 45, 30):
        page.mouse.move(start + length * angle / 90, y)
        ts = 1 - math.tan(math.radians(angle)) / 2
        expected = f"{angle}°: TS {ts:.3f}, ATS {0 if angle == 45 else ts:.3f}"
        page.wait_for_function(f"{TITLE} === '{expected}'", polling=200)
        pictures.add(page.evaluate(PICTURE))
    assert len(pictures) == 4
    assert page.evaluate("window.sent") == 0

    page.mouse.up()
    page.wait_for_url(re.compile(r"turn\.angle=30"))
    settle(page)
    assert page.evaluate(TITLE) == expected
    assert page.evaluate("window.sent") > 0

    page.get_by_role("button", name="Present").click()
    page.get_by_role("button", name="Stop presenting").wait_for()
    settle(page)
    assert page.evaluate(TITLE) == expected

    page.locator(".updatemenu-button", has_text="Play").click()
    page.wait_for_function(f"{TITLE} !== '{expected}'", polling=200)


def test_painting_solves_a_challenge(visit):
    page = visit("/lessons?lesson=challenges&challenges.source=painted~rows_00x00")
    canvas = page.locator("canvas")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    x = box["x"] + box["width"] / 4
    page.mouse.move(x, box["y"] + box["height"] / 4)
    page.mouse.down()
    page.mouse.move(x, box["y"] + box["height"] * 3 / 4, steps=3)
    page.mouse.up()
    page.get_by_text("Solved.").wait_for()
    assert "rows_10x10" in page.url


def test_the_handouts_sliders_move_offline(browser, tmp_path):
    path = tmp_path / "lessons.html"
    path.write_text(render_handout([LESSONS["cells"], LESSONS["turn"]]), encoding="utf-8")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        page.locator("#waiting").wait_for(state="detached")
        before = page.evaluate(PICTURE)
        page.get_by_label("Cells labelled:").press("ArrowLeft")
        page.get_by_text("0.1917 + 0.1917 + 0.1917 = 0.5751").wait_for()
        assert page.evaluate(PICTURE) != before
        assert page.locator("svg li").count() == 0
        page.locator(".slider-rail-touch-rect").click()
        page.get_by_text("45°: TS 0.500, ATS 0.000").wait_for()


def test_a_slide_holds_its_control_and_fills_a_projector_of_any_size(visit):
    page = visit("/lessons?lesson=finer&present=1")
    page.get_by_role("slider", name="Squares a side").press("ArrowRight")
    page.get_by_text("The 5 × 5 checkerboard gets").wait_for()
    settle(page)
    found = layout.measure(page)
    assert found.height <= 720
    assert found.picture_height >= layout.LEAST_SLIDE_PICTURE
    assert found.smallest_type >= layout.LEAST_SLIDE_TYPE

    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function("document.querySelector('.xtick text')?.style.fontSize === '30px'")
    settle(page)
    assert layout.measure(page).height <= 1080


def test_a_clicker_turns_slides_even_after_a_control_was_clicked(visit):
    page = visit("/lessons?lesson=cells&present=1")
    for key, lesson in (("PageUp", "why"), ("ArrowRight", "cells"), ("PageDown", "ties")):
        if key == "ArrowRight":
            page.get_by_test_id("stSlider").click()
            settle(page)
        page.keyboard.press(key)
        page.wait_for_url(re.compile(f"lesson={lesson}"))
        settle(page)


def test_back_between_lessons_keeps_the_drawing(visit):
    page = visit("/lessons?lesson=ties")
    page.get_by_text("Challenges", exact=True).click()
    canvas = page.locator("canvas")
    canvas.click()
    page.wait_for_url(re.compile(r"rows_[0x]*1"))
    drawing = re.search(r"rows_[01x]+", page.url)[0]
    page.go_back()
    page.get_by_text("Orthogonal:").wait_for()
    settle(page)
    page.get_by_text("Challenges", exact=True).click()
    page.wait_for_url(re.compile(drawing))
