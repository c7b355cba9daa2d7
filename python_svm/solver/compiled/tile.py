"""The one compiled tile: f(own_i + own_j + x_i . x_j), where f is 2^t or a power of t.

A few dozen rows are laid across the lanes of a panel. Each other row then adds up the panel's
lines at its non-zero columns, so zeros cost nothing and no kernel value passes through memory.
"""

from collections.abc import Callable
from math import factorial, log
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.polynomial import Polynomial, chebyshev

from ..base import Array
from .compiling import compiled, inlined
from .lanes import BYTES, aligned, filled, lanes_of, larger, load, scaled, store

# Terms are added in runs of this many, and the runs in float64, which limits their rounding.
RUN = 64


class Table(NamedTuple):
    """Rows in compressed form. A `degree` of -1 means f(t) = 2^t."""

    starts: Array
    columns: Array
    values: Array
    own: Array
    width: int
    degree: int


def exp2(x: Any) -> Any:
    """2^x in every lane, for compiled code. It never falls to the subnormals, which are slow."""


@overload(exp2, jit_options={"fastmath": {"contract"}, "forceinline": True})
def _exp2(x: Any) -> Callable:
    # 2^x = 2^n 2^r, with n the whole number nearest to x. 2^r is 1 + r q(r), and q a Taylor series
    # economised on |r| <= 1/2.
    real = np.finfo(str(x.dtype))
    series = Polynomial([log(2) ** k / factorial(k) / 2 ** (k - 1) for k in range(1, 20)])
    kept = chebyshev.poly2cheb(series.coef)[: 6 if real.bits == 32 else 11]
    lead, *rest = (chebyshev.cheb2poly(kept) * 2.0 ** np.arange(len(kept)))[::-1].tolist()
    others, least = (*rest, 1.0), real.minexp / 2
    # Adding this rounds to a whole number, which is then the sum's lowest bits.
    rounder = 1.5 * 2.0**real.nmant

    def power(x: Any) -> Any:
        x = larger(least, x)
        shifted = x + rounder
        r, result = x - (shifted - rounder), filled(x, lead)
        for coefficient in others:
            result = result * r + coefficient
        return scaled(result, shifted)

    return power


@compiled
def exp2_in_place(values: Array) -> None:
    """For a vector of exponents that do not overflow."""
    rest = np.zeros(lanes_of(values), values.dtype)
    whole = len(values) - len(values) % len(rest)
    for place in range(0, whole, len(rest)):
        store(values, place, exp2(load(values, place)))
    for k in range(whole, len(values)):
        rest[k - whole] = values[k]
    store(rest, 0, exp2(load(rest, 0)))
    for k in range(whole, len(values)):
        values[k] = rest[k - whole]


@compiled
def mirror(matrix: Array, first: int, end: int, to_rows: bool) -> None:
    """Copy these columns of a symmetric matrix into its rows, or back, a cache line at a time."""
    for start in range(0, first, 16):
        for i in range(np.uintp(first), np.uintp(end)):
            for j in range(np.uintp(start), np.uintp(min(start + 16, first))):
                if to_rows:
                    matrix[i, j] = matrix[j, i]
                else:
                    matrix[j, i] = matrix[i, j]


@compiled
def compress(X: Array, centre: Array, scale: float) -> tuple[Array, Array, Array, Array]:
    """The rows of (X - centre) * scale without their zeros, and their squared lengths."""
    count, width = X.shape
    starts, squares = np.zeros(count + 1, np.uintp), np.zeros(count)
    columns, values = np.empty(X.size + 1, np.uint32), np.empty(X.size + 1)
    end = np.uintp(0)
    for i in range(count):
        for k in range(width):
            value = (X[i, k] - centre[k]) * scale
            columns[end], values[end] = k, value
            end += np.uintp(value != 0)
        square = 0.0
        for k in range(starts[i], end):
            square += values[k] * values[k]
        starts[i + 1], squares[i] = end, square
    return starts, columns[:end], values[:end], squares


def new_panel(table: Table) -> Array:
    """A line of zeros for each column, then one for the rows' own terms, then two of scratch."""
    return aligned((table.width + 3) * BYTES // table.own.itemsize, table.own.dtype)


@compiled
def _lay(panel: Array, table: Table, rows: Array, factor: float) -> None:
    """Lay these rows across the panel, or with a factor of 0 take them off again."""
    lanes = np.uintp(lanes_of(panel))
    for lane in range(np.uintp(len(rows))):
        row = np.uintp(rows[lane])
        panel[np.uintp(table.width) * lanes + lane] = table.own[row]
        for k in range(table.starts[row], table.starts[row + np.uintp(1)]):
            panel[table.columns[k] * lanes + lane] = table.values[k] if factor else 0


@inlined
def _kernel(panel: Array, table: Table, row: int) -> Any:
    """One row's kernel values against the panel."""
    lanes, at = lanes_of(panel), np.uintp(row)
    base = load(panel, table.width * lanes) + table.own[at]
    for k in range(table.starts[at], table.starts[at + np.uintp(1)]):
        base += table.values[k] * load(panel, table.columns[k] * lanes)
    if table.degree < 0:
        return exp2(base)
    result = filled(base, 1)
    for _ in range(table.degree):
        result *= base
    return result


@compiled
def fill(
    out: Array, corner: int, left: Table, rows: Array, right: Table, columns: Array, panel: Array
) -> None:
    """Write the kernel values into a contiguous matrix, from the cell of this number on."""
    cells = out.reshape(-1)
    lanes = lanes_of(panel)
    scratch = (right.width + 1) * lanes
    for first in range(0, len(columns), lanes):
        laid = columns[first : first + lanes]
        _lay(panel, right, laid, 1.0)
        for i in range(len(rows)):
            place, values = corner + i * out.shape[1] + first, _kernel(panel, left, rows[i])
            if len(laid) == lanes:
                store(cells, place, values)
            else:
                store(panel, scratch, values)
                for lane in range(len(laid)):
                    cells[np.uintp(place + lane)] = panel[np.uintp(scratch + lane)]
        _lay(panel, right, laid, 0.0)


@compiled
def add_products(
    out: Array, left: Table, rows: Array, right: Table, columns: Array, weights: Array, panel: Array
) -> None:
    """Add K @ weights to out, but |K| @ weights in a second column."""
    lanes, parts = lanes_of(panel), weights.shape[1]
    scratch = (left.width + 1) * lanes
    for first in range(0, len(rows), lanes):
        laid = rows[first : first + lanes]
        _lay(panel, left, laid, 1.0)
        for start in range(0, len(columns), RUN):
            for part in range(2):
                store(panel, scratch + part * lanes, filled(load(panel, 0), 0))
            for j in range(start, min(start + RUN, len(columns))):
                values = _kernel(panel, right, columns[j])
                store(panel, scratch, load(panel, scratch) + weights[j, 0] * values)
                if parts > 1:
                    sizes = load(panel, scratch + lanes)
                    if right.degree > 0:
                        values = larger(values, 0 - values)
                    store(panel, scratch + lanes, sizes + weights[j, 1] * values)
            for part in range(parts):
                sums = scratch + part * lanes
                for lane in range(len(laid)):
                    out[np.uintp(first + lane), part] += panel[np.uintp(sums + lane)]
        _lay(panel, left, laid, 0.0)


@compiled
def fill_stack(out: Array, table: Table, rows: Array, panel: Array) -> None:
    """The kernel matrix of each line of `rows`."""
    for m in range(len(rows)):
        fill(out[m], np.intp(0), table, rows[m], table, rows[m], panel)
