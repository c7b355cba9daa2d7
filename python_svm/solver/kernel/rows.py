"""Operations on rows that are the same for a dense and a sparse matrix."""

import numpy as np
from scipy import sparse

from ..base import Array, Matrix


def squared_norms(X: Matrix) -> Array:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def inner(left: Matrix, right: Matrix) -> Array:
    values = left @ right.T
    return values if isinstance(values, np.ndarray) else values.toarray()


def take_rows(X: Matrix, rows: Array | slice) -> Matrix:
    if isinstance(X, np.ndarray) and not isinstance(rows, slice):
        return X.take(rows, axis=0)
    return X[rows]
