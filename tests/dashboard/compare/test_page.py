import html
import json
import re

import pytest
from streamlit.testing.v1 import AppTest

import tasksim
from tasksim._base import to_json
from tasksim.dashboard import shell
from tasksim.dashboard.compare._settings import TABS
from tests.dashboard.helpers import give_uploads, query, run_python, text
from tests.transfer.tasks import as_csv, measured, risk, square

XOR, QUADS, NOISE = square("xor", 30, 0), square("quads", 80, 1), square("noise", 40, 2)


@pytest.fixture
def open_with(pytestconfig, tmp_path, monkeypatch):
    """Open the page as a visitor who has uploaded these tables, given as CSV text."""
    monkeypatch.chdir(tmp_path)  # where the page's Python finds the same files

    def run(tables, **address):
        app = AppTest.from_file(
            str(pytestconfig.rootpath / "pages/compare.py"), default_timeout=200
        )
        app.query_params.update(address)
        files = {f"{name}.csv": table.encode() for name, table in tables.items()}
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        return give_uploads(app, files, label=["label"]).run()

    return run


def go_to(app, tab):
    app.query_params["tab"] = tab
    assert not app.run().exception
    return app


def plain(app):
    cells = [table.value.to_string() for table in [*app.table, *app.dataframe]]
    return "\n".join([text(app), *cells]).replace("\\", "")


def test_the_example_tells_its_story_with_no_button(open_app):
    app = open_app("compare")
    assert len(app.get("plotly_chart")) == 2
    assert "follow one rule, except Maple" in plain(app)
    app.selectbox("compare_source").set_value("Maple").run()
    app.selectbox("compare_up").set_value("smoker").run()
    again = open_app("compare", **query(app))
    assert [again.selectbox(f"compare_{key}").value for key in ("source", "up")] == [
        "Maple",
        "smoker",
    ]
    assert run_python(again)["cells"].columns[1] == "smoker"
    assert "Same inputs, different rule" in plain(go_to(app, "differs"))
    app.session_state["compare_every_fold"] = app.session_state["compare_tests"] = True
    assert "dose" in app.run().table[0].value["Column"].tolist()
    assert "age" in app.table[1].value.set_index("Source").loc["Elm"].item()
    assert "Leave out Maple" in plain(go_to(app, "help"))


@pytest.mark.slow
def test_choices_survive_tabs_and_files_and_the_link_holds_no_upload(open_with):
    app = open_with({"noise": as_csv(NOISE), "secret": as_csv(XOR), "hidden": as_csv(QUADS)})
    app.selectbox("compare_target").set_value("secret").run()
    app.selectbox("compare_source").set_value("hidden").run()
    go_to(app, "predict").multiselect("compare_learn_from").set_value([]).run()
    app.file_uploader[0].upload("new.csv", b"a,b\n0.5,0.5\n").run()
    app.session_state["uploads_fold_by_visitor"] = True
    go_to(app, "alike").button("uploads_files_remove_0").click().run()
    assert (app.selectbox("compare_target").value, len(app.toast)) == ("secret", 0)
    assert not {"secret", "hidden"} & set(query(app).values())
    assert "The model of secret alone" in plain(go_to(app, "predict"))
    assert len(app.dataframe[0].value) == 1

    go_to(app, "alike").button("compare_swap").click().run()
    assert app.selectbox("compare_source").value == "secret"
    go_to(app, "alike").button("uploads_files_clear").click().run()
    assert not app.session_state["uploads_held"]["compare_new_rows"].files
    assert (query(app)["uploads"], len(app.info)) == ("0", 0)


@pytest.mark.slow
def test_a_pair_has_one_similarity_wherever_it_is_asked_for(open_with, command):
    tasks = {"a": risk(200, 4), "b": risk(200, 2), "c": risk(80, 3)}
    tasks["b"].X["a"] *= -1
    tasks["c"].X = tasks["c"].X.drop(columns="f")
    app = open_with({name: as_csv(task) for name, task in tasks.items()}, seed="3")
    options = "a.csv", "b.csv", "c.csv", "--label", "label", "--seed", 3, "--json", "--n-jobs", 1
    matrix = json.loads(command("matrix", *options)[1])
    ends = ["similarity", "similarity_low", "similarity_high"]
    value, low, high = expected = [matrix[end][0][1] for end in ends]
    assert 0 < value < high < 1

    a, b = tasksim.read_tasks(["a.csv", "b.csv"], "label")
    printed = json.loads(command("compare", *options)[1])["sources"]
    matrices = tasksim.similarity_matrix([b, a], seed=3), run_python(app)["found"]
    for found in (
        *({end: getattr(each, end).loc["a", "b"] for end in ends} for each in matrices),
        tasksim.compare(a, b, max_rows=100, seed=3).table.loc["b"],
        next(source for source in printed if source["name"] == "b"),
    ):
        assert [found[end] for end in ends] == pytest.approx(expected)
    assert f"{value:.2f} (90% interval {low:.2f} to {high:.2f})" in plain(app)


