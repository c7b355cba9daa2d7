"""Seeded random problems, of the kinds that are hard to get the same answer on twice."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from python_svm.parity import bridge, load_dataset

TYPES = ("svc", "svc", "svc", "nu_svc", "svr", "nu_svr", "one_class")
KERNELS = ("rbf",) * 9 + ("linear",) * 4 + ("poly",) * 4 + ("sigmoid", "precomputed", "function")
OWN_TABLES = ("breast_cancer", "fiji_quakes", "ionosphere", "iris_flowers", "sonar")
R_TABLES = ("attrition", "credit_data", "ames", "concrete", "mlc_churn", "penguins")
# The least and most rows, before copies. Only large problems reach threads and float32 screening.
ROWS, LARGE_ROWS = (10, 800), (900, 3600)
LAPLACIAN_IN_R = """function(a, b) {
  exp(-Reduce(`+`, lapply(seq_len(ncol(a)), function(j) abs(outer(a[, j], b[, j], "-")))))
}"""


def laplacian(a, b):
    return np.exp(-sum(np.abs(a[:, j, None] - b[:, j]) for j in range(a.shape[1])))


@dataclass(frozen=True)
class RandomProblem:
    X: np.ndarray
    y: np.ndarray | None
    # The other arguments of `check_parity`.
    options: dict[str, Any]
    X_test: np.ndarray

    def __str__(self):
        shown = {k: v for k, v in self.options.items() if isinstance(v, str | float | int)}
        return f"{self.X.shape[0]} x {self.X.shape[1]}, {shown}"


@cache
def real_table(name):
    """The numeric columns and complete rows of a real data set."""
    if name in OWN_TABLES:
        X, y = load_dataset(name)
        return X.assign(target=y).select_dtypes("number").to_numpy(float)
    numbers = f"as.matrix(na.omit(Filter(is.numeric, as.data.frame(modeldata::{name}))))"
    return bridge.to_python(bridge.evaluate(numbers)).astype(float)


def columns(random, rows):
    """Features, and one more column that a target can follow."""
    width = random.choice([1, 1, 2, 2, 3, 3, 5, 8, 20])
    if random.random() < 0.5:
        table = real_table(random.choice(OWN_TABLES + R_TABLES))
        values = random.permutation(random.permutation(table)[:rows], axis=1)[:, : width + 1]
        return values[:, :-1], values[:, -1]
    kind = random.choice(["normal", "normal", "uniform", "grid", "unscaled", "offset"])
    X = random.uniform(0, 5, (rows, width)) if kind == "uniform" else None
    X = random.normal(size=(rows, width)) if X is None else X
    signal = np.sin(X[:, 0]) if random.random() < 0.5 else X @ random.normal(size=width)
    if kind == "grid":
        X = X.round(random.integers(2))
    if kind in ("unscaled", "offset"):
        X = X * 10 ** random.uniform(-2, 2, width)
    return X + (10 ** random.uniform(1, 6, width) if kind == "offset" else 0), signal


def target(random, type, signal):
    noise = random.choice([0, 0.1, 1, 100]) * (signal.std() or 1) * random.normal(size=len(signal))
    if type in ("svr", "nu_svr"):
        return signal + noise * (np.arange(len(signal)) % random.choice([1, 5]) == 0) / 10
    shares = [[0.5], [0.5], [0.8], [0.95], [0.98], [0.3, 0.7], [0.25, 0.5, 0.9]][random.integers(7)]
    rank = np.argsort(np.argsort(signal + noise, kind="stable"))
    return np.searchsorted(np.array(shares) * (len(rank) - 1), rank)


def with_copies(random, X, y):
    """Some rows again, exactly or all but, and mostly with their own target."""
    again = random.integers(len(X), size=len(X) // random.choice([2, 10]) + 1)
    nearness = random.choice([0, 10 ** random.uniform(-16, -4)])
    copies = X[again] * (1 + nearness * random.normal(size=X[again].shape))
    targets = np.where(random.random(len(again)) < 0.9, y[again], random.choice(y, len(again)))
    return np.vstack([X, copies]), np.r_[y, targets]


def model_options(random, type, y):
    options = {"type": type, "solver": "auto" if len(y) > 100 or random.random() < 0.7 else "qp"}
    if type in ("svc", "svr", "nu_svr"):
        options["C"] = 1.0 if random.random() < 0.25 else 2.0 ** random.integers(-5, 16)
    if type == "svr":
        options["epsilon"] = float(random.choice([0, 0.1, 0.1, 0.1 * y.std()]))
    if type in ("nu_svr", "one_class"):
        options["nu"] = float(random.choice([0.05, 0.2, 0.5, 0.5, 0.9]))
    if type == "nu_svc":
        counts = np.unique(y, return_counts=True)[1]
        options["nu"] = random.uniform(0.1, 1) * 2 * counts.min() / (counts.min() + counts.max())
    if type.endswith("svc") and random.random() < 0.15:
        options["class_weight"] = "balanced"
    if random.random() < 0.25:
        counted = random.random() < 0.5
        weights = random.integers(4, size=len(y)) if counted else random.lognormal(size=len(y))
        options["sample_weight"] = weights.astype(float)
    return options


def kernel_options(random, kernel):
    options = {"kernel": kernel, "standardize": bool(random.random() < 0.4)}
    if kernel in ("rbf", "poly", "sigmoid"):
        options["gamma"] = "scale" if random.random() < 0.4 else 2.0 ** random.integers(-15, 4)
    if kernel == "poly":
        options |= {"degree": int(random.integers(2, 5)), "coef0": float(random.integers(2))}
    if kernel == "sigmoid":
        options["indefinite"] = "repair"
    if kernel == "function":
        options |= {"kernel": laplacian, "r_kernel": LAPLACIAN_IN_R}
    return options


def draw_between(random, least, most):
    return int(least * (most / least) ** random.random())


def random_problem(seed, number, large=False):
    random = np.random.default_rng([seed, number])
    type, kernel = str(random.choice(TYPES)), str(random.choice(KERNELS))
    if large and kernel == "sigmoid":  # Its repair takes minutes to check in extended precision.
        kernel = "rbf"
    rows = draw_between(random, *ROWS)
    X, signal = columns(random, draw_between(random, *LARGE_ROWS) if large else rows)
    y = target(random, type, signal)
    if random.random() < 0.3:
        X, y = with_copies(random, X, y)
    # New rows: each column's values, in other combinations.
    X_test = random.permuted(X, axis=0)[:20]
    options = model_options(random, type, y) | kernel_options(random, kernel)
    if kernel == "precomputed":
        width = X.var(axis=0).sum() or 1.0
        X, X_test = (np.exp(-cdist(a, X, "sqeuclidean") / width) for a in (X, X_test))
        options["standardize"] = False
    return RandomProblem(X, None if type == "one_class" else y, options, X_test)
