"""The comparisons with a release allow additions, and catch what would break a user."""

import pytest

from tests.release._command import changed_flags
from tests.release._names import arguments, changed_arguments
from tests.release._pages import missing_numbers
from tests.release._records import changed_fields, changed_values, json_fields


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda a, b=1, new=0, *, c=2, other=3: None, False),
        (lambda a=None, b=1, c=2, **options: None, False),
        (lambda a, *, c=2: None, True),
        (lambda a, new=0, b=1, *, c=2: None, True),
        (lambda a, *, b=1, c=2: None, True),
        (lambda a, /, b=1, *, c=2: None, True),
        (lambda a, b, *, c=2: None, True),
        (lambda a, b=1, *, c=3: None, True),
        (lambda a, b=1, *, c=2, new: None, True),
    ],
)
def test_arguments(later, breaks):
    released = arguments(lambda a, b=1, *, c=2: None)
    assert bool(changed_arguments(released, arguments(later))) == breaks


@pytest.mark.parametrize(
    ("rows", "breaks"),
    [([{"x": 1, "new": ""}], False), ([{}], True), ([{"x": "1"}], True), ([{"x": None}], True)],
)
def test_json_fields(rows, breaks):
    released = json_fields({"rows": [{"x": 0.5}], "notes": ["A remark."]})
    assert bool(changed_fields(released, json_fields({"rows": rows, "notes": []}))) == breaks


@pytest.mark.parametrize(
    ("later", "breaks"),
    [({"x": [0.501], "new": 1}, False), ({"x": [0.52]}, True), ({"x": [None]}, True), ({}, True)],
)
def test_values(later, breaks):
    assert bool(changed_values({"x": [0.5]}, later, 0.01)) == breaks


@pytest.mark.parametrize(
    ("takes", "breaks"), [([*"abc"], False), ("value", False), (["a"], True), ("switch", True)]
)
def test_flags(takes, breaks):
    assert bool(changed_flags({"": {"--x": ["a", "b"]}}, {"": {"--x": takes}})) == breaks


@pytest.mark.parametrize(
    ("text", "breaks"),
    [("is 0.731.", False), ("73% of rows", False), ("0.7 or 1", True), ("0.733, −0.731", True)],
)
def test_numbers_on_a_page(text, breaks):
    assert bool(missing_numbers(["0.731"], text)) == breaks
