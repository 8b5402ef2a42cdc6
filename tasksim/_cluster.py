"""Send jobs to a Dask cluster."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import metadata
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from tasksim._errors import InputError, check_number, import_extra

Result = TypeVar("Result")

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
    client: Any, function: Callable[..., Result], items: Sequence[Any], shared: tuple[Any, ...]
) -> Iterator[Result]:
    """Yield ``function(item, *shared)`` for each item, computed by the client's workers."""
    import cloudpickle
    import dask

    # Scattered data is lost with the workers that hold it. As a task's argument it stays on
    # the scheduler, which can then hand it to any worker at any time.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 EB"}):
        data = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
    with parallel_config(backend="dask", client=client):
        parallel = Parallel(n_jobs=-1, return_as="generator", batch_size=1)
    try:
        yield from parallel(delayed(_run_alone)(function, item, data) for item in items)
    except Exception as error:
        if data.status != "cancelled":
            raise
        raise InputError(
            "The connection to the Dask scheduler was lost. Restart it and run again."
        ) from error


def _run_alone(function: Callable[..., Result], item: Any, shared: tuple[Any, ...]) -> Result:
    """Keep a job's own joblib calls, such as a forest's, from going back to the cluster."""
    with parallel_config(backend="sequential"):
        return function(item, *shared)
