"""Passes over some rows and columns of a matrix in memory."""

import numpy as np

from ..base import Array
from .compiling import compiled


@compiled
def pick(out: Array, matrix: Array, rows: Array, columns: Array, first: int) -> None:
    """Copy matrix[rows][:, columns] into `out`, from its row `first` on."""
    for i in range(len(rows)):
        row, place = np.uintp(rows[i]), np.uintp(first + i)
        for j in range(np.uintp(len(columns))):
            out[place, j] = matrix[row, np.uintp(columns[j])]


@compiled
def combine_rows(matrix: Array, rows: Array, weights: Array, columns: Array) -> Array:
    """weights' matrix[rows][:, columns], reading no other row; of |matrix| for a second column."""
    # Picking a value out of a row costs about as much as streaming four.
    few, parts = 4 * len(columns) < len(matrix), weights.shape[1]
    width = np.uintp(len(columns) if few else len(matrix))
    sums, result = np.zeros((2, width)), np.empty((len(columns), parts))
    for i in range(len(rows)):
        row, weight, size = np.uintp(rows[i]), weights[i, 0], weights[i, parts - 1]
        for j in range(width):
            value = matrix[row, np.uintp(columns[j]) if few else j]
            sums[0, j] += weight * value
            if parts > 1:
                sums[1, j] += size * abs(value)
    for k in range(len(columns)):
        for part in range(parts):
            result[k, part] = sums[part, k if few else columns[k]]
    return result
