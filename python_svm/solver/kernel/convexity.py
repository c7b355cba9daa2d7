"""Refuse or repair a kernel that is not positive semidefinite by construction."""

import numpy as np
from scipy.linalg import eigh, eigvalsh

from ..base import EPS, Array
from ..budget import factor_rows
from ..cholesky import indefinite_error, try_cholesky
from ..threads import blas_threads, for_each
from .points import STRIP, Points, StoredPoints

# The whole matrix is checked, or repaired, up to this many distinct rows.
DENSE_LIMIT = 4000
# An even sample of this many rows shows most indefinite kernels at once.
SAMPLE_ROWS = 500
# The relative error of a kernel value that was computed in float64. An eigenvalue above minus
# this share of the trace is rounding.
FULL_PRECISION = 1e-13
# The same for values that fit (base, digits). Up to nine decimal digits can be float32, written.
SHORT_PRECISIONS = {(2, 25): 5e-7, (10, 6): 5e-6, (10, 9): 5e-7, (10, 12): 5e-10}
# Mirrored entries may differ by this share of the largest, and by their precision each.
ROUNDING_ASYMMETRY = 1e-10


def make_convex(
    points: Points, weight: Array, repair: bool, cache_size: float
) -> tuple[Points, str]:
    """The points to solve on, and what the certificate says of their convexity. A stored
    matrix is made symmetric in place."""
    count = len(points)
    whole = count <= min(
        DENSE_LIMIT, count if repair else max(factor_rows(cache_size), SAMPLE_ROWS)
    )
    stored = points.matrix if isinstance(points, StoredPoints) else None
    sample = points if whole else points.take(_even_sample(count))
    matrix = stored if stored is not None and whole else sample.against(sample)
    precision = _precision(matrix)
    _make_symmetric(matrix, precision)
    if stored is not None and not whole:
        _make_symmetric(stored, precision)
    if not _is_convex(matrix, precision):
        if repair and whole:
            return _clip_spectrum(matrix, weight), "repaired"
        if repair:
            raise ValueError(
                f'indefinite="repair" takes at most {DENSE_LIMIT} distinct rows; got {count}.'
            )
        with blas_threads():
            raise indefinite_error(eigvalsh(matrix, subset_by_index=(0, 0))[0])
    # Beyond the sample, each factorised block is a check.
    status = "checked" if whole else "checked on working sets only"
    points = StoredPoints.of(matrix) if whole else points
    if precision == FULL_PRECISION or not isinstance(points, StoredPoints):
        return points, status
    ridge = _rounding_ridge(points)
    if not ridge.any():
        return points, status
    points = StoredPoints.of(points.matrix.copy())
    points.matrix[np.diag_indices(count)] += ridge
    return points, f"{status}, with up to {ridge.max():.1e} added to the diagonal for rounding"


def _even_sample(count: int) -> Array:
    size = min(count, SAMPLE_ROWS)
    return np.arange(size) * count // size


def _precision(matrix: Array) -> float:
    """The relative error that these values carry, judged by their digits."""
    values = np.abs(matrix[:: len(matrix) // 8 + 1]).ravel()
    values = values[values > EPS**2 * values.max()]
    for (base, digits), precision in SHORT_PRECISIONS.items():
        shifted = values / base ** np.floor(np.emath.logn(base, values)) * base ** (digits - 1)
        if (np.abs(shifted - shifted.round()) <= 4 * EPS * shifted).all():
            return precision
    return FULL_PRECISION


def _make_symmetric(matrix: Array, precision: float) -> None:
    """Replace a matrix by the mean of it and its transpose."""
    spans = [slice(first, first + STRIP) for first in range(0, len(matrix), STRIP)]
    asymmetries = {}

    def compare(number: int) -> None:
        rows, rest = spans[number], slice(spans[number].start, None)
        asymmetries[number] = np.abs(matrix[rest, rows] - matrix[rows, rest].T).max()

    def average(rows: slice) -> None:
        rest = slice(rows.start, None)
        mean = (matrix[rest, rows] + matrix[rows, rest].T) / 2
        matrix[rest, rows], matrix[rows, rest] = mean, mean.T

    for_each(compare, range(len(spans)))
    if asymmetry := max(asymmetries.values()):
        if asymmetry > (ROUNDING_ASYMMETRY + 2 * precision) * max(matrix.max(), -matrix.min()):
            raise ValueError("The kernel matrix must be symmetric; k(x, z) and k(z, x) differ.")
        for_each(average, spans)


def _is_convex(matrix: Array, precision: float) -> bool:
    shifted = matrix.copy()
    shifted[np.diag_indices(len(matrix))] += precision * np.abs(matrix.diagonal()).sum()
    return try_cholesky(shifted) or not matrix.any()


def _rounding_ridge(points: Points) -> Array:
    """What each diagonal entry needs to outweigh the negative eigenvalues that rounding made.

    Those grow as the root of the number of rows. The sample is one that the rows' order does not
    affect, and the share is a power of two, so that both languages solve one problem.
    """
    count, diagonal = len(points), np.abs(points.diagonal())
    scale = np.maximum(diagonal, np.median(diagonal) or diagonal.max() or 1)
    rows = np.argsort(points.product(points, np.ones(count)))[_even_sample(count)]
    sample = points.take(rows).gram() / np.sqrt(np.outer(scale[rows], scale[rows]))
    least = eigvalsh((sample + sample.T) / 2, subset_by_index=(0, 0))[0]
    if least > -FULL_PRECISION * len(rows):
        return np.zeros(count)
    return scale * 2 ** np.ceil(np.log2(-2 * least * np.sqrt(count / len(rows))))


def _clip_spectrum(matrix: Array, weight: Array) -> Points:
    """Weighted, so that merging repeated rows does not change the repair."""
    with blas_threads():
        root = np.sqrt(weight)
        values, vectors = eigh(matrix * root * root[:, None], driver="evd")
        factor = vectors[:, values > 0] * np.sqrt(values[values > 0]) / root[:, None]
        return StoredPoints.of(factor @ factor.T)
