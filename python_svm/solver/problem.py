"""The one problem that every model becomes.

    minimise 1/2 b'Kb - p'b   subject to   lo <= b <= hi,   sum of b over group g = totals[g]

With residual r = p - Kb and one offset per group, slack = r - offset. At the optimum a variable
with positive slack is at `hi`, one with negative slack at `lo`.

A stack of problems of one size has a first axis for them, in every array. The methods that a
certificate needs take such stacks too.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .base import ROUNDING, Array, Stacked, first_nonzero, scatter
from .kernel.points import Points


def sums_scale(diagonal: Array) -> Stacked:
    """A typical kernel value, to weigh the sum constraints by."""
    ordered = np.sort(diagonal)
    return first_nonzero(ordered[..., diagonal.shape[-1] // 2], ordered[..., -1], 1.0)


@dataclass(frozen=True)
class Problem:
    points: Points
    # Each variable's row of `points`. Regression has two variables on each.
    point: Array
    p: Array
    lo: Array
    hi: Array
    # The canonical optimum has the least sum of b^2 / weight.
    weight: Array
    group: Array
    totals: Array
    # Whether f is measured in margins, as nu-SVC's is.
    in_margins: bool = False
    # A flat problem adds ridge / weight to K's diagonal.
    ridge: float = 0.0

    def __len__(self) -> int:
        return self.p.shape[-1]

    @property
    def groups(self) -> int:
        return self.totals.shape[-1]

    @cached_property
    def has_targets(self) -> bool:
        return bool(self.p.any())

    @cached_property
    def diagonal(self) -> Array:
        return self.points.diagonal()[self.point]

    @cached_property
    def least_scale(self) -> Stacked:
        """What rounding is judged against when beta is all but 0: a step across the margin."""
        step = self.target_size / first_nonzero(self.diagonal.max(-1), 1.0)
        return np.minimum(step, (self.hi - self.lo).max(-1))

    @cached_property
    def target_size(self) -> Stacked:
        return np.abs(self.p).sum(-1) / len(self)

    def sum_rounding(self, beta: Array) -> Stacked:
        """How far rounding alone may leave a sum from its total."""
        return ROUNDING * np.maximum(np.abs(beta).sum(-1), self.least_scale)

    def infeasibility(self, beta: Array) -> Stacked:
        """The most by which beta breaks a bound or a sum."""
        unbalanced = np.abs(self.sums(beta) - self.totals)
        return np.concatenate([beta - self.hi, self.lo - beta, unbalanced], -1).max(-1)

    def _over_groups(self, ufunc: np.ufunc, values: Array, empty: float) -> Array:
        if self.groups == 1:
            return ufunc.reduce(values, -1, keepdims=True, initial=empty)
        own = np.where(self.group[..., None, :] == [[0], [1]], values[..., None, :], empty)
        return ufunc.reduce(own, -1, initial=empty)

    def sums(self, beta: Array) -> Array:
        return self._over_groups(np.add, beta, 0)

    def by_group(self, values: Array) -> Array:
        """From a value for each group, that of each variable."""
        return (
            values if self.groups == 1 else np.where(self.group, values[..., 1:], values[..., :1])
        )

    def by_point(self, values: Array) -> Array:
        return np.bincount(self.point.ravel(), values.ravel(), len(self.points))

    def split(self, coefficients: Array) -> Array:
        """Each point's coefficient, on that one of its variables whose sign it has."""
        own = coefficients[self.point]
        return own if len(own) == len(coefficients) else own * ((own > 0) == (self.hi > 0))

    def with_one_sum(self) -> "Problem":
        """nu-SVR with its tube closed, where the sum of |beta| no longer binds."""
        return replace(self, group=0 * self.group, totals=np.zeros(1))

    def one_per_point(self, variables: Array, beta: Array) -> Array:
        """Of two such variables on one point, whose sum alone counts, keep a free one."""
        count, kept = len(self.points), variables.copy()
        if len(self) > count:
            both, later = kept[:count] & kept[count:], self.free(beta)[count:]
            kept[:count][both & later] = kept[count:][both & ~later] = False
        return kept

    def margin(self, offsets: Array) -> Stacked:
        """What is 1 in the model's f: half the gap between the offsets, for nu-SVC."""
        return (offsets[..., 0] - offsets[..., 1]) / 2 if self.in_margins else np.float64(1)

    def indicators(self) -> Array:
        """The sum constraints as a matrix: variables by groups."""
        return (self.group[:, None] == np.arange(len(self.totals))).astype(float)

    def at(self, variables: Array) -> Points:
        return self.points.take(self.point[variables])

    def restrict(self, variables: Array, beta: Array) -> "Problem":
        """The problem in some variables, the rest held at `beta`. Residuals carry over."""
        group = self.group[variables]
        inside = np.bincount(group, beta[variables], len(self.totals))
        names = ("point", "p", "lo", "hi", "weight")
        own = {name: getattr(self, name)[variables] for name in names}
        totals = self.totals - self.sums(beta) + inside
        return Problem(self.points, group=group, totals=totals, ridge=self.ridge, **own)

    def select(self, which: Array | int) -> "Problem":
        """Some of a stack's problems, or the one of this number."""
        names = ("p", "lo", "hi", "weight", "group", "totals")
        count = len(self.points) // len(self.p)
        rows = np.arange(len(self.points)).reshape(-1, count)[which].ravel()
        point = self.point[0] if isinstance(which, int) else self.point[: len(rows) // count]
        own = {name: getattr(self, name)[which] for name in names}
        return replace(self, points=self.points.take(rows), point=point, **own)

    def scaled(self, factor: float) -> "Problem":
        """The problem at `factor` times the cost."""
        return replace(self, lo=self.lo * factor, hi=self.hi * factor, totals=self.totals * factor)

    def product(self, rows: Array, columns: Array, weights: Array) -> Array:
        """K[rows, columns] @ weights, by variable."""
        if len(self) <= len(self.points):
            return self.at(rows).product(self.at(columns), weights)
        sums = np.bincount(self.point[rows], minlength=len(self.points)).astype(float)
        distinct = sums.nonzero()[0]
        sums[distinct] = self.points.take(distinct).product(self.at(columns), weights)
        return sums[self.point[rows]]

    def pull(self, beta: Array) -> Array:
        """What the ridge takes off each residual."""
        return self.ridge * beta / self.weight

    def curved(self, variables: Array, step: Array) -> Array:
        """The Hessian of some variables, times a step in them."""
        return self.product(variables, variables, step) + self.ridge * step / self.weight[variables]

    def times(self, beta: Array) -> Array:
        """The Hessian times beta, skipping the zeros."""
        coefficients = self.by_point(beta)
        used = coefficients.nonzero()[0]
        if not len(used):
            return self.pull(beta)
        sums = self.points.product(self.points.take(used), coefficients[used])
        return sums[self.point] + self.pull(beta)

    def residual(self, beta: Array) -> Array:
        return self.p - self.times(beta)

    def free(self, beta: Array) -> Array:
        return (beta > self.lo) & (beta < self.hi)

    def sides(self, beta: Array) -> Array:
        """The way in which each variable can leave its bound: 1 or -1, or 0 if it is free."""
        return (beta < self.hi).astype(float) - (beta > self.lo)

    def intervals(self, beta: Array, residual: Array) -> tuple[Array, Array]:
        """The offsets that suit each group. Optimal when the first is not above the second."""
        return (
            self._over_groups(np.maximum, np.where(beta < self.hi, residual, -np.inf), -np.inf),
            self._over_groups(np.minimum, np.where(beta > self.lo, residual, np.inf), np.inf),
        )

    def middles(self, beta: Array, residual: Array) -> Array:
        """The middle of each group's interval, or its finite end."""
        low, high = self.intervals(beta, residual)
        low = np.where(low > -np.inf, low, np.where(high < np.inf, high, 0))
        return low + (np.where(high < np.inf, high, low) - low) / 2

    def offsets(self, beta: Array, residual: Array) -> Array:
        """Each group's multiplier: its free residuals' mean, else the middle of its interval."""
        free = self.free(beta)
        counts = self.sums(free)
        # The mean of the differences from a first guess loses no digits.
        guess = (
            self.sums(residual * free) / counts if counts.all() else self.middles(beta, residual)
        )
        return guess + self.sums((residual - self.by_group(guess)) * free) / np.maximum(counts, 1)

    def slack(self, beta: Array, residual: Array) -> Array:
        return residual - self.by_group(self.offsets(beta, residual))

    def violation(self, beta: Array, slack: Array) -> Array:
        """How far each variable is from its optimality condition."""
        return np.maximum(slack * (beta < self.hi), -slack * (beta > self.lo))

    def worst_pair(self, beta: Array, slack: Array, worst: np.intp) -> Array:
        """A violator, and the partner in its group that gains most by giving way."""
        rising = slack[worst] > 0
        able = (beta > self.lo if rising else beta < self.hi) & (self.group == self.group[worst])
        return np.array([worst, np.where(able, slack if rising else -slack, np.inf).argmin()])

    def balance(self, beta: Array, residual: Array) -> Array:
        """Clip to the box and restore the sums, through free variables where they have room."""
        beta = np.minimum(np.maximum(beta, self.lo), self.hi)
        for g, missing in enumerate(self.totals - self.sums(beta)):
            if missing == 0:
                continue
            inside = self.group == g
            depth = np.minimum(beta - self.lo, self.hi - beta) * inside
            deepest = depth.argmax()
            if depth[deepest] > abs(missing):
                beta[deepest] += missing
            elif abs(missing) > self.sum_rounding(beta):
                order = np.lexsort((-np.sign(missing) * residual, depth == 0))
                self._fill(beta, order[inside[order]], missing)
        return beta

    def _fill(self, beta: Array, order: Array, missing: float) -> None:
        bound = (self.hi if missing > 0 else self.lo)[order]
        reach = np.cumsum(np.abs(bound - beta[order]))
        full = int(np.searchsorted(reach, abs(missing), side="right"))
        beta[order[:full]] = bound[:full]
        if full < len(order):
            beta[order[full]] += missing - np.sign(missing) * (reach[full - 1] if full else 0.0)

    def moved(self, beta: Array, change: Array) -> Array:
        """beta + change, exactly on a bound where the change reaches it."""
        inside = np.where(change <= self.lo - beta, self.lo, beta + change)
        return np.where(change >= self.hi - beta, self.hi, inside)

    def first_point(self) -> Array:
        """A feasible point with few non-zero variables, spread over the data."""
        zero, order = np.zeros(len(self)), scatter(len(self.points))[self.point]
        # Both variables on a point come in together, and cancel.
        return (
            self.balance(zero, np.where(self.hi > 0, order, -order)) if self.totals.any() else zero
        )

    def round_to_bounds(self, beta: Array) -> Array:
        """Turn an interior point near the optimum into a feasible one with exact bounds."""
        residual = self.residual(beta)
        # Variables weigh in by their depth in the box, so the free ones set the offsets.
        depth = np.maximum(np.minimum(beta - self.lo, self.hi - beta), 0) ** 2 + 1e-300
        offsets = self.sums(depth * residual) / self.sums(depth)
        slack = (residual - offsets[self.group]) / self.unit(beta, residual)
        # On the central path, distance to a bound times slack is tiny: the smaller factor is 0.
        reach = slack * np.minimum(self.hi - self.lo, np.abs(beta).max())
        beta = np.where(self.hi - beta < reach, self.hi, beta)
        return self.balance(np.where(self.lo - beta > reach, self.lo, beta), residual)

    def unit(self, beta: Array, residual: Array) -> Stacked:
        """The size of a residual that matters: of the targets, or else of the margin."""
        if self.has_targets:
            return self.target_size
        one_step = ((self.hi - self.lo) * self.diagonal).mean(-1)
        margin = -(beta * residual).sum(-1) / first_nonzero(np.abs(beta).sum(-1), 1.0)
        return first_nonzero(np.maximum(np.minimum(one_step, margin), 1e-6 * one_step), 1.0)
