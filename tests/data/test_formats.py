"""Workbooks, headers of two rows, ARFF, archives, wildcards, and files that unpack to too much."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pytest
import xlrd
from openpyxl import Workbook
from pyarrow import parquet

from tasksim import InputError, read_table, read_tasks
from tasksim.cli import main
from tasksim.data import sheet_names, upload_limit
from tasksim.data._formats._sheets import _xls_value
from tests.data.clean import CASES, noted

ROWS = b"x,y\n1.5,a\n2.5,b\n"
MB = 2**20


def xlsx(rows, change=lambda sheet: None):
    book, buffer = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(buffer)
    return buffer.getvalue()


def edited(data, old, new, **added):
    """Return a zipped workbook with ``old`` replaced in every part, and with further parts."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(buffer, "w", 8) as archive:
        parts = {part: given.read(part).replace(old, new) for part in given.namelist()}
        for part, content in (parts | added).items():
            archive.writestr(part, content)
    return buffer.getvalue()


def visits_xlsx():
    def change(sheet):
        sheet.title = "visits"
        for cells in ("A2:A3", "A4:A5"):
            sheet.merge_cells(cells)
        for letter, code in (("C", "0%"), ("F", "00000")):
            for cell in sheet[letter][1:]:
                cell.number_format = code
        hidden = sheet.parent.create_sheet("lookup", 0)
        hidden.sheet_state, sheet.parent.active = "hidden", 1
        for row in (["k", "v"], [1, 2], [3, 5]):
            hidden.append(row)

    typed = VISITS.assign(share=VISITS["share"] / 100, zip=VISITS["zip"].astype(int))
    typed["wait"] = [timedelta(seconds=each) for each in VISITS["wait"]]
    return xlsx([list(typed), *typed.astype(object).to_numpy().tolist()], change)


VISITS = pd.DataFrame(
    {
        "site": ["North", "North", "Süd", "Süd"],
        "dose": [1.234, 2.5, 3.125, 4],
        "share": [7, 47, 90, 120],
        "day": pd.date_range("2024-05-10", periods=4),
        "wait": [5400, 9000, 95400, 12600],
        "zip": pd.Categorical(["02134", "02134", "00501", "90210"]),
        "well": [True, False, True, False],
    }
)


@pytest.mark.parametrize("form", ["xlsx", "xls", "ods"])
def test_every_workbook_format_gives_the_cells_that_are_shown(form):
    data = visits_xlsx() if form == "xlsx" else (CASES / f"visits.{form}").read_bytes()
    table = read_table(data)
    pd.testing.assert_frame_equal(table.frame, VISITS)
    assert noted(table.notes, "other sheets", "'lookup' (hidden)")
    assert noted(table.notes, "merged cells", "2", "A2")
    assert sheet_names(data) == ("lookup", "visits")
    assert read_table(data, sheet="lookup").frame.shape[1] == 2


def test_merged_sites_make_whole_tasks():
    tasks = read_tasks(CASES / "merged_site_cells.xlsx", "label", by="site")
    assert [len(task) for task in tasks] == [10, 10, 10]


def test_formulas_without_a_value_are_noted():
    data = xlsx([["a", "b", "c"], [1, "=A2*2", 5], [2, "=A3*2", 6]])
    assert noted(read_table(data).notes, "formulas", "B2", "missing")
    zeros = edited(edited(data, b"<v />", b"<v>0</v>"), b"<v></v>", b"<v>0</v>")
    assert read_table(zeros).frame.iloc[:, 1].isna().all()


def test_a_row_of_fillers_below_the_questions_is_no_data():
    task = read_tasks(CASES / "survey_second_header_row.csv", "last")[0]
    assert (len(task), task.classes.tolist()) == (30, ["No", "Yes"])


def test_names_keep_the_questions_above_their_options():
    table = read_table(CASES / "survey_questions_above_options.csv")
    drinks = [f"Rank the drinks: {drink}" for drink in ("Tea", "Coffee", "Juice")]
    assert list(table.frame) == ["RespondentID", *drinks, "Are you content?"]
    assert (len(table.frame), table.column("tea")) == (30, drinks[0])


