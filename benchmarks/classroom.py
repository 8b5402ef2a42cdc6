"""Visitors on one loopback server, each changing a control every 2 to 6 seconds.

First a few use Explore, in turns with and without another visitor's long comparison. They are
few so that the server has time to spare, which the comparison could take. Then a hundred come.
Most are in Explore, and no two ask for the same picture. Four upload files to Compare and
compare them. One more starts a long comparison and cancels it, again and again.

Latency runs from sending a change to the end of the server's reply; a browser's drawing is not in
it. Memory is that of the server and its workers together.
"""

from __future__ import annotations

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress

import numpy as np
import psutil

from benchmarks._common import report
from tests.browser.driver import serve
from tests.dashboard.visitor import private_files, visitor

UPLOADERS = 5
BYSTANDERS = 8
LONG_ROWS = 20_000


def explore(guest, rng, deadline):
    while time.monotonic() < deadline:
        time.sleep(rng.uniform(2, 6))
        if rng.random() < 0.2:
            yield "control", guest.change("swap", trigger_value=True)
        else:
            yield "control", guest.change("seed", double_value=rng.randrange(10**6))


def compare(guest, rng, deadline):
    while time.monotonic() < deadline:
        time.sleep(rng.uniform(2, 6))
        yield "control", guest.change("seed", double_value=rng.randrange(10**6))
        if rng.random() < 0.2 and "compare_start" in guest.widgets:
            time.sleep(rng.uniform(2, 6))
            yield "comparison", guest.change("compare_start", trigger_value=True)


def start_and_cancel(guest, rng, deadline):
    while time.monotonic() < deadline:
        guest.change("seed", double_value=rng.randrange(10**6))  # the last may have finished
        guest.change("compare_start", trigger_value=True, until="compare_cancel")
        time.sleep(rng.uniform(2, 6))
        yield "cancellation", guest.change("compare_cancel", trigger_value=True)
        time.sleep(10)


def attend(number, address, seconds, seed):
    """Return one visitor's timings, errors, and how many others' uploads it saw."""
    rng = random.Random(seed * 1000 + number)
    time.sleep(rng.uniform(0, 10))
    with visitor(address, "compare" if number < UPLOADERS else "") as guest:
        habit = explore
        if number < UPLOADERS:
            habit, rows = (compare, 300) if number else (start_and_cancel, LONG_ROWS)
            guest.upload(private_files(f"private{number}", rows, seed + number))
            guest.change("compare.tab", string_value="Will it help")
            assert f"private{number}".encode() in guest.seen
        timings = list(habit(guest, rng, time.monotonic() + seconds))
    others = [f"private{other}".encode() for other in range(UPLOADERS) if other != number]
    return timings, guest.errors, sum(mark in guest.seen for mark in others)


def keep_comparing(guest, rng, deadline):
    """Have a long comparison running until the deadline, then cancel it."""
    while time.monotonic() < deadline:
        guest.change("seed", double_value=rng.randrange(10**6))
        guest.change("compare_start", trigger_value=True, until="compare_cancel")
        cancel = dict(guest.widgets)
        if not guest.finishes_by(deadline):
            guest.widgets = cancel
            guest.change("compare_cancel", trigger_value=True)


def bystanders(address, seconds, seed):
    """Return the median latency in Explore, without and with another's comparison."""
    rng, latencies = random.Random(seed), {False: [], True: []}
    with ExitStack() as stack, ThreadPoolExecutor(BYSTANDERS) as pool:
        guests = [stack.enter_context(visitor(address)) for _ in range(BYSTANDERS)]
        owner = stack.enter_context(visitor(address, "compare"))
        owner.upload(private_files("long", LONG_ROWS, seed))
        owner.change("compare.tab", string_value="Will it help")
        for comparing in (False, True, False, True):
            deadline = time.monotonic() + seconds / 4
            habits = [explore(guest, random.Random(rng.random()), deadline) for guest in guests]
            turns = pool.map(list, habits)
            if comparing:
                keep_comparing(owner, rng, deadline)
            latencies[comparing] += [taken for turn in turns for _, taken in turn]
    return np.median(latencies[False]), np.median(latencies[True])


def gigabytes(server):
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--visitors", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=120, help="of each of the two parts")
    args = parser.parse_args()
    with serve() as address, ThreadPoolExecutor(args.visitors) as pool:
        (server,) = psutil.Process().children()
        alone, beside = bystanders(address, args.seconds, args.seed)
        report(f"Median seconds of a control, for {BYSTANDERS} visitors", alone)
        report("The same beside a long comparison, times that", beside / alone, at_most=2)
        visits = [
            pool.submit(attend, number, address, args.seconds, args.seed)
            for number in range(args.visitors)
        ]
        memory = []
        while wait(visits, timeout=0.5).not_done:
            memory.append(gigabytes(server))
    timings, errors, leaks = zip(*(visit.result() for visit in visits), strict=True)
    for error in {error for listed in errors for error in listed}:
        print(error)
    report(f"Errors shown to {args.visitors} visitors", sum(map(len, errors)), at_most=0)
    report("Uploads seen by another visitor", sum(leaks), at_most=0)
    report("Server memory halfway, GB", memory[len(memory) // 2])
    report("Server memory at its peak, GB", max(memory), at_most=1.5)
    for kind in ("control", "comparison", "cancellation"):
        if seconds := [time for listed in timings for name, time in listed if name == kind]:
            report(f"Median seconds of {len(seconds)} {kind}s", np.median(seconds))
            report(f"95th percentile of {len(seconds)} {kind}s", np.percentile(seconds, 95))


if __name__ == "__main__":
    main()
