"""The proof of optimality, computed in float64 from the data and the final coefficients."""

from dataclasses import dataclass

import numpy as np

from .base import EPS, ERROR_NOISE, Array, ConvergenceError, Stacked, first_nonzero
from .problem import Problem, sums_scale

# The promise: the KKT violation is at most the larger of these two. The box and the sums hold to
# the same multiple of their own rounding.
PROMISED_VIOLATION = 1e-9
PROMISED_FLOORS = 100.0
# Rounding above this share of the margin leaves no answer worth the name.
HOPELESS_ROUNDING = 1e-4
# Slack within this many units of rounding noise is zero.
ZERO_NOISE = 64.0
# An allowance for the rounding of k(x, x), which an alpha follows where K is nearly diagonal.
OWN_ROUNDING = 2.5e-13


@dataclass(frozen=True)
class Evaluation:
    """A point, with what one pass over the data says about it."""

    beta: Array
    residual: Array
    offsets: Array
    slack: Array
    violation: Stacked
    floor: Stacked
    # The rounding error to expect in a slack.
    noise: Stacked

    @property
    def accepted(self) -> Stacked:
        """The violation at which a solver stops: well within what counts as zero."""
        return ZERO_NOISE * self.noise / 2


def assess(
    problem: Problem, beta: Array, residual: Array, offsets: Array, floor: Stacked
) -> Evaluation:
    slack = residual - problem.by_group(offsets)
    violation = problem.violation(beta, slack).max(-1) + 0.0
    noise = floor + EPS * np.abs(offsets).max(-1)
    if not (problem.has_targets or problem.in_margins):
        # A one-class model can put all its weight on a row of zeros, and leave no floor to go by.
        typical = EPS * np.abs(beta).max(-1) * sums_scale(problem.diagonal)
        noise = np.maximum(noise, np.minimum(typical, PROMISED_VIOLATION / ZERO_NOISE**2))
    return Evaluation(beta, residual, offsets, slack, violation, floor, noise)


@dataclass(frozen=True)
class Certificate:
    """In the units of the model's f and coefficients."""

    kkt_violation: Stacked
    constraint_violation: Stacked
    duality_gap: Stacked
    dual_objective: Stacked
    rounding_floor: Stacked
    alpha_error: Stacked
    decision_error: Stacked
    ridge: float
    alpha_unique: bool | None
    bias_unique: Stacked


def certify(
    problem: Problem,
    state: Evaluation,
    curvature: Stacked | None = None,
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
    problem: Problem, state: Evaluation, curvature: Stacked | None, ridge: float
) -> tuple[Stacked, Stacked]:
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
    moved = noise * np.sqrt(kernel * compliance)
    return push * compliance + (stretch + OWN_ROUNDING) * largest, moved + stretch * reach


def promise(floor: Stacked, unit: Stacked = 1.0) -> Stacked:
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
