"""Each type of model: its description, its instance of the one problem, and the solution read
back as f(x) = sum of coef_i k(x_i, x) + bias."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..solver.base import EPS, ROUNDING, Array
from ..solver.certificate import Certificate, certify, check_feasible
from ..solver.finish.optimum import Optimum
from ..solver.kernel.points import Points
from ..solver.problem import Problem

# A regression row has no coefficient if its two variables cancel to this share of the largest, and
# to the rounding of the sum that they make up.
CANCELLED = 1e-13


def _problem(points: Points, sign: Array, p: Array, weight: Array, cost: float) -> Problem:
    """Variables in [0, cost * weight] times their sign, that sum to 0."""
    bound = sign * (cost * weight)
    point = np.arange(len(points)).reshape(*p.shape[:-1], -1)
    point = point if point.shape == p.shape else np.tile(point, 2)
    group = np.zeros(p.shape, dtype=np.intp)
    lo, hi = np.minimum(bound, 0), np.maximum(bound, 0)
    return Problem(points, point, p, lo, hi, weight, group, np.zeros((*p.shape[:-1], 1)))


def _with_mass(problem: Problem, mass: Array) -> Problem:
    """Also fix the sum of |beta|, by giving each sign its own sum."""
    group = (problem.hi > 0).astype(np.intp)
    return replace(problem, group=group, totals=mass * [-0.5, 0.5])


def _total(weight: Array) -> Array:
    return weight.sum(-1, keepdims=True)


def _svc(points: Points, y: Array, weight: Array, params: dict[str, Any]) -> Problem:
    return _problem(points, y, y, weight, params["C"])


def _nu_svc(points: Points, y: Array, weight: Array, params: dict[str, Any]) -> Problem:
    problem = _problem(points, y, np.zeros(y.shape), weight, 1.0)
    return replace(_with_mass(problem, params["nu"] * _total(weight)), in_margins=True)


def _svr(points: Points, y: Array, weight: Array, params: dict[str, Any]) -> Problem:
    sign = np.repeat([1.0, -1.0], y.shape[-1])
    p = np.tile(y, 2) - sign * params.get("epsilon", 0.0)
    return _problem(points, sign, p, np.tile(weight, 2), params["C"])


def _nu_svr(points: Points, y: Array, weight: Array, params: dict[str, Any]) -> Problem:
    return _with_mass(_svr(points, y, weight, params), params["C"] * params["nu"] * _total(weight))


def _one_class(points: Points, y: Array, weight: Array, params: dict[str, Any]) -> Problem:
    problem = _problem(points, np.ones(y.shape), np.zeros(y.shape), weight, 1.0)
    return replace(problem, totals=params["nu"] * _total(weight))


def _check_nu(params: dict[str, Any], class_costs: Array) -> None:
    """Each class of a pair must be able to carry nu / 2 of the pair's weight."""
    nu = params["nu"]
    largest = 2 * class_costs.min() / (class_costs.min() + class_costs.max())
    if nu > largest * (1 + ROUNDING):
        scale = 10.0 ** (5 - np.floor(np.log10(largest)))  # Six digits, rounded down.
        raise ValueError(
            f"`nu` = {nu:g} is infeasible for these class sizes; the largest feasible value is "
            f"{np.floor(largest * scale * (1 + ROUNDING)) / scale:.6g}."
        )


@dataclass(frozen=True)
class ModelType:
    # Its own numbers, beside the kernel's.
    parameters: tuple[str, ...]
    # One machine's problem, from its points, targets and weights, and the parameters.
    formulate: Callable[[Points, Array, Array, dict[str, Any]], Problem]
    # What y holds. The outputs follow: a class, f itself, or inside and outside.
    target: Literal["classes", "values", "none"]
    # Whether C may be infinite.
    hard_margin: bool = False
    # The kernels under which shifting the features changes no prediction.
    shift_free: tuple[str, ...] = ("rbf", "linear")
    # Refuses parameters that the classes' total weights cannot meet.
    check_classes: Callable[[dict[str, Any], Array], None] | None = None


MODEL_TYPES = {
    "svc": ModelType(("C",), _svc, "classes", hard_margin=True),
    "nu_svc": ModelType(("nu",), _nu_svc, "classes", check_classes=_check_nu),
    "svr": ModelType(("C", "epsilon"), _svr, "values"),
    "nu_svr": ModelType(("C", "nu"), _nu_svr, "values"),
    "one_class": ModelType(("nu",), _one_class, "none", shift_free=("rbf",)),
}


@dataclass(frozen=True)
class Machine:
    """One solved problem, or a stack of them."""

    # Per row: its coefficient, as a multiple of its weight, and whether that is at its bound.
    share: Array
    at_bound: Array
    bias: float
    certificate: Certificate


def read_machine(found: Optimum, params: dict[str, Any], shift: float) -> Machine:
    """`shift` was taken off the targets."""
    problem, beta, offsets = found.problem, found.state.beta, found.state.offsets
    check_feasible(problem, beta)
    certificate = certify(problem, found.state, found.curvature, found.ridge, found.alpha_unique)
    full, cost = (beta != 0) & ~problem.free(beta), params.get("C", 1.0)
    share = np.where(full, np.copysign(cost, beta), beta / problem.weight)
    if beta.size > len(problem.points):
        (up, down), weight = np.split(share, 2, -1), np.split(problem.weight, 2, -1)[0]
        share = up + down
        tiny = np.abs(share) * weight <= CANCELLED * np.abs(beta).max() + EPS * np.abs(beta).sum()
        share[(np.abs(share) < up - down) & tiny] = 0
    margin = problem.margin(offsets)
    bias = offsets.sum(-1) / problem.groups / margin + shift
    return Machine(share / margin[..., None], np.abs(share) == cost, bias, certificate)
