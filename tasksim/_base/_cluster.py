"""Send jobs to a Dask cluster."""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib import metadata
from typing import Any, TypeVar

from tasksim._base._errors import InputError, check_number, import_extra

Output = TypeVar("Output")

#: The Dask client of the innermost :func:`cluster` block in this thread, if any.
active_client: ContextVar[Any] = ContextVar("tasksim_cluster", default=None)


@contextmanager
def cluster(address: str, *, timeout: float = 3.0) -> Iterator[None]:
    """Run the matrices, comparisons and replications in this block on a Dask cluster.

    Every worker is used, whatever ``n_jobs`` says, and the numbers equal the local ones.
    Needs the ``dask`` extra, and the same tasksim on the workers.

    Parameters
    ----------
    address : str
        The scheduler, such as ``"tcp://127.0.0.1:8786"``.
    timeout : float
        Seconds to wait for the scheduler, and then for its first worker.

    Yields
    ------
    None
        The connection is closed when the block ends.

    Examples
    --------
    >>> import tasksim
    >>> with tasksim.cluster("tcp://127.0.0.1:8786"):  # doctest: +SKIP
    ...     result = tasksim.experiments.figure1()
    """
    timeout = check_number("timeout", timeout, 0.1)
    distributed = import_extra("distributed", "dask", "Running on a cluster")
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"A scheduler's address looks like tcp://HOST:8786; got {address!r}.")
    try:
        client = distributed.Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address} within {timeout:g} s. Start one with "
            "'dask scheduler' and give the address that it prints, such as tcp://HOST:8786."
        ) from error
    token = active_client.set(client)
    try:
        _check_workers(client, address, timeout)
        yield
    finally:
        active_client.reset(token)
        client.close()


def _check_workers(client: Any, address: str, timeout: float) -> None:
    try:
        client.wait_for_workers(1, timeout=timeout)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler at {address} has no workers. Start some with 'dask worker {address}'."
        ) from error
    wanted = metadata.version("tasksim")
    for worker, found in client.run(metadata.version, "tasksim", on_error="return").items():
        # A worker that has just left is no reason to stop; its error is another kind.
        if isinstance(found, metadata.PackageNotFoundError | str) and found != wanted:
            raise InputError(f"The worker at {worker} needs tasksim {wanted}. Install it there.")


def iterate_remotely(
    client: Any, function: Callable[..., Output], items: Sequence[Any], shared: tuple[Any, ...]
) -> Iterator[Output]:
    """Yield ``function(item, *shared)`` for each item, computed by the client's workers.

    joblib's Dask backend scatters shared data, and so cannot survive the loss of a worker.
    """
    import cloudpickle
    import dask
    from distributed import KilledWorker
    from distributed.client import ClosedClientError, FutureCancelledError
    from distributed.comm import CommClosedError

    # Scattered data is lost with the workers that hold it. As a task's argument it stays on
    # the scheduler, which can then hand it to any worker at any time.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        data = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
    # Inside a partial, an item is not searched for Dask's own keys and tasks.
    pending = deque(
        client.submit(partial(_run_job, function, item), data, pure=False, priority=-position)
        for position, item in enumerate(items)
    )
    try:
        while pending:
            yield pending.popleft().result()
    except (FutureCancelledError, CommClosedError, ClosedClientError) as error:
        raise InputError(
            "The connection to the Dask scheduler was lost. Restart it and run again."
        ) from error
    except KilledWorker as error:
        raise InputError(
            "Every worker that took one of the jobs died, most often for want of memory. "
            "Give the workers more with 'dask worker --memory-limit'."
        ) from error
    finally:
        pending.clear()  # Dask cancels the jobs that no one holds


def _run_job(function: Callable[..., Output], item: Any, shared: tuple[Any, ...]) -> Output:
    return function(item, *shared)
