"""From a start to the one answer: the exact optimum if float64 fixes it, else that with a ridge."""

from dataclasses import dataclass

import numpy as np

from ..base import Array, Settings, Stacked
from ..certificate import ZERO_NOISE, Evaluation, check_holds
from ..problem import Problem
from .canonical import canonical
from .flat import RIDGE_NOISE, first_ridge, flat_optimum
from .margin import spectrum
from .refine import SNAP_REACHES, Refined, refine

# A curvature or a slack is clear of 0 from this many times the ridge's own. That is far above
# rounding, which therefore cannot tip the choice.
CLEAR_RIDGES = 20.0
# An estimate of the curvature settles the matter when it is this many times clear.
ESTIMATE_SAFETY = 10.0


@dataclass(frozen=True)
class Optimum:
    # The problem as solved: a nu-SVR whose tube has closed has lost a sum.
    problem: Problem
    state: Evaluation
    # The least on the margin, with the ridge; None if there are too many variables to tell.
    curvature: Stacked | None
    alpha_unique: bool | None
    ridge: float = 0.0


def finish(problem: Problem, beta: Array, residual: Array, settings: Settings) -> Optimum:
    if len(problem.totals) == 1:
        # Variables that cancel each other only add rounding.
        beta = problem.split(problem.by_point(beta))
        # Rounding is judged against beta, so steps would never reach an optimum of 0.
        low, high = problem.intervals(0 * beta, problem.p)
        beta *= low > high or problem.totals.any()
    elif len(problem) > len(problem.points) and (
        closed := _closed(problem, beta, residual, settings)
    ):
        return closed
    refined = refine(problem, beta, residual, settings, may_give_up=True)
    if exact := _exact(problem, refined):
        return exact
    state, converged = refined.evaluation, refined.converged
    del refined
    state, ridge = flat_optimum(problem, state, settings)
    reach = ridge * np.abs(state.beta / problem.weight).max() + ZERO_NOISE * state.noise
    free = spectrum(problem, np.flatnonzero(np.abs(state.slack) <= reach))
    curvature = free.curvature or 0.0
    # The first attempt may have run out of steps on a problem that is not flat.
    is_flat = free.curvature is not None and curvature <= _clear(problem) / ESTIMATE_SAFETY
    if not converged and not is_flat:
        exact = _exact(problem, refine(problem, state.beta, state.residual, settings))
    return exact or Optimum(problem, state, ridge + curvature * (free.span is None), False, ridge)


def _closed(problem: Problem, beta: Array, residual: Array, settings: Settings) -> Optimum | None:
    """A nu-SVR's optimum with no tube, if that leaves mass to spare.

    The spare mass would go to variables that cancel, and cost the coefficients their digits.
    """
    tube = np.diff(problem.offsets(beta, residual))[0] / 2
    accuracy = problem.violation(beta, problem.slack(beta, residual)).max()
    if tube > 2 * accuracy and problem.by_point(beta != 0).max() < 2:
        return None
    found = finish(problem.with_one_sum(), beta, residual, settings)
    # If it spends all the mass, the tube may be open after all, and the bias lie in an interval.
    budget = (1 - SNAP_REACHES[-1]) * np.abs(problem.totals).sum()
    return found if np.abs(found.state.beta).sum() < budget else None


def _clear(problem: Problem) -> float:
    """The least curvature that is clear of 0. Features keep each column's own precision."""
    features = problem.points.features
    if features is None or not features.any():
        return CLEAR_RIDGES * first_ridge(problem)
    squares = np.einsum("ij,ij->j", features, features) / len(features)
    return CLEAR_RIDGES * first_ridge(problem, squares[squares > 0].min())


def on_margin(problem: Problem, state: Evaluation, clear: Stacked) -> Array:
    """The variables that are free, or whose slack is not clear of 0."""
    share = np.abs(state.beta / problem.weight).max(-1)
    reach = np.maximum(clear * share, CLEAR_RIDGES * RIDGE_NOISE[0] * state.noise)
    return problem.free(state.beta) | (np.abs(state.slack) <= reach[..., None])


def _exact(problem: Problem, refined: Refined) -> Optimum | None:
    """The canonical optimum, if each slack and curvature on the margin is 0 or else clear of it."""
    if not refined.converged:
        return None
    state, clear = refined.evaluation, _clear(problem)
    check_holds(problem, state)
    margin = on_margin(problem, state, clear)
    if not state.beta.any():
        return Optimum(problem, state, None, not margin.any() or None)
    estimate = refined.curvature(problem.one_per_point(margin, state.beta))
    if estimate >= ESTIMATE_SAFETY * clear:
        return Optimum(problem, state, estimate, True)
    if 0 < estimate < clear:
        return None
    return _by_spectrum(problem, refined, np.flatnonzero(margin), clear)


def _by_spectrum(problem: Problem, refined: Refined, margin: Array, clear: float) -> Optimum | None:
    state = refined.evaluation
    found = spectrum(problem, margin)
    if found.curvature is None:
        distinct = len(np.unique(problem.point[margin])) == len(margin)
        return Optimum(problem, state, None, (problem.points.definite and distinct) or None)
    if found.curvature < clear:
        return None
    if found.span is None:
        return Optimum(problem, state, found.curvature, True)
    beta, zero = state.beta.copy(), ZERO_NOISE * state.noise
    if np.abs(state.slack[margin]).max() > zero:
        return None
    beta[margin], unique = canonical(problem.restrict(margin, beta), found.span, beta[margin])
    if (beta != state.beta).any():
        state = refined.evaluator(problem.balance(beta, state.residual))
    free = spectrum(problem, np.flatnonzero(problem.free(beta)))
    curvature = min(found.curvature, np.inf if free.curvature is None else free.curvature)
    is_exact = curvature >= clear and state.violation <= max(zero, ZERO_NOISE * state.noise)
    return Optimum(problem, state, curvature, unique) if is_exact else None