def test_names_below_codes_name_the_columns_and_the_codes_still_work():
    file, label = CASES / "codes_above_names.xlsx", "default payment next month"
    assert list(read_tasks(file, label)[0].X) == ["LIMIT_BAL", "SEX", "AGE"]
    assert read_table(file).column("Y") == label
    assert list(read_table(file, header=1).frame)[-1] == "Y"


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Before,,After,\nlow,high,low,high", "Before: low|Before: high|After: low|After: high"),
        ("A,A,B,B\nlow,high,low,high", "A: low|A: high|B: low|B: high"),
        ("Age,Marks,,Sum\n,art,maths,", "Age|Marks: art|Marks: maths|Sum"),
        ("Body,,Money,\nmass,height,pay,rent", "mass|height|pay|rent"),
        ("x1,x2,x3,x4\nkg,cm,sec,years", "x1|x2|x3|x4"),
    ],
)
def test_headers_of_two_rows(top, names):
    frame = read_table(f"{top}\n".encode() + b"1,5,2,7\n4,3,8,1\n" * 3).frame
    assert ("|".join(frame), len(frame)) == (names, 6)


@pytest.mark.parametrize(
    ("file", "names", "rows"),
    [
        ("plants.arff", ["height", "width", "class"], 30),
        ("plants_with_comments.arff", ["height", "width", "depth", "mass", "class"], 200),
    ],
)
def test_arff_files_have_their_attributes(file, names, rows):
    frame = read_table(CASES / file).frame
    assert (list(frame), len(frame)) == (names, rows)


ARFF = """@RELATION two words
@ATTRIBUTE 'dose, mg' INTEGER [0, 9]
@ATTRIBUTE note string % free text
@ATTRIBUTE seen DATE "yyyy-MM-dd"
@ATTRIBUTE town{'São Paulo', 2}
@DATA
1.5, 'so, so', 2024-05-10, 'São Paulo'
% a comment
?, "good", ?, 2
{1 fine, 2 2024-05-11, 3 2}
"""


def test_arff_with_strings_dates_gaps_and_sparse_rows():
    frame = read_table(gzip.compress(ARFF.encode())).frame.astype("str").fillna("?")
    assert frame.to_dict("list") == {
        "dose, mg": ["1.5", "?", "0.0"],
        "note": ["so, so", "good", "fine"],
        "seen": ["2024-05-10", "?", "2024-05-11"],
        "town": ["São Paulo", "2", "2"],
    }


@pytest.mark.parametrize("row", ["1, a", "1, a, 2024-05-10, '5%'", "1, 'a, 2024-05-10, 2"])
def test_a_faulty_arff_row_is_refused_by_its_line(row):
    with pytest.raises(InputError, match=r"^f is not valid ARFF .*line 11"):
        read_table(f"{ARFF}{row}\n".encode(), name="f")


@pytest.mark.parametrize(("suffix", "pack"), [("bz2", bz2.compress), ("xz", lzma.compress)])
def test_bz2_and_xz(suffix, pack, tmp_path):
    (path := tmp_path / f"north.csv.{suffix}").write_bytes(pack(ROWS))
    task = read_tasks(path, "y")[0]
    assert (task.name, task.X["x"].tolist()) == ("north", [1.5, 2.5])
    with pytest.raises(InputError, match="damaged"):
        read_table(pack(ROWS)[:-9])


def test_wildcards_are_expanded_unless_a_file_has_that_name(tmp_path, capsys):
    for name in ("b", "a", "c[1]"):
        (tmp_path / f"{name}.csv").write_bytes(ROWS + ROWS[4:] * 9)
    assert read_tasks(tmp_path / "?.csv", "y").names == ["a", "b"]
    assert read_tasks(tmp_path / "c[1].csv", "y").names == ["c[1]"]
    with pytest.raises(InputError, match=r"\*\.tsv: there is no such file"):
        read_tasks(tmp_path / "*.tsv", "y")
    main(["matrix", str(tmp_path / "*.csv"), "--label", "y"])
    assert "c[1]" in capsys.readouterr().out


