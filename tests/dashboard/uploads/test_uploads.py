"""The upload panel, on a page of its own."""

import gc
import io
import weakref

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from tasksim.dashboard import shell
from tasksim.dashboard.shell._messages import literal
from tests.data.clean import as_csv, clean_frame

A, B = clean_frame(60, seed=1), clean_frame(60, seed=2)


def page():
    import numpy as np
    import streamlit as st

    from tasksim.dashboard.shell._computing import Computation
    from tasksim.dashboard.shell._messages import guard
    from tasksim.dashboard.uploads._files import single_file
    from tasksim.dashboard.uploads._panel import choose_tasks, show_warnings
    from tasksim.dashboard.uploads._tasks import uploaded_tasks

    elsewhere = st.session_state.get("elsewhere")
    st.session_state["choice"] = None
    with guard():
        st.session_state["choice"] = (
            uploaded_tasks() if elsewhere else choose_tasks(unlabelled=True)
        )
    if not elsewhere:
        st.session_state["single"] = single_file("One file", "one")
    if (choice := st.session_state["choice"]) is not None:
        show_warnings(choice.tasks.warnings, presenting=False)
        work = Computation("any", choice.digest, lambda _: np.zeros(1), label="Working")
        st.session_state["result"] = work.run()


def upload(app=None, **files):
    app = app or AppTest.from_function(page, default_timeout=120).run()
    uploader = open_settings(app).file_uploader[0]
    for name, content in files.items():
        uploader.upload(f"{name}.csv", content if isinstance(content, bytes) else as_csv(content))
    assert not app.run().exception
    return open_settings(app)


def open_settings(app, section="Label"):
    app.session_state["uploads_fold_by_visitor"] = True
    app.session_state["uploads_section_3"] = section
    app.run()
    app.session_state["uploads_section_3"] = section  # AppTest does not send a tab back
    return app


def choice(app):
    assert not app.exception
    return app.session_state["choice"]


def warnings(app):
    return " ".join(element.value for element in app.warning).replace("\\", "")


def test_the_example_gives_way_to_uploads_whose_settings_fold_once_they_are_settled():
    app = upload()
    assert choice(app).is_example
    app.file_uploader[0].upload("a.csv", as_csv(A)).run()
    assert (choice(app), "1 task" in app.info[0].value) == (None, True)
    app.file_uploader[0].upload("b.csv", as_csv(B)).run()
    assert (choice(app).tasks.names, choice(app).is_example) == (["a", "b"], False)
    assert choice(app).description == "a.csv and b.csv · label 'outcome'"
    assert not app.multiselect
    open_settings(app).button("uploads_files_clear").click().run()
    assert choice(app).is_example


def test_another_page_gets_the_latest_choice_or_the_reason_why_there_are_no_tasks():
    app = upload(a=A, b=B)
    app.file_uploader[1].upload("new.csv", b"rows").run()
    app.multiselect("uploads_label").set_value(["weight"]).run()
    assert choice(app).tasks[0].outcome == "number"
    app.session_state["elsewhere"] = True
    app.text_input("uploads_cut of weight").set_value("70").run()  # the panel is not drawn again
    assert choice(app).tasks[0].classes.tolist() == ["<= 70", "> 70"]
    assert "cut at 70" in choice(app).description
    app.session_state["uploads_chosen"]["cut of weight"] = "heavy"
    assert (choice(app.run()), "Cannot cut at" in app.error[0].value) == (None, True)
    app.session_state["elsewhere"] = False
    assert app.run().session_state["single"].data == b"rows"


