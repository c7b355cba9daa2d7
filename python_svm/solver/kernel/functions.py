"""The kernels that are a function of x . z and the rows' lengths: RBF, polynomial and sigmoid.

Their tile is compiled. NumPy's stands in where the work is too small to repay loading the
compiler, or the rows so wide and dense that BLAS multiplies them faster.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log, sqrt
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from ..base import Array, Matrix
from .points import LARGE_CELLS, SINGLE_RANGE, Points
from .rows import inner, squared_norms, take_rows

if TYPE_CHECKING:
    from .kernels import Kernel
    from .packed import Packed

# The compiled tile keeps 256 bytes for each column, on each thread.
PACKED_COLUMNS = 2**17


def centre_of(X: Matrix) -> Array:
    """Each column's median in an even sample. A column that is mostly one value becomes sparse."""
    if sparse.issparse(X) or not len(X):
        return np.zeros(X.shape[1])
    sample = np.sort(X[:: len(X) // 64 + 1], axis=0)
    return sample[len(sample) // 2]


@dataclass(frozen=True, eq=False)
class _Source:
    """The matrix that some points are rows of, and what is worked out from it once."""

    kernel: "Kernel"
    X: Matrix
    centre: Array
    # The non-zero values in a row, once it is centred.
    terms: float
    # Whether the compiled tile suits such rows.
    packs: bool
    _packed: dict[Any, "Packed"] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Source, (self.kernel, self.X, self.centre, self.terms, self.packs)

    @property
    def scale(self) -> float:
        return sqrt(self.kernel.gamma * (2 / log(2) if self.kernel.name == "rbf" else 1))

    def packed(self, dtype: np.dtype) -> "Packed":
        if not self._packed:
            from .packed import Packed

            degree = -1 if self.kernel.name == "rbf" else self.kernel.degree
            own = Packed.of(self.X, self.centre, self.scale, degree, self.kernel.coef0)
            self._packed[np.dtype(float)] = own
        if dtype not in self._packed:
            self._packed[dtype] = self._packed[np.dtype(float)].astype(dtype)
        return self._packed[dtype]

    def scaled(self, rows: Array | slice) -> Matrix:
        if sparse.issparse(self.X):
            return self.X[rows] * self.scale
        scaled = take_rows(self.X, rows) - self.centre
        scaled *= self.scale
        return scaled

    @cached_property
    def squares(self) -> Array:
        """The rows' squared lengths, once centred and scaled if the kernel is RBF."""
        if self.kernel.name != "rbf":
            return squared_norms(self.X)
        known = self._packed.get(np.dtype(float))
        return known.squares if known else squared_norms(self.scaled(slice(None)))

    @cached_property
    def longest(self) -> float:
        return float(self.squares.max(initial=0))


class DotPoints(Points):
    """The polynomial and sigmoid kernels: functions of gamma x . z + coef0."""

    def __init__(self, source: _Source, rows: Array, dtype: np.dtype, eager: bool) -> None:
        # `eager` points use compiled code however small the work.
        self.source, self.rows, self.dtype, self.eager = source, rows, dtype, eager
        self.terms = source.terms

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix) -> Self:
        count, width = X.shape
        centre = centre_of(X) if kernel.name == "rbf" else np.zeros(width)
        if sparse.issparse(X):
            terms, packs = X.nnz / max(count, 1), width <= PACKED_COLUMNS
        else:
            sample = X[:: count // 64 + 1]
            terms = np.count_nonzero(sample != centre) / max(len(sample), 1)
            # Measured: BLAS takes two thirds of the time for a column, but skips no zero.
            packs = terms <= 2 * width / 3 + 16
        source = _Source(kernel, X, centre, terms, packs and kernel.name != "sigmoid")
        return cls(source, np.arange(count), np.dtype(float), False)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.source, self.rows[rows], self.dtype, self.eager)

    def like(self, X: Matrix) -> Self:
        source = replace(self.source, X=X)
        return type(self)(source, np.arange(X.shape[0]), self.dtype, self.eager)

    def for_cells(self, cells: int) -> Self:
        return self if cells < LARGE_CELLS else self.compiled()

    def compiled(self) -> Self:
        if self.eager:
            return self
        if self.source.packs:  # Here, so that no two threads both do it.
            self.source.packed(self.dtype)
        return type(self)(self.source, self.rows, self.dtype, True)

    def single(self) -> Self:
        fits = self._fits_single() and (self.source.packs or not sparse.issparse(self.source.X))
        dtype = np.dtype(np.float32) if fits else self.dtype
        return type(self)(self.source, self.rows, dtype, False).compiled()

    def _fits_single(self) -> bool:
        return self.source.packs and SINGLE_RANGE**-1 < self.diagonal().max() < SINGLE_RANGE

    def diagonal(self) -> Array:
        with np.errstate(over="ignore"):  # The caller refuses a kernel that overflows.
            return self._apply(self.source.squares[self.rows])

    @cached_property
    def left(self) -> Matrix:
        return take_rows(self.source.X, self.rows)

    @cached_property
    def far(self) -> Array:
        """The places of the rows that the compiled tile cannot set against each other."""
        return self.rows[:0]

    def _plain_tile(self, other: Self) -> Array:
        return self._apply(inner(self.left, other.left))

    def _apply(self, base: Array) -> Array:
        kernel = self.source.kernel
        base *= kernel.gamma
        base += kernel.coef0
        if kernel.name == "sigmoid":
            return np.tanh(base, out=base)
        # Square and multiply: `pow` is some twenty times slower.
        values = base if kernel.degree else np.ones_like(base)
        for bit in bin(kernel.degree)[3:]:
            values = values * values
            if bit == "1":
                values *= base
        return values

    def _packed(self, other: Self) -> "tuple[Packed, Packed] | None":
        """Both matrices, if the compiled tile is to be used."""
        if not self.source.packs or not (self.eager or len(self) * len(other) >= LARGE_CELLS):
            return None
        both = self.source.packed(self.dtype), other.source.packed(self.dtype)
        return None if 2 * len(self.far) * len(other.far) > len(self) * len(other) else both

    def tile(self, other: Self) -> Array:
        if not (both := self._packed(other)):
            return self._plain_tile(other)
        values = both[0].tile(self.rows, both[1], other.rows)
        if len(self.far) and len(other.far):
            exact = self.take(self.far)._plain_tile(other.take(other.far))
            values[np.ix_(self.far, other.far)] = exact
        return values

    def gram(self, out: Array | None = None, known: int = 0, lower: bool = False) -> Array:
        if not (both := self._packed(self)):
            return super().gram(out, known, lower)
        out = np.empty((len(self), len(self)), self.dtype) if out is None else out
        both[0].gram(self.rows, out, known)
        if len(new := self.far[self.far >= known]):
            exact = self.take(self.far).against(self.take(new))
            out[self.far[:, None], new], out[new[:, None], self.far] = exact, exact.T
        return out

    def grams(self, rows: Array) -> Array:
        if not (self.eager and (both := self._packed(self))):
            return super().grams(rows)
        out = both[0].grams(self.rows[rows])
        if len(self.far) and (again := np.isin(rows, self.far).any(axis=1)).any():
            out[again] = super().grams(rows[again])
        return out

    def product(self, other: Self, weights: Array) -> Array:
        if weights.ndim > 1 or not self._packed(other):
            return super().product(other, weights)
        return self._products(other, weights[:, None])[:, 0]

    def product_and_size(self, other: Self, weights: Array, sizes: Array) -> Array:
        if not self._packed(other):
            return super().product_and_size(other, weights, sizes)
        return self._products(other, np.column_stack([weights, sizes]))

    def _products(self, other: Self, weights: Array) -> Array:
        mine, theirs = self.source.packed(self.dtype), other.source.packed(self.dtype)
        if not (len(self.far) and len(other.far)):
            return mine.products(self.rows, theirs, other.rows, weights)
        far, near = other.far, np.delete(np.arange(len(other)), other.far)
        rest = mine.products(self.rows, theirs, other.rows[far], weights[far])
        rest[self.far] = Points.product(self.take(self.far), other.take(far), weights[far])
        return rest + mine.products(self.rows, theirs, other.rows[near], weights[near])
