"""A starting point that never holds the whole kernel matrix: the compiled rounds, and the passes
that they leave to be spread over the cores, or that need another kernel than the compiled one."""

from dataclasses import replace

import numpy as np

from ..base import MAX_STEPS, Array
from ..budget import factor_rows
from ..compiled import rounds
from ..compiled.lanes import aligned
from ..compiled.smo import padded, workspace
from ..kernel.packed import own_passes
from ..problem import Problem
from ..progress import Progress

# The violation, in units of the margin, at which Newton steps become the faster way on.
TOLERANCE = 2e-3
# float32 serves while a bound times a kernel value is at most this many margins.
SINGLE_LIMIT = 2e3
# The most batches of variables that are set aside, and rounds that run without a report.
BATCHES = 32


def working_set_start(
    problem: Problem, cache_size: float, progress: Progress
) -> tuple[Array, Array]:
    """A point near the optimum, and its approximate residual."""
    reach = (problem.hi - problem.lo) * problem.diagonal
    if reach.max() <= SINGLE_LIMIT * (problem.target_size or reach.mean()):
        problem = replace(problem, points=problem.points.single())
    rows, *passes = own_passes(problem.points)
    search = _search(problem, rows[problem.point], factor_rows(cache_size))
    counts, residual = search.counts[0], search.state[:, 0]
    gram = np.empty((0, 0), problem.points.dtype)
    while True:
        if not counts["rounds"] or counts["next"] == rounds.CHOOSE:
            tolerance = TOLERANCE * float(problem.unit(search.beta, residual))
        request = rounds.resume(search, gram, tolerance, *passes)
        for violation in search.log[: counts["shown"]]:
            progress.show("working set", violation)
        counts["shown"] = 0
        counts["stopping"] |= counts["rounds"] > MAX_STEPS + len(problem) // 16
        if request == rounds.DONE:
            return search.beta, residual.copy()
        if request == rounds.GRAM:
            gram = _with_room(gram, counts["kept"], counts["size"], len(search.members))
            problem.at(search.members[: counts["size"]]).gram(gram, counts["kept"])
        elif request == rounds.PRODUCT:
            stale, moved = slice(counts["first"], counts["active"]), slice(counts["moved"])
            steps = search.steps[moved, 0]
            search.change[stale, 0] = problem.product(
                search.outer[stale], search.moved[moved], steps
            )


def _search(problem: Problem, rows: Array, capacity: int) -> rounds.Search:
    size, dtype, beta = len(problem), problem.points.dtype, problem.first_point()
    capacity = min(capacity, 2 * size + 4)
    state, counts = np.zeros((size, 4)), np.zeros(1, rounds.Counts)
    state[:, 0], state[:, 1] = problem.residual(beta), problem.sides(beta)
    counts["next"], counts["active"] = rounds.CHOOSE, size
    return rounds.Search(
        *(problem.lo, problem.hi, problem.group, rows, beta, state),
        offsets=problem.offsets(beta, state[:, 0]),
        outer=np.arange(size),
        change=np.zeros((size, 1)),
        batch_starts=np.full(BATCHES + 1, size),
        batch_betas=np.empty((BATCHES, size)),
        members=np.empty(capacity, np.intp),
        moved=np.empty(size, np.intp),
        steps=np.empty((size, 1), dtype),
        # Without targets the margin's size changes, so it is measured after every round.
        log=np.empty(BATCHES if problem.has_targets else 1),
        scores=np.empty((size, 2)),
        work=workspace(min(capacity, size), dtype),
        counts=counts,
    )


def _with_room(gram: Array, kept: int, size: int, capacity: int) -> Array:
    if size + 64 <= len(gram):
        return gram
    # A row length of 16 (mod 32) keeps columns off the same cache lines.
    side = padded(min(2 * size + 512, capacity)) + 80
    grown = aligned(side * side, gram.dtype, np.empty).reshape(side, side)
    grown[:kept, :kept] = gram[:kept, :kept]
    return grown
