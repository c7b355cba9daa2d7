"""float32 stands in for float64 only where a bound on its error proves that nothing changes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from python_svm import SVC, OneClassSVM
from python_svm.solver.finish import refine
from python_svm.solver.kernel.kernels import Kernel
from tests.python.datasets import MODELS

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(5000, 5))
SIGNAL = X[:, 0] * X[:, 1] + X[:, 2] + RANDOM.normal(size=5000) / 3
ROWS = {
    "dense": X[:400],
    "wide": RANDOM.normal(size=(400, 150)) / 5,
    "sparse": sparse.csr_array(X[:400] * (X[:400] > 0.5)),
    "heavy tails": RANDOM.standard_cauchy(size=(400, 3)),
    "two far clusters": X[:400] + 40 * (np.arange(400) % 3 == 0)[:, None],
}


@pytest.mark.parametrize("gamma", [1e-3, 0.3, 20])
@pytest.mark.parametrize("name", ROWS)
def test_the_bound_covers_the_error(name, gamma):
    points, weights = Kernel("rbf", gamma).points(ROWS[name]), 1e3 * SIGNAL[:200]
    rows = (ROWS[name].toarray() if name == "sparse" else ROWS[name]).astype(np.longdouble)
    K = np.exp(-gamma * ((rows[:, None] - rows[:200]) ** 2).sum(axis=2))
    found = points.rough_product(points.take(slice(200)), weights)
    if found is None:
        assert gamma * rows.max() ** 2 > 1e4
        return
    sums, sizes, error = found
    assert (np.abs(sums - K @ weights) <= error).all()
    assert (np.abs(sizes - K @ np.abs(weights)) <= error).all()
    assert np.median(error) < 1e-2 * sizes.max()


@pytest.mark.parametrize("model", [SVC(C=10), OneClassSVM()], ids=repr)
def test_rows_on_the_boundary_get_the_label_of_their_exact_value(model):
    model.fit(X[:2000], np.sign(SIGNAL[:2000]))
    side = model.decision_function(X) > 0
    inside, outside = X[side][:500], X[~side][:500]
    found = []
    for _ in range(30):
        middle = (inside + outside) / 2
        above = model.decision_function(middle)[:, None] > 0
        inside, outside = np.where(above, middle, inside), np.where(above, outside, middle)
        found.append(middle)
    rows = np.vstack(found)
    values = model.decision_function(rows)
    clear = np.abs(values) > 1e-9
    assert (np.abs(values[clear]) < 1e-7).sum() > 500
    assert_array_equal(model.predict(rows)[clear], np.sign(values[clear]))


@pytest.mark.parametrize("type", MODELS)
@pytest.mark.parametrize("greedy", [False, True])
def test_screening_changes_neither_answer_nor_certificate(monkeypatch, type, greedy):
    """A greedy choice screens every row that is no support vector, however near the margin."""
    choose, screened = refine.rough_points, []

    def rough_points(problem, beta, slack, candidates):
        screened.append(choose(problem, beta, slack * (1e9 if greedy else 1), candidates))
        return screened[-1]

    y = SIGNAL if type.endswith("svr") else SIGNAL > 0
    params = {"epsilon": 0.5} if type == "svr" else {"nu": 0.3} if type != "svc" else {}
    monkeypatch.setattr(refine, "rough_points", rough_points)
    model = MODELS[type](gamma=0.5, **params).fit(X, y)
    monkeypatch.setattr(refine, "rough_points", lambda *_: None)
    plain = MODELS[type](gamma=0.5, **params).fit(X, y)
    assert screened[0].sum() > 1000
    assert_array_equal(model.support_, plain.support_)
    assert_allclose(model.dual_coef_, plain.dual_coef_, rtol=0, atol=1e-8 * plain.alpha_.max())
    for name in ("dual_objective", "rounding_floor"):
        assert model.certificate_[name] == pytest.approx(plain.certificate_[name], rel=1e-10, abs=0)
