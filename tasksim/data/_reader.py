"""The one reader behind ``read_table``, the commands and the pages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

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
from tasksim._columns import LISTS, CellFormat, are_lists, has_names, match_names, read_column
from tasksim.data._formats._arff import is_arff, read_arff
from tasksim.data._formats._bytes import File, file_name, load
from tasksim.data._formats._delimited import read_delimited
from tasksim.data._formats._raw import RawTable
from tasksim.data._formats._workbook import is_workbook, read_workbook
from tasksim.data._layout import cut_table, with_distinct_names
from tasksim.data._limits import check_columns
from tasksim.data._table import Column, Table, conventions
from tasksim.data._totals import without_total
from tasksim.data._written import WrittenCells

_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_ORDERS = {"day-first": "day", "month-first": "month"}
#: Arrow converts columns without Python's lock, so threads shorten the wait for a large file.
_THREADS = 4


def read_table(
    file: File | pd.DataFrame,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    header: bool | int | None = None,
    names: Sequence[str] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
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
    encoding : str
        A codec such as "cp1250".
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
    options = {"sheet": sheet, "header": header, "names": names, "separator": separator}
    return read(
        file,
        name,
        options | {"encoding": encoding, "decimal": decimal, "dates": dates, "missing": missing},
    )


def as_list(values: Any) -> list[Any]:
    """Return an option that takes one value or several as a list."""
    if values is None:
        return []
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def style_of(options: Mapping[str, Any]) -> CellFormat:
    """Return the style of cells that the reader's options prescribe."""
    style = CellFormat()
    if options.get("decimal") is not None:
        style = replace(
            style, decimal=_DECIMALS[check_choice("decimal", options["decimal"], _DECIMALS)]
        )
    if options.get("dates") is not None:
        style = replace(style, order=_ORDERS[check_choice("dates", options["dates"], _ORDERS)])
    if options.get("missing") is not None:
        cells = frozenset(str(cell).strip() for cell in as_list(options["missing"]))
        style = replace(style, missing=cells | {""})
    return style


def read(
    file: File | pd.DataFrame,
    name: str | None,
    options: Mapping[str, Any],
    expected: Sequence[str] = (),
    *,
    written: bool = False,
) -> Table:
    """Do the work of :func:`read_table`. ``expected`` names columns that a header may have.

    ``written`` keeps the unconverted cells, for the table's ``_written()``.
    """
    options = {key: value for key, value in options.items() if value is not None}
    name, style, header = name or file_name(file), style_of(options), options.get("header")
    if header is not None and not isinstance(header, bool):
        check_integer("header (a row's number, or True or False)", header, 1)
    names = [str(each).strip() for each in as_list(options.get("names"))]
    try:
        if isinstance(file, pd.DataFrame):
            table = _from_frame(file, name, style)
        else:
            table = _from_file(file, name, style, options, names or expected)
    except MemoryError:
        raise InputError(
            f"{name} is too large once unpacked for the memory that is free. Save a sample of "
            "its rows."
        ) from None
    table = table if written else replace(table, _written=None)
    table = table._settled(conventions([table]))._with_padded_times()
    return replace(_apply_names(table, names) if names else table, _call=options)


def _from_file(
    file: File,
    name: str,
    style: CellFormat,
    options: Mapping[str, Any],
    expected: Sequence[str],
) -> Table:
    data = load(file, name)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] < b"\x20"):
        from tasksim.data._formats._parquet import read_parquet

        return _from_frame(read_parquet(data, name), name, style)
    if is_arff(data):
        frame, notes = read_arff(data, name, options.get("encoding"))
        table = _from_frame(frame, name, style)
        return replace(table, _remarks=(*notes, *table._remarks))
    grid = _split_cells(data, name, options)
    return without_total(_from_cells(grid, name, style, options.get("header"), expected))


def _split_cells(data: bytes, name: str, options: Mapping[str, Any]) -> RawTable:
    if is_workbook(data):
        return read_workbook(data, name, options.get("sheet"))
    return read_delimited(data, name, options.get("separator"), options.get("encoding"))


def _from_cells(
    grid: RawTable, name: str, style: CellFormat, header: bool | int | None, expected: Sequence[str]
) -> Table:
    layout = cut_table(grid, name, header, expected)
    convert = partial(_convert, style=style, separator=grid.separator)
    with ThreadPoolExecutor(_THREADS) as pool:
        converted = list(pool.map(convert, layout.columns.values()))
    columns = dict(zip(layout.columns, converted, strict=True))
    if not style.decimal and any(map(_has_points, converted)):
        columns = {key: _as_lists(layout.columns[key], own) for key, own in columns.items()}
    table = Table(name, columns, (*grid.notes, *layout.notes), layout.has_header, grid.sheets)
    table = replace(table, _other_names=layout.other_names)
    return replace(table, _written=partial(WrittenCells.of_grid, grid, layout.header, layout.rows))


def _has_points(column: Column) -> bool:
    return column.reading.form == "number" and column.reading.shown == "."


def _as_lists(raw: pd.Series[Any], column: Column) -> Column:
    """Read 1,2 as two answers, not as 1.2, in a file whose other numbers have decimal points."""
    if column.reading.shown != ",":
        return column
    words = read_column(raw, column.style, "words")
    if not are_lists(words.values.dropna().unique().tolist(), points_elsewhere=True):
        return column
    reading = replace(words, values=words.values.astype("category"), code_sign=LISTS)
    return Column(reading, column.style, None)


def _convert(raw: pd.Series[Any], style: CellFormat, separator: str | None) -> Column:
    """Read a column, taking semicolons as a sign of decimal commas and day-first dates."""
    column = Column.read(raw, replace(style, usual_order="day") if separator == ";" else style)
    if column.reading.form != "number" or column.reading.doubt is None:
        return column
    if separator == ";" and "," in column.reading.doubt:
        return Column.read(raw, replace(style, usual_decimal=","))
    return replace(column, settled=separator == "," and "." in column.reading.doubt)


def _from_frame(frame: pd.DataFrame, name: str, style: CellFormat) -> Table:
    check_columns(frame.shape[1], name)
    if frame.empty:
        raise InputError(f"{name} has no {'columns' if len(frame) else 'rows of data'}.")
    notes: list[str] = []
    raw = with_distinct_names(
        [" ".join(str(title).split()) for title in frame.columns],
        [column.reset_index(drop=True) for _, column in frame.items()],
        notes,
    )
    table = Table(name, {key: Column.read(cells, style) for key, cells in raw.items()}, (*notes,))
    table = replace(table, _written=partial(WrittenCells.of_frame, frame))
    return table if has_names(frame) else table._without_header()


def _apply_names(table: Table, names: list[str]) -> Table:
    own = list(table._columns)
    if table.has_header:
        if len(match_names(names, own)) == len(names):
            return table
        return table._renamed(
            own,
            Note(
                "has a header of its own, so ",
                Option("names"),
                " was not used. ",
                Option("rename", function="read_tasks"),
                " changes names; ",
                Option("header", False),
                " reads that row as data.",
            ),
        )
    if len(names) != len(own) or not all(names):
        raise InputError(
            f"{table.name} has {count(len(own), 'column')}, but ",
            Option("names"),
            f" gives {count(sum(map(bool, names)), 'name')}: {listing(names)}. "
            "Name them all, in order.",
        )
    return table._renamed(distinct_names(names))
