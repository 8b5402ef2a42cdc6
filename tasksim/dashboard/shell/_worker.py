"""Run slow work in another process, at low priority, so that it holds up no visitor's page.

The pools of ``concurrent.futures`` and joblib cannot cancel one running job; this one kills its
worker. Only the server and its own workers write to the pipes that are unpickled here.
"""

from __future__ import annotations

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import cloudpickle

from tasksim._base import InputError, Progress

Value = TypeVar("Value")

#: Each worker holds its own copy of the libraries, of about 200 MB. Further work waits its turn.
_MOST_WORKERS = min(max((os.cpu_count() or 1) // 2, 2), 4)

#: Low enough to favour other visitors, but not so low that a busy server starves the work.
_NICENESS = 5
_POLL_SECONDS = 0.1


class _Worker:
    """One process, which does one piece of work at a time and ends when the server does."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore::UserWarning", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()

    def run(self, job: bytes, progress: Progress) -> tuple[str, Any]:
        """Return ``("result", value)`` or ``("error", exception)``."""
        threading.Thread(target=self._converse, args=(job,), daemon=True).start()
        kind = "progress"
        content: Any = (0, 1)
        while kind == "progress":
            progress(*content)  # also while the worker is silent, so that Cancel is prompt
            with suppress(queue.Empty):
                kind, content = self._replies.get(timeout=_POLL_SECONDS)
        if kind == "lost":
            raise InputError(
                "The work stopped before it was finished, most likely for lack of memory on the "
                "server. Try again with fewer rows."
            ) from content
        return kind, content

    def stop(self) -> None:
        with suppress(OSError), self._process:  # closes the pipes, which may be broken
            self._process.kill()

    def _converse(self, job: bytes) -> None:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        try:
            _send(requests, job)
            kind = "progress"
            while kind == "progress":
                kind, content = pickle.load(replies)
                self._replies.put((kind, content))
        except Exception as error:  # whatever it is, the caller must not wait for ever
            self._replies.put(("lost", error))


_places = threading.Semaphore(_MOST_WORKERS)
_idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()


def run_in_worker(work: Callable[[Progress], Value], progress: Progress) -> Value:
    """Return ``work``'s result or raise its exception. If ``progress`` raises, the work is ended.

    The work, with all that it refers to, is copied to the worker, and its result is copied back.
    """
    job = cloudpickle.dumps(work)
    while not _places.acquire(timeout=_POLL_SECONDS):
        progress(0, 1)
    try:
        try:
            worker = _idle.get_nowait()
        except queue.Empty:
            worker = _Worker()
        try:
            kind, content = worker.run(job, progress)
        except BaseException:
            worker.stop()
            raise
        _idle.put(worker)
    finally:
        _places.release()
    if kind == "error":
        raise content
    result: Value = content
    return result


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(cloudpickle.dumps(message))
    pipe.flush()


def _answer(job: bytes, replies: IO[bytes]) -> None:
    try:
        result = pickle.loads(job)(lambda done, total: _send(replies, ("progress", (done, total))))
        _send(replies, ("result", result))
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        _send(replies, ("error", error))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    if sys.platform != "win32":
        os.nice(_NICENESS)
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print is not a reply
    with suppress(EOFError, BrokenPipeError):
        while True:
            _answer(pickle.load(sys.stdin.buffer), replies)
    os._exit(0)  # the server has gone, so there is nowhere to flush to


if __name__ == "__main__":
    _serve()
