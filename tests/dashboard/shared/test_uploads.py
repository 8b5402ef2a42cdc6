"""The upload panel, on a page of its own."""

import io

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from tasksim.dashboard.shared.ui import literal
from tests.data.clean import as_csv, clean_frame

A, B = clean_frame(60, seed=1), clean_frame(60, seed=2)


def page():
    import streamlit as st

    from tasksim.dashboard.shared.uploads import choose_tasks, single_file, uploaded_tasks

    elsewhere = st.session_state.get("elsewhere")
    st.session_state["choice"] = uploaded_tasks() if elsewhere else choose_tasks()
    if not elsewhere:
        st.session_state["single"] = single_file("One file", "one")


def upload(app=None, **files):
    app = app or AppTest.from_function(page, default_timeout=120).run()
    for name, content in files.items():
        data = content if isinstance(content, bytes) else as_csv(content)
        app.file_uploader[0].upload(f"{name}.csv", data)
    app.run()
    assert not app.exception
    return app


def choice(app):
    assert not app.exception
    return app.session_state["choice"]


def test_the_example_gives_way_to_uploads_and_returns():
    app = upload()
    assert choice(app).is_example
    upload(app, a=A)
    assert (choice(app), "one task" in app.info[0].value) == (None, True)
    upload(app, b=B)
    assert (choice(app).tasks.names, choice(app).is_example) == (["a", "b"], False)
    assert "label='outcome'" in choice(app).code
    for number in (0, 1):
        app.button(f"uploads_files_remove_{number}").click().run()
    assert choice(app).is_example


def test_uploads_and_choices_survive_another_page_and_a_bad_file():
    app = upload(a=A, b=B)
    app.file_uploader[1].upload("new.csv", b"rows").run()
    app.multiselect("uploads_label").set_value(["weight"]).run()
    assert literal("“Cut: median”") in app.error[0].value
    app.text_input("uploads_cut").set_value("70").run()
    before = choice(app)
    assert before.tasks[0].classes.tolist() == ["<= 70", "> 70"]
    for elsewhere in (True, False):
        app.session_state["elsewhere"] = elsewhere
        assert choice(app.run()) is before
    assert app.session_state["single"].data == b"rows"
    upload(app, photo=b"\x89PNG....")
    assert literal("photo.csv is a picture") in app.error[0].value
    assert (choice(app), app.text_input("uploads_cut").value) == (before, "70")


def test_one_file_with_a_task_column_needs_no_click():
    app = upload(all=pd.concat([A.assign(site="north"), B.assign(site="south")]))
    assert choice(app).tasks.names == ["north", "south"]


def test_large_uploads_that_differ_in_one_label_are_never_one_result():
    frame = pd.DataFrame({"x": np.arange(60_000) % 97, "label": np.arange(60_000) % 2})
    app = upload(a=frame.head(50), b=frame)
    before = choice(app)
    app.button("uploads_files_remove_1").click().run()
    frame.loc[31_234, "label"] = 1
    after = choice(upload(app, b=frame))
    assert after.digest != before.digest
    assert np.flatnonzero(after.tasks[1].y != before.tasks[1].y).tolist() == [31_234]


def test_columns_can_be_matched_dropped_and_kept():
    other = B.rename(columns={"weight": "mass", "outcome": "result"})
    app = upload(a=A.assign(id=range(60)), b=other.assign(id=range(60)))
    assert list(choice(app).tasks[1].X) == ["income", "change", "town", "visit"]
    app.selectbox("uploads_rename_mass").set_value("weight").run()
    app.multiselect("uploads_drop").set_value(["income", "change", "town", "visit"]).run()
    app.multiselect("uploads_keep").set_value(["id"]).run()
    assert choice(app).tasks[1].X.to_dict("list") == {"weight": [*B["weight"]], "id": [*range(60)]}


def test_a_preview_shows_kinds_and_settles_the_sheet():
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        A.to_excel(writer, sheet_name="old", index=False)
        A.head(30).to_excel(writer, sheet_name="new", index=False)
    app = upload(a=book.getvalue(), b=B)
    app.session_state["uploads_previews"] = True
    assert app.run().dataframe[0].value.loc["kind", "visit"] == "date"
    app.session_state["uploads_previews"] = True
    app.selectbox("uploads_sheet_0").set_value("new").run()
    assert len(choice(app).tasks[0]) == 30
    assert "tasksim.read_table('a.csv', sheet='new')" in choice(app).code