def test_the_outcome_the_cut_the_group_and_the_time_reach_the_tasks():
    a, b = (rows.assign(grade=np.arange(60) % 5, who=np.arange(60) // 3) for rows in (A, B))
    app = upload(a=a, b=b.assign(weight=b["weight"] + 500))
    app.multiselect("uploads_label").set_value(["grade"]).run()
    assert len(choice(app).tasks[0].classes) == 5
    app.button_group("uploads_outcome of grade").set_value("number").run()
    assert choice(app).tasks[0].outcome == "number"
    app.multiselect("uploads_label").set_value(["weight"]).run()
    app.text_input("uploads_cut of weight").set_value("median").run()
    app.selectbox("uploads_group").set_value("who")
    app.selectbox("uploads_time").set_value("visit")
    app.checkbox("uploads_within of weight").check().run()
    for task in choice(app).tasks:
        assert np.bincount(task.codes).min() >= 28
        assert (len(set(task.groups)), task.times is None) == (20, False)


@pytest.mark.parametrize(
    "stray",
    [b"Things to do\nring the lab\nbuy milk\n", b"to,note\nlab,ring\nshop,milk\n", b"\x89PNG...."],
)
def test_a_stray_file_is_named_and_holds_up_no_other(stray):
    app = upload(stray=stray, a=A, b=B)
    assert choice(app).tasks.names == ["a", "b"]
    assert app.warning[0].value.startswith(literal("stray.csv "))
    assert len(app.warning) == 1


def test_a_corrected_file_replaces_its_namesake_unless_both_are_kept():
    app = upload(upload(upload(data=A, b=B), data=A), data=A.head(40))
    assert [(task.name, len(task)) for task in choice(app).tasks] == [("data", 40), ("b", 60)]
    app.button("uploads_files_both_True_0").click().run()
    assert choice(app).tasks.names == ["data", "b", "data (2)"]
    assert [len(task) for task in choice(app).tasks] == [60, 60, 40]


def test_a_cut_belongs_to_its_label_and_both_outlast_new_names():
    rows = [as_csv(frame[["weight", "income", "change"]], header=False) for frame in (A, B)]
    app = upload(a=rows[0], b=rows[1])
    app.session_state["uploads_fold_by_visitor"] = False
    app.session_state["uploads_fold"] = True  # AppTest does not send a fold back
    app.multiselect("uploads_label").set_value(["column 1"]).run()
    app.text_input("uploads_cut of column 1").set_value("70").run()
    app.multiselect("uploads_label").set_value(["column 2"]).run()
    assert choice(app).tasks[0].outcome == "number"
    app.multiselect("uploads_label").set_value(["column 1"]).run()
    open_settings(app, "How the files were read").text_input("uploads_names_0").set_value("w,i,c")
    task = choice(app.run()).tasks[0]
    assert (list(task.X), task.classes.tolist()) == (["i", "c"], ["<= 70", "> 70"])


def test_removing_a_file_frees_its_tasks_and_their_results():
    app = upload(a=A, b=B, c=A.head(40))
    made = [weakref.ref(choice(app).tasks[2]), weakref.ref(app.session_state["result"])]
    app.button("uploads_files_remove_2").click().run().run()  # the second drops our own keys
    gc.collect()
    assert [reference() for reference in made] == [None, None]


def test_streamlits_own_copy_is_freed_as_a_file_arrives(monkeypatch):
    freed = []
    monkeypatch.setattr(shell, "free_uploaded_files", lambda: freed.append(True))
    upload(a=A)
    assert freed == [True]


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


def test_names_that_differ_are_warned_of_and_matched_only_once_accepted():
    other = B.rename(columns={"weight": "Weight (kg)", "town": "place", "income": "pay"})
    app = upload(a=A, b=other)
    assert "3 columns of b.csv cannot be compared" in warnings(app)
    assert "'Weight (kg)' is 'weight' and 'place' is 'town'" in warnings(app)
    assert "weight" not in choice(app).tasks[1].X
    app.button("uploads_remedy_0_0").click().run()
    assert choice(app).tasks[1].X["weight"].tolist() == B["weight"].tolist()
    assert "1 column of b.csv" in warnings(app)
    open_settings(app, "Columns and tasks").selectbox("uploads_rename_pay").set_value("income")
    assert (set(choice(app.run()).columns.values()), warnings(app)) == ({2}, "")


def test_columns_can_be_dropped_and_kept():
    app = upload(a=A.assign(id=range(60)), b=B.assign(id=range(60, 120)))
    open_settings(app, "Columns and tasks")
    app.multiselect("uploads_drop").set_value(["income", "change", "town", "visit"])
    app.multiselect("uploads_keep").set_value(["id"]).run()
    assert list(choice(app).tasks[1].X) == ["weight", "id"]


def test_a_preview_shows_kinds_and_settles_the_sheet():
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        A.to_excel(writer, sheet_name="old", index=False)
        A.head(30).to_excel(writer, sheet_name="new", index=False)
    app = open_settings(upload(a=book.getvalue(), b=B), "How the files were read")
    assert app.dataframe[0].value.loc["kind", "visit"] == "date"
    app.selectbox("uploads_sheet_0").set_value("new").run()
    assert len(choice(app).tasks[0]) == 30
    assert "tasksim.read_table('a.csv', sheet='new')" in choice(app).code
