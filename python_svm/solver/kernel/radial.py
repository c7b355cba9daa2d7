"""The RBF kernel, and its rounding."""

from functools import cached_property
from math import log
from typing import Self

import numpy as np
from scipy import sparse

from ..base import ERROR_NOISE, Array, Matrix
from .functions import DotPoints
from .points import LARGE_CELLS, SINGLE_RANGE
from .rows import inner, squared_norms

# Expanding |x - z|^2 loses about gamma |x|^2 units in the last place. Between two near rows further
# out than this, the distance is taken by subtraction instead. Few rows can afford that sooner,
# and need it: they have too few support vectors for the errors to average out.
FAR_EXPONENT = 64.0


class RadialPoints(DotPoints):
    """exp(-gamma |x - z|^2), as 2^(a . b) with a = (u, -h, 1) and b = (v, 1, -g).

    u and v are the centred rows times sqrt(2 gamma / log 2); h and g, half their squared lengths.
    """

    nonnegative = True
    definite = True

    def diagonal(self) -> Array:
        return np.ones(len(self))

    def _fits_single(self) -> bool:
        return self.compiled().source.longest < SINGLE_RANGE**0.5

    def rough_product(self, other: Self, weights: Array) -> tuple[Array, Array, Array] | None:
        left, right, mass = self.single(), other.single(), np.abs(weights).sum()
        if not (left.dtype == right.dtype == np.float32 and mass):
            return None
        sums, size = left.product_and_size(right, weights / mass, np.abs(weights) / mass).T
        terms, added = self.source.X.shape[1], len(other)
        if left._packed(right):
            packed = left.source.packed(left.dtype)
            terms, added = packed.terms[self.rows], packed.run + len(right.far)
        # An exponent t is off by at most terms + 3 roundings of |u|^2 + |v|^2 <= 3 |u|^2 + 4 |t|.
        # By Jensen's inequality, the mean of |t| over a sum's terms is at most -log2(size).
        unit, least = float(np.finfo(np.float32).epsneg), 2.0**-50
        each, own = (terms + 3) * unit, 3 * self.source.squares[self.rows] + 1
        error = size * (each * (own - 4 * np.log2(size + least)) + 2 * (added + 4) * unit) + least
        # That is to first order, and leaves out terms under 2^-64.
        error[each * (own + 4 * 64) + added * unit > 1 / 4] = np.inf
        return sums * mass, size * mass, error * mass

    @cached_property
    def far(self) -> Array:
        few = self.source.X.shape[0] ** 2 <= 2 * LARGE_CELLS
        limit = 2 / log(2) * (ERROR_NOISE if few else FAR_EXPONENT)
        if self.dtype != float:  # It only has to find a start.
            limit = FAR_EXPONENT**2
        if self.source.longest <= limit:
            return self.rows[:0]
        return np.flatnonzero(self.source.squares[self.rows] > limit)

    @cached_property
    def left(self) -> Matrix:
        scaled, count = self.source.scaled(self.rows), len(self)
        if sparse.issparse(scaled):
            ends = np.column_stack([self.source.squares[self.rows] / -2, np.ones(count)])
            return sparse.hstack([scaled, sparse.csr_array(ends)], "csr", self.dtype)
        left = np.empty((count, scaled.shape[1] + 2), self.dtype)
        left[:, :-2], left[:, -2], left[:, -1] = scaled, self.source.squares[self.rows] / -2, 1.0
        return left

    @cached_property
    def right(self) -> Matrix:
        if sparse.issparse(self.left):
            width = self.left.shape[1]
            return self.left[:, np.r_[: width - 2, width - 1, width - 2]].tocsc()
        right = self.left.copy()
        right[:, -2:] = right[:, :-3:-1]
        return right

    def _plain_tile(self, other: Self) -> Array:
        exponent = np.ascontiguousarray(inner(self.left, other.right))
        if len(self.far) and len(other.far):
            self._subtract_far_pairs(other, exponent)
        if not self.eager:
            return np.exp2(exponent, out=exponent)
        from ..compiled.tile import exp2_in_place

        exp2_in_place(exponent.ravel())
        return exponent

    def _subtract_far_pairs(self, other: Self, exponent: Array) -> None:
        rows, columns, mine, theirs = self.far, other.far, self.source, other.source
        # A value under 1 / (gamma |x|^2) loses no more than one unit of 1's last place.
        half = mine.squares[self.rows[rows]] / 2
        least = -np.log2(half) - 2 * FAR_EXPONENT * np.finfo(self.dtype).eps * half
        i, j = np.nonzero(exponent[rows][:, columns] > least[:, None])
        step, factor = 4096, -mine.kernel.gamma / log(2)
        for start in range(0, len(i), step):
            a, b = rows[i[start : start + step]], columns[j[start : start + step]]
            exponent[a, b] = factor * squared_norms(mine.X[self.rows[a]] - theirs.X[other.rows[b]])
