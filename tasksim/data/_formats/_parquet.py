"""Read a Parquet file."""

from __future__ import annotations

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from tasksim._base import InputError
from tasksim.data._limits import OBJECT_BYTES, check_columns, check_memory, memory_for, most_memory

_BATCH_ROWS = 4096
#: A number is held as Arrow read it and as a column of the frame.
_NUMBER_BYTES = 16
#: Without these, a gap would turn a column of whole numbers into floats.
_WHOLE_NUMBERS = {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for bits in (8, 16, 32, 64)
    for name in (f"Int{bits}", f"UInt{bits}")
}


def read_parquet(data: bytes, name: str) -> pd.DataFrame:
    """Return the file's columns, with the row names that pandas may have stored as index."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
        _check_size(data, file, name)
        table = file.read(use_threads=False)
        table.validate(full=True)
        frame = _as_frame(table)
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise InputError(
            f"{name} is a damaged Parquet file ({str(error).strip()[:80]!r}). Save or download "
            "it again."
        ) from error
    levels = [column for column in frame if str(column).startswith("__index_level_")]
    return frame.set_index(levels).rename_axis([None] * len(levels)) if levels else frame


def _as_frame(table: Any) -> pd.DataFrame:
    """Return every column, whatever its name, and an index that is only in the metadata."""
    names, columns = table.column_names, table.columns
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict):
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == len(table) and (index["name"] or values != range(len(table))):
                names = [str(index["name"] or "__index_level_0__"), *names]
                columns = [pa.array(values), *columns]
    # Python's times have no nanoseconds.
    columns = [c.cast(pa.time64("us"), False) if pa.types.is_time64(c.type) else c for c in columns]
    numbered = pa.table(columns, [str(k) for k in range(len(columns))])
    return pd.DataFrame(numbered.to_pandas(types_mapper=_WHOLE_NUMBERS.get).set_axis(names, axis=1))


def _check_size(data: bytes, file: Any, name: str) -> None:
    """Refuse a file that is too large, before any repeated string is written out."""
    meta = file.metadata
    check_columns(meta.num_columns, name)
    needed, strings = memory_for(rows=meta.num_rows), dict[str, list[Any]]()
    for position in range(meta.num_columns):
        column = meta.schema.column(position)
        chunks = [meta.row_group(k).column(position) for k in range(meta.num_row_groups)]
        values = max(meta.num_rows, sum(chunk.num_values for chunk in chunks))
        objects = column.path != column.name or column.logical_type.type in ("DECIMAL", "TIME")
        needed += values * (OBJECT_BYTES if objects else _NUMBER_BYTES)
        if column.physical_type == "BYTE_ARRAY":
            strings.setdefault(column.path, []).extend(chunks)
            check_memory(memory_for(sum(c.total_uncompressed_size for c in chunks)), name)
        elif column.physical_type == "FIXED_LEN_BYTE_ARRAY":
            needed += memory_for(values * column.length)
    check_memory(needed, name)

    for path, chunks in strings.items():
        # Strings stored as changes to the one before have no dictionary to measure. None is
        # longer than all that is stored, which says how many are safe to read at a time.
        changes = any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings)
        longest = max([1, *(chunk.total_uncompressed_size for chunk in chunks)])
        rows = max(1, min(_BATCH_ROWS, most_memory() // 4 // longest)) if changes else _BATCH_ROWS
        measured = parquet.ParquetFile(
            pa.BufferReader(data), metadata=meta, read_dictionary=None if changes else [path]
        )
        for batch in measured.iter_batches(rows, columns=[path], use_threads=False):
            needed += memory_for(sum(map(_text_bytes, batch.columns)))
            check_memory(needed, name)


def _text_bytes(array: Any) -> int:
    """Return the size of the strings in ``array`` once every repeat is written out."""
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
