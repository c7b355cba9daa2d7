"""A model's machines: the rows of each, and its solution."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ..solver.base import Array, ConvergenceError, Settings
from ..solver.finish.optimum import Optimum
from ..solver.kernel.points import LARGE_CELLS, Points
from ..solver.problem import Problem
from ..solver.progress import Progress
from ..solver.small import by_smo, on_face, small_grams, smo_is_loaded
from ..solver.solve import AUTO_QP_VARIABLES, is_small, solve
from ..solver.threads import check_interrupt
from .formulations import Machine, ModelType, read_machine
from .training import Training

# Over this many small problems, loading Numba once costs less than cvxopt's time on each.
AUTO_QP_MACHINES = 60
# SMO's tolerances for a small problem. The first nearly always shows which variables are free.
TOLERANCES = (1e-5, 1e-10)
_cvxopt_solves = count()
# Which problems of a stack, their optimum, and the steps that each took.
_Found = tuple[Array | int, Optimum, int]


class Part(NamedTuple):
    """Machines of one size, a line for each: its place among all, its rows, their targets, and the
    row of LIBSVM's layout that each of those writes to."""

    number: Array
    rows: Array
    y: Array
    slot: Array

    def select(self, which: Array | int) -> "Part":
        return Part(*(values[which] for values in self))


class Solved(NamedTuple):
    part: Part
    machine: Machine
    steps: int


def machine_parts(params: dict[str, Any], training: Training) -> list[Part]:
    """Only small machines share a part."""
    kind, target = training.sample.kind, training.target
    if kind.target != "classes":
        rows = np.arange(len(target))[None]
        return [Part(rows[:, 0], rows, target[None], 0 * rows)]
    if kind.check_classes:
        kind.check_classes(params, np.bincount(target, training.cost))
    counts, by_class = np.bincount(target), np.argsort(target, kind="stable")
    starts, classes = counts.cumsum() - counts, np.arange(len(counts))
    firsts, seconds = (classes[:, None] < classes).nonzero()
    sizes, parts = counts[firsts] + counts[seconds], []
    for size in sorted(set(sizes.tolist()), reverse=True):
        numbers, place = (sizes == size).nonzero()[0], np.arange(size)
        step = 2 * LARGE_CELLS // size**2 if size <= AUTO_QP_VARIABLES else 1
        for number in (numbers[k : k + step] for k in range(0, len(numbers), step)):
            first, second = firsts[number, None], seconds[number, None]
            skipped = (starts[second] - starts[first] - counts[first]) * (place >= counts[first])
            rows = np.sort(by_class[starts[first] + place + skipped])
            later = target[rows] == second
            parts.append(Part(number, rows, 2.0 * later - 1, np.where(later, first, second - 1)))
    return parts


class _Steps(Progress):
    """Counts one machine's solver steps, for `n_iter_`, `max_iter` and `verbose`."""

    def __init__(self, line: Progress, limit: int, verbose: bool) -> None:
        self.line, self.limit, self.verbose = line, limit, verbose
        self.shown: list[tuple[str, float]] = []

    def show(self, stage: str, violation: float) -> None:
        check_interrupt()
        self.shown.append((stage, violation))
        if 0 < self.limit < len(self.shown):
            raise ConvergenceError(
                f"The optimum was not reached in `max_iter` = {self.limit} steps, and a fit never "
                "stops short of it. Raise `max_iter`, or pass -1."
            )
        if self.verbose:
            print(
                f"Step {len(self.shown)}: {stage}, KKT violation {violation:.1e}", file=sys.stderr
            )
        else:
            self.line.show(stage, violation)


@dataclass(frozen=True)
class Fitter:
    """What all of a model's machines share."""

    kind: ModelType
    params: dict[str, Any]
    points: Points
    cost: Array
    settings: Settings
    # Whether the kernel matrix is known to be positive semidefinite as a whole.
    is_convex: bool

    def __call__(self, part: Part) -> list[Solved]:
        # The coefficients sum to 0, so a shift of the targets only moves the bias.
        shift = float(np.median(part.y)) if self.kind.target == "values" else 0.0
        points = self.points.take(part.rows.ravel())
        stack = self.kind.formulate(points, part.y - shift, self.cost[part.rows], self.params)
        small = self.is_convex and is_small(stack, self.settings) and np.isfinite(stack.hi).all()
        return [
            Solved(part.select(which), read_machine(found, self.params, shift), steps)
            for which, found, steps in (self._small if small else self._each)(stack)
        ]

    def _each(self, stack: Problem) -> Iterator[_Found]:
        for m in range(len(stack.p)):
            steps = self._steps([])
            found = solve(stack.select(m), replace(self.settings, progress=steps))
            yield m, found, len(steps.shown)

    def _small(self, stack: Problem) -> Iterator[_Found]:
        """The steps that count are those behind the answer, so they too ignore the start."""
        K, left, beta = small_grams(stack), np.arange(len(stack.p)), None
        for tolerance in TOLERANCES if self._uses_smo() else ():
            beta = by_smo(stack, K, beta, tolerance)
            regular, found = on_face(stack, K, beta)
            if regular.any():
                yield self._direct(left[regular], found)
            if regular.all():
                return
            stack, K, left, beta = (
                stack.select(~regular),
                K[~regular],
                left[~regular],
                beta[~regular],
            )
        for one in np.arange(len(left))[:, None]:
            trial = _Steps(self.settings.progress, -1, False)
            general = solve(stack.select(one.item()), replace(self.settings, progress=trial))
            regular, found = on_face(stack.select(one), K[one], general.state.beta[None])
            if regular.all():
                yield self._direct(left[one], found)
            else:
                yield left[one].item(), general, len(self._steps(trial.shown).shown)

    def _direct(self, which: Array, found: Optimum) -> _Found:
        shown = [("start", 1.0), ("linear system", found.state.violation.max())]
        return which, found, len(self._steps(shown).shown)

    def _steps(self, shown: list[tuple[str, float]]) -> _Steps:
        steps = _Steps(self.settings.progress, self.params["max_iter"], self.params["verbose"])
        for stage, violation in shown:
            steps.show(stage, violation)
        return steps

    def _uses_smo(self) -> bool:
        if self.settings.solver != "auto":
            return self.settings.solver == "working_set"
        return smo_is_loaded() or next(_cvxopt_solves) >= AUTO_QP_MACHINES
