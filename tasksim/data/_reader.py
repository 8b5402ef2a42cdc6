"""The one reader behind ``read_table``, the commands and the pages."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Note,
    Option,
    check_choice,
    check_integer,
    count,
    distinct_names,
    listing,
)
from tasksim._columns import (
    CellFormat,
    are_lists,
    has_names,
    match_names,
    name_words,
    position_name,
    read_column,
)
from tasksim.data._body import NamedCells, find_body, with_distinct_names
from tasksim.data._files import File, file_name, load, names_file
from tasksim.data._formats._arff import is_arff, read_arff
from tasksim.data._formats._csv import read_delimited
from tasksim.data._formats._sheets import is_workbook
from tasksim.data._formats._workbook import read_workbook
from tasksim.data._header import other_names
from tasksim.data._limits import check_columns
from tasksim.data._table import Column, Table, shown_in

_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_ORDERS = {"day-first": "day", "month-first": "month"}
#: Arrow converts columns without Python's lock, so threads shorten the wait for a large file.
_THREADS = 4

#: In columns of these names, 01 and 0930 are numbers and no codes.
_TIME_NAME = re.compile(r"(^| )(year|month|week|day|hour|minute|time|period|wave|age)$")
#: In fewer rows than this, the last may be the sum of the others by chance.
_FEW_ROWS = 5
#: How far a printed total may lie from the true sum, as a share of it.
_ROUNDING = 1e-4


def read_table(
    file: File | pd.DataFrame,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    header: bool | int | None = None,
    names: Sequence[str] | None = None,
    separator: str | None = None,
    encoding: str | Mapping[str, str] | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    missing: Iterable[str] | None = None,
) -> Table:
    """Read a text table, a workbook, or a Parquet or ARFF file, and say what was read.

    Every option is found from the content unless it is given.

    Parameters
    ----------
    file : path, bytes, open file or DataFrame
        It may be compressed with gzip, bz2, xz or zip. Workbooks are xlsx, xls or ods.
    name : str
        What messages call the file. The default is its path.
    sheet : str or int
        A workbook's sheet, by name or position from 1.
    header : bool or int
        Whether the file has a header, or the number of its row, from 1.
    names : sequence of str
        Column names for a file without a header.
    separator : str
        One character, or "comma", "semicolon", "tab", "pipe", "colon" or "space".
    encoding : str or mapping
        A codec such as "cp1250". A mapping gives codecs by file name, with "*" for other files.
    decimal : {"point", "comma"}
        The decimal mark.
    dates : {"day-first", "month-first"}
        How to read 01/02/2024.
    missing : iterable of str
        The cells, besides empty ones, that mean "no value", in place of ``NA``, ``?`` and
        the like.

    Returns
    -------
    Table
        The rows as a DataFrame in ``frame``, each column's kind, and notes on whatever was left
        out, converted or guessed.

    Examples
    --------
    >>> table = read_table(b"Prices\\nitem;price\\ntea;1,50\\nrice;?\\n", name="shop.csv")
    >>> table.frame["price"].tolist()
    [1.5, nan]
    >>> table.notes[0]
    "shop.csv: left out 1 row above the table: 'Prices'."
    """
    layout = {"sheet": sheet, "header": header, "names": names, "separator": separator}
    cells = {"encoding": encoding, "decimal": decimal, "dates": dates, "missing": missing}
    return read_with_cells(file, name, layout | cells)[0]


def as_list(values: Any) -> list[Any]:
    """Return an option that takes one value or several as a list."""
    if values is None:
        return []
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if several else [values]


def style_of(options: Mapping[str, Any]) -> CellFormat:
    """Return the style of cells that the reader's options prescribe."""
    style = CellFormat()
    if options.get("decimal") is not None:
        mark = check_choice("decimal", options["decimal"], _DECIMALS)
        style = replace(style, decimal=_DECIMALS[mark])
    if options.get("dates") is not None:
        style = replace(style, order=_ORDERS[check_choice("dates", options["dates"], _ORDERS)])
    if options.get("missing") is not None:
        cells = frozenset(str(cell).strip() for cell in as_list(options["missing"]))
        style = replace(style, missing=cells | {""})
    return style


def read_with_cells(
    file: File | pd.DataFrame,
    name: str | None,
    options: Mapping[str, Any],
    expected: Sequence[str] = (),
) -> tuple[Table, NamedCells | pd.DataFrame]:
    """Return the table, and the cells that it was converted from.

    ``options`` are those of :func:`read_table`. Rows to predict have ``expected`` columns, which
    help to spot their header, and none of them is left out.
    """
    options = {key: value for key, value in options.items() if value is not None}
    name, style, header = name or file_name(file), style_of(options), options.get("header")
    if header is not None and not isinstance(header, bool):
        check_integer("header (a row's number, or True or False)", header, 1)
    names = [str(each).strip() for each in as_list(options.get("names"))]
    try:
        cells, notes = _read_cells(file, name, options, names or expected, bool(expected))
        if isinstance(cells, pd.DataFrame):
            table = _from_frame(cells, name, style, notes)
        else:
            table = _from_text(cells, name, style)
            table = table if expected else without_total(table)
    except MemoryError:
        raise InputError(
            f"{name} is too large once unpacked for the memory that is free. Save a sample of "
            "its rows."
        ) from None
    table = _with_padded_times(table._settled(shown_in([table])))
    return replace(_apply_names(table, names) if names else table, _call=options), cells


