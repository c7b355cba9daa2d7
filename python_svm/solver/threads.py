"""Spread tiles over the cores that the user allows BLAS.

BLAS itself is held to one thread meanwhile: `exp` then runs on every core too, and NumPy's and
SciPy's separate pools do not compete.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller sees it)
from joblib import cpu_count
from threadpoolctl import LibController, ThreadpoolController

Item = TypeVar("Item")


class _Limits:
    """The user's BLAS thread counts, kept while any fit or prediction runs."""

    lock = threading.Lock()
    holders = 0
    counts: list[int] = []


class _Local(threading.local):
    # While a thread works on an item of `for_each`: whether that loop has been interrupted.
    stop: list[bool] | None = None


_Task = _Local()


@cache
def _libraries() -> list[LibController]:
    """Those that can use threads. The one in cvxopt's wheel cannot, and sets no limit."""
    found = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library for library in found if getattr(library, "threading_layer", "") != "disabled"]


@cache
def _openmp() -> list[LibController]:
    return ThreadpoolController().select(user_api="openmp").lib_controllers


@cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    # Keyed by process: a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(workers, thread_name_prefix="python_svm")


def _set_threads(counts: Sequence[int]) -> None:
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)


@contextmanager
def own_threads() -> Iterator[None]:
    """Take over BLAS's threads for `for_each`, and give them back on any exit."""
    with _Limits.lock:
        if not _Limits.holders:
            _Limits.counts = [library.num_threads or 1 for library in _libraries()]
        _Limits.holders += 1
    try:
        _set_threads([1] * len(_Limits.counts))
        yield
    finally:
        with _Limits.lock:
            _Limits.holders -= 1
            if not _Limits.holders:
                _set_threads(_Limits.counts)


@contextmanager
def blas_threads() -> Iterator[None]:
    """Lend the threads back to BLAS for one large factorisation, unless they have other work."""
    if _Task.stop:
        yield
        return
    with own_threads():
        try:
            _set_threads(_Limits.counts)
            yield
        finally:
            _set_threads([1] * len(_Limits.counts))


def allowed_threads() -> int:
    """How many threads may work at once, within `own_threads`.

    Where BLAS cannot be asked, as with Apple's, the limit is OpenMP's, which scikit-learn loads.
    """
    if not _Limits.holders or _Task.stop:
        return 1
    return min(_Limits.counts or [cpu_count(), *(library.num_threads for library in _openmp())])


def check_interrupt() -> None:
    """Pass Ctrl-C on to a thread that helps in `for_each`."""
    if _Task.stop and _Task.stop[0]:
        raise KeyboardInterrupt


def for_each(work: Callable[[Item], None], items: Sequence[Item]) -> None:
    """Call `work` on every item, and raise the error of the first that fails.

    The caller works too, and so sees Ctrl-C. Loops within `work` keep to its thread, and end early
    after that.
    """
    threads = min(allowed_threads(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        for item in items:
            check_interrupt()
            work(item)
        return
    queue, stop = enumerate(items), [False]
    errors: dict[int, Exception] = {}

    def drain() -> None:
        _Task.stop = stop
        try:
            for number, item in queue:
                try:
                    work(item)
                except Exception as error:
                    errors[number] = error
                if errors or stop[0]:
                    break
        finally:
            _Task.stop = None

    helpers = [_pool(os.getpid(), allowed_threads() - 1).submit(drain) for _ in range(threads - 1)]
    try:
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        stop[0] = True
        wait([helper for helper in helpers if not helper.cancel()])
        raise
    if errors:
        raise errors[min(errors)]
