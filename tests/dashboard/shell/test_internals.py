"""These fail when Streamlit or Plotly changes something undocumented that we rely on."""

import json
import re
from importlib.resources import files

from streamlit.testing.v1 import AppTest

ASSETS = files("tasksim.dashboard") / "_assets"
STREAMLIT_NAME = re.compile(r"\bst[A-Z]\w+")


def test_a_figure_as_a_dictionary_reaches_the_browser_unchecked():
    def page(figure):
        from tasksim.dashboard import shell

        shell.chart(figure, "chart", alt="A figure.")

    figure = {"data": [], "layout": {"height": 100, "no such property": 1}}
    app = AppTest.from_function(page, args=(figure,), default_timeout=60).run()
    assert json.loads(app.get("plotly_chart")[0].proto.spec) == figure


def test_streamlit_keeps_an_upload_until_we_free_it():
    def page():
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from tasksim.dashboard import shell

        if file := st.file_uploader("File"):
            context = get_script_run_ctx()
            for _ in ("before", "after"):
                kept = context.uploaded_file_mgr.get_files(context.session_id, [file.file_id])
                st.text(len(kept))
                shell.free_uploaded_files()

    app = AppTest.from_function(page, default_timeout=60).run()
    app.file_uploader[0].upload("a.csv", b"private").run()
    assert [text.value for text in app.text] == ["1", "0"]


def test_only_two_assets_name_streamlits_elements():
    naming = [file.name for file in ASSETS.iterdir() if STREAMLIT_NAME.search(file.read_text())]
    assert sorted(naming) == ["streamlit.css", "streamlit.js"]


def test_streamlit_still_has_the_names_that_they_use():
    ours = (ASSETS / "streamlit.css").read_text() + (ASSETS / "streamlit.js").read_text()
    missing = set(STREAMLIT_NAME.findall(ours))
    missing |= {"data-tag", "data-test-connection-state", "data-test-script-state", "notRunning"}
    for script in (files("streamlit") / "static" / "static" / "js").iterdir():
        text = script.read_text("utf-8")
        missing -= {name for name in missing if name in text and re.search(rf"{name}\b", text)}
    assert not missing
