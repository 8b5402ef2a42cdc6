"""The pages in Chromium, against a bare Streamlit page with one chart of 750 markers.

A redraw runs from the key press or click to the first frame after the last change in any
chart. A start runs from launching the server to the first drawn chart of a page opened by its
link, with an empty browser cache. Our pages and the bare one take turns, to meet the same load.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from benchmarks._common import report
from tasksim.dashboard.shell import HOME, PAGES
from tests.browser.driver import TASKSIM, chromium, serve, settle

# serve() appends "--port N --no-browser".
_LAUNCH = """import sys
from streamlit.web.cli import main
main(["run", sys.argv[1], "--server.port", sys.argv[3], "--server.headless=true",
      "--server.address=127.0.0.1", "--server.fileWatcherType=none",
      "--browser.gatherUsageStats=false"])"""
BARE = (sys.executable, "-c", _LAUNCH, str(Path(__file__).with_name("_bare_page.py")))

PICTURE = ".js-plotly-plot :is(.point, .hm, .js-line, .shapelayer path)"
WATCH = """() => {
    const start = (event) => { window.asked = event.timeStamp; window.drawn = 0; };
    for (const type of ['keydown', 'click']) addEventListener(type, start, true);
    new MutationObserver((changes) => {
        if (changes.some((change) => change.target.closest?.('.js-plotly-plot .main-svg')))
            requestAnimationFrame(() => setTimeout(() => { window.drawn = performance.now(); }));
    }).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""
THUMBNAILS = ("Quads", "Stripes", "Wedges", "Voronoi", "Checks", "XOR", "Rings", "G-XOR", "F-XOR")


def new_page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(240_000)
    return page


def start_seconds(browser, command, query):
    page = new_page(browser)
    start = time.perf_counter()
    with serve(command) as address:
        page.goto(address + query, wait_until="commit")
        page.wait_for_selector(PICTURE, state="attached")
        seconds = time.perf_counter() - start
    page.close()
    return seconds


def redraw_seconds(page, change):
    page.evaluate("window.drawn = 0")
    change()
    page.wait_for_function("window.drawn && performance.now() - window.drawn > 400", polling=200)
    settle(page)
    return page.evaluate("window.drawn - window.asked") / 1000


def slide(page, name, key):
    page.get_by_role("slider", name=name).first.press(key)


def redraws(browser, query, repeats):
    """Return each control's median seconds. No step repeats a state, so none is cached."""
    seconds = defaultdict(list)
    with serve(BARE) as bare_address, serve() as address:
        bare, page = new_page(browser), new_page(browser)
        for tab, url in ((bare, bare_address), (page, address + query)):
            tab.goto(url)
            tab.wait_for_selector(PICTURE, state="attached")
            settle(tab)
            tab.evaluate(WATCH)
        for turn in range(repeats):
            tile = THUMBNAILS[turn % len(THUMBNAILS)]
            tile = page.locator(".st-key-gallery_source").get_by_text(tile, exact=True)
            key = "ArrowLeft" if turn % 2 else "ArrowRight"
            changes = {
                "bare": (bare, lambda: slide(bare, "Angle", "ArrowRight")),
                "the target's angle": (page, lambda: slide(page, "Angle", "ArrowRight")),
                "the rule's size": (page, lambda key=key: slide(page, "Pruning", key)),
                "the source's thumbnail": (page, tile.click),
            }
            for name, (tab, change) in changes.items():
                seconds[name].append(redraw_seconds(tab, change))
        bare.close()
        page.close()
    return {name: statistics.median(values) for name, values in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--starts", type=int, default=3, help="server starts of each page")
    parser.add_argument("--redraws", type=int, default=9, help="changes of each control")
    parser.add_argument("--pages", nargs="+", choices=PAGES, default=list(PAGES), help="to start")
    args = parser.parse_args()
    query = f"/?seed={args.seed}"
    with chromium() as browser:
        if args.redraws:
            medians = redraws(browser, query, args.redraws)
            bare = medians.pop("bare")
            report("Bare page: slider to redrawn chart, seconds", bare)
            for name, seconds in medians.items():
                report(
                    f"Explore: {name} to redrawn picture, times that", seconds / bare, at_most=1.1
                )
        for name in args.pages if args.starts else ():
            link = query if name == HOME else f"/{name}"
            turns = [
                (start_seconds(browser, BARE, "/"), start_seconds(browser, TASKSIM, link))
                for _ in range(args.starts)
            ]
            bare, ours = map(statistics.median, zip(*turns, strict=True))
            measure = f"{PAGES[name]}: start to first picture, times the bare page's {bare:.1f} s"
            report(measure, ours / bare, at_most=1.5)


if __name__ == "__main__":
    main()
