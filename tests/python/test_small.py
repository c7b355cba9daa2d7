"""Small problems are solved in stacks. Their answer owes nothing to the start or the stack."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from python_svm import SVC, NuSVC
from tests.python.datasets import MODELS, problem_for
from tests.python.optimality import assert_optimal, kernel_matrix


@pytest.mark.parametrize("type", MODELS)
def test_cvxopt_and_smo_give_the_same_digits(type):
    X, y = (part[:140] for part in problem_for(type))
    first, second = (MODELS[type](solver=solver).fit(X, y) for solver in ("qp", "working_set"))
    for name in ("dual_coef_", "intercept_", "n_iter_"):
        assert_array_equal(getattr(first, name), getattr(second, name))


@pytest.mark.parametrize(("model", "type"), [(SVC, "svc"), (NuSVC, "nu_svc")])
@pytest.mark.parametrize(("kernel", "features"), [("rbf", 6), ("rbf", 1), ("linear", 2)])
def test_each_of_many_pairs_is_its_own_optimum(model, type, kernel, features):
    """On few features, a stack holds problems both with and without a single optimum."""
    random, y = np.random.default_rng(0), np.repeat(np.arange(12), [20, 30] * 6)
    X = y[:, None] + random.normal(size=(len(y), features)).round(1) / 2
    whole = model(kernel=kernel, gamma=0.2).fit(X, y)
    values = whole.pairwise_decision(X)
    for number, pair in enumerate(combinations(range(12), 2)):
        own = np.isin(y, pair)
        alone = model(kernel=kernel, gamma=0.2).fit(X[own], y[own])
        assert_allclose(-values[:, number], alone.decision_function(X), rtol=1e-8, atol=1e-8)
        signs = np.where(y[own] == pair[1], 1, -1)
        gram = kernel_matrix(X[own], kernel, 0.2)
        assert_optimal(signs * alone.alpha_, alone.intercept_[0], None, gram, signs, type)