@pytest.mark.parametrize("cell", ["Z1048576", "XFD9"])
def test_a_stray_cell_is_refused_by_name(cell):
    data = xlsx([["a", "b"], *[[1, 2]] * 18], lambda sheet: sheet.__setitem__(cell, "x"))
    with pytest.raises(InputError, match=f"cell {cell} of sheet 'Sheet' lies far"):
        read_table(data)


def test_a_stray_cell_in_another_sheet_does_no_harm():
    def change(sheet):
        other = sheet.parent.create_sheet()
        other["A1"] = other["Z1048576"] = "x"

    assert read_table(xlsx([["a", "b"], [1, 2]], change)).frame.shape == (1, 2)


def shared_string(length):
    cell = b'<c t="s"><v>0</v></c>'
    strings = {"xl/sharedStrings.xml": b"<sst><si><t>" + b"x" * length + b"</t></si></sst>"}
    rows = b"<sheetData>" + (b"<row>" + cell * 10 + b"</row>") * 100
    return edited(xlsx([[1]]), b"<sheetData>", rows, **strings)


def repeated(values, **options):
    buffer = io.BytesIO()
    parquet.write_table(pa.table({"a": values}), buffer, compression="zstd", **options)
    return buffer.getvalue()


LONG = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 20_000])
ODS_ROW = b"<table:table-row>"
BOMBS = {
    "shared string": lambda: shared_string(20_000),
    "dictionary": lambda: repeated(LONG, store_schema=False),
    "category": lambda: repeated(LONG),
    "string view": lambda: repeated(LONG.cast(pa.string()).cast(pa.string_view())),
    "list": lambda: repeated(pa.ListArray.from_arrays([0, 1000], LONG.cast(pa.string()))),
    "changes": lambda: repeated(
        LONG.cast(pa.string()), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "repeated rows": lambda: edited(
        (CASES / "visits.ods").read_bytes(),
        ODS_ROW,
        ODS_ROW[:-1] + b' table:number-rows-repeated="100000">',
    ),
    "sparse rows": lambda: (ARFF + "{}\n" * 100_000).encode(),
    "small cells": lambda: gzip.compress(b"0,1,2,3\n" * 400_000),
    "short rows": lambda: gzip.compress(b"0,1,2\n" * 20_000 + b"0\n" * 100_000),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_file_that_would_fill_the_memory_is_refused(bomb):
    data = BOMBS[bomb]()
    assert len(data) < MB
    with upload_limit(MB), pytest.raises(InputError, match=r"too large once unpacked.* 20 MB"):
        read_table(data)


def test_the_upload_limit_ends_with_its_block():
    data = gzip.compress(b"0,1,2,3\n" * 2000)
    with upload_limit(10_000), pytest.raises(InputError, match="too large"):
        read_table(data)
    assert len(read_table(data).frame) == 2000


def as_parquet(table, **options):
    buffer = io.BytesIO()
    parquet.write_table(table, buffer, **options)
    return buffer.getvalue()


def test_a_parquet_index_of_evenly_spaced_numbers_is_a_column():
    frame = pd.DataFrame({"rain": [7, 9, 4]}, pd.RangeIndex(2000, 2015, 5, name="year"))
    assert read_table(frame.to_parquet()).frame["year"].tolist() == [2000, 2005, 2010]
    unnamed = read_table(frame.rename_axis(None).to_parquet())
    assert [note.kind for note in unnamed.notes] == ["row numbers"]


def test_parquet_with_far_dates_nanoseconds_and_repeated_names():
    far = datetime(9999, 12, 31)
    columns = [[far], pa.array([90 * 10**9 + 1], pa.time64("ns")), ["a"], ["b"], [1]]
    table = pa.table(columns, ["end", "at", "x", "x", "x"])
    frame = read_table(as_parquet(table, use_deprecated_int96_timestamps=True)).frame
    assert frame.iloc[0].to_dict() == {"end": far, "at": 90, "x": "a", "x (2)": "b", "x (3)": 1}


@pytest.mark.parametrize("title", ["", "Letters\n"])
def test_a_long_cell_is_one_cell(title):
    letter = "Dear all,\n" + "word, " * 30_000 + "\nbye"
    text = pd.DataFrame({"text": ["hello", letter, "hi"], "n": [5, 7, 2]}).to_csv(index=False)
    frame = read_table((title + text).encode()).frame
    assert frame.to_dict("list") == {"text": ["hello", letter, "hi"], "n": [5, 7, 2]}


def test_a_number_beyond_the_last_date_stays_a_number():
    cell = SimpleNamespace(ctype=xlrd.XL_CELL_DATE, value=20240131.0)
    assert _xls_value(cell, "yyyy-mm-dd", 0) == 20240131
    book = xlsx(
        [["day", "n"], [20240131, 1]], lambda s: setattr(s["A2"], "number_format", "d/m/yy")
    )
    assert read_table(book).frame["day"].tolist() == [20240131]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("separator", [",", "\t", " ", " , "])
@pytest.mark.parametrize(
    ("pattern", "day"),
    [("dd/MM/yyyy", "01/02/2024"), ("\"yyyyddMM'T'HH\"", "20240102T00"), ("", "2024-02-01")],
)
def test_arff_as_weka_reads_it(pattern, day, separator, encoding):
    lines = [
        "% Zürich",
        "@relation\tvisits % of one day",
        f"@attribute\tday\tdate {pattern} % when",
        "@attribute 'a note' string",
        "@attribute y {" + separator.join(["no", "'not, yet'"]) + "} % {label}",
        "@data",
        separator.join([day, "'5 % off'", "no", "{2.5}"]),
        separator.join(["?", "10%", "'not, yet'"]) + " % isn't sure",
    ]
    frame = read_table("\r\n".join(lines).encode(encoding)).frame
    assert frame.iloc[0].tolist() == [datetime(2024, 2, 1), "5 % off", "no"]
    assert frame.iloc[1].tolist() == [pd.NaT, "10%", "not, yet"]


@pytest.mark.parametrize("above", ["\nInland\nday,y", "Inland,\n(dry),\n,\nDAY,Y", "day,y"])
def test_a_second_title_and_header_are_no_rows(above):
    rows = "1,fire\n4,none\n2,fire\n"
    table = read_table(f"Coast\nday,y\n{rows}{above}\n{rows}".encode())
    assert table.frame.to_dict("list") == {"day": [1, 4, 2] * 2, "y": ["fire", "none", "fire"] * 2}
    with pytest.raises(InputError, match="another order"):
        read_table(f"day,y\n{rows}y,day\nfire,3\n".encode())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["11h 20m", "2h", "45m", "1d 2h5m"], [40_800, 7200, 2700, 93_900]),
        (["1 hr 5 mins", "2 hours, 1 minute", "1.5 min"], [3900, 7260, 90]),
        (["PT1H2M3S", "PT5M"], [3723, 300]),
        (["45m", "20m"], [45, 20]),
        (["2D", "3D", "4H", "2H"], None),
        (["1921 sq ft", "504 sq. ft.", "77sqft"], [1921, 504, 77]),
        (["1.5 Lakh", "2 Crore", "900"], [150_000, 2e7, 900]),
        (["12 High Street", "3 Mill Lane", "8 Church Road"], None),
        (["3 pm sharp", "4 pm sharp"], None),
    ],
)
def test_durations_and_amounts_are_numbers(cells, values):
    assert read_table(pd.DataFrame({"a": cells})).frame["a"].tolist() == (values or cells)


def test_files_in_other_units_are_converted():
    files = {"a": b"w,t,y\n2 kg,1h 1m,p\n5 kg,2h,q\n", "b": b"w,t,y\n10 lb,5m,p\n20 lb,1m,q\n"}
    converted = read_tasks(files, "y")[1].X
    assert converted["w"].tolist() == pytest.approx([4.5359237, 9.0718474])
    assert converted["t"].tolist() == [300, 60]
