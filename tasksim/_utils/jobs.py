"""Run independent jobs through joblib or on a Dask cluster, in order, with progress."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from joblib import Parallel, delayed

from tasksim._utils.cluster import active_client, iterate_remotely
from tasksim._utils.errors import InputError
from tasksim._utils.progress import counted
from tasksim._utils.types import Progress

Output = TypeVar("Output")


def iterate_jobs(
    function: Callable[..., Output],
    items: Sequence[Any],
    *shared: Any,
    n_jobs: int | None = None,
    prefer: Literal["threads", "processes"] = "threads",
) -> Iterator[Output]:
    """Yield ``function(item, *shared)`` for each item, in order.

    Put bulky data in ``shared``: on a cluster it is sent once, not once a job. Jobs must
    carry their own seeds, so that results do not depend on the number of workers.
    """
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise InputError(
            f"n_jobs must be a number of workers, or -1 for all cores; got {n_jobs!r}."
        )
    if (client := active_client.get()) is not None:
        yield from iterate_remotely(client, function, items, shared)
        return
    parallel = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    yield from parallel(delayed(function)(item, *shared) for item in items)


def run_jobs(
    function: Callable[..., Output],
    items: Sequence[Any],
    *shared: Any,
    n_jobs: int | None = None,
    prefer: Literal["threads", "processes"] = "threads",
    progress: Progress | None = None,
) -> list[Output]:
    """Collect :func:`iterate_jobs`, calling ``progress`` in the caller's thread."""
    results = iterate_jobs(function, items, *shared, n_jobs=n_jobs, prefer=prefer)
    return list(counted(results, len(items), progress))
