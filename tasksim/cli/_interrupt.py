"""Make Ctrl-C work while compiled code, such as the fit of a large tree, is running.

The system's default handler would also stop at once, but without a message or exit code, and
without letting workers and half-written files be cleared away.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = "tasksim: interrupted"

_GRACE_SECONDS = 1.5


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    """End the process if the block has not unwound shortly after Ctrl-C.

    Python raises ``KeyboardInterrupt`` only once compiled code returns. A thread hears of the
    signal at once, through the wake-up socket. Output files are safe, as they are put in place
    only when whole.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    finished = threading.Event()
    previous = signal.set_wakeup_fd(speaker.fileno())
    threading.Thread(target=_watch, args=(listener, finished), daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(previous)
        speaker.close()


def _watch(listener: socket.socket, finished: threading.Event) -> None:
    with listener:
        while signals := listener.recv(64):
            if signal.SIGINT in signals and not finished.wait(_GRACE_SECONDS):
                for worker in multiprocessing.active_children():
                    worker.terminate()
                print(INTERRUPTED, file=sys.stderr, flush=True)
                os._exit(130)
