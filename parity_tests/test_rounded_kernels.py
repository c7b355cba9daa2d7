"""A kernel matrix is judged by the precision that its values carry, in both languages."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from python_svm import SVC, audit
from python_svm.parity import bridge, check_parity


def problem(rows, columns):
    random = np.random.RandomState(0)
    X = random.randn(rows, columns)
    return X, X[:, 0] + 0.7 * random.randn(rows) > 0


def written(K, spelling):
    return np.char.mod(spelling, K).astype(float)


ROUNDINGS = {
    "stored in float32": lambda kernel, X: kernel(X).astype(np.float32),
    "computed in float32": lambda kernel, X: kernel(X.astype(np.float32)),
    "float32, written": lambda kernel, X: written(kernel(X.astype(np.float32)), "%.9g"),
    "6 digits": lambda kernel, X: written(kernel(X), "%g"),
    "7 digits": lambda kernel, X: written(kernel(X), "%.7g"),
    "7 decimals": lambda kernel, X: kernel(X).round(7),
    "10 digits": lambda kernel, X: written(kernel(X), "%.10g"),
}


def assert_fits_as_in_full_precision(kernel, rounding, X, y):
    K, rounded = kernel(X), ROUNDINGS[rounding](kernel, X)
    report = check_parity(rounded, y, kernel="precomputed")
    assert report.within_fixed_tolerances, report
    python, r = report.fits
    assert python.certificate["convexity"] == r.certificate["convexity"]
    assert python.certificate["kkt_violation"] <= 1e-9
    exact = SVC(kernel="precomputed").fit(K, y).decision_function(K)
    # At C = 1, this is what the rounding could do to a sum over the rows.
    reach = len(y) * np.abs(rounded - K).max()
    assert np.abs(python.model.decision_function(K) - exact).max() < reach


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("kernel", [linear_kernel, rbf_kernel])
@pytest.mark.parametrize("rows", [60, 600])
def test_a_rounded_matrix_fits(rows, kernel, rounding):
    assert_fits_as_in_full_precision(kernel, rounding, *problem(rows, 2))


@pytest.mark.parametrize(
    ("rows", "columns", "kernel", "rounding"),
    [
        (900, 520, linear_kernel, "7 digits"),
        (4100, 4, linear_kernel, "stored in float32"),
        (4100, 6, rbf_kernel, "computed in float32"),
    ],
)
def test_beyond_the_sample_and_the_dense_check(rows, columns, kernel, rounding):
    assert_fits_as_in_full_precision(kernel, rounding, *problem(rows, columns))


def test_such_a_fit_passes_its_audit_and_leaves_the_matrix_alone():
    X, y = problem(200, 2)
    K = written(linear_kernel(X), "%.7g")
    given, model = K.copy(), SVC(kernel="precomputed").fit(K, y)
    assert "added to the diagonal" in model.certificate_.convexity
    assert audit(model, K, y) and np.array_equal(K, given)
    in_r = "function(k, y) svm_audit(svm_fit(k, y, kernel = 'precomputed'), k, y)$optimal"
    assert bridge.to_python(bridge.call(in_r, K, y))


def test_a_matrix_of_counts_is_solved_as_it_is():
    X, y = problem(200, 3)
    report = check_parity(linear_kernel((3 * X).round()), y, kernel="precomputed")
    assert report.within_fixed_tolerances and {
        fit.certificate["convexity"] for fit in report.fits
    } == {"checked"}


@pytest.mark.parametrize(("dtype", "fault"), [(np.float64, 1e-7), (np.float32, 1e-2)])
def test_a_fault_beyond_the_values_precision_is_refused(dtype, fault):
    X, y = problem(200, 2)
    for change, message in ((np.eye(200), "negative eigenvalue"), (np.eye(200, k=1), "symmetric")):
        K = (linear_kernel(X) - fault * change).astype(dtype)
        with pytest.raises(ValueError, match=message):
            SVC(kernel="precomputed").fit(K, y)
        with pytest.raises(bridge.RError, match=message):
            bridge.call("svm_fit", K, y, kernel="precomputed")


def test_one_lopsided_entry_of_a_large_matrix_is_refused():
    X, y = problem(600, 8)
    K = rbf_kernel(X)
    K[7, 11] += 0.1
    # So small a budget leaves convexity to a sample.
    with pytest.raises(ValueError, match="symmetric"):
        SVC(kernel="precomputed", cache_size=1).fit(K, y)
    with pytest.raises(bridge.RError, match="symmetric"):
        bridge.call("svm_fit", K, y, kernel="precomputed", cache_size=1)


def test_rs_function_kernel_is_never_asked_for_more_than_the_budget():
    code = """function(x, y) {
      largest <- 0
      kernel <- function(u, v) {
        largest <<- max(largest, nrow(u) * nrow(v))
        exp(0.1 * (2 * tcrossprod(u, v) - outer(rowSums(u^2), rowSums(v^2), "+")))
      }
      svm_fit(x, y, kernel = kernel, cache_size = 10)
      8 * largest / 2^20
    }"""
    assert bridge.to_python(bridge.call(code, *problem(3900, 10))) <= 10
