"""An optimality check in extended precision that shares no code with the solvers.

With the residual r = target - f, coefficients inside their box and on their sum constraints are
optimal exactly when no coefficient gains by moving: one that can rise has r <= its price, and one
that can fall has r >= its price. The price is +-epsilon for regression and 0 otherwise.
"""

import numpy as np
from pytest import approx

WIDE = np.longdouble
EPS = np.finfo(np.float64).eps
# A bound that is recomputed here from nu or from weights differs from the solver's by rounding.
BOUND_SLACK = 1e-12


def kernel_matrix(X, kernel="rbf", gamma=1.0, degree=3, coef0=0.0):
    X = np.asarray(X, dtype=WIDE)
    if kernel == "rbf":
        return np.exp(-gamma * sum((column[:, None] - column) ** 2 for column in X.T))
    return X @ X.T if kernel == "linear" else (gamma * (X @ X.T) + coef0) ** degree


def box(beta, y, type, weights, C, nu):
    """The lower and upper bound of each coefficient."""
    if type == "one_class":
        return 0 * weights, weights
    if type.endswith("svr"):
        return -C * weights, C * weights
    if type == "nu_svc":  # Its solution is the C-SVC solution at the C that makes sum(alpha) fit.
        C = np.abs(beta).sum() / (nu * weights.sum())
    return np.where(y < 0, -C * weights, 0), np.where(y > 0, C * weights, 0)


def kkt_violation(beta, residual, lower, upper, epsilon):
    """The most that any coefficient gains by moving; `epsilon=None` takes the best tube."""
    rises = beta < upper * (1 - BOUND_SLACK * np.sign(upper))
    falls = beta > lower * (1 + BOUND_SLACK * np.sign(lower))
    # A tube that is too narrow shows in `outside`, and one that is too wide in `inside`.
    outside = np.r_[residual[rises & (beta >= 0)], -residual[falls & (beta <= 0)], -np.inf].max()
    inside = np.r_[residual[falls & (beta > 0)], -residual[rises & (beta < 0)], np.inf].min()
    if epsilon is None:
        epsilon = max(min(outside, (outside + inside) / 2), 0)
    return max(outside - epsilon, epsilon - inside, 0)


def assert_optimal(
    beta,
    bias,
    certificate,
    gram,
    y,
    type="svc",
    weights=None,
    C=1.0,
    nu=0.5,
    epsilon=0.1,
    repaired_row=0.0,
):
    """Signed coefficients, one per row, are the optimum and the certificate tells the truth.

    A repaired `gram` comes from float64 eigenvectors, and is rounded by the length of a whole row.
    """
    beta = np.asarray(beta, dtype=WIDE)
    weights = np.ones(len(beta)) if weights is None else np.asarray(weights, dtype=float)
    target = np.zeros(len(beta)) if type == "one_class" else np.asarray(y, dtype=WIDE)
    tube = {"svr": epsilon, "nu_svr": None}.get(type, 0)
    lower, upper = box(beta, target, type, weights, C, nu)
    size = np.abs(beta).sum()
    assert np.all((lower * (1 + BOUND_SLACK) <= beta) & (beta <= upper * (1 + BOUND_SLACK)))
    total = nu * weights.sum() if type == "one_class" else 0
    assert abs(beta.sum() - total) <= BOUND_SLACK * size

    floor = EPS * (np.abs(gram) @ np.abs(beta)).max()
    promise = max(1e-9, 100 * floor)
    residual = target - gram @ beta - bias
    violation = kkt_violation(beta, residual, lower, upper, tube)
    assert violation <= promise, f"KKT violation {violation:.1e} against {promise:.1e}"
    if type == "nu_svr":  # The budget is spent in full unless the tube has closed.
        assert size <= C * nu * weights.sum() * (1 + BOUND_SLACK)
        closed = kkt_violation(beta, residual, lower, upper, 0) <= promise
        assert closed or size == approx(C * nu * weights.sum(), rel=BOUND_SLACK)
    if certificate is None:
        return
    assert 0 <= certificate["kkt_violation"] <= promise
    # The nu models fix sum(alpha) by a constraint, so their objectives have no term for it.
    linear_term = 0 if type == "nu_svc" else target @ beta - (tube or 0) * size
    objective = float(beta @ gram @ beta / 2 - linear_term)
    floor += EPS * repaired_row * np.sqrt(beta @ beta)
    expected = approx(objective, rel=1e-10, abs=float(floor * size))
    assert certificate["dual_objective"] == expected, f"the dual objective is not {expected}"


def assert_model_optimal(model, gram, y, type="svc", weights=None):
    beta = np.zeros(len(gram))
    beta[model.support_] = model.dual_coef_[0]
    params = {k: v for k, v in model.get_params().items() if k in ("C", "nu", "epsilon")}
    assert_optimal(beta, model.intercept_[0], model.certificate_, gram, y, type, weights, **params)
