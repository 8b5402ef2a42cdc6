"""Saved distributions come from uploads and links, so nothing in them is trusted."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasksim import InputError
from tasksim import distributions as d
from tests.distributions.examples import EXAMPLES


def saved(**changes):
    return json.dumps(json.loads(d.xor().to_json()) | changes)


def test_version_one_stays_readable():
    text = (
        '\ufeff{"format": "tasksim.distribution", "format_version": 1, "family": "painted", '
        '"parameters": {"rows": ["0.", "12"]}, "modifiers": [["shift", 0.5, 0], ["named", "L"]]}'
    )
    expected = d.painted(["0.", "12"]).shift(0.5, 0).named("L")
    assert d.from_json(text) == d.from_json(text.encode()) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        (b"\xff\x00\x01", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a saved distribution"),
        (" " * 200_000, "may have 130,000 bytes"),
        (saved(format_version=2), "format_version 2"),
        (saved(modifers=[]), "unknown fields"),
        (saved(family="from_json"), "family must be one of"),
        (saved(parameters={"k": 3}), "unexpected keyword"),
        (saved(parameters=[]), "parameters must be"),
        (saved(family="checkerboard", parameters={"k": 99}), "9,801 regions"),
        (saved(family="rotated_xor", parameters={"angle": 10**400}), "angle must be"),
        (saved(modifiers=[["sample", 10**9]]), "A modifier must be one of"),
        (saved(modifiers=[["rotate"]]), "missing a required argument"),
        (saved(modifiers=[["rotate", 1]] * 33), "0 to 32 entries"),
        (saved(modifiers=[["named", "a\nb"]]), "printable"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_damage_is_named(text, message):
    with pytest.raises(InputError, match=message):
        d.from_json(text, max_regions=600)


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.sampled_from(list(EXAMPLES.values())), junk, st.data())
def test_any_edit_loads_or_is_refused(distribution, value, data):
    document = json.loads(distribution.to_json())
    holder, key = document, data.draw(st.sampled_from(["parameters", "modifiers"]))
    while holder[key] and isinstance(holder[key], list | dict) and data.draw(st.integers(0, 5)):
        holder = holder[key]
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = data.draw(st.sampled_from(keys))
    holder[key] = value
    try:
        loaded = d.from_json(json.dumps(document), max_regions=100)
    except InputError as error:
        message = str(error)
    else:
        message = "The saved distribution"
        assert len(loaded.sample(3)) == 3
    assert message.startswith("The saved distribution")
