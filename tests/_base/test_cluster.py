"""A real Dask scheduler and two worker processes on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim import distributions as d
from tasksim import rules
from tasksim._base._jobs import run_jobs
from tests.browser.driver import free_port, wait_for_port

distributed = pytest.importorskip("distributed", reason='install the extra: pip install ".[dask]"')

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def start(*arguments):
    process = subprocess.Popen(
        [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
        # By default Dask tries an ended worker for 30 seconds before it looks elsewhere.
        env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "4s"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def start_scheduler():
    port = free_port()
    with start("scheduler", "--port", str(port)) as process:
        assert wait_for_port(port, process)
        yield f"tcp://127.0.0.1:{port}", process


@contextmanager
def start_worker(address, expected):
    with start("worker", address, "--nthreads", "1", "--no-nanny") as process:
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(expected, timeout=90)
        yield process


@pytest.fixture(scope="module")
def address():
    with start_scheduler() as (address, _), start_worker(address, 1):
        yield address


@pytest.fixture(scope="module")
def tasks():
    return [d.rotated_xor(angle=7 * i).sample(300, seed=i) for i in range(12)]


def test_matrix_equals_the_local_one_when_a_worker_is_ended_midway(address, tasks):
    rule = rules.Forest(n_trees=20)
    with start_worker(address, 2) as doomed, tasksim.cluster(address, timeout=30):

        def end_worker(done, total):
            if done == 3:
                doomed.kill()

        remote = tasksim.similarity_matrix(tasks, rule, progress=end_worker)
        assert doomed.wait(10) != 0
    pd.testing.assert_frame_equal(remote.ets, tasksim.similarity_matrix(tasks, rule).ets)


def test_jobs_run_on_both_workers_and_data_is_sent_once(address):
    sent = []

    class Counted:
        def __reduce__(self):
            sent.append(1)
            return np.arange, (20,)

    def job(item, data):
        time.sleep(0.1)
        return os.getpid(), data[item]

    with start_worker(address, 2) as second, tasksim.cluster(address, timeout=30):
        workers, values = zip(*run_jobs(job, range(20), Counted()), strict=True)
    assert list(values) == list(range(20))
    assert len(sent) == 1
    assert len(set(workers)) == 2
    assert second.pid in workers
    assert os.getpid() not in workers


def test_compare_command_gives_the_local_numbers(address, tasks, command, tmp_path):
    files = [tmp_path / f"{name}.csv" for name in "abc"]
    for task, file in zip(tasks, files, strict=False):
        pd.DataFrame(task.X).add_prefix("c").assign(label=task.y).to_csv(file, index=False)
    arguments = ["compare", *files, "--label", "label", "--json"]
    code, remote, _ = command(*arguments, "--scheduler", address)
    assert code == 0
    assert json.loads(remote) == json.loads(command(*arguments)[1])


def test_a_refusal_on_a_worker_reaches_the_caller(address):
    with tasksim.cluster(address, timeout=30), pytest.raises(tasksim.InputError, match="depth"):
        run_jobs(rules.Tree, [0])


def test_an_unreachable_scheduler_is_named():
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(tasksim.InputError, match=address), tasksim.cluster(address, timeout=0.3):
        pass


def test_a_scheduler_without_workers_or_lost_midway_is_reported():
    with start_scheduler() as (address, scheduler):
        with pytest.raises(tasksim.InputError, match="no workers"), tasksim.cluster(address):
            pass
        with (
            start_worker(address, 1),
            pytest.raises(tasksim.InputError, match="was lost"),
            tasksim.cluster(address),
        ):
            run_jobs(time.sleep, [0.2] * 20, progress=lambda *_: scheduler.kill())
