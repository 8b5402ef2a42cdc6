import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sklearn  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from tasksim._base._jobs import run_jobs, stages, tracked


def threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def two_threads():
    limit = ThreadPoolExecutor(1)
    original = limit.submit(threadpool_limits, 2).result()
    limit.shutdown()  # the thread that set the limit no longer owns it
    if threads() != {2}:
        pytest.skip("this BLAS has no process-wide pool")
    yield
    with ThreadPoolExecutor(1) as limit:
        limit.submit(original.restore_original_limits).result()


def test_only_several_workers_limit_the_libraries(two_threads):
    assert run_jobs(threads, range(3), n_jobs=2) == [{1}] * 3
    assert run_jobs(threads, range(3)) == [{2}] * 3
    assert run_jobs(threads, range(1), n_jobs=2) == [{2}]


def test_the_caller_that_began_first_may_end_first(two_threads):
    first_began, second_began, first_ended = (threading.Event() for _ in range(3))

    def first(_):
        first_began.set()
        second_began.wait(30)

    def second(_):
        second_began.set()
        first_ended.wait(30)
        return threads()

    with ThreadPoolExecutor(2) as callers:
        early = callers.submit(run_jobs, first, range(2), n_jobs=2)
        first_began.wait(30)
        late = callers.submit(run_jobs, second, range(2), n_jobs=2)
        early.result()
        first_ended.set()
        assert late.result() == [{1}, {1}]
    assert threads() == {2}


@pytest.mark.parametrize("shown", [True, False, None])
@pytest.mark.parametrize(
    "work",
    [
        lambda progress: run_jobs(abs, range(3), progress=progress),
        lambda progress: list(tracked(range(3), progress)),
        lambda progress: [run_jobs(abs, [1], progress=stage) for stage in stages(progress, 1, 2)],
    ],
)
def test_true_shows_one_bar_that_fills(work, shown, capsys):
    work(shown)
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), "100%" in err) == ("", bool(shown), bool(shown))