def test_a_reload_says_that_the_uploads_are_gone(open_with, open_app):
    app = open_with({"xor": as_csv(XOR), "quads": as_csv(QUADS)}, tab="differs")
    assert "Upload them again" in open_app("compare", **query(app)).info[0].value


@pytest.mark.slow
def test_the_downloads_follow_the_page_and_agree_with_their_python(open_with, monkeypatch):
    files = {}
    monkeypatch.setattr(shell, "downloads", files.update)
    tables = {"quads": as_csv(QUADS), "xor": as_csv(XOR)}
    app = open_with(tables, seed="3", rule="tree:3")
    app.button("compare_swap").click().run()
    for column in "ab":
        app.selectbox("compare_across").set_value(column).run()
    shown = plain(app)
    go_to(app, "predict").multiselect("compare_learn_from").set_value([]).run()
    assert "JSON" not in files
    app.button("compare_report_start").click().run()
    fields, report = json.loads(files["JSON"][1]()), html.unescape(files["Report (HTML)"][1]())
    assert (fields["recommendation"]["sources"], fields["model"]["sources"]) == (["quads"], [])
    assert fields["model"]["headline"] in plain(app)
    assert fields["model"]["headline"] in report
    assert fields["matrix"]["headline"] in shown
    assert fields["matrix"]["similarity"][0][1] == pytest.approx(fields["sources"][0]["similarity"])

    printed = {}
    exec(re.search(r"import tasksim\n[^<]*", report)[0], printed)
    assert printed["cells"].columns == ("b", "a")
    assert printed["model"].source is None
    assert printed["result"].headline == fields["headline"]
    assert [json.loads(to_json(printed["changes"].to_dict()))] == fields["differences"]

    app.multiselect("compare_learn_from").set_value(["quads"]).run()
    assert app.button("compare_report_start")


def test_a_warning_is_shown_once_and_its_button_settles_it(open_with):
    tasks = {"ours": risk(60, 0), "theirs": risk(60, 1)}
    tasks["theirs"].X[["b", "c"]] = 0.0
    app = open_with({name: as_csv(task) for name, task in tasks.items()}, tab="differs")
    for tab in ("differs", "alike"):
        shown = plain(go_to(app, tab))
        assert len(app.warning) == len({each.value for each in app.warning}) <= 2
        assert "varies elsewhere" not in shown
    assert len(app.get("popover")[-1].warning) == len(app.warning) - 1 == 1
    app.button("uploads_remedy_0_0").click().run()
    assert len(app.warning) == 1
    assert [column in run_python(app)["target"].X for column in "bc"] == [False, True]


def test_a_tab_shows_only_the_controls_that_change_it(open_with):
    app = open_with({"ours": as_csv(measured(40, 0)), "theirs": as_csv(measured(80, 1))})
    for tab, settings, pickers in [("alike", 2, 2), ("differs", 0, 2), ("predict", 0, 1)]:
        go_to(app, tab)
        assert len(app.sidebar.selectbox) + len(app.sidebar.select_slider) == settings
        assert sum(box.label in ("Target", "Source") for box in app.selectbox) == pickers


TARGETS = {
    "numeric": (as_csv(measured(40, 0)), as_csv(measured(80, 1))),
    "unlabelled": (XOR.X.to_csv(index=False), as_csv(QUADS)),
    "one class": (XOR.X.assign(label="same").to_csv(index=False), as_csv(square("xor", 80, 1))),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", TARGETS)
def test_every_kind_of_target_gets_every_answer_and_no_nan(open_with, kind):
    app = open_with(dict(zip(("ours", "theirs"), TARGETS[kind], strict=True)))
    for tab in TABS:
        if tab == "predict":
            go_to(app, tab).file_uploader[0].upload("new.csv", TARGETS[kind][0].encode())
        shown = plain(go_to(app, tab))
        assert "#### " in shown
        assert app.get("plotly_chart") or app.dataframe
        assert not {"nan", "nan%", "NaN", "None"} & set(shown.split())
    app.button("compare_report_start").click().run()
    assert "Report (HTML)" in {button.proto.label for button in app.get("download_button")}


def test_presenting_hides_the_uploads_and_names_what_is_in_use(open_with):
    app = open_with({"xor": as_csv(XOR), "quads": as_csv(QUADS)}, present="1")
    assert not app.file_uploader
    assert not app.expander
    assert "xor.csv and quads.csv · label 'label'" in plain(app)
