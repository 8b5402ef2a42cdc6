"""Pages, read as a visitor reads them: by their words and numbers, wherever those are placed."""

import json
import re
from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest

from tests.release._records import CHECKOUT

_SEED = "seed=3"
#: Each link's page, its settings (none at its default) and whether its numbers are exact.
LINKS = {
    "explore, modifiers": (
        "explore",
        "target=stripes~n_5~classes_4~rotate_20~right_0.1~up_-0.2~merge_0x1~order_2x0x3"
        f"~priors_3x5x8~noise_0.1&source=rxor~angle_30&rule=tree:4&target_rows=200"
        f"&source_rows=400&cell=2&{_SEED}",
        False,
    ),
    "explore, drawn": (
        "explore",
        "target=blobs~blobs_-0.4x0.3x0.2x0x0.5x-0.1x0.3x1&source=painted~rows_001.x0112x2212x2.00"
        "&rule=knn:5&target_rows=100&source_rows=200",
        False,
    ),
    "explore, presented": (
        "explore",
        "target=voronoi~n_7~classes_2~seed_4&source=checkerboard~k_4&rule=histogram:3"
        "&target_rows=100&source_rows=100&recovered=1&present=1",
        False,
    ),
    "figure1": (
        "figure1",
        f"tasks=wedges~n_5+rxor~angle_20&coarse=tree:2&fine=knn:2&rows=100&{_SEED}",
        False,
    ),
    "lesson, why": ("lessons", f"why.source=rxor~angle_10&why.rows=20&{_SEED}", False),
    "lesson, cells": ("lessons", "lesson=cells&cells.target=wedges~n_5&cells.step=3", True),
    "lesson, ties": (
        "lessons",
        "lesson=ties&ties.target=rxor~angle_25&ties.source=stripes~n_3",
        True,
    ),
    "lesson, finer": ("lessons", "lesson=finer&finer.target=rxor~angle_25&finer.side=5", True),
    "lesson, transfer": (
        "lessons",
        "lesson=transfer&transfer.rule=tree:4&transfer.rows=20&transfer.draws=5",
        False,
    ),
    "lesson, challenges": (
        "lessons",
        "lesson=challenges&challenges.task=bridge&challenges.source=painted~rows_001x011x100",
        True,
    ),
    "together, kernel": ("learn_together", f"kernel.structure=pooled&{_SEED}", False),
    "together, tuning": (
        "learn_together",
        f"tab=tuning&tuning.target=2&tuning.budget=4&tuning.uncertainty=1&{_SEED}",
        False,
    ),
    "together, evolution": (
        "learn_together",
        f"tab=evolution&evolution.method=mfea&evolution.pair=CI-HS&{_SEED}",
        False,
    ),
    "together, gradients": (
        "learn_together",
        "tab=gradients&gradients.method=cagrad&gradients.angle=100&gradients.length=2",
        True,
    ),
}
_NUMBER = re.compile(r"(?<![\w.,])[-−]?\d[\d,]*(?:\.\d+%?|%)?")
_PROSE = ("markdown", "caption", "success", "info", "warning", "text", "subheader", "header")


def settings(query):
    return dict(parse_qsl(query))


def open_page(name, query=None):
    app = AppTest.from_file(str(CHECKOUT / "pages" / f"{name}.py"), default_timeout=200)
    app.query_params.update(query or {})
    return app.run()


def address(app):
    """Return the query that the page has written."""
    return {k: v if isinstance(v, str) else v[-1] for k, v in app.query_params.items()}


def complaints(app):
    """Return the page's exceptions, errors and warnings about its link."""
    warnings = [item for item in app.warning if re.search(r"\blink\b", item.value, re.IGNORECASE)]
    return [item.value for item in [*app.exception, *app.error, *warnings]]


def _printed(chart):
    spec = json.loads(chart.proto.spec)
    parts = [*spec["data"], *spec["layout"].get("annotations", ())]
    return " ".join(json.dumps(part.get("text", ""), ensure_ascii=False) for part in parts)


def text(app):
    """Return everything that the page prints, apart from code."""
    parts = [item.value for kind in _PROSE for item in app.get(kind)]
    parts += [f"{item.label} {item.value} {item.delta}" for item in app.metric]
    parts += [item.value.to_string() for item in [*app.table, *app.dataframe]]
    return "\n".join([*parts, *map(_printed, app.get("plotly_chart"))])


def leading_numbers(app):
    """Return the numbers that the page puts first: metrics, bold ones, or those in its charts."""
    prose = "\n".join(item.value for item in app.main.markdown if "$" not in item.value)
    for parts in (
        [item.value for item in app.metric if "points" not in item.label],
        re.findall(r"\*\*([-−]?\d[^*]*)\*\*", prose),
        [prose],
        map(_printed, app.get("plotly_chart")),
    ):
        found = _NUMBER.findall(" ".join(parts))
        if measured := [number for number in found if re.search(r"[.,%]", number.rstrip(","))]:
            return list(dict.fromkeys(measured))
    return []


def _read(number):
    """Return a printed number's value and half of its last place."""
    digits = number.rstrip("%").replace("−", "-").replace(",", "")
    scale = 0.01 if number.endswith("%") else 1
    return scale * float(digits), scale * 0.5 * 10 ** -len(digits.partition(".")[2])


def missing_numbers(numbers, page_text):
    """Return the numbers that the text lacks. 0.731 may have become 0.73 or 73%, but not 0.7."""
    shown = [_read(number) for number in _NUMBER.findall(page_text)]

    def appears(value, rounding):
        return any(
            coarseness <= max(rounding, 0.0051)
            and abs(value - other) <= max(rounding, coarseness) + 1e-12
            for other, coarseness in shown
        )

    return [number for number in numbers if not appears(*_read(number))]


def upload_figure2(file):
    """Give a result file to the Pre-training page."""
    app = open_page("pretraining", {"tab": "uploaded"})

    def rerun():
        app.session_state["pretraining_tab"] = "Your run"  # in 0.1.0, this page has no link
        return app.run()

    rerun().file_uploader[0].upload(file.name, file.read_bytes())
    return rerun()
