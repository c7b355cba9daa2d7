"""From a user's table to the distinct weighted rows that the solver sees."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..solver.base import Array, Matrix
from ..solver.kernel.convexity import make_convex
from ..solver.kernel.kernels import Kernel
from ..solver.kernel.points import Points, StoredPoints
from ..solver.kernel.rows import take_rows
from .duplicates import distinct_rows
from .encoding import WIDE_COLUMNS, Encoding, learn_encoding
from .formulations import MODEL_TYPES, ModelType
from .inputs import (
    LARGEST_VALUE,
    check_kernel_input,
    check_labels,
    check_numbers,
    check_table,
    check_weights,
    class_factors,
)
from .kernel_types import kernel_type
from .scaling import Scaling, cell_variance, learn_scaling


@dataclass(frozen=True)
class Sample:
    """Checked, encoded input, without the rows of weight 0."""

    kind: ModelType
    X: Matrix
    # A class's position in `classes`, a regression target, or 0.
    target: Array
    weight: Array
    # The weight times the class's weight.
    cost: Array
    # Positions among the `given` rows.
    rows: Array
    given: tuple[int, int]
    classes: Array | None
    encoding: Encoding | None

    @property
    def class_weight(self) -> Array:
        return np.bincount(self.target, self.cost) / np.bincount(self.target, self.weight)


def check_sample(
    model_type: str, params: dict[str, Any], X: Any, y: Any, sample_weight: Any
) -> Sample:
    if callable(params["kernel"]):
        check_kernel_input(X)
    kind, table = MODEL_TYPES[model_type], check_table(X)
    count = table.shape[0]
    cost = weight = check_weights(sample_weight, count)
    classes, target = None, np.zeros(count)
    if kind.target == "classes":
        classes, target = check_labels(y, count)
        cost = weight * class_factors(params["class_weight"], classes, target, weight)[target]
        present = np.bincount(target, cost, len(classes)) > 0
        if present.sum() < 2:
            raise ValueError(
                f"`y` must have at least two classes with positive weight; got {present.sum()} "
                f"class: {classes[present].tolist()}."
            )
        classes, target = classes[present], (np.cumsum(present) - 1)[target]
    elif kind.target == "values":
        target = check_numbers(y, "y", count)
    rows = np.flatnonzero(cost)
    precomputed = kernel_type(params["kernel"]).precomputed
    if precomputed and table.shape[1] != count:
        raise ValueError(f"A precomputed kernel must be a square matrix; got shape {table.shape}.")
    encoding = learn_encoding(table, rows)
    if isinstance(table, pd.DataFrame) and encoding is not None:
        matrix = encoding.encode(table.iloc[rows] if len(rows) < count else table)
    else:
        matrix = take_rows(table, rows) if len(rows) < count else table
    if sparse.issparse(matrix) and (precomputed or matrix.shape[1] <= WIDE_COLUMNS):
        matrix = matrix.toarray()
    if precomputed and len(rows) < count:
        matrix = matrix[:, rows]
    if max(matrix.max(), -matrix.min()) > LARGEST_VALUE:
        raise ValueError(f"`X` must lie within {LARGEST_VALUE:g} of 0, or its squares overflow.")
    return Sample(
        kind, matrix, target[rows], weight[rows], cost[rows], rows, table.shape, classes, encoding
    )


@dataclass(frozen=True)
class Training:
    """Scaled rows, with equal ones (in features and target) merged into one of their total cost."""

    sample: Sample
    X: Matrix
    target: Array
    cost: Array
    # Each of the sample's rows' position here.
    position: Array
    scaling: Scaling | None
    kernel: Kernel


def merge_sample(params: dict[str, Any], sample: Sample) -> Training:
    X, scaling, variance, kernel = sample.X, None, 0.0, kernel_type(params["kernel"])
    # Unused levels count neither as features nor in the variance behind gamma.
    used = sample.encoding.used_columns(X) if sample.encoding else np.ones(X.shape[1], dtype=bool)
    if params["standardize"]:
        if sparse.issparse(X) and params["kernel"] not in sample.kind.shift_free:
            raise ValueError(
                "`standardize` would make this wide sparse input dense, as this model depends on "
                "centring. Scale the columns beforehand."
            )
        scaling, variance = learn_scaling(X, sample.weight)
        variance /= used.mean()
    elif "gamma" in kernel.settings and params["gamma"] == "scale":
        variance = cell_variance(X if used.all() else X[:, used], sample.weight)
    rules = {"scale": 1 / (used.sum() * variance) if variance else 1, "auto": 1 / used.sum()}
    gamma = rules.get(params["gamma"], params["gamma"])
    first, position = distinct_rows(X, sample.target)
    X = StoredPoints(X, first).picked() if kernel.precomputed else take_rows(X, first)
    return Training(
        sample,
        X if scaling is None else scaling.apply(X),
        sample.target[first],
        np.bincount(position, sample.cost),
        position,
        scaling,
        Kernel(params["kernel"], float(gamma), int(params["degree"]), float(params["coef0"])),
    )


@dataclass(frozen=True)
class Space:
    """The training rows under their kernel."""

    training: Training
    points: Points
    convexity: str = "by construction"
    # A linear kernel is solved on rows less the point of their range that is nearest to 0. That
    # gives the same alphas, and no row more rounding than it had.
    centre: Array | None = None
    # After a repair: the longest row of the kernel matrix, and of what the repair changed in it.
    repair: tuple[float, float] | None = None


def kernel_space(params: dict[str, Any], training: Training) -> Space:
    kernel, X, centre = training.kernel, training.X, None
    shift_free = kernel.name in training.sample.kind.shift_free
    if kernel.name == "linear" and shift_free and not sparse.issparse(X):
        centre = np.clip(0, X.min(axis=0), X.max(axis=0))
        X = X - centre
    elif sparse.issparse(X) and not callable(kernel.name) and X.nnz:
        used, columns = np.unique(X.indices, return_inverse=True)
        X = sparse.csr_array((X.data, columns, X.indptr), (X.shape[0], len(used)))
    space = Space(training, kernel.points(X), centre=centre)
    if not np.abs(space.points.diagonal()).max() < LARGEST_VALUE:
        raise ValueError("The kernel's values overflow. Use `standardize`, or a smaller `degree`.")
    if kernel.convex:
        return space
    repair = params["indefinite"] == "repair"
    points, convexity = make_convex(space.points, training.cost, repair, params["cache_size"])
    if convexity == "repaired":
        given = space.points.gram()
        size, change = (np.linalg.norm(K, axis=1).max() for K in (given, points.gram() - given))
        space = replace(space, repair=(float(size), float(change)))
    return replace(space, points=points, convexity=convexity)


def prepare(params: dict[str, Any], sample: Sample) -> Space:
    """All the work that does not depend on C, nu or epsilon."""
    return kernel_space(params, merge_sample(params, sample))
