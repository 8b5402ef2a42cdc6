"""One column in two spellings is one column: between files, between frames and in new rows."""

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, Task, read_tasks, similarity_matrix
from tasksim._columns._encoder import Encoder
from tests.data.clean import CASES, as_csv, noted

ROWS = 24
FLAG = np.arange(ROWS) % 3 == 0
SHARE = np.arange(ROWS) * 4 + 3
DAYS = pd.date_range("2024-01-20", periods=ROWS, freq="9D")
ZIPS = np.resize([2134, 501, 90210], ROWS)


def flag(yes, no):
    return [yes if each else no for each in FLAG]


PAIRS = {
    "Yes and 1": (flag("Yes", "No"), flag(1, 0)),
    "Y and yes": (flag("Y", "N"), flag("yes", "no")),
    "t and True": (flag("t", "f"), FLAG),
    "percent and fraction": ([f"{n}%" for n in SHARE], SHARE / 100),
    "percent and plain": ([f"{n}%" for n in SHARE], SHARE),
    "ISO and serial": (DAYS.strftime("%Y-%m-%d"), (DAYS - pd.Timestamp("1899-12-30")).days),
    "typed and eight digits": (DAYS, DAYS.strftime("%Y%m%d").astype(int)),
    "day first and month first": (DAYS.strftime("%d/%m/%Y"), DAYS.strftime("%m/%d/%Y")),
    "zeros kept and lost": ([f"{n:05d}" for n in ZIPS], ZIPS),
    "unit and plain": ([f"{n} kg" for n in SHARE], SHARE),
    "commas and typed": ([f"{n / 8}".replace(".", ",") for n in SHARE], SHARE / 8),
    "clock and duration": ([f"{n}:30" for n in SHARE], pd.to_timedelta(SHARE + 0.5, "h")),
}


@pytest.fixture(params=[(name, step) for name in PAIRS for step in (1, -1)], ids=str)
def frames(request):
    name, step = request.param
    return [pd.DataFrame({"v": v, "y": ["a", "b"] * (ROWS // 2)}) for v in PAIRS[name][::step]]


def assert_alike(encoder, one, other):
    encoded = encoder.transform(one)
    assert np.ptp(encoded) > 0
    np.testing.assert_allclose(encoder.transform(other), encoded)
    assert encoder.check_rows(other).notes == ()


def test_between_files(frames):
    tasks = read_tasks([as_csv(frame) for frame in frames], "y")
    assert_alike(Encoder(tasks), tasks[0].X, tasks[1].X)


def test_between_frames(frames):
    tasks = [Task(frame[["v"]], frame["y"]) for frame in frames]
    assert_alike(Encoder(tasks), tasks[0].X, tasks[1].X)


def test_in_new_rows(frames):
    tasks = read_tasks(as_csv(frames[0]), "y")
    for rows in (tasks.read_rows(as_csv(frames[1])).frame, frames[1]):
        assert_alike(Encoder(tasks), tasks[0].X, rows)


@pytest.mark.parametrize(
    "files",
    [
        ("percent_cells.xlsx", "percent_cells_saved_as.csv"),
        ("dates_iso.csv", "dates_serial.csv"),
        ("flag_zero_one.csv", "flag_yes_no.csv"),
    ],
)
def test_one_task_in_two_files_has_a_similarity_of_1(files):
    tasks = read_tasks([CASES / file for file in files], "label")
    assert not noted(tasks.notes, "set aside")
    np.testing.assert_array_equal(similarity_matrix(tasks).ets, 1)


def encoder_of(*columns):
    return Encoder([Task(pd.DataFrame({"v": v}), np.arange(len(v)) % 2) for v in columns])


def test_letters_of_several_flags_are_categories():
    assert len(encoder_of(list("tfyn") * 3, list("tfyn") * 3).features) == 4


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        (DAYS, SHARE, "other spellings"),
        (flag("low", "high"), flag(1, 2), "other spellings"),
        ([f"{n} kg" for n in SHARE], [f"{n} ml" for n in SHARE], "other units"),
    ],
)
def test_spellings_that_cannot_be_matched_are_noted(one, other, kind):
    files = [as_csv(pd.DataFrame({"v": v, "x": SHARE / 7, "y": FLAG})) for v in (one, other)]
    assert noted(read_tasks(files, "y").notes, kind, "'v'")


def test_new_rows_in_another_unit_are_converted_or_refused():
    tasks = read_tasks(as_csv(pd.DataFrame({"v": [f"{n} kg" for n in SHARE], "y": FLAG})), "y")
    assert tasks.read_rows(b"v\n100 lb\n").frame["v"][0] == pytest.approx(45.359237)
    with pytest.raises(InputError, match="in 'ml', but the tasks have it in 'kg'"):
        tasks.read_rows(b"v\n150 ml\n")


def test_a_small_percentage_is_no_fraction():
    encoder = encoder_of(["0.4%", "30%", "55%", "80%"] * 3)
    assert encoder.transform(pd.DataFrame({"v": [0.4]})).tolist() == [[0.4]]


@pytest.mark.parametrize(
    ("one", "other"),
    [(("1", "2"), ("1.0", "2.0")), (("01", "02"), ("1", "2")), (("no", "yes"), ("0", "1"))],
)
def test_a_label_in_two_spellings_has_the_same_classes(one, other):
    files = [as_csv(pd.DataFrame({"x": SHARE / 7, "y": flag(*pair)})) for pair in (one, other)]
    first, second = read_tasks(files, "y")
    assert first.y.tolist() == second.y.tolist()


def test_a_new_row_keeps_its_code():
    rows = pd.DataFrame({"v": flag("1.1", "1.10"), "y": flag("2.1", "2.10")})
    new = read_tasks(as_csv(rows), "y").read_rows(b"v,y\n1.10,2.10\n")
    assert new.frame.iloc[0].tolist() == ["1.10", "2.10"]
