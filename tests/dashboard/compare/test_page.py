from collections import Counter

from tasksim.dashboard.compare import _work
from tests.dashboard.helpers import query
from tests.transfer.tasks import as_csv, square


def test_the_link_holds_no_upload_and_the_report_reuses_what_the_tabs_computed(
    open_app, monkeypatch
):
    calls = Counter()
    for name in ("compare", "all_pairs", "recover_comparison"):
        real = getattr(_work, name)

        def counted(*args, name=name, real=real, **options):
            calls[name] += 1
            return real(*args, **options)

        monkeypatch.setattr(_work, name, counted)

    app = open_app("compare", seed="3", rule="tree:3")
    for name, task in (("secret", square("xor", 30, 0)), ("hidden", square("quads", 60, 1))):
        app.file_uploader[0].upload(f"{name}.csv", as_csv(task).encode())
    app.run().button("compare_start").click().run()
    assert calls == {"compare": 1, "all_pairs": 1}
    assert query(app) == {
        "v": "1",
        "tab": "pairs",
        "example_target": "1",
        "rule": "tree:3",
        "balanced": "auto",
        "max_rows": "20000",
        "seed": "3",
    }

    def offered():
        return {button.proto.label for button in app.get("download_button")}

    assert "Report (HTML)" not in offered()
    app.button("compare_report_start").click().run()
    assert {"Report (HTML)", "JSON"} <= offered()
    assert calls == {"compare": 1, "all_pairs": 1, "recover_comparison": 1}