def _read_cells(
    file: File | pd.DataFrame,
    name: str,
    options: Mapping[str, Any],
    expected: Sequence[str],
    every_row: bool,
) -> tuple[NamedCells | pd.DataFrame, list[str]]:
    """Return a frame and notes if the format has columns, and else the table in its grid."""
    if isinstance(file, pd.DataFrame):
        return file, []
    data = load(file, name)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] < b"\x20"):
        from tasksim.data._formats._parquet import read_parquet

        frame = read_parquet(data, name)
        if frame.index.equals(pd.RangeIndex(len(frame))) or every_row:
            return frame, []
        text = f"left out the unnamed index of the rows ({listing(frame.index[:3])})."
        return frame, [Note(text, kind="row numbers")]
    encoding = options.get("encoding")
    if isinstance(encoding, Mapping):
        given = [each for each in encoding if names_file(each, name)]
        encoding = encoding.get(max(given, key=len, default="*"))
    if is_arff(data):
        return read_arff(data, name, encoding)
    if is_workbook(data):
        grid = read_workbook(data, name, options.get("sheet"))
    else:
        grid = read_delimited(data, name, options.get("separator"), encoding)
    return find_body(grid, name, options.get("header"), expected, every_row), []


def _from_text(cells: NamedCells, name: str, style: CellFormat) -> Table:
    convert = partial(_convert, style=style, separator=cells.grid.separator)
    with ThreadPoolExecutor(_THREADS) as pool:
        columns = dict(zip(cells.columns, pool.map(convert, cells.columns.values()), strict=True))
    if not style.decimal and any(column.reading.shown == "." for column in columns.values()):
        columns = {key: _as_lists(cells.columns[key], own) for key, own in columns.items()}
    table = Table(name, columns, tuple(cells.notes), bool(cells.top.header), cells.grid.sheets)
    return replace(table, _other_names=other_names(cells.top))


def _as_lists(raw: pd.Series[Any], column: Column) -> Column:
    """Read 1,2 as two answers, not as 1.2, in a file whose other numbers have decimal points."""
    if column.reading.shown != ",":
        return column
    words = read_column(raw, column.style, "words")
    if not are_lists(words.values.dropna().unique().tolist(), points_elsewhere=True):
        return column
    reading = replace(words, values=words.values.astype("category"), code_sign="lists")
    return Column(reading, column.style, None)


def _convert(raw: pd.Series[Any], style: CellFormat, separator: str | None) -> Column:
    """Read a column, taking semicolons as a sign of decimal commas and day-first dates."""
    column = Column.read(raw, replace(style, usual_order="day") if separator == ";" else style)
    if column.reading.form != "number" or column.reading.ambiguous is None:
        return column
    if separator == ";" and "," in column.reading.ambiguous:
        return Column.read(raw, replace(style, usual_decimal=","))
    return replace(column, settled=separator == "," and "." in column.reading.ambiguous)


def _from_frame(frame: pd.DataFrame, name: str, style: CellFormat, notes: list[str]) -> Table:
    check_columns(frame.shape[1], name)
    if frame.empty:
        raise InputError(f"{name} has no {'columns' if len(frame) else 'rows of data'}.")
    titles = [" ".join(str(title).split()) for title in frame.columns]
    if not has_names(frame):
        titles = list(map(position_name, range(len(titles))))
    raw = with_distinct_names(titles, [c.reset_index(drop=True) for _, c in frame.items()], notes)
    columns = {key: Column.read(cells, style) for key, cells in raw.items()}
    return Table(name, columns, tuple(notes), has_names(frame))


def _with_padded_times(table: Table) -> Table:
    times = {
        name: column.as_number()
        for name, column in table._columns.items()
        if column.reading.code_sign == "leading zeros" and _TIME_NAME.search(name_words(name))
    }
    return replace(table, _columns={**table._columns, **times})


def _apply_names(table: Table, names: list[str]) -> Table:
    own = table._names
    if table.has_header:
        if len(match_names(names, own)) == len(names):
            return table
        unused = Note("has a header of its own, so ", Option("names"), " was not used. ")
        rename = Note(Option("rename", function="read_tasks"), " changes names; ")
        as_data = Note(Option("header", False), " reads that row as data.")
        return table._noted(Note(unused, rename, as_data, kind="names unused"))
    if len(names) != len(own) or not all(names):
        raise InputError(
            f"{table.name} has {count(len(own), 'column')}, but ",
            Option("names"),
            f" gives {count(sum(map(bool, names)), 'name')}: {listing(names)}. "
            "Name them all, in order.",
        )
    return table._renamed(distinct_names(names))


def without_total(table: Table) -> Table:
    """Drop the last row if every value in it is the sum of those above."""
    sums = 0
    for column in table._columns.values():
        values = column.reading.values
        if len(values) < _FEW_ROWS:
            return table
        if not values.iloc[-1:].count():
            continue
        if column.reading.form != "number":
            return table
        numbers = values.to_numpy(float, na_value=np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            if not math.isclose(np.nansum(numbers[:-1]), numbers[-1], rel_tol=_ROUNDING):
                return table
        # A value that merely repeats the only other one proves nothing.
        sums += bool(abs(numbers[-1]) > np.fmax.reduce(np.abs(numbers[:-1])))
    if sums < 2:
        return table
    columns = {name: _without_last(column) for name, column in table._columns.items()}
    remark = f"left out the last row, which holds the totals of {count(sums, 'column')}."
    return replace(table, _columns=columns)._noted(Note(remark, kind="totals"))


def _without_last(column: Column) -> Column:
    reading = replace(column.reading, values=column.reading.values.iloc[:-1])
    return replace(column, reading=reading, raw=None if column.raw is None else column.raw[:-1])
