"""The proof of optimality, computed in float64 from the data and the final coefficients."""

from dataclasses import dataclass

import numpy as np

from .base import EPS, Array, ConvergenceError
from .problem import Problem

# The promise: the KKT violation is at most the larger of these two.
PROMISED_VIOLATION = 1e-9
PROMISED_FLOORS = 100.0
# Rounding above this share of the margin leaves no answer worth the name.
HOPELESS_ROUNDING = 1e-4
# An offset's interval no wider than this many units of rounding noise is one point.
INTERVAL_NOISE = 64.0
# Stored kernel values are worth a second path once they cover this share of the rows.
KNOWN_SHARE = 0.1


@dataclass(frozen=True)
class Evaluation:
    """A point, with what one pass over the data says about it."""

    beta: Array
    residual: Array
    offsets: Array
    slack: Array
    violation: float
    floor: float

    @property
    def noise(self) -> float:
        """The rounding error to expect in a slack."""
        return self.floor + EPS * float(np.abs(self.offsets).max())


class Evaluator:
    """Computes K beta as K settled + K (beta - settled), the first term once.

    Most support vectors settle at their bound early, so later passes cover only the rest.
    """

    def __init__(self, problem: Problem, settled: Array | None = None) -> None:
        self.problem = problem
        # A linear kernel's pass is cheap, and more exact in one piece.
        whole = settled is None or problem.points.features is not None
        self.settled = np.zeros(len(problem)) if settled is None or whole else settled
        self.base = self._pass(self.settled, np.abs(self.settled))

    def _pass(self, weights: Array, sizes: Array, rows: Array | None = None) -> Array:
        points, point = self.problem.points, self.problem.point
        weights, sizes = (np.bincount(point, values, len(points)) for values in (weights, sizes))
        used = np.flatnonzero((weights != 0) | (sizes != 0))
        totals = np.zeros((len(points), 2))
        if len(used):
            left, where = (points, slice(None)) if rows is None else (points.take(rows), rows)
            totals[where] = left.product_and_size(points.take(used), weights[used], sizes[used])
        return totals[point]

    def __call__(self, beta: Array, known: tuple[Array, Problem] | None = None) -> Evaluation:
        """`known` is some variables and their problem, whose stored kernel values may serve."""
        problem = self.problem
        weights, sizes = beta - self.settled, np.abs(beta) - np.abs(self.settled)
        inside = np.zeros(len(beta), dtype=bool)
        if known is not None and problem.points.nonnegative and len(problem) == len(problem.points):
            inside[known[0]] = True
        if known is None or inside.sum() < KNOWN_SHARE * len(beta) or weights[~inside].any():
            totals = self.base + self._pass(weights, sizes)
        else:
            totals = self.base + self._pass(weights, sizes, np.flatnonzero(~inside))
            variables, block = known[0], known[1].at(np.arange(len(known[0])))
            for column, values in enumerate((weights, sizes)):
                totals[variables, column] += block.product(block, values[variables])
        residual = problem.p - totals[:, 0]
        offsets = problem.offsets(beta, residual)
        slack = residual - offsets[problem.group]
        violation = float(problem.violation(beta, slack).max()) + 0.0
        return Evaluation(beta, residual, offsets, slack, violation, EPS * totals[:, 1].max())

    def on_candidates(self, part: Problem, candidates: Array, beta: Array) -> tuple[Array, float]:
        """The exact residuals of the unsettled variables, and their noise, without a pass."""
        if self.problem.points.features is not None:
            state = self(beta)
            return state.residual[candidates], state.noise
        beta, base = beta[candidates], self.base[candidates]
        residual = part.residual(beta) - base[:, 0]
        size = base[:, 1] + np.abs(part.p - part.residual(np.abs(beta)))
        return residual, EPS * (size.max() + np.abs(part.offsets(beta, residual)).max())


@dataclass(frozen=True)
class Certificate:
    kkt_violation: float
    duality_gap: float
    dual_objective: float
    rounding_floor: float
    alpha_unique: bool | None
    bias_unique: bool


def certify(problem: Problem, state: Evaluation, alpha_unique: bool | None) -> Certificate:
    beta, slack = state.beta, state.slack
    # Primal minus dual, term by term. An infinite bound has no penalty term in the primal.
    bound = np.where(slack > 0, problem.hi, problem.lo)
    gap = (np.where(np.isfinite(bound), bound, 0) - beta) @ slack
    intervals = [problem.interval(beta, state.residual, members) for members in problem.members]
    objective = -float(beta @ (problem.p + state.residual)) / 2
    # An objective that is all rounding (w = 0 in a one-class model) is reported as 0.
    is_zero = abs(objective) <= state.floor * np.abs(beta).sum() and not problem.has_targets
    return Certificate(
        kkt_violation=state.violation,
        duality_gap=abs(float(gap)),
        dual_objective=0.0 if is_zero else objective,
        rounding_floor=float(state.floor),
        alpha_unique=alpha_unique,
        bias_unique=all(high - low <= INTERVAL_NOISE * state.noise for low, high in intervals),
    )


def keeps_promise(violation: float, floor: float) -> bool:
    return violation <= max(PROMISED_VIOLATION, PROMISED_FLOORS * floor)


def check_precision(floor: float, unit: float) -> None:
    if not floor <= HOPELESS_ROUNDING * unit:
        raise ConvergenceError(
            f"float64 cannot hold the answer: rounding alone moves decision values by "
            f"{floor:.1e}. Use `standardize`, or a smaller `C`."
        )


def check_margin(problem: Problem, state: Evaluation) -> None:
    """With two sums and no targets (nu-SVC), the unit of f is half the gap between the offsets."""
    if len(problem.totals) == 1 or problem.has_targets:
        return
    margin = (state.offsets[0] - state.offsets[1]) / 2
    if not max(state.floor, state.violation) < HOPELESS_ROUNDING * margin:
        raise ValueError(
            "The margin vanishes: the classes overlap by more than `nu` allows. Use a larger `nu`."
        )


def check_promise(violation: float, floor: float) -> None:
    if not keeps_promise(violation, floor):
        raise ConvergenceError(
            f"The solver stalled at a KKT violation of {violation:.1e}: the "
            f"problem is too ill-conditioned for float64. Use `standardize`, or a smaller `C`."
        )
