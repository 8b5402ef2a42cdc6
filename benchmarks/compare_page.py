"""Compare's first pictures in Chromium, against a redraw of the bare Streamlit page.

The time runs from choosing the two wine files to the first frame in which both the cells and the
heatmap are theirs. Each upload is a new visitor's, so that no result is cached.
"""

from __future__ import annotations

import argparse
import statistics

from benchmarks._common import real_data, report
from benchmarks.browser import BARE, PICTURE, WATCH, new_page, redraw_seconds, slide
from tests.browser.driver import chromium, serve, settle

WATCH_UPLOAD = """() => {
    addEventListener('change', (event) => { window.asked = event.timeStamp; }, true);
    const text = (key) => document.querySelector(`.st-key-${key} .js-plotly-plot`)?.textContent;
    const example = text('compare_cells');
    const watcher = new MutationObserver(() => {
        const cells = text('compare_cells');
        if (!cells || cells === example || !text('compare_similarity')?.includes('white')) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => { window.drawn = performance.now(); }));
    });
    watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def upload_seconds(browser, address, files):
    page = new_page(browser)
    page.goto(f"{address}/compare")
    page.wait_for_selector(".st-key-compare_similarity .main-svg")
    settle(page)
    page.evaluate(WATCH_UPLOAD)
    page.locator("input[type=file]").set_input_files(files)
    page.wait_for_function("window.drawn", polling=200)
    settle(page)
    seconds = page.evaluate("window.drawn - window.asked") / 1000
    page.close()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=5)
    args = parser.parse_args()
    files = sorted((real_data() / "wine_quality").glob("winequality-*.csv"))
    redraws, uploads = [], []
    with chromium() as browser, serve(BARE) as bare_address, serve() as address:
        bare = new_page(browser)
        bare.goto(bare_address)
        bare.wait_for_selector(PICTURE, state="attached")
        settle(bare)
        bare.evaluate(WATCH)
        for _ in range(args.uploads):
            for _ in range(2):
                redraws.append(redraw_seconds(bare, lambda: slide(bare, "Angle", "ArrowRight")))
            uploads.append(upload_seconds(browser, address, files))
    redraw = statistics.median(redraws)
    report("Bare page: slider to redrawn chart, seconds", redraw)
    ratio = statistics.median(uploads) / redraw
    report("Compare: wine files to both first pictures, times that", ratio, at_most=5)


if __name__ == "__main__":
    main()
