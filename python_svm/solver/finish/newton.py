"""Newton steps on a face of the box, from one Cholesky factor."""

import numpy as np
from scipy.linalg import norm

from ..base import Array, probe
from ..cholesky import RIDGES, feature_cholesky, ridged_cholesky, solve_factored, try_cholesky
from ..problem import Problem, sums_scale

# Blocking a variable subtracts nearly equal numbers when the block is singular. Once they
# cancel to this share, too few digits remain and the face is factorised afresh.
CANCELLATION = 1e-7
# A block whose least eigenvalue is this many ridges is regular without the ridge.
REGULAR_RIDGES = 200.0
# Factorising afresh costs about as much as blocking one variable in this many.
REUSE_RATIO = 20
# Up to this many variables that may be blocked are solved for in one pass over the factor.
BATCH = 32


class NewtonSteps:
    """Steps with the Hessian K + ridge. Where K is singular the step is very long, so it runs
    along the flat direction to the first bound, as an exact active-set method would."""

    factor: Array
    # The array whose corner the factor is.
    room: Array
    # H^-1 times the normals met so far: a variable's by its place, group g's by ~g.
    inverse: dict[int, Array]
    ridge: float
    sums_scale: float

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.variables = np.empty(0, dtype=np.intp)

    def overshoots(self, moving: Array, beta: Array, slack: Array) -> bool:
        """Whether the whole step would carry a quarter of many variables out of the box. Each of
        those costs a solve, and on so flat a face the step gains next to nothing."""
        if np.count_nonzero(moving) <= 2 * BATCH or self.problem.points.features is not None:
            return False
        self._cover(moving)
        own = self.variables
        if self.factor.diagonal().min() ** 2 > CANCELLATION**0.5 * self.sums_scale:
            return False
        end = beta[own] + _Path(self, slack[own] * moving[own]).direction
        outside = (end < self.problem.lo[own]) | (end > self.problem.hi[own])
        return int(outside.sum()) > max(2 * BATCH, len(own) // 4)

    def step(self, moving: Array, beta: Array, slack: Array) -> Array:
        """The change that minimises over `moving`, each variable stopping at a bound it meets."""
        problem, moving, slack = self.problem, moving.copy(), slack.copy()
        change, lower, upper = np.zeros(len(beta)), problem.lo - beta, problem.hi - beta
        while moving.any():
            self._cover(moving)
            held = ~moving[self.variables]
            variables, start = self.variables, change[self.variables]
            path = _Path(self, slack[variables] * ~held)
            if path.hold(np.flatnonzero(held)):
                end, complete = path.follow(start, lower[variables], upper[variables])
                change[variables], moving[variables] = end, path.live
                if complete:
                    break
                slack[variables] -= problem.curved(variables, end - start)
            self.variables = variables[:0]
        return change

    def _cover(self, moving: Array) -> None:
        """Keep the factor while it has few variables besides the moving ones, and extend it."""
        count, kept = np.count_nonzero(moving), np.count_nonzero(moving[self.variables])
        serves = kept and len(self.variables) - kept <= count // REUSE_RATIO
        if not (serves and (kept == count or self._extend(moving))):
            self._factorise(np.flatnonzero(moving))

    def _extend(self, moving: Array) -> bool:
        new = moving.copy()
        new[self.variables] = False
        variables = np.concatenate([self.variables, new.nonzero()[0]])
        return len(variables) <= len(self.room) and self._grow(variables, len(self.variables))

    def _grow(self, variables: Array, known: int) -> bool:
        self.variables, self.inverse = variables, {}
        self.factor = self._hessian(self.room, known, lower=True)
        diagonal = np.einsum("ii->i", self.factor)
        diagonal[known:] *= 1 + self.ridge
        return try_cholesky(self.factor, known)

    def _hessian(self, room: Array, known: int = 0, lower: bool = False) -> Array:
        """The variables' kernel matrix plus a multiple of A'A, where A holds the sum constraints.

        That changes no step that keeps the sums, and is singular only if the optimum can move.
        """
        problem, variables = self.problem, self.variables
        size, group = len(variables), problem.group[variables]
        matrix = problem.at(variables).gram(room, known, lower)[:size, :size]
        same = group[known:, None] == group if group.any() else 1
        matrix[known:] += self.sums_scale * same
        np.einsum("ii->i", matrix)[known:] += problem.ridge / problem.weight[variables[known:]]
        return matrix

    def _factorise(self, variables: Array) -> None:
        problem, size = self.problem, len(variables)
        self.variables, self.inverse, self.room = variables, {}, np.empty((0, 0))
        self.sums_scale, self.factor = sums_scale(problem.diagonal[variables]), self.room
        if problem.points.features is not None and not problem.ridge:
            sums = problem.indicators()[variables] * np.sqrt(self.sums_scale)
            features = problem.points.features[problem.point[variables]]
            if factored := feature_cholesky(np.column_stack([features, sums])):
                self.factor, self.ridge = factored
                return
        side = min(size + size // REUSE_RATIO + BATCH, len(problem))
        self.room, self.ridge = np.zeros((side, side)), RIDGES[0]
        if not self._grow(variables, 0):
            self.factor, self.ridge = ridged_cholesky(self._hessian(self.room))
            self.room = np.empty((0, 0))

    def curvature(self, moving: Array) -> float:
        """About the least eigenvalue of the weighted Hessian on the moves that keep the sums, by
        inverse iteration; 0 if the factor cannot tell it from 0."""
        problem = self.problem
        if not moving.any():
            return np.inf
        self._cover(moving)
        variables, held = self.variables, ~moving[self.variables]
        path = _Path(self, np.zeros(len(variables)))
        if not path.hold(np.flatnonzero(held)):
            return 0.0
        scale, vector = path.live / np.sqrt(problem.weight[variables]), probe(len(variables))
        for _ in range(2):
            vector = scale * path.solve(scale * vector / (norm(vector) or 1.0))
        least = 1 / norm(vector) if vector.any() else np.inf
        rounding = (
            self.ridge * ((problem.diagonal + self.sums_scale) * problem.weight)[moving].max()
        )
        return float(least) if least > REGULAR_RIDGES * rounding else 0.0


class _Path:
    """The Newton direction P slack, where P = H^-1 - V'V is the inverse of H on the directions
    still allowed. Each constraint adds a row to V: the Schur complement, one pivot at a time."""

    def __init__(self, steps: NewtonSteps, slack: Array) -> None:
        self.factor, self.inverse = steps.factor, steps.inverse
        self.group = group = steps.problem.group[steps.variables]
        self.direction = solve_factored(self.factor, slack) if slack.any() else slack
        self.rows, self.count = np.empty((16, len(slack))), 0
        self.live = np.ones(len(slack), dtype=bool)
        self.remaining = np.bincount(group)
        for g in np.flatnonzero(self.remaining).tolist():
            normal = (group == g).astype(float)
            if ~g not in self.inverse:
                self.inverse[~g] = solve_factored(self.factor, normal)
            self._constrain(normal.nonzero()[0], self.inverse[~g])
            self._pin_last(g)

    def solve(self, vector: Array) -> Array:
        rows = self.rows[: self.count]
        return solve_factored(self.factor, vector) - (rows @ vector) @ rows

    def _constrain(self, summed: Array | slice, whole: Array) -> bool:
        """Keep the sum of these variables. `whole` is H^-1 times their indicator."""
        rows = self.rows[: self.count]
        column = whole - rows[:, summed].sum(axis=1) @ rows
        pivot = column[summed].sum()
        if not pivot > CANCELLATION * whole[summed].sum():
            return False
        self.direction -= column * (self.direction[summed].sum() / pivot)
        if self.count == len(self.rows):
            self.rows = np.concatenate([self.rows, np.empty_like(self.rows)])
        self.rows[self.count] = column / np.sqrt(pivot)
        self.count += 1
        return True

    def _pin_last(self, g: int) -> None:
        # A group's last variable is held by its sum.
        if self.remaining[g] == 1:
            self.live &= self.group != g
        self.direction *= self.live

    def hold(self, variables: Array) -> bool:
        return all(self._block(variables[k:]) for k in range(len(variables)))

    def _block(self, queue: Array) -> bool:
        """Hold the first variable still; the others may follow. False if too few digits remain."""
        j = int(queue[0])
        if not self.live[j]:
            return True
        if j not in self.inverse:
            batch = [k for k in queue[:BATCH].tolist() if k not in self.inverse]
            units = np.zeros((len(batch), len(self.live)))
            units[range(len(batch)), batch] = 1.0
            self.inverse.update(zip(batch, solve_factored(self.factor, units), strict=True))
        accurate = self._constrain(slice(j, j + 1), self.inverse[j])
        self.live[j] = False
        self.remaining[self.group[j]] -= 1
        self._pin_last(self.group[j])
        return accurate

    def follow(self, beta: Array, lo: Array, hi: Array) -> tuple[Array, bool]:
        longest = 0.0
        while True:
            speed = np.abs(self.direction)
            if 0 < speed.max() < CANCELLATION * longest:
                return beta, False
            longest = max(longest, speed.max())
            bound = np.where(self.direction > 0, hi, lo)
            room = np.abs(bound - beta)
            blocked = np.flatnonzero(speed > room)
            if not len(blocked):
                return beta + self.direction, True
            shares = room[blocked] / speed[blocked]
            queue = blocked[shares.argsort(kind="stable")]
            j, share = queue[0], shares.min()
            beta = beta + share * self.direction
            beta[j] = bound[j]
            self.direction *= 1 - share
            if not self._block(queue):
                return beta, False
