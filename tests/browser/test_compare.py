import json

import pandas as pd

from tests.browser.driver import settle
from tests.transfer.tasks import as_csv, square


def upload(page, position, **files):
    payloads = [
        {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()}
        for name, text in files.items()
    ]
    page.locator("input[type=file]").nth(position).set_input_files(payloads)
    page.get_by_role("button", name=payloads[-1]["name"]).first.wait_for()
    settle(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value


def test_from_uploads_to_predictions_and_an_offline_report(visit, tmp_path):
    page = visit("/compare")
    upload(page, 0, xor=as_csv(square("xor", 30, 0)), quads=as_csv(square("quads", 150, 1)))
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_text("Ranked sources").wait_for()
    settle(page)
    assert pd.read_csv(download(page, "Table (CSV)").path())["source"].tolist() == ["quads"]
    page.get_by_role("button", name="Prepare the report").click()
    page.get_by_role("button", name="Report (HTML)").wait_for()
    assert json.loads(download(page, "JSON").path().read_text())["best"] == "quads"

    page.get_by_role("tab", name="Why").click()
    page.get_by_text("Target rows learned from").wait_for()
    assert "tab=why" in page.url
    page.get_by_role("tab", name="Predict new rows").click()
    page.get_by_text("New rows, with the target's columns").wait_for()
    upload(page, 1, new="a,b\n0.5,0.5\n0.5,-0.5\n")
    predicted = pd.read_csv(download(page, "Download all 2 predictions").path())
    assert predicted["prediction"].tolist() == ["same", "other"]

    download(page, "Report (HTML)").save_as(tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_text("Target rows learned from").wait_for()
    assert page.locator(".js-plotly-plot").count() == 7
    assert not [url for url in requests if url.startswith("http")]


def test_a_long_comparison_can_be_cancelled(visit):
    files = {f"part{seed}": as_csv(square("noise", 300, seed)) for seed in range(10)}
    page = visit("/compare")
    upload(page, 0, **files)
    start = page.get_by_role("button", name="Compare", exact=True)
    start.click()
    page.get_by_role("button", name="Cancel").click()
    start.wait_for()
    settle(page)
    assert page.get_by_text("Ranked sources").count() == 0
