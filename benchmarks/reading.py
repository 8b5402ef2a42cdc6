"""The reader's speed against pandas, its memory, and how soon it refuses large files."""

from __future__ import annotations

import argparse
import gzip
import io
import multiprocessing
import resource
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

import tasksim
from benchmarks._common import report, time_pair
from tasksim.data._limits import memory_for


def clean_tables(rows: int, seed: int) -> dict[str, dict[str, np.ndarray]]:
    """Return tables of 20 columns, the last of them a label."""
    rng = np.random.default_rng(seed)
    label = {"label": rng.integers(0, 2, rows)}
    words = np.array(["north", "south", "east", "west"])
    mixed = [rng.normal(50, 10, rows).round(3) for _ in range(10)]
    mixed += [rng.integers(0, 1000, rows) for _ in range(6)]
    mixed += [rng.choice(words, rows) for _ in range(3)]
    kinds = {
        "floats at full precision": list(rng.normal(size=(19, rows))),
        "floats with 4 decimals": list(rng.normal(size=(19, rows)).round(4)),
        "small integers": list(rng.integers(0, 16, (19, rows))),
        "floats, integers and words": mixed,
    }
    return {k: {f"x{n}": c for n, c in enumerate(cs)} | label for k, cs in kinds.items()}


def refusal(what: str, work: Callable[[], object]) -> None:
    """Report the time and the memory that ``work`` takes to be refused."""
    tracemalloc.start()
    start = time.perf_counter()
    try:
        work()
    except tasksim.InputError:
        report(f"refuse {what}: seconds", time.perf_counter() - start, at_most=10)
        report(f"refuse {what}: peak MB in Python", tracemalloc.get_traced_memory()[1] / 1e6)
    else:
        raise SystemExit(f"Did not refuse {what}.")
    finally:
        tracemalloc.stop()


def memory_taken(path: Path) -> int:
    """Return the bytes by which reading a file raises this process's peak memory, on Linux."""
    read = tasksim.read_table
    read(b"a,b\n1,2\n")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    read(path)
    return 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


def check_estimate(what: str, line: bytes, folder: Path) -> None:
    """Report the memory that 48 MB of such lines take, against what the limit counts."""
    rows, path = 48 * 2**20 // len(line), folder / "packed.csv.gz"
    path.write_bytes(gzip.compress(line * rows, 1))
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
        taken = fresh.submit(memory_taken, path).result()
    counted = memory_for(len(line) * rows, rows, line.count(b",") + 1)
    report(f"memory taken / counted, {what}", taken / counted, at_most=1.25)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        check_estimate("one-digit cells", b"0,1,2,3\n", Path(folder))
        check_estimate("long text", b"0," + b"word " * 200 + b"\n", Path(folder))
        path = Path(folder) / "clean.csv"
        for kind, columns in clean_tables(args.rows, args.seed).items():
            csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
            ours, theirs = time_pair(
                lambda: tasksim.read_table(path).frame, lambda: pd.read_csv(path), repeats=5
            )
            report(f"read_table / read_csv, {args.rows:,} × 20, {kind}", ours / theirs, at_most=2)

    packed = gzip.compress(b"0,1,2,3\n" * 2**21) * 160
    refusal("2.5 GB in a gzip file", lambda: tasksim.read_table(io.BytesIO(packed)))
    repeated, stored = pa.DictionaryArray.from_arrays([0] * 10_000, ["x" * 2**20]), io.BytesIO()
    parquet.write_table(pa.table({"a": repeated}), stored, compression="zstd", store_schema=False)
    refusal("10 GB of one string in a Parquet file", lambda: tasksim.read_table(stored))
    wide = (b"1," * 20_000 + b"1\n") * 4000
    refusal("20,001 columns", lambda: tasksim.read_table(wide))


if __name__ == "__main__":
    main()
