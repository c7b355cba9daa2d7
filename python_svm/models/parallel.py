"""Independent fits through joblib, so that its back ends (Dask among them) all work."""

from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from ..solver.threads import for_each, own_threads


def run_all(
    work: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    threads: bool = False,
) -> list:
    """work(*task) for every task, in order. A lost worker is retried or raises, as its back end
    decides; a partial list is never returned.

    With `threads`, and unless the user has chosen a back end, the workers are threads: by default
    as many as BLAS is allowed.
    """
    if len(tasks) == 1:
        return [work(*tasks[0])]
    with own_threads():
        if n_jobs is not None or get_active_backend()[1] is not None:
            calls = (delayed(_on_worker)(work, task) for task in tasks)
            return Parallel(n_jobs=n_jobs, prefer="threads" if threads else None)(calls)
        if not threads:
            return [work(*task) for task in tasks]
        results = {}
        for_each(lambda k: results.update({k: work(*tasks[k])}), range(len(tasks)))
        return [results[k] for k in range(len(tasks))]


def _on_worker(work: Callable[..., Any], task: tuple[Any, ...]) -> Any:
    with own_threads():
        return work(*task)
