"""Run independent jobs through joblib or on a Dask cluster, in order, and report progress."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import accumulate
from typing import Any, Literal, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from tasksim._base._cluster import active_client, iterate_remotely
from tasksim._base._errors import InputError
from tasksim._base._types import Progress, ProgressOption

Item = TypeVar("Item")
Output = TypeVar("Output")

#: A bar of several stages has this many steps.
_STEPS = 1000
#: Steps have no fixed meaning, so a bar shows only the share and the time.
_BAR_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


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
    client = active_client.get()
    if client is not None:
        yield from iterate_remotely(client, function, items, shared)
        return
    workers = min(effective_n_jobs(n_jobs), max(len(items), 1))
    if workers > 1 and prefer == "threads":  # joblib limits worker processes by itself
        _thread_pools()  # found here, since workers must not import at the same time
        function = partial(_single_threaded, function)
    parallel = Parallel(n_jobs=workers, prefer=prefer, return_as="generator")
    yield from parallel(delayed(function)(item, *shared) for item in items)


def run_jobs(
    function: Callable[..., Output],
    items: Sequence[Any],
    *shared: Any,
    n_jobs: int | None = None,
    prefer: Literal["threads", "processes"] = "threads",
    progress: ProgressOption = None,
) -> list[Output]:
    """Collect :func:`iterate_jobs`, calling ``progress`` in the caller's thread."""
    results, report = [], as_progress(progress)
    for result in iterate_jobs(function, items, *shared, n_jobs=n_jobs, prefer=prefer):
        results.append(result)
        report(len(results), len(items))
    return results


def as_progress(progress: ProgressOption) -> Progress:
    """Resolve ``progress=``: a callback, True for a bar, or None or False for silence."""
    if callable(progress):
        return progress
    if not progress:
        return lambda done, total: None
    from tqdm import tqdm

    bar = tqdm(total=1, bar_format=_BAR_FORMAT)

    def advance(done: int, total: int) -> None:
        bar.total = total
        bar.update(done - bar.n)
        if done == total:
            bar.close()

    return advance


def stages(progress: ProgressOption, *weights: float) -> list[Progress]:
    """Return a callback for each stage, which moves ``progress`` through that stage's share.

    Examples
    --------
    >>> first, second = stages(print, 1, 3)
    >>> first(2, 2), second(1, 3)
    250 1000
    500 1000
    (None, None)
    """
    whole, report = sum(weights), as_progress(progress)

    def stage(start: float, weight: float) -> Progress:
        def advance(done: int, total: int) -> None:
            report(round(_STEPS * (start + weight * done / max(total, 1)) / whole), _STEPS)

        return advance

    return list(map(stage, accumulate(weights, initial=0), weights))


def tracked(items: Sequence[Item], progress: ProgressOption) -> Iterator[Item]:
    """Yield the items of a loop, and report each once the loop's body is through with it."""
    report = as_progress(progress)
    for done, item in enumerate(items, 1):
        yield item
        report(done, len(items))


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the BLAS and OpenMP libraries that jobs use, which scikit-learn loads."""
    importlib.import_module("sklearn")
    return ThreadpoolController()


class _SharedLimit:
    """Holds process-wide thread pools to one thread from the first job's start to the last's end.

    Jobs of several callers overlap, as on the dashboard, so none may restore the pools alone.
    OpenBLAS is restored only by the thread that limited it, so one thread is kept for both.
    """

    def __init__(self) -> None:
        self._lock, self._jobs, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._jobs:
                keeper = self._undo.enter_context(ThreadPoolExecutor(1))
                limit = ExitStack()
                self._undo.callback(lambda: keeper.submit(limit.close).result())
                keeper.submit(lambda: limit.enter_context(_thread_pools().limit(limits=1))).result()
            self._jobs += 1
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                if not self._jobs:
                    self._undo.close()


_shared_limit = _SharedLimit()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Work without BLAS or OpenMP threads, which would fight other work for the cores."""
    # The second limit is for the pools that each thread has of its own, such as OpenMP's.
    with _shared_limit.held(), _thread_pools().limit(limits=1):
        yield


def _single_threaded(function: Callable[..., Output], *arguments: Any) -> Output:
    with single_threaded():
        return function(*arguments)
