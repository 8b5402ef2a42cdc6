"""Uploads in a real browser."""

import re

from tests.browser.driver import settle
from tests.data.clean import as_csv, clean_frame

IMAGE, BOLD = "![x](nowhere.png)", "<b>x</b>"


def test_uploads_stay_text_and_survive_another_page(visit):
    frame = clean_frame().rename(columns={"town": IMAGE, "change": BOLD})
    frame["outcome"] = frame["outcome"].map({"ill": IMAGE, "well": "=1+1"})
    files = {
        "![a](b).csv": as_csv(frame.head(20).assign(**{BOLD: 0})),
        "other.csv": as_csv(frame.tail(20).rename(columns={IMAGE: IMAGE * 2})),
        "photo.csv": b"\x89PNG\r\n",
    }
    page = visit("/compare")
    page.locator("input[type=file]").first.set_input_files(
        [{"name": name, "mimeType": "text/csv", "buffer": data} for name, data in files.items()]
    )
    page.get_by_text("photo.csv is a picture").wait_for()
    page.get_by_role("link", name="Lessons").first.click()
    page.get_by_text("photo.csv is a picture").wait_for(state="detached")
    page.get_by_role("link", name="Compare").first.click()
    page.get_by_text("photo.csv is a picture").wait_for()
    settle(page)
    page.get_by_text("Your files").click()
    page.get_by_role("tab", name="Columns and tasks").click()
    page.get_by_text("Features: ").wait_for()
    text = page.inner_text("body")
    assert all(shown in text for shown in ("![a](b).csv", f"'{BOLD}' is constant", IMAGE * 2))
    assert page.get_by_test_id("stMain").locator("img, b").count() == 0


def test_learn_together_uses_a_cut_typed_just_before_leaving_and_admits_a_reload(visit):
    rows = "".join(f"{k % 7},{k % 11},{(k * 37) % 101 + 0.5}\n" for k in range(30))
    page = visit("/compare")
    page.locator("input[type=file]").first.set_input_files(
        [
            {"name": name, "mimeType": "text/csv", "buffer": f"a,b,target\n{text}".encode()}
            for name, text in (("north.csv", rows), ("south.csv", rows.replace(".5", ".2")))
        ]
    )
    page.get_by_text("north.csv").first.wait_for()
    settle(page)
    cut = page.get_by_role("textbox", name="Cut")
    if not cut.count():
        page.get_by_text("Your files").click()
    cut.fill("50")
    page.get_by_role("link", name="Learn together").first.click()
    page.get_by_text(re.compile("Your tasks: north.*south.*cut at 50")).wait_for()
    page.wait_for_url(re.compile("uploads=1"))
    page.reload()
    page.get_by_text("no longer here").wait_for()
