"""The link format."""

import pytest
from hypothesis import given
from hypothesis import strategies as some
from streamlit.testing.v1 import AppTest

from tasksim.dashboard.explore._settings import FIELDS
from tasksim.dashboard.shell._link import read_query, write_query
from tasksim.dashboard.toys._spec import DistributionField, DistributionSpec
from tests.dashboard.helpers import specs

DEFAULTS = {name: field.default for name, field in FIELDS.items()}


@given(specs(), specs())
def test_settings_survive_a_link(target, source):
    values = DEFAULTS | {"target": target, "source": source, "seed": 7, "recovered": True}
    assert read_query(FIELDS, write_query(FIELDS, values)) == (values, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("target", "hexagons"),
        ("target", ""),
        ("target", "rxor~angle_91"),
        ("target", "rxor~angle_nan"),
        ("target", "xor~angle_3"),
        ("target", "xor~priors_0x1"),
        ("target", "painted~rows_0101x01"),
        ("target", "painted~rows_..x.."),
        ("target", "painted~rows_"),
        ("target", "painted~rows_" + "0" * 5000),
        ("target", "blobs~blobs_0x0x0.2"),
        ("target", "blobs~blobs_0x0x0x1"),
        ("rule", "tree:999"),
        ("rule", "oracle"),
        ("target_rows", "1000000000"),
        ("seed", "-1"),
        ("seed", "1.5"),
        ("seed", "9" * 5000),
        ("recovered", "perhaps"),
        ("sead", "1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_damaged_part_falls_back_alone_and_is_named(name, text):
    values, faults = read_query(FIELDS, {"v": "1", "source": "quads", name: text})
    assert values == DEFAULTS | {"source": DistributionSpec("quads")}
    [fault] = faults
    assert name in fault
    assert len(fault) < 300


def test_a_link_of_another_version_is_not_guessed_at():
    values, [fault] = read_query(FIELDS, {"v": "2", "source": "quads"})
    assert values == DEFAULTS
    assert "format '2'" in fault


@given(specs(), some.data())
def test_a_link_cut_short_is_read_or_refused(spec, data):
    text = DistributionField("xor").format(spec)
    values, faults = read_query(FIELDS, {"target": text[: data.draw(some.integers(0, len(text)))]})
    assert faults or values["target"].family == spec.family


def test_a_control_gets_its_value_again_until_a_run_reaches_its_end():
    def page():
        import streamlit as st

        from tasksim.dashboard import shell

        def body(link):
            shell.pick_option(link, "letter", "Letter")
            if not st.session_state.get("finishes"):
                st.stop()

        link = shell.Link("lessons", {"letter": shell.OneOf("b", ("a", "b"))})
        shell.frame(link, title="", lead="", controls=lambda link: None, body=body)

    app, sent = AppTest.from_function(page, default_timeout=60), []
    for finishes in (False, True, True):
        app.session_state["finishes"] = finishes
        sent.append(app.run().selectbox[0].proto.set_value)
    assert sent == [True, True, False]
