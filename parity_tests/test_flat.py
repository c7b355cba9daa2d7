"""Problems on which float64 fixes f but not the alphas have one answer, and the report says so."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.random import RandomState
from numpy.testing import assert_array_equal
from pytest import approx

from parity_tests.cases import SOLVERS, assert_fixed_parity, r_dataset
from python_svm import SVC, ConvergenceError, audit
from python_svm.models import machines
from python_svm.parity import RError, assert_parity, bridge, compare_fits, fit_python
from python_svm.solver.finish.margin import _least_eigenvalue
from tests.python.datasets import WAVE_X, WAVE_Y
from tests.python.optimality import assert_model_optimal, kernel_matrix


def assert_one_answer(X, y, **params):
    report = assert_parity(X, y, **params)
    python, r = report.fits
    assert_array_equal(python.support, r.support)
    assert python.certificate["ridge"] == approx(r.certificate["ridge"], rel=1e-12, abs=0)
    return report


def rare_class(rows, columns, share):
    return RandomState(1).randn(rows, columns), np.where(RandomState(3).rand(rows) < share, 1, -1)


@pytest.mark.parametrize("shape", [(2000, 1, 0.02), (5000, 1, 0.02), (3000, 2, 0.05)], ids=str)
def test_a_rare_class_with_no_signal(shape):
    report = assert_one_answer(*rare_class(*shape))
    assert report.fits[0].certificate["ridge"] == 2e-10
    assert "float64 leaves the alphas open by up to" in str(report)
    assert report["decision values"].difference < report.decision_bound < 1e-6


def test_the_ridge_keeps_the_promise_whatever_the_solver_or_the_order():
    X, y = rare_class(600, 1, 0.05)
    fits = [fit_python(X, y, solver=solver) for solver in SOLVERS]
    model, backwards = fits[0].model, SVC().fit(X[::-1], y[::-1])
    assert compare_fits(*fits).passed
    assert model.certificate_.ridge > 0 and not model.certificate_.alpha_unique
    assert_array_equal(model.alpha_ > 0, backwards.alpha_[::-1] > 0)
    assert_model_optimal(model, kernel_matrix(X, gamma=model.gamma_), y)


def test_a_regular_problem_has_no_ridge_and_no_such_sentence():
    report = assert_fixed_parity(WAVE_X, WAVE_Y, gamma=0.5)
    assert all(fit.certificate["ridge"] == 0 for fit in report.fits)
    assert all(0 < fit.certificate["alpha_error"] < 1e-10 for fit in report.fits)
    assert "float64" not in str(report)
    assert f"at most {report.decision_bound:.3g}" in str(report)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("model", [{"type": "nu_svr"}, {"type": "svr", "epsilon": 0}], ids=str)
def test_a_sine_with_little_noise(model, noisy):
    x = np.sort(5 * RandomState(0).rand(3000, 1), axis=0)
    y = np.sin(x[:, 0]) + noisy * (np.arange(3000) % 5 == 0) * RandomState(1).randn(3000)
    assert_one_answer(x, y, **model)


@pytest.mark.parametrize(
    ("name", "target", "columns"),
    [
        ("attrition", "Attrition", ["Age", "DailyRate"]),
        ("attrition", "Attrition", slice(None)),
        ("credit_data", "Status", ["Seniority"]),
    ],
)
def test_a_few_real_columns(name, target, columns):
    X, y = r_dataset(name, "modeldata", target)
    assert_one_answer(X.loc[:, columns], y)


def test_a_table_of_near_copies():
    X, y = r_dataset("stackoverflow", "modeldata", "Remote")
    assert_one_answer(X[:2500], y[:2500], standardize=True)


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_alpha_that_is_zero_but_for_rounding_is_zero(solver):
    X = [[3, 3, 0], [3, 3, 0.1], [7, 4, 0], [7, 5, 0]]
    for shift in range(25):
        moved = X + shift * RandomState(shift).rand(3)
        for fit in assert_fixed_parity(moved, [0, 0, 1, 1], kernel="linear", solver=solver).fits:
            assert fit.alpha[0] == approx([2 / 17, 0, 2 / 17, 0], rel=1e-9, abs=0)


@pytest.mark.parametrize("nearness", [1e-15, 1e-12, 1e-9, 1e-6])
def test_near_copies(nearness):
    X = np.vstack([WAVE_X, WAVE_X + nearness * RandomState(0).randn(60, 2)])
    assert_one_answer(X, np.tile(WAVE_Y, 2), C=10)


@pytest.mark.parametrize("columns", [2, 3])
def test_nu_svc_on_weak_features(columns):
    X = RandomState(0).randn(300, columns)
    assert_one_answer(X, X[:, 0] + 3 * RandomState(1).randn(300) > 0, type="nu_svc", nu=0.6)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("centre", "spread"), [(48.85, 0.01), (5.4e6, 100)])
def test_map_coordinates(centre, spread, kernel):
    Z = RandomState(0).randn(400, 2)
    y, params = Z[:, 0] * Z[:, 1] > 0.2, {"kernel": kernel, "C": 10}
    if kernel == "poly":  # gamma="scale" would put the kernel's values beyond float64.
        params["gamma"] = 1 / centre**2
    assert assert_parity(centre + spread * Z, y, **params).passed


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_one_cell_that_stands_for_a_missing_value(kernel):
    X = RandomState(0).randn(400, 3)
    y = X[:, 0] + RandomState(1).randn(400) > 0
    X[7, 1] = 99999999
    assert_one_answer(X, y, kernel=kernel, C=10)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_one_class_on_counts_that_are_often_zero(kernel):
    X = RandomState(0).poisson(0.7, (150, 1))
    for fit in assert_one_answer(X, None, type="one_class", nu=0.2, kernel=kernel).fits:
        assert_array_equal(fit.support, np.flatnonzero(X == 0))


def test_gamma_on_columns_with_a_large_offset():
    python, r = assert_fixed_parity(WAVE_X + 1e9, WAVE_Y).fits
    assert python.expansion.kernel.gamma == approx(r.expansion.kernel.gamma, rel=1e-14)


def test_a_linear_bias_far_from_the_standardised_rows():
    X, y = rare_class(400, 3, 0.1)
    assert_one_answer(0.01 * X + 1e5, y, kernel="linear", C=4096, standardize=True)


def test_an_answer_off_its_sum_is_refused_in_python(monkeypatch):
    solve = machines.solve

    def off_by_five(*arguments):
        found = solve(*arguments)
        return replace(found, state=replace(found.state, beta=found.state.beta + 5 / 60))

    monkeypatch.setattr(machines, "solve", off_by_five)
    with pytest.raises(ConvergenceError, match="breaks its bounds or sums by 5.0e"):
        SVC(solver="qp").fit(WAVE_X, WAVE_Y)


def test_an_answer_off_its_sum_is_refused_in_r():
    faulty_fit = """function(x, y) {
      inside <- environment(svm_fit)
      solve <- inside$solve_problem
      on.exit(inside$solve_problem <- solve)
      inside$solve_problem <- function(...) {
        found <- solve(...)
        found$state$beta <- found$state$beta + 5 / 60
        found
      }
      svm_fit(x, y)
    }"""
    with pytest.raises(RError, match="breaks its bounds or sums by 5.0e"):
        bridge.call(faulty_fit, WAVE_X, WAVE_Y)


def test_an_audit_gives_the_true_size_of_a_broken_sum():
    model = SVC(C=10).fit(WAVE_X, WAVE_Y)
    model.expansion_.coef[0, np.argmin(model.expansion_.at_bound[0])] += 3e-8
    in_r = """function(x, y) {
      m <- svm_fit(x, y, C = 10)
      free <- which.min(m$expansion$at_bound)
      m$expansion$coef[free] <- m$expansion$coef[free] + 3e-8
      paste(utils::capture.output(svm_audit(m, x, y)), collapse = " ")
    }"""
    found = audit(model, WAVE_X, WAVE_Y)
    assert not found.feasible and found.constraint_violation == approx(3e-8, rel=1e-4)
    assert found.decision_distance < found.decision_bound < 1e-6
    for text in (str(found), bridge.call(in_r, WAVE_X, WAVE_Y)[0]):
        assert "break their bounds or sums by 3e-08" in text and "weights" not in text
        assert "On any input, tested or not" in text


def test_two_fits_that_share_a_fault_are_both_caught():
    report = assert_parity(WAVE_X, WAVE_Y)
    shifted = [
        replace(fit, expansion=replace(fit.expansion, bias=fit.expansion.bias + 1e-6))
        for fit in report.fits
    ]
    faulty = compare_fits(*shifted)
    assert [check.quantity for check in faulty.failures] == ["optimality"]
    assert "Check that both get the same rows" in str(faulty)


@pytest.mark.parametrize("nearness", [1, 1e-2, 1e-4])
def test_both_languages_find_the_least_eigenvalue(nearness):
    X, root = RandomState(0).randn(200, 6), RandomState(1).uniform(0.5, 3, 200)
    X[:30] = X[30:60] + nearness * RandomState(2).randn(30, 6)
    matrix = kernel_matrix(X).astype(float) + 1
    least = np.linalg.eigvalsh(matrix * np.outer(root, root))[0]
    in_r = bridge.call("environment(svm_fit)$least_eigenvalue", matrix, root)
    assert [_least_eigenvalue(matrix.copy(), root), *in_r] == approx([least] * 2, rel=1e-3, abs=0)


def test_alphas_that_only_rounding_keeps_off_their_bound():
    X, y = np.random.default_rng(0).normal(size=(1200, 40)), np.arange(1200) % 2
    assert assert_one_answer(X, y, gamma=2)["alphas"].difference < 1e-12
