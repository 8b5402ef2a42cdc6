"""What the frame gives a page, and how it words a refusal."""

import pytest
from streamlit.testing.v1 import AppTest

from tasksim.dashboard.shell._frame import is_local
from tasksim.dashboard.shell._messages import literal, spell_out
from tests.dashboard.helpers import query, run_python


def page():
    import streamlit as st

    from tasksim._base._errors import InputError
    from tasksim._base._notes import Option
    from tasksim.dashboard.shell._controls import SEED, pick_seed
    from tasksim.dashboard.shell._frame import frame
    from tasksim.dashboard.shell._link import Link, OneOf
    from tasksim.dashboard.shell._messages import offer

    def body(link):
        if link["tab"] == "good":
            return f"seed = {link['seed']}"
        if "where" in st.session_state:
            offer({"header": "Header"}, st.session_state.pop("where"))
        raise InputError("Set ", Option("header", True), " not --header.")

    tabs = {"good": "Works", "bad": "Refuses"}
    fields = {"tab": OneOf("good", tabs), "seed": SEED, "bad.seed": SEED}
    link = Link("test", fields, section="tab")
    frame(link, title="Title", lead="Lead", controls=pick_seed, body=body, tabs=tabs)


def open_page(**settings):
    app = AppTest.from_function(page, default_timeout=60)
    app.query_params.update(settings)
    return app.run()


def test_controls_reach_the_address_and_the_python_and_are_hidden_while_presenting():
    app = open_page().sidebar.number_input("seed").set_value(5).run()
    assert query(app) == {"v": "1", "tab": "good", "seed": "5"}
    assert run_python(app)["seed"] == 5
    app.button("present").click().run()
    assert not [*app.sidebar.children, *app.code]


@pytest.mark.parametrize(
    ("where", "words"),
    [("", "“Header: yes”"), ("on the Compare page", "“Header: yes” (on the Compare page)")],
)
def test_an_option_is_named_as_a_control_only_while_there_is_one(where, words):
    app = open_page(tab="bad")
    assert "bad.seed" in query(app)
    app.session_state["where"] = where
    assert app.run().error[0].value == literal(f"Set {words} not --header.")
    assert app.run().error[0].value == literal("Set header=True (in Python) not --header.")


def test_an_address_leaves_the_closed_parts_as_they_were():
    app = open_page(tab="bad", **{"bad.seed": "7"})
    app.query_params = {"tab": "good"}
    assert "bad.seed" not in query(app.run())
    assert app.session_state["link.test"].values["bad.seed"] == 7


def test_a_command_is_escaped_without_adding_a_character():
    command = "tasksim compare a.csv --rule tree:6 --host http://me@here -> :smile:"
    assert literal(command).replace(":red[]", "").replace("\\", "") == command


def test_a_measure_that_is_spelled_out_is_left_alone():
    text = spell_out("**ETS** nears TS. ATS does not, and TS stays.")
    assert text == (
        "**Empirical task similarity (ETS)** nears task similarity (TS). "
        "Adjusted task similarity (ATS) does not, and TS stays."
    )
    assert spell_out(text) == text


@pytest.mark.parametrize(
    ("host", "local"),
    [
        ("localhost", True),
        ("127.0.0.1", True),
        ("[::1]", True),
        ("0.0.0.0", True),
        ("192.0.2.7", False),
        ("localhost.example.org", False),
    ],
)
def test_local_addresses_are_recognised(host, local):
    assert is_local(f"http://{host}:8501/?v=1") is local
