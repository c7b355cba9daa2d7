"""Parity and independent optimality where the margin is crowded, flat or closed."""

import numpy as np
import pytest

from parity_tests.cases import assert_fixed_parity
from python_svm.solver.evaluator import Evaluator
from python_svm.solver.finish.newton import NewtonSteps
from tests.python.datasets import MODELS
from tests.python.optimality import assert_model_optimal, kernel_matrix


def check(X, y, type, gamma, **params):
    """Both languages agree, and Python's model passes the independent check."""
    assert_fixed_parity(X, y, type=type, gamma=gamma, **params)
    model = MODELS[type](gamma=gamma, **params).fit(X, y)
    assert_model_optimal(model, kernel_matrix(X, "rbf", gamma), y, type, None)
    return model


@pytest.mark.parametrize("seed", range(4))
def test_hundreds_of_free_alphas(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(1200, 8))
    y = np.where(X[:, 0] * X[:, 1] + random.normal(size=1200) > 0, 1, -1)
    model = check(X, y, "svc", 0.2, C=30)
    assert (~model.at_bound_).sum() > 400


@pytest.mark.parametrize("nu", [0.1, 0.25, 0.5])
def test_one_class_on_one_feature(nu):
    X = np.random.default_rng(0).normal(size=(2000, 1))
    check(X, np.zeros(2000), "one_class", 1.0, nu=nu)


@pytest.mark.parametrize(("type", "tube"), [("nu_svr", {"nu": 0.25}), ("svr", {"epsilon": 0})])
def test_a_closed_tube_interpolates_with_unique_alphas(type, tube):
    X = np.random.default_rng(0).normal(size=(400, 30))
    y = np.sin(X[:, 0])
    model = check(X, y, type, 1 / 30, C=100, **tube)
    assert np.abs(model.predict(X) - y).max() < 1e-9
    assert model.certificate_.alpha_unique


@pytest.mark.parametrize("solver", ["qp", "working_set"])
def test_a_narrow_gaussian_is_refined_in_a_few_passes(solver, monkeypatch):
    X = np.random.default_rng(0).normal(size=(500, 60))
    y = np.where(X[:, 0] > 0.5, 1, -1)
    passes, evaluate = [], Evaluator.__call__
    monkeypatch.setattr(Evaluator, "__call__", lambda *args: passes.append(1) or evaluate(*args))
    MODELS["svc"](gamma=0.3, C=100, solver=solver).fit(X, y)
    assert len(passes) <= 3
    check(X, y, "svc", 0.3, C=100, solver=solver)


@pytest.mark.parametrize(
    ("type", "params"),
    [("svc", {"C": 0.01}), ("nu_svc", {"nu": 0.4}), ("one_class", {}), ("svr", {"C": 0.01})],
)
def test_working_sets_leave_refinement_little_when_most_alphas_are_bound(type, params, monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 4))
    y = np.where(X[:, 0] + 0.5 * random.normal(size=3000) > 0.6, 1, -1)
    steps, step = [], NewtonSteps.step
    monkeypatch.setattr(NewtonSteps, "step", lambda *args: steps.append(1) or step(*args))
    MODELS[type](gamma=0.25, **params).fit(X, y)
    assert len(steps) <= 40
    assert_fixed_parity(X, y, type=type, gamma=0.25, **params)


def test_a_large_block_that_is_nearly_diagonal():
    random = np.random.default_rng(0)
    X = random.normal(size=(1100, 80))
    model = check(X, np.sign(X[:, 0] + random.normal(size=1100)), "svc", 0.025, C=10)
    assert (~model.at_bound_).sum() > 1000


@pytest.mark.parametrize("rows", [20, 600])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(("type", "tube"), [("nu_svr", {}), ("svr", {"epsilon": 0})])
def test_a_constant_target_in_a_closed_tube_needs_no_support(type, tube, kernel, rows):
    X, y = np.random.default_rng(0).normal(size=(rows, 5)), np.full(rows, 3.0)
    assert_fixed_parity(X, y, type=type, kernel=kernel, **tube)
    model = MODELS[type](kernel=kernel, **tube).fit(X, y)
    assert not len(model.support_)
    assert model.predict(X) == pytest.approx(y, abs=1e-12)


def test_kernel_values_whose_squares_underflow():
    X = 1e-9 * np.random.default_rng(0).normal(size=(600, 5))
    report = assert_fixed_parity(X, type="one_class", kernel="poly", gamma=1, degree=10)
    assert all(fit.certificate["kkt_violation"] <= 1e-9 for fit in report.fits)


def test_a_vanishing_margin_is_refused_before_the_costly_canonical_form(monkeypatch):
    X = np.repeat(np.random.default_rng(0).normal(size=(30, 2)), 2, axis=0)
    monkeypatch.setattr("python_svm.solver.finish.optimum.canonical", None)
    with pytest.raises(ValueError, match="margin vanishes"):
        MODELS["nu_svc"]().fit(X, np.resize([0, 1], 60))
