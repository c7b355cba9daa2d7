"""The proof of optimality, computed in float64 from the data and the final coefficients."""

from dataclasses import dataclass

import numpy as np

from .base import EPS, ERROR_NOISE, Array, ConvergenceError, first_nonzero
from .kernel.points import LARGE_CELLS
from .problem import Problem, sums_scale

# The promise: the KKT violation is at most the larger of these two. The box and the sums hold to
# the same multiple of their own rounding.
PROMISED_VIOLATION = 1e-9
PROMISED_FLOORS = 100.0
# Rounding above this share of the margin leaves no answer worth the name.
HOPELESS_ROUNDING = 1e-4
# Slack within this many units of rounding noise is zero.
ZERO_NOISE = 64.0


@dataclass(frozen=True)
class Evaluation:
    """A point, with what one pass over the data says about it."""

    beta: Array
    residual: Array
    offsets: Array
    slack: Array
    violation: float
    floor: float
    # The rounding error to expect in a slack.
    noise: float

    @property
    def accepted(self) -> float:
        """The violation at which a solver stops: well within what counts as zero."""
        return ZERO_NOISE * self.noise / 2


def assess(
    problem: Problem, beta: Array, residual: Array, offsets: Array, floor: float
) -> Evaluation:
    slack = residual - problem.by_group(offsets)
    violation = problem.violation(beta, slack).max(-1) + 0.0
    noise = floor + EPS * np.abs(offsets).max(-1)
    if not (problem.has_targets or problem.in_margins):
        # A one-class model can put all its weight on a row of zeros, and leave no floor to go by.
        typical = EPS * np.abs(beta).max(-1) * sums_scale(problem.diagonal)
        noise = np.maximum(noise, np.minimum(typical, PROMISED_VIOLATION / ZERO_NOISE**2))
    return Evaluation(beta, residual, offsets, slack, violation, floor, noise)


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


@dataclass(frozen=True)
class Certificate:
    """In the units of the model's f and coefficients."""

    kkt_violation: float
    constraint_violation: float
    duality_gap: float
    dual_objective: float
    rounding_floor: float
    alpha_error: float
    decision_error: float
    ridge: float
    alpha_unique: bool | None
    bias_unique: bool


def certify(
    problem: Problem,
    state: Evaluation,
    curvature: float | None = None,
    ridge: float = 0.0,
    alpha_unique: bool | None = None,
) -> Certificate:
    """`curvature` is the least on the margin, `ridge` included. Only the error bounds need it."""
    beta, slack, unit = state.beta, state.slack, problem.margin(state.offsets)
    # Primal minus dual, term by term. An infinite bound has no penalty term in the primal.
    bound = np.where(slack > 0, problem.hi, problem.lo)
    gap = ((np.where(np.isfinite(bound), bound, 0) - beta) * slack).sum(-1)
    low, high = problem.intervals(beta, state.residual)
    objective = -(beta * (problem.p + state.residual)).sum(-1) / 2
    # An objective that is all rounding (w = 0 in a one-class model) is reported as 0.
    if not problem.has_targets:
        objective = np.where(np.abs(objective) <= state.floor * np.abs(beta).sum(-1), 0, objective)
    alpha_error, decision_error = _errors(problem, state, curvature, ridge)
    return Certificate(
        kkt_violation=state.violation / unit,
        constraint_violation=problem.infeasibility(beta) / unit,
        duality_gap=np.abs(gap) / unit**2,
        dual_objective=objective / unit**2,
        rounding_floor=state.floor / unit,
        alpha_error=alpha_error / unit,
        decision_error=decision_error / unit,
        ridge=ridge,
        alpha_unique=alpha_unique,
        bias_unique=(high - low).max(-1) <= ZERO_NOISE * state.noise,
    )


def _errors(
    problem: Problem, state: Evaluation, curvature: float | None, ridge: float
) -> tuple[float, float]:
    """How far rounding can move a variable, and f.

    Noise e in the residuals moves beta by e / curvature, but w only by e / sqrt(curvature).
    """
    free, largest = problem.free(state.beta), np.abs(state.beta).max(-1)
    noise, kernel = ERROR_NOISE * state.noise, problem.diagonal.max(-1)
    least = first_nonzero(0.0 if curvature is None else curvature, kernel, np.inf)
    compliance = (problem.weight * free).max(-1) / least
    # The margin divides all of a nu-SVC, so its own error moves everything in proportion.
    stretch = noise / problem.margin(state.offsets) if problem.in_margins else 0.0
    # A ridge also gives way to a slack so small that an exact answer would take it for 0.
    push = ZERO_NOISE * state.noise if ridge else noise
    reach = np.abs(np.concatenate([state.slack, state.offsets], -1)).max(-1)
    return push * compliance + stretch * largest, noise * np.sqrt(
        kernel * compliance
    ) + stretch * reach


def promise(floor: float, unit: float = 1.0) -> float:
    """The largest KKT violation that a fit may have."""
    limit = np.maximum(PROMISED_VIOLATION * unit, PROMISED_FLOORS * floor)
    return limit if limit.ndim else float(limit)


def check_holds(problem: Problem, state: Evaluation) -> None:
    """Refuse an answer that is lost in rounding."""
    if problem.in_margins and not state.floor < HOPELESS_ROUNDING * problem.margin(state.offsets):
        raise ValueError(
            "The margin vanishes: the classes overlap by more than `nu` allows. Use a larger `nu`."
        )
    unit = max(1.0, np.abs(problem.p).max())
    if problem.has_targets and not state.floor <= HOPELESS_ROUNDING * unit:
        raise ConvergenceError(
            f"float64 cannot hold the answer: rounding alone moves decision values by "
            f"{state.floor:.1e}. Use `standardize`, or a smaller `C`."
        )


def check_feasible(problem: Problem, beta: Array) -> None:
    broken = problem.infeasibility(beta)
    if not (broken <= PROMISED_FLOORS * problem.sum_rounding(beta)).all():
        raise ConvergenceError(
            f"The solver's answer breaks its bounds or sums by {broken.max():.1e}. "
            f"Use `standardize`, or another `solver`."
        )


def check_promise(certificate: Certificate) -> None:
    violation = certificate.kkt_violation
    if not (violation <= promise(certificate.rounding_floor)).all():
        raise ConvergenceError(
            f"The solver stalled at a KKT violation of {violation.max():.1e}: the "
            f"problem is too ill-conditioned for float64. Use `standardize`, or a smaller `C`."
        )
