"""What the kernel matrix of the variables on the margin says about how well they are fixed."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import svd

from ..base import Array, probe
from ..budget import LARGE_RANK, MAX_FACTOR_ROWS
from ..cholesky import solve_factored, try_cholesky
from ..kernel.low_rank import low_rank
from ..problem import Problem, sums_scale

# A singular value below this share of the largest is zero.
NULL_SHARE = 1e-11
# An eigenvalue above this share of the largest diagonal entry is not zero.
REGULAR_SHARE = 1e-11
# The vectors and steps of inverse iteration.
PROBES, ITERATIONS = 12, 5


@dataclass(frozen=True)
class Spectrum:
    """Of sqrt(weight) (K + the sums' matrix) sqrt(weight), on some variables."""

    # The least eigenvalue that is not zero; None if the block is too large to tell.
    curvature: float | None
    # A basis of the moves that change K beta or the sums; None if every move does.
    span: Array | None = None


def spectrum(problem: Problem, variables: Array) -> Spectrum:
    if not len(variables):
        return Spectrum(np.inf)
    rows, point = np.unique(problem.point[variables], return_inverse=True)
    points = problem.points.take(rows)
    weight, scale = problem.weight[variables], sums_scale(problem.diagonal[variables])
    Z = points.features
    if Z is None:
        is_small = len(rows) <= MAX_FACTOR_ROWS
        # Two variables on one point may trade places, but only their sum counts.
        root = np.sqrt(np.bincount(point, weight) / np.bincount(point))
        least = _least_eigenvalue(points.gram() + scale, root) if is_small else None
        if least and least > REGULAR_SHARE * ((problem.diagonal[variables] + scale) * weight).max():
            return Spectrum(least)
        # Only near-copies make a definite kernel singular, and a ridge settles those far sooner.
        Z = low_rank(points, len(rows) if is_small and not points.definite else LARGE_RANK)
        if Z is None or Z.shape[1] == len(rows):
            return Spectrum(least)
    sums = problem.indicators()[variables] * np.sqrt(scale)
    F = np.column_stack([Z[point], sums]) * np.sqrt(weight[:, None])
    lengths = np.linalg.norm(F, axis=0)
    left, values, _ = svd(F / np.where(lengths > 0, lengths, 1), full_matrices=False)
    span = left[:, values > NULL_SHARE * values[0]]
    least = svd(F, compute_uv=False)[span.shape[1] - 1] ** 2
    return Spectrum(float(least), span if span.shape[1] < len(variables) else None)


def _least_eigenvalue(matrix: Array, root: Array) -> float:
    """Of root * matrix * root, by inverse iteration on several vectors; 0 if it has no factor."""
    if not try_cholesky(matrix):
        return 0.0
    images = probe(len(root) * min(PROBES, len(root))).reshape(len(root), -1)
    for _ in range(ITERATIONS):
        basis = np.linalg.qr(images)[0]
        images = (solve_factored(matrix, basis.T / root) / root).T
    return 1 / float(np.linalg.norm(images, 2))
