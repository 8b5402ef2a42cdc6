"""The one helper for work that takes time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from streamlit.testing.v1 import AppTest

from tasksim.dashboard.shell import _computing as computing
from tasksim.dashboard.shell._computing import QUICK_SECONDS, Computation


def page(name, seconds, shared, calls):
    import streamlit as st

    from tasksim.dashboard.shell._computing import Computation

    def square(progress):
        calls.append(number)
        return number**2

    number = st.number_input("Number", value=3, key="number")
    work = Computation(name, number, square, label="Squaring", seconds=seconds, shared=shared)
    st.text(f"{work.ready} {work.run()} {work.ready}")


@pytest.fixture
def visit(request):
    def run(calls, seconds=0, shared=False):
        return AppTest.from_function(page, args=(request.node.name, seconds, shared, calls)).run()

    return run


def test_quick_work_starts_by_itself_and_is_done_once(visit):
    app = visit(calls := [], QUICK_SECONDS)
    assert (app.text[0].value, len(app.button)) == ("False 9 True", 0)
    assert (app.run().text[0].value, calls) == ("True 9 True", [3])


def test_slow_work_waits_for_its_button_each_time_its_key_changes(visit):
    app = visit(calls := [], QUICK_SECONDS + 1)
    assert (app.text[0].value, calls) == ("False None False", [])
    assert app.button[0].click().run().text[0].value == "False 9 True"
    assert app.number_input("number").set_value(4).run().text[0].value == "False None False"
    assert app.number_input("number").set_value(3).run().text[0].value == "True 9 True"
    assert calls == [3]


@pytest.mark.parametrize(("shared", "expected"), [(True, [3]), (False, [3, 3])])
def test_only_shared_results_reach_another_visitor(visit, shared, expected):
    calls = []
    visit(calls, shared=shared)
    visit(calls, shared=shared)
    assert calls == expected


def test_the_least_recently_used_result_makes_way():
    a, b, c = (Computation("bounded", key, repr, label="", shared=True, keep=2) for key in "abc")
    for work in (a, b, a, c):
        work.get()
    assert [work.ready for work in (a, b, c)] == [True, False, True]


def test_visitors_who_arrive_together_share_one_run():
    calls, waiting = [], threading.Event()

    def work(progress):
        calls.append(1)
        return waiting.wait(30)

    computation = Computation("together", 0, work, label="", shared=True)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(computation.get, [lambda *_: waiting.set()] * 2))
    assert (results, calls) == ([True, True], [1])


def test_interrupted_work_leaves_nothing_and_can_start_again():
    def stop(done, total):
        raise InterruptedError

    work = Computation("stopped", 0, lambda progress: progress(0, 1) or 7, label="", shared=True)
    with pytest.raises(InterruptedError):
        work.get(stop)
    assert not work.ready
    assert work.get() == 7


def test_work_that_outlasts_its_estimate_can_be_cancelled_and_then_waits(monkeypatch):
    def page():
        import streamlit as st

        from tasksim.dashboard.shell._computing import Computation

        def work(progress):
            progress(1, 2)
            st.stop()  # as if it were still running

        Computation("late", 0, work, label="Working").run()

    monkeypatch.setattr(computing, "_PATIENCE_SECONDS", 0)
    app = AppTest.from_function(page).run().button("late_cancel").click().run()
    assert [button.key for button in app.button] == ["late_start"]


@pytest.mark.parametrize("seconds", [QUICK_SECONDS, QUICK_SECONDS + 1])
def test_only_slow_work_leaves_the_server(monkeypatch, seconds):
    monkeypatch.setattr(computing, "run_in_worker", lambda work, progress: "worker")
    work = Computation("where", seconds, lambda _: "server", label="", seconds=seconds, shared=True)
    assert work.get() == ("worker" if seconds > QUICK_SECONDS else "server")
