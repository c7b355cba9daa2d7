"""Put a model's own coefficients and bias into the solver's problem, and certify them there."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from ..models.expansion import Expansion
from ..models.fitting import combine_certificates
from ..models.machines import machine_parts
from ..models.training import Training, check_sample, kernel_space, merge_sample
from ..solver.base import Array
from ..solver.certificate import PROMISED_FLOORS, Certificate, assess, certify
from ..solver.evaluator import Evaluator
from ..solver.problem import Problem
from ..solver.threads import own_threads

# A coefficient or a sum this near its limit, relatively, is on it.
LIMIT_ROUNDING = 1e-9


def certify_expansion(
    model_type: str, params: dict[str, Any], data: tuple[Any, Any, Any], expansion: Expansion
) -> Bunch:
    """`measure` for anyone's coefficients, on the problem that a fit to (X, y, weights) solves."""
    with own_threads():
        training = merge_sample(params, check_sample(model_type, params, *data))
        coef = by_merged_row(training, expansion.coef, expansion.support)
        return measure(params, training, coef, expansion.bias)


def by_merged_row(training: Training, coef: Array, support: Array) -> Array:
    """Coefficients on the `support` rows, summed over equal rows."""
    spread = np.zeros((len(coef), training.sample.given[0]))
    np.add.at(spread.T, support, coef.T)
    return np.array([np.bincount(training.position, row[training.sample.rows]) for row in spread])


def measure(params: dict[str, Any], training: Training, coef: Array, bias: Array) -> Bunch:
    """The certificate, and the `constraint_tolerance` up to which its coefficients are feasible.

    `coef` is in the usual layout, with a column per row of `training`.
    """
    points = training.kernel.points(training.X)
    if not training.kernel.convex:
        with suppress(ValueError):  # A kernel that a fit would refuse is measured as it is.
            points = kernel_space(params, training).points
    found = []
    for part in machine_parts(params, training):
        for number, rows, y, slot in zip(*part, strict=True):
            own, cost = points.take(rows), training.cost[rows]
            problem = training.sample.kind.formulate(own, y, cost, params)
            found.append(_measure_machine(problem, coef[slot, rows], bias[number]))
    certificates, tolerances = zip(*found, strict=True)
    return Bunch(
        **combine_certificates(list(certificates)), constraint_tolerance=float(max(tolerances))
    )


def _measure_machine(problem: Problem, coef: Array, bias: float) -> tuple[Certificate, float]:
    margin = 1.0
    if problem.in_margins and coef.any():
        margin = np.abs(problem.totals).sum() / np.abs(coef).sum()
    beta = problem.split(coef * margin)
    has_spare = np.abs(beta).sum() < (1 - LIMIT_ROUNDING) * np.abs(problem.totals).sum()
    if has_spare and len(beta) > len(coef):
        problem = problem.with_one_sum()
    # A variable that all but reaches its bound counts as there.
    lo, hi = (
        np.where(np.abs(beta - bound) <= LIMIT_ROUNDING * np.abs(beta), beta, bound)
        for bound in (problem.lo, problem.hi)
    )
    snug = replace(problem, lo=lo, hi=hi)
    state = Evaluator(snug)(beta)
    half_gap = -margin if problem.in_margins else _tube(snug, beta, state.residual - bias)
    offsets = bias * margin + np.array([-half_gap, half_gap])[: len(problem.totals)]
    certificate = certify(problem, assess(snug, beta, state.residual, offsets, state.floor))
    return certificate, PROMISED_FLOORS * problem.sum_rounding(beta) / margin


def _tube(problem: Problem, beta: Array, error: Array) -> float:
    """The epsilon that suits a nu-SVR best; 0 where there is one sum."""
    if len(problem.totals) == 1:
        return 0.0
    (low, least), (high, most) = problem.intervals(beta, error)
    ends = [end for end in (max(least, -high), min(most, -low)) if np.isfinite(end)]
    return float(np.mean(ends)) if ends else 0.0
