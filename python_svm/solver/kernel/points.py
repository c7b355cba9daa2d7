"""Rows seen through a kernel, and the tiled passes over their kernel matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import Self

import numpy as np

from ..base import Array, Matrix
from ..threads import Item, for_each

# A tile of this many bytes stays in a core's cache from the product to the sum. Threads that work
# on smaller ones keep waiting for the interpreter's lock.
TILE_BYTES = 2**20
# A symmetric matrix is made in strips this wide.
STRIP = 192
# Fewer kernel values than this are done before a second thread has woken, or Numba has loaded.
LARGE_CELLS = 2**19
# float32 serves kernels whose largest value is within this factor of 1.
SINGLE_RANGE = 1e10


class Points(ABC):
    """Rows under one kernel. Subclasses supply one tile; the passes are written here."""

    dtype: np.dtype = np.dtype(np.float64)
    # No kernel value is negative, so |K| is K.
    nonnegative = False
    # The kernel matrix of distinct rows is positive definite.
    definite = False
    # Tiles may be computed on several threads at once.
    thread_safe = True
    # Passes are compiled, however small.
    eager = False
    # About how many multiply-adds a kernel value takes.
    terms = np.inf
    # Dense Z with K = Z Z', when the kernel is linear and Z is narrow.
    features: Array | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array | slice) -> "Points":
        """Some of the rows."""

    @abstractmethod
    def like(self, X: Matrix) -> "Points":
        """New rows, ready to be set against these."""

    @abstractmethod
    def tile(self, other: Self) -> Array:
        """The kernel values of these rows against `other`, in one new array."""

    def diagonal(self) -> Array:
        """Each row's kernel value with itself."""
        return np.concatenate([np.diag(part.tile(part)) for _, part in self._split(64)])

    def single(self) -> "Points":
        """The same rows in float32, where that is faster."""
        return self

    def compiled(self) -> "Points":
        """The same rows, with their passes compiled however small."""
        return self

    def for_cells(self, cells: int) -> "Points":
        """The same rows, ready for tiles that hold this many values in all."""
        return self

    def stored(self) -> "Points":
        """The same rows, ready for many passes among themselves."""
        own = self.nonnegative, self.definite, self.dtype, self.eager
        return StoredPoints(self.gram(), np.arange(len(self)), *own)

    def gram(self, out: Array | None = None, known: int = 0, lower: bool = False) -> Array:
        """The symmetric matrix of all rows, whose first `known` rows `out` already holds. With
        `lower`, what lies above the diagonal may be left out."""
        size = len(self)
        result = np.empty((size, size), self.dtype) if out is None else out
        whole = self.for_cells(size * size)

        def fill(first: int) -> None:
            end = min(first + STRIP, size)
            values = whole.take(slice(first, end)).tile(whole.take(slice(0, end)))
            result[first:end, :end] = values
            if not lower:
                result[:first, first:end] = values[:, :first].T

        longest_first = range(known, size, STRIP)[::-1]
        self._run(fill, longest_first, (size - known) * size >= LARGE_CELLS)
        return result

    def grams(self, rows: Array) -> Array:
        """A stack of matrices: that of each line of `rows`."""
        parts = [self.take(own) for own in rows]
        return np.array([part.tile(part) for part in parts])

    def against(self, other: "Points") -> Array:
        """The whole matrix of these rows against `other`."""
        result = np.empty((len(self), len(other)), self.dtype)

        def fill(rows: slice, columns: slice, values: Array) -> None:
            result[rows, columns] = values

        self.sweep(other, fill)
        return result

    def product(self, other: Self, weights: Array) -> Array:
        """K(self, other) @ weights, without holding K."""
        result = np.zeros((len(self), *weights.shape[1:]))
        weights = weights.astype(self.dtype, copy=False)

        def add(rows: slice, columns: slice, values: Array) -> None:
            result[rows] += values @ weights[columns]

        self.sweep(other, add)
        return result

    def product_and_size(self, other: Self, weights: Array, sizes: Array) -> Array:
        """The columns K @ weights and |K| @ sizes, in one pass."""
        result = np.zeros((len(self), 2))

        def add(rows: slice, columns: slice, values: Array) -> None:
            result[rows, 0] += values @ weights[columns]
            result[rows, 1] += (values if self.nonnegative else np.abs(values)) @ sizes[columns]

        self.sweep(other, add)
        return result

    def rough_product(self, other: Self, weights: Array) -> tuple[Array, Array, Array] | None:
        """K @ weights and |K| @ |weights| in float32, and a bound on the error of either. None if
        the kernel has no such bound."""
        return None

    def sweep(self, other: "Points", visit: Callable[[slice, slice, Array], None]) -> None:
        """Call visit(rows, columns, values) on every tile. One thread owns each band of rows."""
        if not len(other):
            return
        cells = TILE_BYTES // self.dtype.itemsize
        widest = max(isqrt(2 * cells), cells // max(len(self), 1))
        width = -(-len(other) // -(-len(other) // widest))
        parts = other._split(width)

        whole = self.for_cells(len(self) * len(other))

        def band(rows: slice) -> None:
            left = whole.take(rows)
            for columns, right in parts:
                visit(rows, columns, left.tile(right))

        height = max(cells // width, 1)
        self._run(band, [slice(i, i + height) for i in range(0, len(self), height)])

    def _split(self, size: int) -> list[tuple[slice, "Points"]]:
        if len(self) <= size:  # Whole, with whatever it has cached.
            return [(slice(None), self)]
        spans = [slice(i, min(i + size, len(self))) for i in range(0, len(self), size)]
        return [(span, self.take(span)) for span in spans]

    def _run(
        self, work: Callable[[Item], None], items: Sequence[Item], shared: bool = True
    ) -> None:
        if shared and self.thread_safe and len(items) > 1:
            for_each(work, items)
        else:
            for item in items:
                work(item)


@dataclass(eq=False)
class StoredPoints(Points):
    """Rows of a kernel matrix that is already in memory."""

    matrix: Array
    index: Array
    nonnegative: bool = False
    definite: bool = False
    dtype: np.dtype = Points.dtype
    # Whether passes are compiled. They read rows for columns, so the matrix must be symmetric.
    eager: bool = False
    terms = 0

    @classmethod
    def of(cls, matrix: Array) -> Self:
        return cls(np.ascontiguousarray(matrix), np.arange(len(matrix)))

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Array | slice) -> Points:
        own = self.nonnegative, self.definite, self.dtype, self.eager
        return StoredPoints(self.matrix, self.index[rows], *own)

    def like(self, X: Matrix) -> Points:
        return self.of(X)

    def compiled(self) -> Points:
        return replace(self, eager=True)

    def single(self) -> Points:
        fits = SINGLE_RANGE**-1 < self.diagonal().max() < SINGLE_RANGE
        return replace(self, dtype=np.dtype(np.float32 if fits else float), eager=True)

    def stored(self) -> Points:
        return self if self.eager and 2 * len(self) > len(self.matrix) else super().stored()

    def picked(self) -> Array:
        """These rows and columns in a new matrix, whether or not it is symmetric."""
        result = np.empty((len(self), len(self)))

        def fill(first: int) -> None:
            rows = self.matrix[self.index[first : first + 32]]
            rows.take(self.index, axis=1, out=result[first : first + 32], mode="clip")

        self._run(fill, range(0, len(self), 32), result.size >= LARGE_CELLS)
        return result

    def diagonal(self) -> Array:
        return self.matrix[self.index, self.index]

    def tile(self, other: "StoredPoints") -> Array:
        if not self.eager:
            return self.matrix.ravel().take(
                self.index[:, None] * self.matrix.shape[1] + other.index
            )
        from ..compiled.stored import pick

        values = np.empty((len(self), len(other)), self.dtype)
        pick(values, self.matrix, self.index, other.index, 0)
        return values

    def gram(self, out: Array | None = None, known: int = 0, lower: bool = False) -> Array:
        if not self.eager:
            return super().gram(out, known, lower)
        from ..compiled.stored import pick
        from ..compiled.tile import mirror

        size = len(self)
        result = np.empty((size, size), self.dtype) if out is None else out

        def fill(first: int) -> None:
            end = min(first + STRIP, size)
            pick(result, self.matrix, self.index[first:end], self.index[:end], first)
            if not lower:
                mirror(result, first, end, False)

        self._run(fill, range(known, size, STRIP)[::-1], (size - known) * size >= LARGE_CELLS)
        return result

    def product(self, other: Self, weights: Array) -> Array:
        if self.eager and weights.ndim == 1:
            return self._combine(other, weights[:, None])[:, 0]
        # Picking values out costs about ten times as much as multiplying them by zero.
        if 10 * len(self) * len(other) < self.matrix.size:
            return super().product(other, weights)
        spread = np.zeros((self.matrix.shape[1], *weights.shape[1:]))
        np.add.at(spread, other.index, weights)
        return (self.matrix @ spread)[self.index]

    def product_and_size(self, other: Self, weights: Array, sizes: Array) -> Array:
        if not self.eager:
            return super().product_and_size(other, weights, sizes)
        return self._combine(other, np.column_stack([weights, sizes]))

    def _combine(self, other: Self, weights: Array) -> Array:
        from ..compiled.stored import combine_rows

        firsts, weights = range(0, len(other), STRIP), np.ascontiguousarray(weights)
        sums = np.empty((len(firsts), len(self), weights.shape[1]))

        def add(first: int) -> None:
            some = slice(first, first + STRIP)
            sums[first // STRIP] = combine_rows(
                self.matrix, other.index[some], weights[some], self.index
            )

        self._run(add, firsts, len(self) * len(other) >= LARGE_CELLS)
        return sums.sum(axis=0)
