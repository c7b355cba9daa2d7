"""Try the verdict on random problems: it must pass two right fits, and fail a planted fault.

Usage: python -m parity_tests.soak [--seed N] [--first N] [--count N] [--jobs N] [--large]
"""

import argparse
import multiprocessing
import sys
import warnings
from collections import Counter
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from parity_tests.problems import laplacian, random_problem
from python_svm import ConvergenceError
from python_svm.parity import RError, bridge, compare_fits, fit_python, fit_r
from python_svm.parity.fits import python_fit
from python_svm.validation.tolerances import decision_tolerance
from tests.python.optimality import WIDE, assert_optimal, kernel_matrix

FAILURES = ("false alarm", "missed fault", "one-sided refusal", "stalled", "not optimal")
# A planted fault moves f by at least this many times its fixed tolerance.
FAULT_SIZE = 4


def fit(problem, in_r, **changes):
    """The fit, or the message that refuses the problem."""
    options = problem.options | changes
    r_kernel = options.pop("r_kernel", None)
    if in_r and r_kernel:
        options["kernel"] = bridge.evaluate(r_kernel)
    try:
        return (fit_r if in_r else fit_python)(
            problem.X, problem.y, X_test=problem.X_test, **options
        )
    except (ValueError, ConvergenceError, RError) as error:
        return str(error)


def wide_gram(problem, found, rows, costs):
    """The kernel matrix of some rows in extended precision, under the fit's scaling and gamma."""
    name, kernel, scaling = (
        problem.options["kernel"],
        found.expansion.kernel,
        found.expansion.scaling,
    )
    if name == "precomputed":
        return problem.X[np.ix_(rows, rows)].astype(WIDE)
    X = problem.X[rows] if scaling is None else scaling.apply(problem.X[rows])
    if name is laplacian:
        return laplacian(X.astype(WIDE), X.astype(WIDE))
    if name != "sigmoid":
        return kernel_matrix(X, name, kernel.gamma, kernel.degree, kernel.coef0)
    gram = np.tanh(kernel.gamma * (X.astype(WIDE) @ X.T))
    if found.certificate["convexity"] != "repaired":
        return gram
    weights = np.sqrt(np.outer(costs, costs))
    values, vectors = np.linalg.eigh(gram.astype(float) * weights)
    return (vectors * values.clip(0)).astype(WIDE) @ vectors.T / weights


def check_optimal(problem, found):
    """Every machine of a fit passes the check that shares no code with the solvers."""
    options, expansion = problem.options, found.expansion
    costs = options.get("sample_weight", np.ones(len(problem.X)))
    rows = np.flatnonzero(costs)
    costs, y = costs[rows], np.zeros(len(rows)) if problem.y is None else problem.y[rows]
    coef = np.zeros(found.alpha.shape)
    coef[:, expansion.support] = expansion.coef
    coef, machines = coef[:, rows], [(np.arange(len(rows)), y, 0)]
    if found.classes is not None:
        labels, machines = np.searchsorted(found.classes, y), []
        if options.get("class_weight"):
            costs = costs * (costs.sum() / len(found.classes) / np.bincount(labels, costs))[labels]
        for c, d in combinations(range(len(found.classes)), 2):
            own = np.flatnonzero((labels == c) | (labels == d))
            machines.append(
                (own, 2.0 * (labels[own] == d) - 1, np.where(labels[own] == d, c, d - 1))
            )
    gram = wide_gram(problem, found, rows, costs)
    params = {name: options[name] for name in ("type", "C", "nu", "epsilon") if name in options}
    if found.certificate["convexity"] == "repaired":
        params["repaired_row"] = np.sqrt(len(gram))  # No sigmoid value exceeds 1.
    for (own, target, slot), bias in zip(machines, expansion.bias, strict=True):
        certificate = found.certificate if len(machines) == 1 else None
        block = gram[np.ix_(own, own)]
        assert_optimal(
            coef[slot, own], bias, certificate, block, target, weights=costs[own], **params
        )


