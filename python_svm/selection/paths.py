"""Held-out scores along a path of C, nu or epsilon, which share one prepared fold."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..models.duplicates import distinct_rows
from ..models.fitting import Fit, fit_machines
from ..models.multiclass import class_scores, tie_order
from ..models.training import Sample, Space
from ..solver.base import Array, ConvergenceError, Matrix
from ..solver.budget import stored_rows
from ..solver.kernel.kernels import Kernel
from ..solver.kernel.points import StoredPoints
from ..solver.kernel.rows import take_rows
from ..solver.solve import AUTO_QP_VARIABLES
from .folds import Split, prepare_fold
from .metrics import METRICS, HeldOut

# These leave the kernel as it is.
PATH_PARAMETERS = ("epsilon", "nu", "C")
# From this many multiply-adds, a kernel value is quicker to look up than to compute again.
STORED_TERMS = 40
# A cell's parameters, and its name for an error message.
Step = tuple[dict[str, Any], str]


class KernelStore:
    """The latest kernel matrix of one sample's distinct rows. Threads share it; a copy sent to
    another process starts empty."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.kernel: Kernel | None = None
        self.matrix = np.empty((0, 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelStore, ()

    def gram(self, kernel: Kernel, X: Matrix) -> Array:
        with self.lock:
            if kernel != self.kernel:
                self.kernel, self.matrix = None, np.empty((0, 0))
                self.kernel, self.matrix = kernel, kernel.points(X).gram()
            return self.matrix


def path_tallies(
    steps: list[Step], sample: Sample, split: Split, cost: Array, metric: str, store: KernelStore
) -> Array:
    """For each step, the metric's tally of the test rows, each at its `cost`."""
    keys = [[params.get(name, 0) for name in PATH_PARAMETERS] for params, _ in steps]
    order = sorted(range(len(steps)), key=keys.__getitem__)
    with _failing_at(steps[order[0]][1]):
        space, X = _prepare(steps[0][0], sample, split, store)
    count = 0 if sample.classes is None else len(sample.classes)
    tally, tallies, fit = METRICS[sample.kind.target][metric], {}, None
    for before, k in pairwise([order[0], *order]):
        params, name = steps[k]
        if fit is None or not _still_optimal(fit, steps[before][0], params):
            with _failing_at(name):
                fit = fit_machines(params, space)
                values = fit.expansion.evaluate(X, np.asarray, compiled=True)
        predicted = values[:, 0]
        if count:
            predicted = class_scores(values, count, tie_order(params, count)).argmax(axis=1)
        tallies[k] = tally(HeldOut(values, predicted, sample.target[split[1]], cost, count))
    return np.array([tallies[k] for k in range(len(steps))])


@contextmanager
def _failing_at(cell: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, ConvergenceError) as error:
        kind = ConvergenceError if isinstance(error, ConvergenceError) else ValueError
        raise kind(f"Tuning failed at {cell}. {error}") from error


def _prepare(
    params: dict[str, Any], sample: Sample, split: Split, store: KernelStore
) -> tuple[Space, Matrix]:
    """Where it pays, the fold becomes one of a precomputed kernel over all the rows."""
    kept, held_out = split
    space, X = prepare_fold(params, sample, held_out, kept)
    training, kernel = space.training, space.training.kernel
    if space.points.terms < STORED_TERMS or not kernel.convex or kernel.name == "linear":
        return space, X
    first, position = distinct_rows(sample.X)
    # Two matrices may be alive at once, and the fits need the rest of the budget.
    if not AUTO_QP_VARIABLES < len(first) <= stored_rows(params["cache_size"] / 4):
        return space, X
    points = take_rows(sample.X, first)
    if training.scaling is None:
        matrix = store.gram(kernel, points)
    else:
        matrix = kernel.points(training.scaling.apply(points)).gram()
    rest = replace(training.sample, rows=position[kept])
    index = np.empty(len(training.target), dtype=np.intp)
    index[training.position] = rest.rows
    training = replace(training, sample=rest, scaling=None, kernel=Kernel("precomputed"))
    shared = StoredPoints(matrix, index, space.points.nonnegative, space.points.definite)
    return Space(training, shared), matrix[position[held_out]]


def _still_optimal(fit: Fit, before: dict[str, Any], params: dict[str, Any]) -> bool:
    """An optimum that no bound holds back stays the optimum as C grows."""
    only_cost = "nu" not in params and before.get("epsilon") == params.get("epsilon")
    return only_cost and not fit.expansion.at_bound.any()
