"""Save a comparison as a report."""

from __future__ import annotations

import os

from tasksim._base import InputError, ProgressOption, check_writable, stages, write_file
from tasksim.transfer import Comparison, recover_comparison


def write_report(
    result: Comparison,
    path: str | os.PathLike[str],
    *,
    source: str | None = None,
    recovered: bool = True,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> None:
    """Write a comparison, with its pictures, as one HTML file that opens offline.

    It holds the recommendation, the baselines, the learning curve, the similarities, the cells and
    the differences. It also holds some of the target's rows, as points in a picture.

    Parameters
    ----------
    result : Comparison
        From :func:`tasksim.compare`.
    path : path
        The file to write.
    source : str or None
        The source whose cells and differences are shown; by default the first. Sources that the
        recommendation leaves out have their differences shown too, up to three sources in all.
    recovered : bool
        Whether to estimate the paper's TS and ATS.
    n_jobs, progress
        As in :func:`tasksim.compare`.

    Examples
    --------
    >>> import tasksim
    >>> target, *sources = tasksim.data.example_tasks("clinics")
    >>> tasksim.write_report(tasksim.compare(target, sources), "Alder.html")  # doctest: +SKIP
    """
    if not isinstance(result, Comparison):
        raise InputError(f"result must come from tasksim.compare; got {type(result).__name__}.")
    from tasksim._reports._comparison import ReportParts, render_report  # loads Plotly

    path, (first, second) = check_writable(path), stages(progress, 1, 3)
    found = recover_comparison(result, first) if recovered else None
    parts = ReportParts.compute(result, source, recovered=found, n_jobs=n_jobs, progress=second)
    write_file(path, render_report(result, parts))
