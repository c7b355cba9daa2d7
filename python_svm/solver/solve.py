"""The pipeline: start, refine, canonical form, certificate."""

from dataclasses import replace

import numpy as np

from .base import EPS, Array, Settings
from .budget import dense_megabytes
from .certificate import HOPELESS_ROUNDING, Evaluation
from .finish.flat import GROWTH
from .finish.optimum import Optimum, finish
from .problem import Problem
from .start.interior import interior_start

# Up to this many variables cvxopt finishes sooner than Numba can load its compiled code.
AUTO_QP_VARIABLES = 300
# The interior-point method costs n d^2 a step. Past this d, working sets cost less.
INTERIOR_FEATURES = 1000
# Cost times a typical kernel value, in margins. Harder problems start here and raise the cost
# in stages, between which the active set hardly changes.
FIRST_HARDNESS = 1e5


def check_qp_size(variables: int, cache_size: float) -> None:
    if dense_megabytes(variables) > cache_size:
        raise ValueError(
            f'solver="qp" needs {dense_megabytes(variables):,.0f} MB of memory for {variables:,} '
            f'variables, but `cache_size` is {cache_size:g} MB. Use solver="working_set".'
        )


def is_small(problem: Problem, settings: Settings) -> bool:
    return (
        len(problem) <= AUTO_QP_VARIABLES and dense_megabytes(len(problem)) <= settings.cache_size
    )


def _start(problem: Problem, settings: Settings) -> tuple[Array, Array]:
    size, features = len(problem), problem.points.features
    narrow = features is not None and features.shape[1] <= min(INTERIOR_FEATURES, size)
    # cvxopt and Numba are imported on first use: each would double the package's import time.
    if settings.solver == "qp" or (settings.solver == "auto" and is_small(problem, settings)):
        from .start.qp import qp_start

        check_qp_size(size, settings.cache_size)
        beta = qp_start(problem)
    elif features is not None and narrow:
        beta = interior_start(problem, features, settings.progress)
    else:
        from .start.working_set import working_set_start

        return working_set_start(problem, settings.cache_size, settings.progress)
    return beta, problem.residual(beta)


def solve(problem: Problem, settings: Settings) -> Optimum:
    """The canonical optimum."""
    hard = bool(np.isinf(problem.hi - problem.lo).any())
    boxed = problem
    if hard:
        weight = problem.weight
        boxed = replace(problem, lo=-weight * (problem.lo < 0), hi=weight * (problem.hi > 0))
    heaviest = ((boxed.hi - boxed.lo) * problem.diagonal).mean()
    hardness = heaviest / np.abs(problem.p).mean() if problem.has_targets else 0.0
    if not hard and hardness <= FIRST_HARDNESS:
        return finish(problem, *_start(problem, settings), settings)

    cost = FIRST_HARDNESS / (GROWTH if hard else 1) / (hardness or 1.0)
    stage = boxed.scaled(cost)
    found = finish(stage, *_start(stage, settings), settings)
    while hard or cost < 1:
        state = found.state
        capped = ~stage.free(state.beta) & (state.beta != 0)
        if not capped.any() and not problem.totals.any():
            return finish(problem, state.beta, state.residual, settings)
        if hard:
            _check_separable(stage, state)
        previous, cost = cost, min(cost * GROWTH, np.inf if hard else 1.0)
        stage = boxed.scaled(cost)
        bound = np.where(state.beta > 0, stage.hi, stage.lo)
        beta = np.where(capped, bound, state.beta * (cost / previous))
        found = finish(stage, beta, state.residual, settings)
    return found


def _check_separable(stage: Problem, state: Evaluation) -> None:
    """Any feasible beta shows that a hard margin needs sum(alpha) >= sum|beta|^2 / beta'K beta."""
    mass = np.abs(state.beta).sum()
    energy = max(state.beta @ (stage.p - state.residual), EPS * mass)
    least_floor = state.floor * mass / energy
    if max(least_floor, GROWTH * state.floor) > HOPELESS_ROUNDING or not state.floor:
        raise ValueError(
            "The classes are not separable with this kernel, so there is no hard margin. "
            "Use a finite `C`."
        )
