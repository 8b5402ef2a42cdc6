"""Save a comparison as a report."""

from __future__ import annotations

import os

from tasksim._utils.errors import InputError
from tasksim._utils.output import check_writable, write_file
from tasksim.transfer import Comparison


def write_report(
    result: Comparison, path: str | os.PathLike[str], *, source: str | None = None
) -> None:
    """Write a comparison, with its pictures, as one HTML file that opens offline.

    The file holds some of the rows, as points in a picture.

    Parameters
    ----------
    result : Comparison
        From :func:`tasksim.compare`.
    path : path
        The file to write.
    source : str or None
        The source to explain in detail; by default the first.
    """
    if not isinstance(result, Comparison):
        raise InputError(f"result must come from tasksim.compare; got {type(result).__name__}.")
    from tasksim.plots._report import ReportParts, render_report  # loads Plotly

    write_file(check_writable(path), render_report(result, ReportParts.compute(result, source)))
