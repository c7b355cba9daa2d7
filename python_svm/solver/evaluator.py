"""Passes over the data that tell how near a point is to the optimum."""

import numpy as np

from .base import EPS, Array
from .certificate import Evaluation, assess
from .kernel.points import LARGE_CELLS
from .problem import Problem


class Evaluator:
    """Computes K beta as K settled + K (beta - settled), the first term once.

    Most support vectors settle at their bound early, so later passes cover only the rest. `rough`
    points are expected far from the margin, where float32 and a bound on its error may prove that.
    """

    def __init__(
        self, problem: Problem, settled: Array | None = None, rough: Array | None = None
    ) -> None:
        self.problem = problem
        # A linear kernel's pass is cheap, and more exact in one piece.
        whole = settled is None or problem.points.features is not None
        self.settled = np.zeros(len(problem)) if settled is None or whole else settled
        self.rough = np.zeros(len(problem.points), dtype=bool) if rough is None else rough
        self.base = self._pass(self.settled, np.abs(self.settled), ~self.rough)

    def _pass(self, weights: Array, sizes: Array, chosen: Array) -> Array:
        """The columns K weights and |K| sizes, by point; 0 but for the `chosen` points."""
        points, rows = self.problem.points, chosen.nonzero()[0]
        weights, sizes = self.problem.by_point(weights), self.problem.by_point(sizes)
        used = ((weights != 0) | (sizes != 0)).nonzero()[0]
        totals = np.zeros((len(points), 2))
        if len(used) and len(rows):
            left = points if len(rows) == len(points) else points.take(rows)
            totals[rows] = left.product_and_size(points.take(used), weights[used], sizes[used])
        return totals

    def __call__(self, beta: Array, known: tuple[Array, Problem] | None = None) -> Evaluation:
        """`known` is some variables and their problem, whose stored kernel values may serve."""
        problem = self.problem
        weights, sizes = beta - self.settled, np.abs(beta) - np.abs(self.settled)
        totals, chosen = self.base.copy(), ~self.rough
        if known is not None and problem.points.nonnegative and len(problem) == len(problem.points):
            variables, block = known[0], known[1].at(np.arange(len(known[0])))
            if np.count_nonzero(weights[variables]) == np.count_nonzero(weights):
                totals[variables] += block.product_and_size(
                    block, weights[variables], sizes[variables]
                )
                chosen[variables] = False
        totals += self._pass(weights, sizes, chosen)
        if self.rough.any():
            doubtful = self._screen(beta, totals)
            self.rough = self.rough & ~doubtful
            self.base += self._pass(self.settled, np.abs(self.settled), doubtful)
            totals[doubtful] = (self.base + self._pass(weights, sizes, doubtful))[doubtful]
        return self._assess(beta, totals)

    def _assess(self, beta: Array, totals: Array) -> Evaluation:
        problem = self.problem
        residual = problem.p - totals[problem.point, 0] - problem.pull(beta)
        offsets = problem.offsets(beta, residual)
        return assess(problem, beta, residual, offsets, EPS * totals[:, 1].max())

    def _screen(self, beta: Array, totals: Array) -> Array:
        """Fill in the rough points' totals. Returns those that could bear on the certificate, or
        all if more steps will follow."""
        problem, rows, error = self.problem, self.rough.nonzero()[0], np.zeros(len(totals))
        coefficients, largest = problem.by_point(beta), totals[:, 1].max()
        used = coefficients.nonzero()[0]
        found = problem.points.take(rows).rough_product(
            problem.points.take(used), coefficients[used]
        )
        if found is None or problem.by_point(beta != 0).max() > 1 or coefficients[rows].any():
            return self.rough
        totals[rows, 0], totals[rows, 1], error[rows] = found
        state = self._assess(beta, totals)
        if state.violation > state.accepted or not problem.sums(problem.free(beta)).all():
            return self.rough
        near = problem.by_point(np.abs(state.slack) <= 2 * error[problem.point]) > 0
        return self.rough & (near | (totals[:, 1] + error >= largest))

    def on_candidates(self, part: Problem, candidates: Array, beta: Array) -> tuple[Array, float]:
        """The exact residuals of the unsettled variables, and their noise, without a pass."""
        if self.problem.points.features is not None:
            state = self(beta)
            return state.residual[candidates], state.noise
        beta, base = beta[candidates], self.base[self.problem.point[candidates]]
        residual = part.residual(beta) - base[:, 0]
        size = base[:, 1] + np.abs(part.p - part.residual(np.abs(beta)))
        return residual, EPS * (size.max() + np.abs(part.offsets(beta, residual)).max())


def rough_points(problem: Problem, beta: Array, slack: Array, candidates: Array) -> Array | None:
    """The points that float32 is likely to prove far from the margin, if that saves any time."""
    used = problem.by_point(beta).nonzero()[0]
    if (len(problem.points) - len(used)) * len(used) < 2 * LARGE_CELLS:
        return None
    sample = problem.points.take(used[:: len(used) // 64 + 1])
    found = sample.rough_product(problem.points.take(used), problem.by_point(beta)[used])
    if found is None:
        return None
    near = (beta != 0) | (slack * problem.sides(beta) >= -2 * found[2].mean())
    near[candidates] = True
    return problem.by_point(near) == 0