def altered(problem, right, **changes):
    """Python's fit with a changed expansion, and the certificate that it had."""
    model = copy(right.model)
    model.expansion_ = replace(model.expansion_, **changes)
    data = problem.X, problem.y, problem.options.get("sample_weight")
    return python_fit(model, data, problem.X_test, False, 0.0)


def nudged(problem, right, size):
    """Weight moved between two support vectors of one class, so that the sums still hold."""
    own = right.expansion
    ends = np.flatnonzero((own.support_class == 0) & (own.coef[0] != 0))[[0, -1]]
    coef, w, step = own.coef.copy(), copy(own.w), size * np.abs(own.coef).max()
    coef[0, ends[0]] += step
    coef[0, ends[1]] -= step
    if w is not None:
        w[0] += step * (own.vectors[ends[0]] - own.vectors[ends[1]])
    return altered(problem, right, coef=coef, w=w)


def planted_fault(problem, fits, number):
    """The least fault of one kind that shows in f: its kind, its fit, and the other language's."""
    python, in_r = fits[0], number % 8 >= 4
    largest = max(np.abs(python.decision).max(), np.abs(python.bias).max())
    least = shift = FAULT_SIZE * decision_tolerance(largest, python.certificate["rounding_floor"])
    kind = ("alpha", "bias", "C", "gamma")[number % 4]
    value = python.expansion.kernel.gamma if kind == "gamma" else problem.options.get(kind)
    for size in (1e-7, 1e-5, 1e-3, 1e-1):
        if kind == "alpha" and len(python.support):
            faulty, other = nudged(problem, python, size), fits[1]
        elif kind in problem.options:
            faulty, other = fit(problem, in_r, **{kind: value * (1 + size)}), fits[not in_r]
            # A refit has rounding of its own, which must not pass for the fault.
            least = max(shift, FAULT_SIZE * python.certificate["decision_error"])
        else:
            break
        moved = not isinstance(faulty, str) and np.abs(faulty.decision - other.decision)
        if np.any(moved) and moved[: python.n_train].max() > least:
            return kind, faulty, other
    return "bias", altered(problem, python, bias=python.expansion.bias + shift), fits[1]


def trial(seed, number, large=False):
    """What happened on one problem, by name, each with its evidence."""
    problem = random_problem(seed, number, large)
    fits = fit(problem, False), fit(problem, True)
    if refusals := [found for found in fits if isinstance(found, str)]:
        name = "refused by both" if len(refusals) == 2 else "one-sided refusal"
        return {"stalled" if "The solver" in str(refusals) else name: refusals}
    report = compare_fits(*fits)
    kind, faulty, other = planted_fault(problem, fits, number)
    outcomes = {
        "fitted": True,
        f"planted fault in {kind}": True,
        "false alarm": not report.passed and str(report),
        "missed fault": compare_fits(faulty, other).passed and kind,
        "identical support sets": np.array_equal(fits[0].support, fits[1].support),
        "with a ridge": fits[0].certificate["ridge"] > 0,
        "needed the error bounds": report.passed and not report.within_fixed_tolerances,
    }
    for found in fits:
        try:
            check_optimal(problem, found)
        except AssertionError as error:
            outcomes["not optimal"] = f"{found.name}: {error}"
    return {name: evidence for name, evidence in outcomes.items() if evidence}


def _strict_trial(options, number):
    warnings.simplefilter("error")
    return number, trial(options.seed, number, options.large)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("seed", 12), ("first", 0), ("count", 5000), ("jobs", 2)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--large", action="store_true")
    options, counts = parser.parse_args(), Counter()
    numbers = range(options.first, options.first + options.count)
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        for number, outcomes in pool.imap(partial(_strict_trial, options), numbers):
            counts.update(list(outcomes))
            for name in outcomes.keys() & FAILURES:
                problem = random_problem(options.seed, number, options.large)
                print(f"{name} on problem {number}: {problem}\n{outcomes[name]}\n", flush=True)
    print(f"{options.count} problems from seed {options.seed}:")
    for name in (*sorted(counts.keys() - FAILURES), *FAILURES):
        print(f"{counts[name]:>7}  {name}")
    return int(any(counts[name] for name in FAILURES))


if __name__ == "__main__":
    sys.exit(main())
