"""The compiled tile is as exact as NumPy's, and small work never waits for it."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from python_svm import SVC
from python_svm.solver.compiled.tile import exp2_in_place
from python_svm.solver.kernel.kernels import Kernel
from python_svm.solver.threads import own_threads

RANDOM = np.random.default_rng(0)
DENSE = RANDOM.normal(size=(333, 7))
ROWS = {
    "dense": DENSE,
    "mostly one value": np.where(
        RANDOM.random((333, 40)) < 0.8, 3.0, RANDOM.normal(size=(333, 40))
    ),
    "wide": RANDOM.normal(size=(333, 120)) / 4,
    "sparse": sparse.csr_array(DENSE * (DENSE > 0.5)),
    "a far cluster": DENSE + 1e6 * (np.arange(333) % 9 == 0)[:, None],
}
KERNELS = [Kernel("rbf", 0.3), Kernel("poly", 0.3, 3, 0.0), Kernel("poly", 0.1, 0, 2.0)]


def exact(kernel, X):
    X = (X.toarray() if sparse.issparse(X) else X).astype(np.longdouble)
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * ((X[:, None] - X) ** 2).sum(axis=2))
    return (kernel.gamma * X @ X.T + kernel.coef0) ** kernel.degree


@pytest.mark.parametrize(("real", "least"), [(np.float32, -62), (np.float64, -510)])
def test_exp_against_extended_precision(real, least):
    x = np.r_[np.linspace(least, 1, 99_001), -np.logspace(-20, 0, 1000)].astype(real)
    values = x.copy()
    exp2_in_place(values)
    assert np.abs(values / np.exp2(x.astype(np.longdouble)) - 1).max() < 2 * np.finfo(real).eps


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_the_ends_of_exp(real):
    values = np.array([0, -2000, -1e30, -np.inf, np.nan], real)
    exp2_in_place(values)
    least = np.sqrt(np.finfo(real).tiny)
    assert_array_equal(values, [1, least, least, least, np.nan])


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("stored", [False, True])
def test_every_pass_against_extended_precision(kernel, name, stored):
    points, K = kernel.points(ROWS[name]).compiled(), exact(kernel, ROWS[name])
    points, size = points.stored() if stored else points, np.sqrt(K.diagonal())
    rows, columns, weights = np.arange(5, 300), np.arange(0, 333, 3)[::-1], DENSE[:111, 0]
    block, scale = K[rows][:, columns], size[rows] * (size[columns] @ np.abs(weights)) + 1e-300
    left, right, grown = points.take(rows), points.take(columns), np.zeros((340, 340))
    with own_threads():
        points.take(slice(100)).gram(grown)
        points.gram(grown, 100)
        sums = left.product_and_size(right, weights, np.abs(weights))
    assert (np.abs(grown[:333, :333] - K) <= 2e-14 * np.outer(size, size)).all()
    assert not grown[333:].any() and not grown[:, 333:].any()
    assert (np.abs(sums[:, 0] - block @ weights) < 1e-14 * scale).all()
    assert (np.abs(sums[:, 1] - np.abs(block) @ np.abs(weights)) < 1e-14 * scale).all()
    assert_allclose(left.product(right, weights), sums[:, 0], rtol=1e-9, atol=1e-13)
    stack = points.grams(np.array([rows[:70], columns[:70]]))
    assert_allclose(stack[1], grown[columns[:70]][:, columns[:70]], rtol=1e-9, atol=1e-13)


def test_a_small_fit_and_prediction_do_not_load_the_compiler():
    model = SVC().fit(DENSE, DENSE[:, 0] > 0)
    model.predict(np.tile(DENSE, (30, 1)))
    code = (
        "import sys, pickle, numpy as np, python_svm\n"
        "X = np.random.default_rng(0).normal(size=(1000, 7))\n"
        "python_svm.SVC().fit(X[:250], X[:250, 0] > 0).predict(X)\n"
        "pickle.load(sys.stdin.buffer).predict(X); print('numba' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(model))
    assert printed.strip() == b"False"
