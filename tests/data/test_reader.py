"""Every untidy form of a file gives its clean twin, or a message that names the cause."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasksim import InputError, read_table
from tasksim.data import _limits
from tests.data.clean import as_csv, clean_frame, mentions, noted

CLEAN = clean_frame()
CSV = as_csv(CLEAN)
HEADER, BODY = CSV.split(b"\n", 1)
LINES = CSV.splitlines(keepends=True)


def formatted(column, form, **options):
    return as_csv(CLEAN.assign(**{column: CLEAN[column].map(form)}), **options)


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, (frame, options) in sheets.items():
            frame.to_excel(writer, sheet_name=name, **{"index": False} | options)
    return buffer.getvalue()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


TWINS = {
    "clean": lambda: CSV,
    "semicolons": lambda: as_csv(CLEAN, sep=";"),
    "tabs": lambda: as_csv(CLEAN, sep="\t"),
    "pipes": lambda: as_csv(CLEAN, sep="|"),
    "sep line": lambda: b"sep=:\r\n" + as_csv(CLEAN, sep=":"),
    "all quoted": lambda: as_csv(CLEAN, quoting=csv.QUOTE_ALL),
    "single quotes": lambda: as_csv(CLEAN, quoting=csv.QUOTE_ALL, quotechar="'"),
    "padded quotes": lambda: as_csv(CLEAN, quoting=csv.QUOTE_ALL).replace(b",", b", "),
    "padded cells": lambda: CSV.replace(b",", b" , "),
    "crlf": lambda: CSV.replace(b"\n", b"\r\n"),
    "cr": lambda: CSV.replace(b"\n", b"\r"),
    "no last line end": lambda: CSV.rstrip(),
    "trailing separator": lambda: CSV.replace(b"\n", b",\n"),
    "trailing separator in rows": lambda: HEADER + b"\n" + BODY.replace(b"\n", b",\n"),
    "aligned": lambda: CLEAN.to_string(index=False, col_space=12).encode(),
    "aligned tightly": lambda: CLEAN.to_string(index=False).encode(),
    "aligned with index": lambda: CLEAN.to_string().encode(),
    "aligned with title": lambda: b"Table 1: all visits\n\n" + CLEAN.to_string().encode(),
    "spaces and quotes": lambda: as_csv(CLEAN, sep=" "),
    "markdown": lambda: b"".join(
        b"| " + line.strip().replace(b",", b" | ") + b" |\n"
        for line in [HEADER, b",".join([b"---"] * 6), *LINES[1:]]
    ),
    "bom": lambda: b"\xef\xbb\xbf" + CSV,
    "utf-16": lambda: CSV.decode().encode("utf-16"),
    "utf-16 without mark": lambda: CSV.decode().encode("utf-16-be"),
    "cp1252": lambda: CSV.decode().encode("cp1252"),
    "end of file mark": lambda: CSV + b"\x1a",
    "gzip": lambda: gzip.compress(CSV),
    "zip": lambda: zipped(table=CSV),
    "xlsx": lambda: workbook(data=(CLEAN, {})),
    "xlsx offset": lambda: workbook(data=(CLEAN, {"startrow": 3, "startcol": 2, "index": True})),
    "xlsx after cover": lambda: workbook(cover=(pd.DataFrame({"Hi": []}), {}), data=(CLEAN, {})),
    "parquet": lambda: CLEAN.to_parquet(),
    "parquet with index": lambda: CLEAN.set_axis(np.arange(40) ** 2).to_parquet(),
    "title": lambda: b"Clinic report\n\n" + CSV,
    "padded title": lambda: b",,,,,\nClinic report,,,,,\n" + CSV,
    "title with commas": lambda: (
        b"Visits, by town, 2024, final, v2, do not, share, thanks\n\n" + CSV
    ),
    "details": lambda: b"Exported,2024-05-01\nRows,40\n" + CSV,
    "comments": lambda: (
        b"# by, a, b, c, d, e\n#x\n" + b"".join([*LINES[:9], b"# hm\n", *LINES[9:]])
    ),
    "commented header": lambda: b"# " + CSV,
    "groups": lambda: b"Body,Money,Money,Place,Time,Result\n" + CSV,
    "units": lambda: HEADER + b"\nkg,EUR,%,,,\n" + BODY,
    "bracketed units": lambda: HEADER + b"\n(kg),(EUR),(%),(name),(date),(class)\n" + BODY,
    "dashes for units": lambda: HEADER + b"\n-,-,-,-,-,-\n" + BODY,
    "blank rows": lambda: b"".join([*LINES[:5], b"\n  \n,,,,,\n", *LINES[5:], b",,,,,\n\n"]),
    "repeated header": lambda: b"".join([*LINES[:20], LINES[0], *LINES[20:]]),
    "total": lambda: CSV + b"Total,123456,7.5,,,\n",
    "subtotal": lambda: b"".join([*LINES[:9], b"Subtotal,1,2,,,\n", *LINES[9:]]),
    "unlabelled total": lambda: CSV + b"%.2f,%d,,,,\n" % (CLEAN.weight.sum(), CLEAN.income.sum()),
    "footnotes": lambda: CSV + b"\nSource: our survey, 2024\n* provisional\n",
    "index": lambda: as_csv(CLEAN, index=True),
    "index read back": lambda: as_csv(CLEAN, index=True, index_label="Unnamed: 0"),
    "row names of R": lambda: as_csv(CLEAN, index=True, index_label=False),
    "decimal commas": lambda: as_csv(CLEAN, sep=";", decimal=","),
    "quoted decimal commas": lambda: as_csv(CLEAN, decimal=","),
    "thousands commas": lambda: formatted("income", "{:,}".format),
    "thousands points": lambda: formatted("income", european, sep=";", decimal=","),
    "thousands spaces": lambda: formatted("income", lambda n: f"{n:,}".replace(",", "\u202f")),
    "thousands apostrophes": lambda: formatted("income", lambda n: f"{n:,}".replace(",", "'")),
    "percent": lambda: formatted("change", "{}%".format),
    "dollars": lambda: formatted("income", "${:,.2f}".format),
    "euros": lambda: formatted("income", lambda n: f"{european(n)},00 €", sep=";", decimal=","),
    "accountant": lambda: formatted("change", lambda n: f"(£{-n})" if n < 0 else f"£{n}"),
    "typeset minus": lambda: formatted("change", lambda n: str(n).replace("-", "−")),
    "trailing minus": lambda: formatted("change", lambda n: f"{-n}-" if n < 0 else n),
    "exponents": lambda: formatted("weight", "{:.6E}".format),
    "63.0 for 63": lambda: formatted("income", float),
    "day first": lambda: as_csv(CLEAN, date_format="%d/%m/%Y"),
    "month first": lambda: as_csv(CLEAN, date_format="%m/%d/%y"),
    "dotted dates": lambda: as_csv(CLEAN, date_format="%d.%m.%Y %H:%M"),
    "named months": lambda: as_csv(CLEAN, date_format="%b %d, %Y"),
    "times": lambda: as_csv(CLEAN, date_format="%Y-%m-%dT%H:%M:%SZ"),
}


@pytest.mark.parametrize("form", TWINS)
def test_an_untidy_file_gives_its_clean_twin(form):
    table = read_table(TWINS[form](), name="f")
    pd.testing.assert_frame_equal(table.frame, CLEAN)
    assert all(note.kind and note.subject == "f" for note in table.notes)


@pytest.mark.parametrize(
    ("form", "kind", "shown"),
    [
        ("title", "titles", "'Clinic report'"),
        ("units", "units", "kg"),
        ("blank rows", "blank rows", "3"),
        ("repeated header", "repeated header", "1"),
        ("total", "footnotes", "123456"),
        ("unlabelled total", "totals", "2"),
        ("footnotes", "footnotes", "2 rows"),
        ("index", "row numbers", ""),
        ("cp1252", "guessed encoding", "cp1252"),
        ("decimal commas", "converted", "'weight' and 'change'"),
        ("xlsx after cover", "other sheets", "'cover'"),
    ],
)
def test_notes_say_what_was_done(form, kind, shown):
    assert noted(read_table(TWINS[form](), name="f").notes, kind, shown, subject="f")


def test_a_clean_file_has_kinds_and_no_notes():
    table = read_table(CSV)
    assert table.notes == ()
    assert list(table.kinds.values()) == ["number"] * 3 + ["category", "date", "category"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Новосибирск", "Нижний Новгород"]),
        ("cp1254", ["İstanbul", "Muğla", "Şanlıurfa"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Πάτρα και Ηράκλειο"]),
        ("cp932", ["東京の病院", "大阪です", "さっぽろ"]),
        ("cp1252", ["Besançon", "Málaga", "Tromsø", "5 €"]),
    ],
)
def test_windows_code_pages(encoding, words):
    text = "town,n\n" + "".join(f"{word},1\n" for word in words)
    table = read_table(text.encode(encoding))
    assert table.frame["town"].tolist() == words
    assert mentions(table.notes, "encoding=", f"({encoding})")


@pytest.mark.parametrize("word", ["España", "crème", "Ålesund", "£ sterling", "Guimarães"])
def test_a_western_table_is_not_taken_for_a_central_european_one(word):
    frame = CLEAN.assign(town=[word, "London"] * 20)
    pd.testing.assert_frame_equal(read_table(as_csv(frame).decode().encode("cp1252")).frame, frame)


@pytest.mark.parametrize("words", [["Wrocław", "Łódź", "Częstochowa"], ["Plzeň", "Přerov"]])
def test_a_central_european_file_gets_a_note_with_its_remedy(words):
    data = ("town,n\n" + "".join(f"{word},1\n" for word in words)).encode("cp1250")
    assert mentions(read_table(data).notes, "encoding=", "cp1250")
    assert read_table(data, encoding="cp1250").frame["town"].tolist() == words


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = "town,n\n" + "London,1\n" * 40_000 + "Zürich,2\n"
    assert read_table(text.encode(encoding)).frame["town"].iloc[-1] == "Zürich"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("first", ["BMI", "ID3", "MZ"])
def test_a_first_name_is_not_taken_for_a_file_signature(first, encoding):
    table = read_table(f"{first},town\n21,Zürich\n24,Genève\n".encode(encoding))
    assert table.frame.to_dict("list") == {first: [21, 24], "town": ["Zürich", "Genève"]}


def test_a_wrong_encoding_is_refused_with_its_remedy():
    with pytest.raises(InputError, match=r"encoding=.*cp1252"):
        read_table("n,town\n21,Zürich\n24,Genève\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"doublequote": False, "escapechar": "\\"},
        {"quoting": csv.QUOTE_NONE, "escapechar": "\\"},
    ],
)
def test_separators_quotes_and_line_ends_inside_cells(options):
    frame = pd.DataFrame({"n": [1, 2, 3, 4], "s": ['say "hi", you', "a,b", "two\nlines", "x"]})
    pd.testing.assert_frame_equal(read_table(as_csv(frame, **options)).frame, frame)


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("last", ["d", 'd"'])
def test_a_stray_quote_swallows_no_rows(separator, last):
    text = f's,n\na,1\n"b b,2\nc,3\n{last},4\n'.replace(",", separator)
    if separator == "," and last != "d":
        text = text.replace('d"', 'd" x')
    table = read_table(text.encode())
    assert table.frame["n"].tolist() == [1, 2, 3, 4]
    assert noted(table.notes, "stray quotes", "line 3")


def test_aligned_columns_keep_their_gaps_in_place():
    text = b"town       low  high\nNew York     1    10\nOslo              20\nRome         3\n"
    frame = read_table(text).frame.fillna(-1)
    assert frame.to_numpy().tolist() == [["New York", 1, 10], ["Oslo", -1, 20], ["Rome", 3, -1]]


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1,2,a\n3,5,b\n4,1,a\n", None, 3),
        ("1,5;2,5\n3,5;4,25\n7;1,5\n", None, 3),
        ("?,2,a\n3,5,b\n4,1,a\n", None, 3),
        ("1,2,3\n", None, 1),
        ("x,s,p\nb,y,e\nx,y,e\nb,s,p\nx,s,e\n", None, 5),
        ("1.5\t2\t1\n3\t\t4\t1\n5\t6\t2\n7\t9\t2\n", None, 4),
        ("1.5 2\n3   4.5\n", None, 2),
        ("# made by hand\n1,7\n3,4\n", None, 2),
        ("#f00,1\n#0f0,2\n#00f,3\n", None, 3),
        ("cap,odour\nx,s\nb,y\nx,y\nb,s\n", ["cap", "odour"], 4),
        ("0,1,2\n.5,.2,1\n.1,.7,0\n.3,.3,1\n", ["0", "1", "2"], 3),
        ("0,1,y\n.5,.2,1\n.1,.7,0\n.3,.3,1\n.3,.1,0\n.2,.1,0\n", ["0", "1", "y"], 5),
        ("kind,2019,2020\n" + "a,5,9\nb,7,2\n" * 3, ["kind", "2019", "2020"], 6),
        ("#,a\n1,5\n2,7\n", ["#", "a"], 2),
        ("a,a,,a\n1,2,3,4\n", ["a", "a (2)", "column 3", "a (3)"], 1),
        ("x\n1\n2\n", ["x"], 2),
        ("review\nvery good\nnot at all good\nfine\n", ["review"], 3),
        ("film,n\nUp,1\nTotal Recall,2\n", ["film", "n"], 2),
        ("grade,n\nGood,1\nPoor,5\nAverage,2\n", ["grade", "n"], 3),
        ("text,y\nso good,a\nso bad,b\nnot labelled yet,\n", ["text", "y"], 3),
        ("a,b,c\nx,1,2\ny,3,4\nx,,\n", ["a", "b", "c"], 3),
    ],
)
def test_headers_are_told_from_data(text, columns, rows):
    table = read_table(text.encode())
    assert (list(table.frame) if table.has_header else None, len(table.frame)) == (columns, rows)


def test_options_overrule_detection():
    assert len(read_table(b"a,b\n1,2\n", header=False).frame) == 2
    assert list(read_table(b"7,3\n1,2\n", header=True).frame) == ["7", "3"]
    assert list(read_table(b"a,b\nc,d\n1,2\n", header=2).frame) == ["c", "d"]
    assert list(read_table(b"u,v\nw,x\n", names=["a", "b"]).frame["a"]) == ["u", "w"]
    assert list(read_table(b"a:b\n1:2\n", separator="colon").frame) == ["a", "b"]
    assert list(read_table("č,b\n1,2\n".encode("cp1250"), encoding="cp1250").frame) == ["č", "b"]
    frame = read_table(b"a,b\nNA,-9\nEU,4\n", missing=["-9"]).frame
    assert (frame["a"].tolist(), frame["b"].isna().tolist()) == (["NA", "EU"], [True, False])
    book = workbook(first=(CLEAN, {}), second=(CLEAN.head(7), {}))
    assert [len(read_table(book, sheet=s).frame) for s in (None, "Second", 2)] == [40, 7, 7]


@pytest.mark.parametrize(
    ("text", "guess", "option", "other"),
    [
        ('a,b\n"1,234",x\n', 1234, {"decimal": "comma"}, 1.234),
        ("a;b\n1,234;x\n", 1.234, {"decimal": "point"}, 1234),
        ("a;b\n1.234;x\n", 1.234, {"decimal": "comma"}, 1234),
        ("a,b\n01/02/2024,x\n", "2024-01-02", {"dates": "day-first"}, "2024-02-01"),
    ],
)
def test_an_ambiguous_cell_names_the_option_that_settles_it(text, guess, option, other):
    guessed, settled = read_table(text.encode()), read_table(text.encode(), **option)
    assert noted(guessed.notes, "ambiguous", "{}={!r}".format(*next(iter(option.items()))))
    assert not noted(settled.notes, "ambiguous")
    assert [str(t.frame["a"][0])[:10] for t in (guessed, settled)] == [str(guess), str(other)]


def test_other_columns_settle_a_doubt():
    table = read_table(b"a;b\n1.234;0,5\n987;1,25\n")
    assert table.frame["a"].tolist() == [1234, 987]
    assert not noted(table.notes, "ambiguous")


def test_a_number_in_a_workbook_is_never_in_doubt():
    frame = pd.DataFrame({"a": [1.234, 5.678], "b": ["0,5", "1,25"]})
    assert read_table(workbook(data=(frame, {}))).frame["a"].tolist() == [1.234, 5.678]


@pytest.mark.parametrize("cell", ["#DIV/0!", "inf", "1e999", "?", "NA", "None", "-", "about 5"])
def test_one_odd_cell_leaves_a_column_numeric(cell):
    table = read_table(f"a,b\n1.5,x\n{cell},y\n2,x\n3,y\n4,x\n".encode())
    assert table.kinds["a"] == "number"
    assert table.frame["a"].fillna(0).tolist() == [1.5, 0, 2, 3, 4]
    assert mentions(table.notes, repr(cell), "missing")


def test_words_with_a_number_are_categories():
    table = read_table(b"c,n\n" + b"a,1\nb,2\nc,3\n123,4\n" * 3)
    assert (table.kinds["c"], table.frame["c"][3]) == ("category", "123")


def test_long_integers_stay_exact():
    numbers = [2**60, 2**60 + 1]
    assert read_table(b"a,b\n%d,x\n%d,y\n" % (*numbers,)).frame["a"].tolist() == numbers


def test_short_rows_are_kept_and_noted():
    table = read_table(b"a,b,c\n1,2,3\n4,5\n7,8,9\n")
    assert table.frame["b"].tolist() == [2, 5, 8]
    assert noted(table.notes, "short rows", "row 3")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b",,\n,,\n", "is empty"),
        (b"a,b,c\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "picture"),
        (np.random.default_rng(0).bytes(2000), "binary"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (b'[{"a": 1, "b": 2}]', "JSON"),
        (gzip.compress(CSV)[:-30], "damaged"),
        (b"PAR1" + bytes(50) + b"PAR1", "damaged Parquet"),
        (zipped(a=CSV, b=CSV), "2 files"),
        (zipped(**{"xl/workbook.xml": b"<"}), "damaged"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "row 3 .* 3 cells where the table has 2"),
        (b'a,b\n"x,y",1\n"z,2\nw,3\n', "line 3: a quotation mark"),
        (b",".join([b"1"] * 5001), "5,001 columns; the limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(data, cause):
    with pytest.raises(InputError, match=rf"^bad\.csv.*{cause}"):
        read_table(data, name="bad.csv")


def test_paths_and_open_files(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(CSV)
    with path.open("rb") as binary:
        files = (path, str(path), binary, io.StringIO(CSV.decode()))
        assert [len(read_table(file).frame) for file in files] == [40] * 4
    for wrong, cause in ((tmp_path / "b.csv", "no such file"), (tmp_path, "folder"), (3, "path")):
        with pytest.raises(InputError, match=cause):
            read_table(wrong)


@pytest.mark.parametrize(
    "pack",
    [
        lambda: gzip.compress(CSV * 100),
        lambda: zipped(table=CSV * 100),
        lambda: pd.DataFrame({"a": ["long" * 1000] * 100}).to_parquet(),
    ],
)
def test_the_limit_applies_to_the_unpacked_size(pack, monkeypatch):
    monkeypatch.setattr(_limits, "MOST_MEMORY", 100_000)
    data = pack()
    assert len(data) < 20_000
    with pytest.raises(InputError, match="once unpacked"):
        read_table(data)


@pytest.fixture(scope="module")
def sound_files():
    forms = ("clean", "all quoted", "aligned", "utf-16", "euros", "gzip", "xlsx", "parquet")
    return [TWINS[form]() for form in forms]


SCRAPS = st.binary(max_size=4) | st.sampled_from(
    [b'"', b"\n", b",", b";", b"\t", b"\\", b"#", b" "]
)


@settings(max_examples=60)
@given(
    which=st.integers(0, 7),
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3) | st.integers(0, 3000), SCRAPS)),
)
def test_a_damaged_file_gives_a_table_or_our_own_error(sound_files, which, edits):
    data = sound_files[which]
    for share, length, scrap in edits:
        start = int(share * len(data))
        data = data[:start] + scrap + data[start + length :]
    try:
        table = read_table(data, name="damaged")
        outcome = table.name if len(table.frame) and len(table.describe()) else None
    except InputError as error:
        outcome = str(error)
    assert outcome.startswith("damaged")


MESSY = {
    "Datagov_FY10_EDU_recp_by_State.csv": ((53, 9), "TOTAL", 19582),
    "airedale.csv": ((53, 8), "Payment Date", pd.Timestamp("2010-07-16")),
    "table-with-accents.csv": ((638, 8), "Année", 2013),
    "sep.csv": ((2, 2), "column 1", "A"),
    "utf16be.line_break_in_enclosure.csv": ((5, 3), "URL", "http://google.com"),
    "test_utf16_little.csv": ((2, 3), "a", 1),
    "test_utf8_bom.csv": ((2, 3), "foo", 1),
}


@pytest.mark.parametrize("file", MESSY)
def test_published_messy_files(real_data, file):
    shape, column, first = MESSY[file]
    frame = read_table(real_data / "messy" / file).frame
    assert (frame.shape, frame[column][0]) == (shape, first)


@pytest.mark.parametrize("form", ["csv", "parquet", "frame"])
def test_the_frame_can_be_edited(form):
    given = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.5], "c": [True, False], "d": ["x", "y"]})
    file = {"csv": given.to_csv(index=False).encode(), "parquet": given.to_parquet()}.get(
        form, given
    )
    frame = read_table(file).frame
    for column in range(4):
        frame.iloc[0, column] = frame.iloc[1, column]
    assert frame.iloc[0].tolist() == [2, 1.5, False, "y"]
    assert given.iloc[0, 0] == 1
