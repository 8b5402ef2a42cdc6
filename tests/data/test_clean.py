"""The quick path for large files gives exactly what the careful reader does."""

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim.data import _clean, _reader


@pytest.fixture
def both_ways(monkeypatch):
    """Assert that both paths agree on some content; returns whether the quick one was taken."""
    monkeypatch.setattr(_clean, "_END_BYTES", 2**14)
    taken = []

    def spy(*arguments):
        taken.append(_clean.read_clean(*arguments))
        return taken[-1]

    def outcome(file, large):
        monkeypatch.setattr(_clean, "_LARGE_BYTES", large)
        try:
            table = tasksim.read_table(file, name="t.csv")
        except tasksim.InputError as error:
            return pd.DataFrame(), str(error)
        return table.frame, table.notes

    def compare(file):
        (careful, notes), (quick, quick_notes) = outcome(file, 2**40), outcome(file, 0)
        pd.testing.assert_frame_equal(quick, careful, check_exact=True)
        assert quick_notes == notes
        return taken[-1] is not None

    monkeypatch.setattr(_reader, "read_clean", spy)
    return compare


@pytest.fixture(scope="module")
def frame():
    rng, rows = np.random.default_rng(0), 3000
    return pd.DataFrame(
        {
            "site": rng.choice(["north", "süd"], rows),
            "dose": rng.normal(size=rows).round(4),
            "age": rng.integers(0, 90, rows),
            "score": rng.choice([1.5, 2.0, np.nan], rows),
            "label": rng.choice(["yes", "no"], rows),
        }
    )


@pytest.mark.parametrize(
    "form", [{}, {"sep": "\t"}, {"header": False}, {"lineterminator": "\r\n"}, {"quoting": 2}]
)
def test_clean_files_take_the_quick_path(both_ways, frame, form, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False, **form)
    assert both_ways(tmp_path / "t.csv")
    assert both_ways((tmp_path / "t.csv").read_bytes().rstrip(b"\r\n"))


@pytest.mark.slow
@pytest.mark.parametrize("position", [0, 1, 1500, 3001])
@pytest.mark.parametrize(
    "line",
    [
        b"",
        b",,,,",
        b"A title",
        b"site,dose,age,score,label",
        b"# north,1.5,3,2.0,yes",
        b"Subtotal,1.5,3,2.0,",
        b"north,inf,3,2.0,yes",
        b"north,nan,3,2.0,yes",
        b"north,1.5,3.5,2.0,yes",
        b"north,?,3,#DIV/0!,yes",
        b"north, 1.5 , 3,2.0, yes",
        b"north,1.5,3",
        b"north,1.5,3,2.0,yes,more",
        b'north,1.5,3,2.0,"yes',
        b'north,1.5,3,2.0, "yes"',
        b'"north\nwest",1.5,3,2.0,yes',
        b"s\xfcd,1.5,3,2.0,yes",
        b"north,1.5,99999999999999999999,2.0,yes",
    ],
)
def test_an_odd_line_anywhere_is_read_alike(both_ways, frame, line, position):
    lines = frame.to_csv(index=False).encode().splitlines()
    lines.insert(position, line)
    both_ways(b"\n".join(lines) + b"\n")


def test_an_unmarked_row_of_totals_is_left_out(both_ways, frame):
    numbers = frame[["dose", "age"]].abs()
    content = numbers.to_csv(index=False) + f"{numbers.dose.sum()},{numbers.age.sum()}\n"
    both_ways(content.encode())
    assert len(tasksim.read_table(content.encode()).frame) == len(frame)


def test_codes_in_the_middle_of_a_file_keep_their_zeros(both_ways, frame):
    codes = np.where(abs(frame.index - 1500) < 50, "02134", "90210")
    content = frame.assign(zip=codes).to_csv(index=False).encode()
    both_ways(content)
    assert tasksim.read_table(content).frame["zip"][1500] == "02134"
