"""Cholesky factors of kernel blocks that may be singular.

A factor is the lower triangle of an array whose rows are contiguous. It may be the corner of a
larger array, which is then its room to grow.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack, eigvalsh

from .base import Array
from .threads import for_each

# Shares of the diagonal added in turn until the factorisation succeeds. The first is just above
# rounding. A matrix that the last cannot mend is indefinite.
RIDGES = (2e-15, 1e-13, 1e-11, 1e-9, 1e-7)
# The least pivot, as a share of its diagonal entry, that QR is trusted with.
FEATURE_PIVOT = 1e-19
# Rows and columns in a thread's share of a factorisation.
BLOCK = 160


def indefinite_error(eigenvalue: float) -> ValueError:
    return ValueError(
        f"The kernel matrix must be positive semidefinite; it has the negative eigenvalue "
        f"{eigenvalue:.3g}, so the problem has no single answer. Choose another kernel, or pass "
        f'indefinite="repair" to clip its spectrum.'
    )


@cache
def _routine(name: str) -> Callable[..., None]:
    """From SciPy's table for Cython. Its Python wrappers would copy a corner of an array, and hold
    the interpreter's lock against the other threads' fits."""
    capsule = (cython_lapack if name.startswith("dpo") else cython_blas).__pyx_capi__[name]
    read_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    read_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    label = read_name(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = read_address(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, label)
    return ctypes.CFUNCTYPE(None)(address)


def _call(name: str, *arguments: bytes | int | float | Array) -> None:
    """A matrix brings its row length. Fortran sees its transpose."""
    passed: list[object] = []
    for value in arguments:
        if isinstance(value, np.ndarray):
            passed.append(ctypes.c_void_p(value.ctypes.data))
            if value.ndim == 1:
                continue
            value = max(value.strides[0] // 8, value.shape[1], 1)
        number: Any = ctypes.c_int if isinstance(value, int) else ctypes.c_double
        passed.append(value if isinstance(value, bytes) else ctypes.byref(number(value)))
    _routine(name)(*passed)


def try_cholesky(matrix: Array, known: int = 0) -> bool:
    """Factorise a matrix's lower triangle in place, whose first `known` rows already are their
    factor. False if it has none."""
    size, failed = len(matrix), np.zeros(1, np.intc)
    # Right-looking, in blocks. BLAS's own threads would go on spinning against the next pass.
    width = BLOCK if size - known > 2 * BLOCK else max(size, 1)
    ends = [*range(known + width, size, width), size]
    for first, end in pairwise([0, *[known] * (known > 0), *ends]):
        if first >= known:
            _call("dpotrf", b"U", end - first, matrix[first:end, first:end], failed)
        if failed[0]:
            return False
        if end < size:
            _eliminate(matrix, first, end)
    return True


def _eliminate(matrix: Array, first: int, end: int) -> None:
    """Take these columns, whose diagonal block is factorised, out of the rows below."""
    panel, width = matrix[:, first:end], end - first
    spans = [(k, min(k + BLOCK, len(matrix))) for k in range(end, len(matrix), BLOCK)][::-1]

    def divide(span: tuple[int, int]) -> None:
        rows = panel[slice(*span)]
        _call("dtrsm", b"L", b"U", b"T", b"N", width, len(rows), 1.0, panel[first:], rows)

    def subtract(span: tuple[int, int]) -> None:
        low, high = span
        rows, count = panel[low:high], high - low
        _call("dsyrk", b"U", b"T", count, width, -1.0, rows, 1.0, matrix[low:, low:])
        factors = panel[end:], rows
        _call("dgemm", b"T", b"N", low - end, count, width, -1.0, *factors, 1.0, matrix[low:, end:])

    for_each(divide, spans)
    for_each(subtract, spans)


def ridged_cholesky(matrix: Array) -> tuple[Array, float]:
    """The lower factor of matrix + ridge * its diagonal, and that ridge. Overwrites `matrix`."""
    matrix = np.ascontiguousarray(matrix, float)
    diagonal = matrix.diagonal().copy()
    for ridge in RIDGES:
        np.fill_diagonal(matrix, diagonal * (1 + ridge))
        if try_cholesky(matrix):
            return matrix, ridge
        # The attempt has spoilt one triangle only.
        above = np.triu(matrix, 1)
        matrix = np.ascontiguousarray(above + above.T)
    np.fill_diagonal(matrix, diagonal)
    raise indefinite_error(eigvalsh(matrix, subset_by_index=(0, 0))[0])


def feature_cholesky(Z: Array) -> tuple[Array, float] | None:
    """As `ridged_cholesky` of Z Z', but by QR, which keeps twice the digits; None if singular."""
    if len(Z) > Z.shape[1]:
        return None
    upper = np.linalg.qr(Z.T, mode="r")
    regular = (upper.diagonal() ** 2 > FEATURE_PIVOT * np.einsum("ij,ij->i", Z, Z)).all()
    return (np.ascontiguousarray(upper.T), FEATURE_PIVOT) if regular else None


def solve_factored(factor: Array, vector: Array) -> Array:
    """Solve for a vector, or for each row of a matrix."""
    result, size = np.array(vector, float, order="C"), len(factor)
    if result.ndim > 1:
        _call("dpotrs", b"U", size, len(result), factor, result, np.zeros(1, np.intc))
    else:
        _call("dtrsv", b"U", b"T", b"N", size, factor, result, 1)
        _call("dtrsv", b"U", b"N", b"N", size, factor, result, 1)
    return result
