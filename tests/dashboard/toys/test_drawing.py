"""Saved drawings."""

import pytest
from hypothesis import given

from tasksim import InputError
from tasksim import distributions as d
from tasksim.dashboard.toys._drawing import read_drawing
from tasksim.dashboard.toys._spec import DRAWN
from tests.dashboard.helpers import specs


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
