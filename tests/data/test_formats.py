"""Workbooks, headers of two rows, ARFF, archives, wildcards, and files that unpack to too much."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import timedelta

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from tasksim import InputError, read_table, read_tasks
from tasksim.cli import main
from tasksim.data import sheet_names, upload_limit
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
    assert noted(read_table(zeros).notes, "formulas", "store 0")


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
