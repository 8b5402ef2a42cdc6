"""Open views in Chromium at 1280 × 720, and measure their prose, height, picture and type.

Give each view by its link, such as "/compare?tab=help". With none, every view is measured as it
opens on its example, and every lesson as a slide too.
"""

from __future__ import annotations

import argparse
import re
from contextlib import nullcontext
from pathlib import Path

from tasksim._lessons import LESSONS
from tests.browser import layout
from tests.browser.driver import chromium, serve, settle

WINDOW = {"width": 1280, "height": 720}
PHONE = {
    "viewport": {"width": 400, "height": 800},
    "user_agent": "Mozilla/5.0 (Linux; Android 14) Mobile",
    "has_touch": True,
}
VIEWS = [
    "/",
    "/figure1",
    *(f"/lessons?lesson={key}{mode}" for mode in ("", "&present=1") for key in LESSONS),
    *(f"/compare?tab={tab}" for tab in ("alike", "differs", "help")),
    *(f"/languages?tab={tab}" for tab in ("figure3", "classes")),
    *(f"/pretraining?tab={tab}" for tab in ("recorded", "miniature")),
    *(f"/learn_together?tab={tab}" for tab in ("kernel", "tuning", "evolution", "gradients")),
]


def misses(link, found):
    """Return the names of the targets that a view misses."""
    met = {
        "words": found.words <= layout.MOST_WORDS,
        "height": found.height <= layout.MOST_HEIGHT,
        "picture in view": 0 < found.picture_bottom <= WINDOW["height"],
    }
    if link.startswith("/lessons") and "present=1" in link:
        met["slide fits"] = found.height <= WINDOW["height"]
        met["picture's size"] = found.picture_height >= layout.LEAST_SLIDE_PICTURE
        met[f"type of {found.smallest_text!r}"] = found.smallest_type >= layout.LEAST_SLIDE_TYPE
    return [name for name, is_met in met.items() if not is_met]


def open_view(page, url, uploads, buttons):
    page.goto(url)
    settle(page)
    if uploads:
        page.locator("input[type=file]").first.set_input_files(uploads)
        page.wait_for_url(re.compile("uploads=1"))
        settle(page)
    for name in buttons:
        page.get_by_text(name, exact=True).first.click()
        settle(page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", nargs="*", default=VIEWS)
    parser.add_argument("--address", help="of a running server; by default one is started")
    parser.add_argument("--upload", nargs="+", default=[], metavar="FILE", help="in each view")
    parser.add_argument("--click", nargs="+", default=[], metavar="TEXT", help="in each view")
    parser.add_argument("--phone", action="store_true", help="400 px wide, with no targets")
    parser.add_argument("--prose", action="store_true", help="print the words that are counted")
    parser.add_argument("--shots", type=Path, metavar="FOLDER", help="save a screenshot of each")
    args = parser.parse_args()
    with nullcontext(args.address) if args.address else serve() as address, chromium() as browser:
        page = browser.new_page(**(PHONE if args.phone else {"viewport": WINDOW}))
        page.set_default_timeout(120_000)
        window = page.viewport_size
        print(f"{'View':<44} words  height    picture  least type")
        for link in args.links:
            open_view(page, address + link, args.upload, args.click)
            found = layout.measure(page)
            missed = [] if args.phone else misses(link, found)
            print(
                f"{link:<44} {found.words:5} {found.height:7} {found.picture_top:5}–"
                f"{found.picture_bottom:<5} {found.smallest_type:9.1f}",
                f" MISSED: {', '.join(missed)}" if missed else "",
                flush=True,
            )
            if args.prose:
                print(found.prose, end="\n\n")
            if args.shots:
                name = "-".join(re.findall(r"\w+", link))[:80] or "explore"
                page.screenshot(path=args.shots / f"{name}-{window['width']}.png")
                if found.height > window["height"]:
                    page.set_viewport_size(window | {"height": found.height})
                    settle(page)
                    page.screenshot(path=args.shots / f"{name}-{window['width']}-whole.png")
                    page.set_viewport_size(window)


if __name__ == "__main__":
    main()
