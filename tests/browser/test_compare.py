import json

import pandas as pd

from tests.browser.driver import settle
from tests.browser.layout import MOST_HEIGHT, MOST_WORDS, measure
from tests.transfer.tasks import as_csv, risk, square

PLACES = "north", "south"


def upload(page, **files):
    payloads = [
        {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()}
        for name, text in files.items()
    ]
    page.locator("input[type=file]").last.set_input_files(payloads)
    page.get_by_text(payloads[-1]["name"][-12:]).first.wait_for()
    settle(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value


def test_long_names_and_warnings_leave_the_answer_on_one_screen(visit):
    page = visit("/compare")
    tasks = {f"survey_export_{place}_2024_final": risk(80, k) for k, place in enumerate(PLACES)}
    tasks["survey_export_south_2024_final"].X[["b", "c", "d"]] = 0.0
    upload(page, **{name: as_csv(task) for name, task in tasks.items()})
    for tab in ("How alike", "What differs"):
        page.get_by_role("tab", name=tab).click()
        settle(page)
        view = measure(page)
        assert page.get_by_test_id("stAlertContentWarning").count() == 1
        assert view.words <= MOST_WORDS
        assert view.height <= MOST_HEIGHT
        assert 0 < view.picture_bottom <= 720
    page.set_viewport_size({"width": 400, "height": 800})
    for picker, place in zip(page.locator(".st-key-compare_pair input").all(), PLACES, strict=True):
        assert place in picker.input_value()
        assert picker.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_from_uploads_to_a_cell_predictions_and_an_offline_report(visit, tmp_path):
    page = visit("/compare")
    upload(page, xor=as_csv(square("xor", 30, 0)), quads=as_csv(square("quads", 150, 1)))
    page.get_by_text("xor and quads follow").wait_for()
    settle(page)
    box = page.locator(".st-key-compare_cells .nsewdrag").bounding_box()
    assert box["y"] + box["height"] < 720
    page.locator(".st-key-compare_cells .nsewdrag").click(position={"x": 50, "y": 50}, force=True)
    page.get_by_text("rows of xor: ").wait_for()

    page.get_by_role("tab", name="Predict").click()
    page.get_by_role("button", name="The model (joblib)").wait_for()
    assert "tab=predict" in page.url
    upload(page, new="id,a,b\n007,0.5,0.5\n008,0.5,-0.5\n")
    predicted = pd.read_csv(download(page, "2 predictions").path(), dtype=str)
    assert predicted[["id", "prediction"]].to_numpy().tolist() == [
        ["007", "same"],
        ["008", "other"],
    ]

    page.get_by_role("button", name="Prepare the report").click()
    fields = json.loads(download(page, "JSON").path().read_text())
    assert fields["recommendation"]["sources"] == ["quads"]
    download(page, "Report (HTML)").save_as(tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_text("Target rows learned from").wait_for()
    assert page.locator(".js-plotly-plot").count() == page.locator("figure").count() > 6
    assert not [url for url in requests if url.startswith("http")]
