"""The answer where float64 fixes the function but not the alphas.

It is the one minimiser of the objective + ridge / 2 * sum of beta^2 / weight, for a ridge so small
that the promise holds on the true problem.
"""

from dataclasses import replace

import numpy as np

from ..base import ENTERING, EPS, Array, Settings, Stacked, draw, first_nonzero, scatter
from ..budget import factor_rows
from ..certificate import PROMISED_VIOLATION, Evaluation, assess, check_holds, promise
from ..evaluator import Evaluator
from ..kernel.low_rank import low_rank
from ..problem import Problem, sums_scale
from ..start.interior import interior_optimum
from .newton import NewtonSteps
from .refine import refine

# The ridge's pull on a variable at its bound is a fifth of the promise, but within these multiples
# of the rounding noise.
RIDGE_NOISE = (50.0, 1e5)
# Rows times rank squared up to which the interior-point method takes all the variables at once.
WHOLE_WORK = 2e8
# Beyond it, damped Newton steps: the damping as a share of the violation per largest variable.
DAMPING = 0.05
# A box that is far wider than the answer is approached by this factor at a time.
GROWTH = 30.0


def first_ridge(problem: Problem, kernel_scale: float | None = None) -> Stacked:
    """It comes from the problem alone, so rounding cannot make the languages choose two."""
    cost = ((problem.hi - problem.lo) / problem.weight).max(-1)
    scale = sums_scale(problem.diagonal) if kernel_scale is None else kernel_scale
    # The noise in a residual, per unit of cost.
    mass = first_nonzero(np.abs(problem.totals).sum(-1) / cost, problem.weight.sum(-1))
    noise = EPS * (problem.target_size / cost + scale * mass)
    wanted = 0.0 if problem.in_margins else PROMISED_VIOLATION / 5 / cost
    return np.minimum(np.maximum(wanted, RIDGE_NOISE[0] * noise), RIDGE_NOISE[1] * noise)


def flat_optimum(
    problem: Problem, state: Evaluation, settings: Settings
) -> tuple[Evaluation, float]:
    """The optimum with the largest ridge, first / 2^k, that pulls by at most 2/3 of the promise."""
    ridge = float(first_ridge(problem))
    Z = low_rank(problem.points, int(np.sqrt(WHOLE_WORK / len(problem.points))))
    while True:
        found = _ridge_optimum(replace(problem, ridge=ridge), Z, state, settings)
        pull = ridge * found.beta / problem.weight
        state = assess(problem, found.beta, found.residual + pull, found.offsets, found.floor)
        check_holds(problem, state)
        excess = 1.5 * np.abs(pull).max() / promise(state.floor, problem.margin(state.offsets))
        if excess <= 1:
            return state, ridge
        ridge /= 2 ** np.ceil(np.log2(excess))


def _ridge_optimum(
    problem: Problem, Z: Array | None, start: Evaluation, settings: Settings
) -> Evaluation:
    beta, residual = start.beta, start.residual - problem.pull(start.beta)
    if Z is not None:
        found = Evaluator(problem)(_in_growing_box(problem, Z, beta, settings))
        # Newton steps mend an answer that would break the promise, if they can be factorised.
        kept = found.violation <= promise(found.floor, problem.margin(found.offsets)) / 4
        if kept or problem.free(found.beta).sum() > factor_rows(settings.cache_size):
            return found
        beta, residual = found.beta, found.residual
    beta, residual = _damped_steps(problem, beta, residual, settings)
    return refine(problem, beta, residual, settings, np.inf).evaluation


def _damped_steps(
    problem: Problem, beta: Array, residual: Array, settings: Settings
) -> tuple[Array, Array]:
    """Levenberg and Marquardt's steps, until the ridge outweighs their damping.

    Undamped, a step on a flat block ends at the first bound, and turns most other variables back.
    """
    for turn in scatter(len(problem)):
        slack, free = problem.slack(beta, residual), problem.free(beta)
        violation = problem.violation(beta, slack)
        settings.progress.show("damped steps", violation.max())
        damping = DAMPING * violation.max() / (np.abs(beta / problem.weight).max() or 1.0)
        moving = free.copy()
        moving[draw(violation * ~free, ENTERING, turn)] = True
        moving[problem.worst_pair(beta, slack, violation.argmax())] = True
        if damping < DAMPING * problem.ridge or moving.sum() > factor_rows(settings.cache_size):
            break
        steps = NewtonSteps(replace(problem, ridge=problem.ridge + damping))
        stepped = problem.moved(beta, steps.step(moving, beta, slack))
        beta, residual = stepped, residual - problem.times(stepped - beta)
    return beta, residual


def _in_growing_box(problem: Problem, Z: Array, beta: Array, settings: Settings) -> Array:
    """The interior-point method starts mid-box, so it gets no more of the box than it may need."""
    while True:
        limit = GROWTH**2 * max(np.abs(beta).max(), problem.least_scale)
        boxed = replace(problem, lo=problem.lo.clip(-limit), hi=problem.hi.clip(None, limit))
        beta = interior_optimum(boxed, Z, settings.progress)
        if np.abs(beta).max() < limit:
            return beta
