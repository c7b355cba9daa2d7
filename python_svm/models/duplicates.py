"""Which rows are the same: exactly, or to the digits that other libraries keep."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from ..solver.base import Array, Matrix, scatter
from ..solver.kernel.rows import squared_norms, take_rows

# LIBSVM's file keeps 8 digits of a support vector.
SAME_ROW = 1e-7


def distinct_rows(X: Matrix, target: Array | None = None) -> tuple[Array, Array]:
    """One row of each kind, and every row's position among those. Kinds are in dictionary order.
    With `target`, rows are of one kind only if their targets are equal too."""
    order, differs = _dictionary_order(X)
    rank = np.empty(len(order), dtype=np.intp)
    rank[order] = differs.cumsum() - 1
    first = order[differs]
    if target is None or (target[first][rank] == target).all():
        return first, rank
    rank = rank * len(rank) + np.unique(target, return_inverse=True)[1]
    return np.unique(rank, return_index=True, return_inverse=True)[1:]


def _dictionary_order(X: Matrix) -> tuple[Array, Array]:
    """The rows in order, equal ones as given, and whether each differs from the one before."""
    count = X.shape[0]
    order, differs, tied = np.arange(count), np.ones(count, dtype=bool), np.ones(count, dtype=bool)
    if not sparse.issparse(X):  # The first column settles most of the order.
        order = np.argsort(X[:, 0])
        same = np.diff(X[order, 0], prepend=np.nan, append=np.nan) == 0
        tied = same[:-1] | same[1:]
    if len(rows := np.sort(order[tied])):
        keys = _row_keys(take_rows(X, rows))
        ranked = np.argsort(keys, kind="stable")
        keys = keys[ranked, None] if sparse.issparse(X) else keys[ranked, None].view(np.int64)
        order[tied] = rows[ranked]
        differs[tied.nonzero()[0][1:]] = (keys[1:] != keys[:-1]).any(axis=1)
    return order, differs


def _row_keys(X: Matrix) -> Array:
    """Each row as bytes that sort as it does. Sparse rows sort as they would if dense."""
    if not sparse.issparse(X):
        return _sortable(X).view(f"V{8 * X.shape[1]}").ravel()
    X = X.sorted_indices()
    # A cell in an earlier column decides the order, by its sign.
    cells = _sortable(np.column_stack([np.sign(X.data) * (X.shape[1] - X.indices), X.data]))
    end = _sortable(np.zeros(1)).tobytes()
    return np.array([cells[a:b].tobytes() + end for a, b in pairwise(X.indptr)], dtype=object)


def _sortable(values: Array) -> Array:
    """Doubles whose bytes compare as they do: big-endian, with the sign bit flipped, and the other
    bits too if negative."""
    bits = np.add(values, 0.0, order="C").view(np.int64)  # Adding 0 turns -0.0 into 0.0.
    bits ^= (bits >> 63) | np.iinfo(np.int64).min
    return bits.astype(">i8")


def are_same_rows(left: Matrix, right: Matrix) -> Array:
    return squared_norms(left - right) <= SAME_ROW**2 * (1 + squared_norms(right))


def nearest_rows(vectors: Matrix, Z: Matrix) -> Array:
    """Each vector's row among the distinct rows Z, or -1. Candidates have a near projection."""
    direction = np.sqrt(1 + scatter(Z.shape[1]))
    keys, wanted = Z @ direction, vectors @ direction
    reach = SAME_ROW * (1 + abs(vectors) @ direction)
    order = np.argsort(keys)
    low, high = (np.searchsorted(keys[order], wanted + side * reach) for side in (-1, 1))
    found, least = np.full(len(wanted), -1), np.full(len(wanted), np.inf)
    for step in range((high - low).max()):
        open_ = np.flatnonzero(low + step < high)
        rows = order[low[open_] + step]
        left, right = take_rows(Z, rows), take_rows(vectors, open_)
        distance = squared_norms(left - right)
        better = are_same_rows(left, right) & (distance < least[open_])
        found[open_[better]], least[open_[better]] = rows[better], distance[better]
    return found
