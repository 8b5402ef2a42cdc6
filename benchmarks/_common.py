"""What the benchmarks share. Run one from the checkout with ``python -m benchmarks.NAME``."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path


def real_data() -> Path:
    """Return the folder of published data sets."""
    folder = os.environ.get("TASKSIM_DATA")
    if not folder or not Path(folder).is_dir():
        raise SystemExit("Set TASKSIM_DATA to the folder of real data; see docs/contributing.md.")
    return Path(folder)


def time_pair(
    work: Callable[[], object], baseline: Callable[[], object], repeats: int = 5
) -> tuple[float, float]:
    """Return the median seconds of both, run in turns so that they meet the same load."""
    seconds: tuple[list[float], list[float]] = [], []
    for _ in range(repeats):
        for function, record in zip((work, baseline), seconds, strict=True):
            start = time.perf_counter()
            function()
            record.append(time.perf_counter() - start)
    return statistics.median(seconds[0]), statistics.median(seconds[1])


def report(
    measure: str, value: float, *, at_most: float | None = None, at_least: float | None = None
) -> None:
    """Print a figure, and whether it meets its target if it has one."""
    verdict = ""
    if at_most is not None:
        verdict = f"  target ≤ {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"  target ≥ {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{measure:<72} {value:9.3f}{verdict}", flush=True)
