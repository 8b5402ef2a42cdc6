"""Read a Parquet file."""

from __future__ import annotations

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from tasksim._utils.errors import InputError
from tasksim.data._limits import check_bytes, check_columns, check_memory, memory_for

#: Without these, a gap would turn a column of whole numbers into floats.
_WHOLE_NUMBERS = {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for bits in (8, 16, 32, 64)
    for name in (f"Int{bits}", f"UInt{bits}")
}


def read_parquet(data: bytes, name: str) -> pd.DataFrame:
    """Return the file's columns, with the row names that pandas may have stored as index."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        meta = file.metadata
        check_columns(meta.num_columns, name)
        check_memory(memory_for(0, meta.num_rows, meta.num_columns), name)
        check_bytes(
            sum(meta.row_group(k).total_byte_size for k in range(meta.num_row_groups)), name
        )
        # Repeated strings are stored once, so their true size shows only on reading.
        batches, size = [], 0
        for batch in file.iter_batches(4096, use_threads=False):
            check_bytes(size := size + batch.nbytes, name)
            batches.append(batch)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        frame: pd.DataFrame = table.to_pandas(ignore_metadata=True, types_mapper=_WHOLE_NUMBERS.get)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise InputError(
            f"{name} is a damaged Parquet file ({str(error).strip()[:80]!r}). Save or download "
            "it again."
        ) from error
    levels = [column for column in frame if str(column).startswith("__index_level_")]
    return frame.set_index(levels).rename_axis([None] * len(levels)) if levels else frame
