"""Measure the differences between two fits against the tolerances."""

from typing import Any

import numpy as np

from python_svm.exchange.foreign import machine_numbers
from python_svm.parity.fits import Fit
from python_svm.parity.report import ParityReport
from python_svm.validation.checks import Check, close, identical, largest
from python_svm.validation.tolerances import (
    DEFAULTS,
    Tolerances,
    check_tolerances,
    decision_tolerance,
    kkt_tolerance,
)

# Alphas this near, relatively, lie on two sides of a bound only if other rows show it to be there.
SAME_ALPHA = 1e-12


def compare_fits(a: Fit, b: Fit, *, tolerances: Tolerances | None = None) -> ParityReport:
    """Compare two fits of one problem: two languages, or two solvers in one language."""
    own = check_tolerances(tolerances)
    limits = {**DEFAULTS, **own}

    def row(index: int) -> str:
        return f"row {index}" if index < a.n_train else f"test row {index - a.n_train}"

    def pair(index: int) -> str:
        return f"pair {index}" if len(a.bias) > 1 else ""

    floor = max(fit.certificate["rounding_floor"] for fit in (a, b))
    alpha_error, decision_error = (
        largest(np.array(a.certificate[name] + b.certificate[name]))
        for name in ("alpha_error", "decision_error")
    )
    on_alpha = limits["alpha"] * largest(a.alpha, b.alpha)
    size = largest(a.bias, b.bias, a.decision, b.decision)
    on_f = decision_tolerance(size, floor, limits["decision"])
    objectives = np.array([[a.certificate["dual_objective"]], [_objective_in_units_of(a, b)]])
    on_objective = limits["dual_objective"] * largest(*objectives)
    mass = max(largest(np.array(fit.alpha.sum())) for fit in (a, b))
    open_support, open_bound = _open_rows(a, b, alpha_error)
    checks = [
        close("alphas", a.alpha.T, b.alpha.T, on_alpha, row, alpha_error),
        close("signed alphas", a.coefficients.T, b.coefficients.T, on_alpha, row, alpha_error),
        identical("support set", _in_support(a), _in_support(b), row, open_support),
        identical("rows at the bound", a.at_bound.T, b.at_bound.T, row, open_bound),
        close("bias", a.bias, b.bias, on_f, pair, decision_error),
        close("decision values", a.decision, b.decision, on_f, row, decision_error),
        close("dual objective", objectives[0], objectives[1], on_objective, _nowhere, floor * mass),
        *_certified(a, b, own),
    ]
    if a.classes is not None or b.classes is not None:
        checks.append(identical("classes", a.classes, b.classes, "class {}".format))
    near, disagreements = np.zeros(len(a.decision), dtype=bool), 0
    if a.labels is not None and b.labels is not None and a.labels.shape == b.labels.shape:
        reach = max(on_f, decision_error)
        near = _near_boundary(a, reach) & _near_boundary(b, reach)
        disagreements = int(np.sum(near & (a.labels != b.labels)))
    if a.labels is not None or b.labels is not None:
        checks.append(identical("predicted labels", a.labels, b.labels, row, ignored=near))
    if a.probabilities is not None or b.probabilities is not None:
        on_probability = limits["probability"]
        checks.append(close("probabilities", a.probabilities, b.probabilities, on_probability, row))
    apart = np.flatnonzero(open_support | open_bound)
    return ParityReport((a, b), tuple(checks), np.flatnonzero(near), disagreements, apart, own)


def _objective_in_units_of(a: Fit, b: Fit) -> float:
    """B's dual objective. A nu-SVC's is divided by its squared margin, and is restated by A's."""
    objective = b.certificate["dual_objective"]
    if b.type != "nu_svc" or a.alpha.shape != b.alpha.shape:
        return objective
    masses = []
    for own in (a.expansion, b.expansion):
        machine = machine_numbers(own.support_class, len(own.coef) + 1)
        masses.append(np.bincount(machine.ravel(), np.abs(own.coef).ravel(), len(own.bias)))
    # Each pair's part of the objective is the sum of its coefficients times f.
    terms = own.coef * b.decision[own.support, machine]
    parts = np.abs(np.bincount(machine.ravel(), terms.ravel(), len(own.bias)))
    stretch = (masses[0] / masses[1]) ** 2
    return objective * float(np.average(stretch, weights=parts) if parts.any() else 1)


def _nowhere(index: int) -> str:
    return ""


def _open_rows(a: Fit, b: Fit, error: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows that only one fit has at 0, and at the bound, while the other is within `error`."""
    if a.alpha.shape != b.alpha.shape:
        return np.zeros(a.n_train, dtype=bool), np.zeros(a.n_train, dtype=bool)
    apart = np.abs(a.alpha - b.alpha)
    both = a.at_bound & b.at_bound
    shown = [fit.at_bound == np.isin(fit.alpha, fit.alpha[both]) for fit in (a, b)]
    excused = (apart <= error) & ((apart > SAME_ALPHA * a.alpha) | (shown[0] & shown[1]))
    at_zero, at_bound = (
        differ.any(axis=0) & (excused | ~differ).all(axis=0)
        for differ in ((a.alpha == 0) != (b.alpha == 0), a.at_bound != b.at_bound)
    )
    return at_zero, at_bound


def _in_support(fit: Fit) -> np.ndarray:
    """Per row: whether it is listed in the support, and for which pairs its alpha is not 0."""
    return np.column_stack([np.isin(np.arange(fit.n_train), fit.support), fit.alpha.T != 0])


def _certified(a: Fit, b: Fit, tolerances: Tolerances) -> list[Check]:
    """Each fit by its own certificate and by the other's: agreeing is no use if both are wrong."""
    own = [_kkt("KKT violation", fit.certificate, fit.name, tolerances) for fit in (a, b)]
    if a.alpha.shape != b.alpha.shape or a.bias.shape != b.bias.shape:
        return [_worst(own)]
    crossed = {
        f"{x.name}, checked by {y.name}": y.certify(x.expansion) for x, y in ((a, b), (b, a))
    }
    optimal = [_kkt("optimality", found, where, tolerances) for where, found in crossed.items()]
    feasible = [
        Check("feasibility", found["constraint_violation"], found["constraint_tolerance"], where)
        for where, found in crossed.items()
    ]
    return [_worst(own), _worst(optimal), _worst(feasible)]


def _kkt(quantity: str, certificate: dict[str, Any], where: str, own: Tolerances) -> Check:
    limit = kkt_tolerance(certificate["rounding_floor"], own)
    return Check(quantity, float(certificate["kkt_violation"]), float(limit), where)


def _worst(checks: list[Check]) -> Check:
    """The check that is closest to its limit."""
    return max(checks, key=lambda one: (not one.passed, one.difference / (one.tolerance or 1.0)))


def _near_boundary(fit: Fit, tolerance: float) -> np.ndarray:
    """Rows where a change of f within the tolerance could flip a vote or a tie-break."""
    near = (np.abs(fit.decision) <= tolerance).any(axis=1)
    if fit.scores is not None:
        runner_up, winner = np.sort(fit.scores, axis=1)[:, -2:].T
        near |= winner - runner_up <= tolerance
    return near
