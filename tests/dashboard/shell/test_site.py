"""Runs take turns, and a long one holds nobody up."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tasksim.dashboard.shell import _site


def test_runs_do_not_overlap_even_after_one_fails(monkeypatch):
    monkeypatch.setattr(_site, "TURN_SECONDS", 600)
    events = []

    def run(number):
        with _site.turn():
            events.append(number)
            time.sleep(0.005)
            events.append(number)

    with pytest.raises(ZeroDivisionError), _site.turn():
        run(1 / 0)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(run, range(6)))
    assert events[::2] == events[1::2]
    assert sorted(events[::2]) == list(range(6))


def test_the_next_run_starts_while_a_long_one_goes_on():
    def run():
        with _site.turn():
            return "started"

    with ThreadPoolExecutor(1) as pool, _site.turn():
        assert pool.submit(run).result(timeout=60) == "started"
