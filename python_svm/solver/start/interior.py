"""Mehrotra's interior-point method for K = Z Z', at n d^2 a step (Ferris and Munson 2002).

It starts the linear kernel, and solves a flat problem with its ridge.
"""

import numpy as np

from ..base import EPS, MAX_STEPS, Array
from ..cholesky import ridged_cholesky, solve_factored
from ..kernel.points import TILE_BYTES
from ..problem import Problem
from ..progress import Progress
from ..threads import for_each

# Mean of distance to a bound times its multiplier, in units of both, at which to stop. With a
# ridge, the multiplier's unit is the ridge's pull, and the root of this is the error in beta.
START_TOLERANCE = 1e-11
RIDGE_TOLERANCE = 1e-22
# Share of the way to the nearest bound that a step may go.
STEP_BACK = 0.995
# Past this share of the identity in it, the normal matrix's rounding calls for QR instead.
NORMAL_ROUNDING = 1e-2


def interior_start(problem: Problem, Z: Array, progress: Progress) -> Array:
    """A point near the optimum. Z has a row for each of the problem's points."""
    path = _CentralPath(problem, Z)
    path.follow(progress)
    return problem.round_to_bounds(path.beta())


def interior_optimum(problem: Problem, Z: Array, progress: Progress) -> Array:
    """The optimum of a problem with a ridge, with its bounds exact."""
    path = _CentralPath(problem, Z)
    path.follow(progress)
    # A variable is at a bound when its multiplier outweighs the ridge's pull over that distance.
    lower, upper = path.multiplier > path.ridge * path.distance
    beta = np.where(lower, problem.lo, np.where(upper, problem.hi, path.beta()))
    # The free variables take back what that moved. Those at a bound keep a trace of freedom, for
    # a sum that has no other.
    free = ~(lower | upper)
    newton = _Newton(path, np.where(free, 1, RIDGE_TOLERANCE**2) / path.ridge, beta)
    return problem.balance(beta + free * newton.solve(0.0)[1], problem.p)


class _CentralPath:
    """Row 0 of `distance` and `multiplier` belongs to the lower bounds, row 1 to the upper ones.

    `primal` is w and the offsets. w is a variable of its own, which each step reconciles with beta.
    """

    def __init__(self, problem: Problem, Z: Array) -> None:
        self.problem, self.Z, self.ridge = problem, Z, problem.ridge / problem.weight
        self.width = problem.hi - problem.lo
        self.unit = float(np.abs(problem.p).mean() or (self.width * problem.diagonal).mean() or 1.0)
        self.distance = np.stack([self.width, self.width]) / 2
        self.multiplier = np.full_like(self.distance, self.unit)
        self.primal = np.zeros(Z.shape[1] + len(problem.totals))

    def beta(self) -> Array:
        below, above = self.distance
        return np.where(below < above, self.problem.lo + below, self.problem.hi - above)

    def spread(self, primal: Array) -> Array:
        """Each variable's z . w + offset."""
        w, offsets = primal[: self.Z.shape[1]], primal[self.Z.shape[1] :]
        return (self.Z @ w)[self.problem.point] + offsets[self.problem.group]

    def collect(self, values: Array) -> Array:
        """The transpose of `spread`."""
        return np.concatenate([self.problem.by_point(values) @ self.Z, self.problem.sums(values)])

    def follow(self, progress: Progress) -> None:
        distance, multiplier, ridged = self.distance, self.multiplier, self.problem.ridge > 0
        for _ in range(MAX_STEPS):
            beta, mean = self.beta(), float(np.vdot(distance, multiplier)) / distance.size
            size = min(self.width.mean(), max(np.abs(beta).max(), self.problem.least_scale))
            error = mean / (size * (size * self.ridge.min() if ridged else self.unit) or 1.0)
            progress.show("interior point", mean / (size or 1.0))
            if error < (RIDGE_TOLERANCE if ridged else START_TOLERANCE):
                break
            ratio = multiplier / distance
            newton = _Newton(self, 1 / (ratio[0] + ratio[1] + self.ridge), beta)
            _, move, change, reach = self._direction(newton, ratio, np.zeros((2, 1)))
            length = min(1.0, reach)
            predicted = np.vdot(distance + length * move, multiplier + length * change)
            centre = (predicted / distance.size) ** 3 / mean**2
            target = (centre - length * move * change) / distance
            shift, move, change, reach = self._direction(newton, ratio, target)
            length = min(1.0, STEP_BACK * reach)
            distance += length * move
            multiplier += length * change
            self.primal += length * shift

    def _direction(
        self, newton: "_Newton", ratio: Array, target: Array
    ) -> tuple[Array, Array, Array, float]:
        """The changes of `primal`, `distance` and `multiplier`, and how far they stay positive."""
        shift, step = newton.solve(target[0] - target[1])
        move = np.stack([step, -step])
        change = target - self.multiplier - ratio * move
        fastest = min((move / self.distance).min(), (change / self.multiplier).min(), -1e-300)
        return shift, move, change, -1 / fastest


class _Newton:
    """Solves step = freedom (slack + push - spread(shift)), such that w and the sums come right."""

    def __init__(self, path: _CentralPath, freedom: Array, beta: Array) -> None:
        problem, Z = path.problem, path.Z
        self.path, self.freedom, width = path, freedom, Z.shape[1]
        self.is_w = np.arange(len(path.primal)) < width
        self.slack = problem.p - path.spread(path.primal) - path.ridge * beta
        self.missing = np.r_[path.primal[:width], problem.totals] - path.collect(beta)
        height = max(TILE_BYTES // Z[0].nbytes, 8 * width) if width else len(Z)
        root, starts = np.sqrt(problem.by_point(freedom)), range(0, len(Z), height)
        parts = np.empty((len(starts), width, width))

        def band(start: int) -> None:
            scaled = Z[start : start + height] * root[start : start + height, None]
            parts[start // height] = scaled.T @ scaled

        for_each(band, starts)
        normal = np.empty((len(self.is_w),) * 2)
        normal[:width, :width] = parts.sum(axis=0) + np.eye(width)
        for g in range(len(problem.totals)):
            normal[width + g] = normal[:, width + g] = path.collect(freedom * (problem.group == g))
        self.factor = _normal_factor(normal, path, freedom)

    def solve(self, push: Array | float) -> tuple[Array, Array]:
        shift, step = 0 * self.missing, self.freedom * (self.slack + push)
        # A ridge's freedom is so large that the solve needs iterative refinement.
        for _ in range(3 if self.path.problem.ridge else 1):
            left = self.path.collect(step) - shift * self.is_w - self.missing
            correction = solve_factored(self.factor, left)
            shift, step = shift + correction, step - self.freedom * self.path.spread(correction)
        return shift, step


def _normal_factor(normal: Array, path: _CentralPath, freedom: Array) -> Array:
    problem, width = path.problem, path.Z.shape[1]
    if not problem.ridge or EPS * normal.diagonal()[:width].sum() < NORMAL_ROUNDING:
        return ridged_cholesky(normal)[0]
    rows = np.column_stack([path.Z[problem.point], problem.indicators()])
    stacked = np.vstack([rows * np.sqrt(freedom[:, None]), np.eye(width, len(normal))])
    return np.linalg.qr(stacked, mode="r").T.copy()
