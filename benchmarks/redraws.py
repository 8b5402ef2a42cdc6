"""What a redraw costs the server, and how long a class waits, beside another checkout's.

A redraw's cost is the server's CPU time, with the two servers taking turns. A view is "seen" if
another visitor has asked for it, and "new" if no cache holds it. In a class, every visitor moves
the slider of lesson 1 every 2 to 6 seconds, and waits until the end of the server's reply.
"""

from __future__ import annotations

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
from streamlit.proto.Common_pb2 import StringArray

from benchmarks._common import report
from tasksim._lessons import LESSONS
from tests.browser.driver import TASKSIM, serve
from tests.dashboard.visitor import visitor

HERE = Path(__file__).parents[1]
ROWS = LESSONS["why"].ROWS
ROUNDS = 4


def swap(guest, step):
    return guest.change("swap", trigger_value=True)


def reseed(guest, step):
    return guest.change("seed", double_value=step + 1)


def slide(guest, step):
    rows = StringArray(data=[str(ROWS[step % len(ROWS)])])
    return guest.change("why.rows", string_array_value=rows)


REDRAWS = {
    "Explore, seen": ("", swap),
    "Explore, new": ("", reseed),
    "Lesson 1, seen": ("lessons", slide),
    "Lesson 1, new": ("lessons", reseed),
}


@contextmanager
def server(checkout):
    """Yield the address and the process of a server that runs the code in this folder."""
    before = set(psutil.Process().children())
    with serve(TASKSIM, cwd=checkout) as address:
        (process,) = set(psutil.Process().children()) - before
        yield address, process


def cpu_milliseconds(servers, page, change, redraws):
    """Return each server's mean CPU time for a redraw, after a first round that is not counted."""
    spent = np.zeros((1 + ROUNDS, len(servers)))
    with ExitStack() as stack:
        guests = [stack.enter_context(visitor(address, page)) for address, _ in servers]
        for turn, position in np.ndindex(spent.shape):
            guest, process = guests[position], servers[position][1]
            start = sum(process.cpu_times()[:2])
            for step in range(turn * redraws, (turn + 1) * redraws):
                change(guest, step)
            spent[turn, position] = sum(process.cpu_times()[:2]) - start
            assert not guest.errors, guest.errors
    return 1000 * spent[1:].mean(axis=0) / redraws


def follow_lesson(address, seconds, seed):
    """Return one visitor's waits."""
    rng, waits = random.Random(seed), []
    time.sleep(rng.uniform(0, 10))
    with visitor(address, "lessons") as guest:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(rng.uniform(2, 6))
            waits.append(slide(guest, rng.randrange(len(ROWS))))
    assert not guest.errors, guest.errors
    return waits


def median_wait(address, visitors, seconds):
    with ThreadPoolExecutor(visitors) as pool:
        waits = pool.map(lambda seed: follow_lesson(address, seconds, seed), range(visitors))
        return np.median(np.concatenate(list(waits)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="a checkout of version 0.2.0")
    parser.add_argument("--redraws", type=int, default=12, help=f"in each of {ROUNDS} rounds")
    parser.add_argument("--visitors", type=int, default=100, help="0 leaves out the class")
    parser.add_argument("--seconds", type=float, default=60, help="of each class")
    args = parser.parse_args()
    with server(HERE) as own, server(args.baseline) as other:
        for name, (page, change) in REDRAWS.items() if args.redraws else ():
            ours, theirs = cpu_milliseconds([own, other], page, change, args.redraws)
            report(f"{name}: {ours:.0f} ms of CPU over {theirs:.0f}", ours / theirs, at_most=0.5)
        if args.visitors:
            ours, theirs = (median_wait(at, args.visitors, args.seconds) for at, _ in (own, other))
            measure = f"Median wait of {args.visitors} visitors: {ours:.2f} s over {theirs:.2f}"
            report(measure, ours / theirs, at_most=0.35)


if __name__ == "__main__":
    main()
