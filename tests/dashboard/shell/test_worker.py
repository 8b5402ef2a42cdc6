"""Work in another process."""

import os
import time

import pytest

from tasksim import InputError
from tasksim._base._notes import Option, as_flag, worded
from tasksim.dashboard.shell._worker import run_in_worker


def ignore(done, total):
    pass


def test_results_progress_and_refusals_come_back_from_one_worker():
    def work(progress):
        print("a library's chatter")
        progress(3, 4)
        return os.getpid()

    def refuse(progress):
        raise InputError("Set ", Option("seed"), ".")

    seen = []
    worker = run_in_worker(work, lambda *step: seen.append(step))
    assert worker != os.getpid()
    assert (3, 4) in seen
    with pytest.raises(InputError) as refusal:
        run_in_worker(refuse, ignore)
    assert worded(refusal.value, as_flag) == "Set --seed."


def test_work_is_ended_by_its_caller_and_a_lost_worker_is_reported_and_replaced():
    def cancel(done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run_in_worker(lambda progress: progress(1, 2) or time.sleep(600), cancel)
    with pytest.raises(InputError, match="memory"):
        run_in_worker(lambda progress: os._exit(1), ignore)
    assert run_in_worker(lambda progress: 7, ignore) == 7
