"""The link format."""

import pytest
from hypothesis import given
from hypothesis import strategies as some
from streamlit.testing.v1 import AppTest

from tasksim import InputError
from tasksim import distributions as d
from tasksim.dashboard.explore._settings import FIELDS
from tasksim.dashboard.shell.export import is_local
from tasksim.dashboard.shell.link import read_query, write_query
from tasksim.dashboard.toys.drawing import read_drawing
from tasksim.dashboard.toys.families import DRAWN
from tasksim.dashboard.toys.spec import DistributionField, DistributionSpec
from tests.dashboard.helpers import query, specs

DEFAULTS = {name: field.default for name, field in FIELDS.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("xor", d.xor()),
        ("rxor", d.rotated_xor(45)),
        ("checkerboard~k_5", d.checkerboard(5)),
        ("stripes", d.stripes(4, classes=2)),
        ("wedges~classes_3", d.wedges(6, classes=3)),
        ("rings", d.rings(3)),
        ("spirals~turns_1.5", d.spirals(1.5)),
        ("moons", d.moons(0.2)),
        ("voronoi~seed_4", d.voronoi(12, classes=3, seed=4)),
        ("gaussian_xor", d.gaussian_xor(0.25)),
        ("painted~rows_01x2.", d.painted(["01", "2."])),
        ("blobs~blobs_-0.5x0x0.2x3", d.blobs([(-0.5, 0, 0.2, 3)])),
        ("fxor~noise_0.1~up_0.5", d.finer_xor().shift(0, 0.5).with_label_noise(0.1)),
        (
            "quads~rotate_-30~merge_0x3~order_2~priors_1x2x3",
            d.quads()
            .rotate(-30)
            .merge_classes([0, 3])
            .permute_classes([2, 0, 1])
            .with_priors([1, 2, 3]),
        ),
    ],
)
def test_version_1_links_keep_their_meaning(text, expected):
    assert DistributionField("xor").parse("target", text).build() == expected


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


def test_a_key_that_the_previous_page_bound_does_no_harm(tmp_path):
    scripts = {
        "main": "st.navigation([st.Page('bound.py'), st.Page('linked.py')]).run()",
        "bound": "st.number_input('Seed', 0, 9, key='seed', bind='query-params')",
        "linked": "from tasksim.dashboard.shell.link import Integer, Link\n"
        "link = Link('linked', {'seed': Integer(3, 0, 99)})\n"
        "st.number_input('Seed', 0, 99, **link.bind('seed'))",
    }
    for name, script in scripts.items():
        (tmp_path / f"{name}.py").write_text(f"import streamlit as st\n{script}")
    app = AppTest.from_file(str(tmp_path / "main.py"), default_timeout=60).run()
    app.switch_page("linked.py").run()
    assert app.number_input("seed").value == 3
    assert query(app.number_input("seed").set_value(50).run())["seed"] == "50"
    assert not app.switch_page("bound.py").run().exception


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


@pytest.mark.parametrize("drawing", [d.painted(["01.", "220"]), d.blobs([(0.1, -0.3, 0.2, 4)])])
def test_a_saved_drawing_loads(drawing):
    assert read_drawing(drawing.to_json().encode(), "mine.json").build() == drawing


@given(specs(DRAWN))
def test_a_saved_drawing_keeps_its_modifiers(spec):
    assert read_drawing(spec.build().to_json().encode(), "mine.json").build() == spec.build()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe",
        b"[1]",
        d.xor().to_json().encode(),
        d.painted(["01"]).rotate(5).rotate(5).to_json().encode(),
        d.painted(["01"]).shift(0.5, 0).rotate(5).to_json().encode(),
        d.painted(["01"]).with_priors([0.3, 0.7]).to_json().encode(),
        d.painted(["01" * 20]).to_json().encode(),
        d.blobs([(5, 0, 0.2, 0)]).to_json().encode(),
        d.blobs([(0, 0, 0.2, "cat")]).to_json().encode(),
    ],
)
def test_a_file_that_the_pad_cannot_hold_is_refused(content):
    with pytest.raises(InputError, match=r"mine\.json was not loaded"):
        read_drawing(content, "mine.json")
