"""Values survive the way in: codes, typed cells, ordinary cells, ids and the suggested label."""

import datetime
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, Task, read_table, read_tasks
from tasksim._columns import Encoder
from tasksim.data import suggest_label
from tests.data.clean import CASES, as_csv, mentions, noted


def column(cells, name="v", **options):
    """Read cells as one column of a CSV, and return its table."""
    other = np.resize(["a", "b"], len(cells))
    return read_table(as_csv(pd.DataFrame({name: cells, "w": other})), header=True, **options)


def test_codes_with_leading_zeros_are_categories():
    tasks = read_tasks(CASES / "codes_with_leading_zeros.csv", "label")
    levels = [f.level for f in Encoder(tasks).features if f.column == "procedure"]
    assert levels == ["0117", "0331", "117", "331"]
    assert noted(tasks.notes, "codes", "'procedure'")


def test_codes_in_the_middle_of_a_long_file_keep_their_zeros():
    codes = np.where(abs(np.arange(9000) - 4321) < 50, "02134", "90210")
    assert column(codes).frame["v"].tolist() == codes.tolist()


def test_label_codes_stay_four_classes():
    codes = ["0117", "1.1", "1.10", "117"]
    assert read_tasks(CASES / "label_codes_merged.csv", "label")[0].classes.tolist() == codes
    assert Task(np.arange(8)[:, None], codes * 2).classes.tolist() == codes


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "90210", "10001"],
        ["01", "02", "03"] * 2,
        ["3.9", "3.10", "3.1"] * 3,
        ["12345678901234567890123", "12345678901234567890124"],
        ["1,2", "1", "1,2,3", "2", "3", "2,3"] * 30,
        ["1,2", "1,3", "2,3", "1", "2", "3"],
        ["<50", ">=50", "<50", ">=50"],
        ["12B", "14B", "3B", "7B"],
        ["1 Jan", "2 Jan", "3 Jan"],
        ["5 kg", "300 g", "2 lb", "7 oz"],
    ],
    ids=lambda cells: cells[1],
)
def test_cells_that_are_no_numbers_stay_as_written(cells):
    assert column(cells).frame["v"].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([f"{month:02d}" for month in range(1, 13)], list(range(1, 13))),
        (["2.5", "2.50", "1", "1.0"] * 4, [2.5, 2.5, 1, 1] * 4),
        (["007.5", "012.0", "103.5"], [7.5, 12, 103.5]),
        (["1,5", "2,5", "1", "2", "3,5"], [1.5, 2.5, 1, 2, 3.5]),
        (["16:35", "0:05", "12:00:30 AM", "1:15 p.m."], [59700, 300, 30, 47700]),
        (["26:30:00", "1 day, 2:30:00", "-0:10", "1:02.5"], [95400, 95400, -600, 62.5]),
        (["65.5kg", "70 kg", "1,080.5 kg", "64"], [65.5, 70, 1080.5, 64]),
        (["1 year", "2 years", "10 Years"], [1, 2, 10]),
        (["-3,5 °C", "21,0 °C"], [-3.5, 21]),
        (["8 / 10", "10/10"], [8, 10]),
        (["<0.5", "1", "2", "3", "> 100"], [0.25, 1, 2, 3, 100]),
        (["<0.5 mg/L", "1 mg/L", "2 mg/L", "3 mg/L"], [0.25, 1, 2, 3]),
        (["1", "2", "3", "4", "5 million"], [1, 2, 3, 4, 5e6]),
    ],
    ids=lambda values: str(values[0]),
)
def test_ordinary_cells_are_numbers(cells, numbers):
    np.testing.assert_array_equal(column(cells).frame["v"], numbers)


def test_padded_times_are_numbers():
    assert column(["01", "02", "03"], "Month").frame["Month"].tolist() == [1, 2, 3]
    assert column(["0930", "1415"], "dep_time").frame["dep_time"].tolist() == [930, 1415]


def test_the_note_on_codes_names_an_option_that_works():
    cells = ["1.1", "1.10"] * 3
    assert noted(column(cells).notes, "codes", "decimal='point'")
    assert column(cells, decimal="point").frame["v"].tolist() == [1.1] * 6


def test_a_label_with_a_unit_keeps_its_words():
    rows = b"x,rating\n" + b"1.5,1 star\n2.5,2 stars\n" * 3
    assert read_tasks(rows, "rating")[0].classes.tolist() == ["1 star", "2 stars"]


def test_long_ids_that_floats_would_merge_stay_apart():
    rows = pd.DataFrame({"device": [2**60, 2**60 + 1] * 6, "x": np.arange(12) / 7, "y": [0, 1] * 6})
    features = Encoder(read_tasks(as_csv(rows), "y")).features
    assert [f.level for f in features if f.column == "device"] == [str(2**60), str(2**60 + 1)]


def test_two_digit_years_put_no_birth_in_the_future():
    table = read_table(CASES / "birth_dates_two_digit_years.csv")
    assert table.frame["born"].dt.year.tolist() == list(range(1950, 1990, 2))
    assert mentions(table.notes, "century", "1950 to 1988")
    assert column(["13-Jan-50", "02-Feb-01"]).frame["v"].dt.year.tolist() == [1950, 2001]


