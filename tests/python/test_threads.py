"""`for_each` does every item once, and lets neither an error nor Ctrl-C get lost."""

import threading
import time

import pytest
from threadpoolctl import threadpool_limits

from python_svm.solver.threads import check_interrupt, for_each, own_threads


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2), own_threads():
        yield


def test_nested_loops_do_every_item_once():
    done = []
    for_each(lambda i: for_each(lambda j: done.append(10 * i + j), range(10)), range(10))
    assert sorted(done) == list(range(100))


def test_the_earliest_items_error_is_raised():
    both = threading.Barrier(2, timeout=20)

    def fail(item):
        both.wait()
        time.sleep(0.05 * (item == 0))
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        for_each(fail, range(5))


def test_an_interrupt_stops_the_other_thread():
    caller, both, ended = threading.current_thread(), threading.Barrier(2, timeout=20), []

    def work(_):
        both.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        with pytest.raises(KeyboardInterrupt):
            for _ in range(20_000):
                time.sleep(0.001)
                check_interrupt()
        ended.append(True)

    with pytest.raises(KeyboardInterrupt):
        for_each(work, range(5))
    assert ended == [True]