def test_two_digit_years_around_now_may_lie_ahead():
    years = [datetime.date.today().year + ahead for ahead in (-1, 0, 3)]
    assert column([f"31/01/{y % 100:02d}" for y in years]).frame["v"].dt.year.tolist() == years


@pytest.mark.parametrize(
    "cell",
    [
        "2024/03/01 1:00:07 PM GMT+1",
        "2024/03/01 7:00:07 AM EST",
        "2024/03/01 5:30:07 p.m. GMT+5:30",
        "2024-03-01 04:00:07 UTC-08:00",
        "2024-03-01 13:00:07+01",
        "3/1/2024, 12:00:07\u202fPM",
        "March 1, 2024 at 1:00:07 PM CET",
    ],
)
def test_a_timestamp_with_a_zone_is_a_moment_in_utc(cell):
    assert column([cell] * 2).frame["v"][0] == pd.Timestamp("2024-03-01 12:00:07")


@pytest.mark.parametrize(
    ("file", "name", "kind", "first"),
    [
        ("mostly_below_detection_limit.csv", "level", "number", 0.25),
        ("multi_select_pairs.csv", "devices", "category", "1"),
        ("clock_times_and_units.csv", "arrival", "number", 16 * 3600 + 35 * 60),
        ("clock_times_and_units.csv", "weight", "number", 65),
        ("google_forms_timestamp.csv", "Timestamp", "date", pd.Timestamp("2024-03-01 12:00:07")),
        ("google_forms_timestamp.csv", "Which apply?", "category", "Bus;Train"),
    ],
)
def test_columns_of_forms_and_laboratories(file, name, kind, first):
    table = read_table(CASES / file)
    assert (table.kinds[name], table.frame[name][0]) == (kind, first)


def test_a_limit_of_detection_is_noted():
    assert mentions(read_table(CASES / "mostly_below_detection_limit.csv").notes, "'<0.5'", "half")


def test_lists_of_answers_reach_the_model_as_categories():
    features = Encoder(read_tasks(CASES / "multi_select_pairs.csv", "label")).features
    assert {"1", "1,2"} <= {f.level for f in features if f.column == "devices"}


def test_many_combinations_of_few_options_are_no_ids():
    options = ["Bus", "Car", "Tram", "Bike", "Foot"]
    cells = [";".join(o for k, o in enumerate(options) if n >> k & 1) for n in range(1, 32)]
    assert column(cells).kinds["v"] == "category"


def test_typed_cells_stay_typed_beside_decimal_commas():
    typed = pd.DataFrame({"v": [Decimal("1.234"), Decimal("5.678")], "y": ["a", "b"]})
    mixed = typed.assign(v=[1.234, "5,5"])
    files = [io.BytesIO(typed.to_parquet()), mixed, b"v;y\n0,5;a\n1,25;b\n"]
    values = [task.X["v"].tolist() for task in read_tasks(files, "y")]
    assert values == [[1.234, 5.678], [1.234, 5.5], [0.5, 1.25]]


@pytest.mark.parametrize("last", ['"', "West"])
def test_ditto_marks_swallow_no_rows(last):
    data = (CASES / "ditto_marks.csv").read_bytes().replace(b'7,"', b"7," + last.encode())
    table = read_table(data)
    assert (len(table.frame), noted(table.notes, "stray quotes")) == (40, True)


@pytest.mark.parametrize("name", ["rownames", "index", "X", "...1"])
@pytest.mark.parametrize("file", ["row_names_with_gaps.csv", "index_within_groups.csv"])
def test_row_counters_are_ids(file, name):
    data = (CASES / file).read_text().replace("rownames", name).replace("index", name)
    assert read_table(data.encode()).kinds[name] == "id"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("X", list(range(1, 11)) * 10),
        ("visit", [1, 2, 3, 4] * 10),
        ("index", [3, 0, 5, 5, 1, 2, 4, 0] * 5),
        ("age", list(range(18, 90, 2))),
    ],
)
def test_measurements_that_resemble_counters_are_numbers(name, values):
    assert column(values, name).kinds[name] == "number"


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ("default:2 student:2 balance income", "default"),
        ("species:3 island:3 mass sex:2 year:3", "species"),
        ("class:3 fare survived:2", "survived"),
        ("amount is_fraud:2 channel:3", "is_fraud"),
        ("length width kind:3", "kind"),
        ("letter:5 width height", "letter"),
        ("cut:5 colour:4 price x y z", None),
        ("bill smoker:2 day:4 size:5", None),
        ("type:3 torque broke:2", None),
        ("height weight sex:2", None),
        ("height weight", None),
    ],
)
def test_a_label_is_suggested_only_when_it_is_plain(columns, label):
    rng, frame = np.random.default_rng(0), {}
    for name, _, levels in (each.partition(":") for each in columns.split()):
        frame[name] = np.resize(list("abcde")[: int(levels)], 40) if levels else rng.random(40)
    assert suggest_label(read_table(pd.DataFrame(frame))) == label


def test_a_first_column_named_type_is_the_label():
    assert suggest_label(read_table(CASES / "label_first_named_type.csv")) == "type"


def test_an_unsure_refusal_lists_the_columns():
    with pytest.raises(InputError, match=r"label=\. table has 'a' and 'b'\.$"):
        read_tasks(b"a,b\n1.5,2.5\n" + b"".join(b"%d.5,%d.1\n" % (k, k) for k in range(20)))
