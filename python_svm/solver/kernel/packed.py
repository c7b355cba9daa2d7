"""Passes through the compiled tile, for the kernels that are functions of x . z."""

import threading
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..base import Array, Matrix
from ..compiled import tile
from ..threads import allowed_threads, for_each
from .functions import DotPoints
from .points import Points
from .rows import squared_norms

# Multiply-adds of float32 in a job: enough to repay waking a thread, and at most what takes some
# hundredths of a second, so that Ctrl-C is seen. `exp` counts as eight.
JOB_WORK = (3 * 10**6, 10**9)
# A product takes this many columns at a time, so that they stay in a core's cache.
COLUMNS = 2048


class Packed:
    """A matrix as the compiled tile reads it, in one precision."""

    run = tile.RUN

    def __init__(self, table: tile.Table, squares: Array) -> None:
        self.table, self.squares, self.local = table, squares, threading.local()
        self.cost = (8 + len(table.values) / max(len(squares), 1)) * table.own.itemsize / 4

    @classmethod
    def of(cls, X: Matrix, centre: Array, scale: float, degree: int, coef0: float) -> "Packed":
        """With degree -1, the kernel is 2^(-|u - v|^2 / 2), where u = (x - centre) * scale."""
        if sparse.issparse(X):
            X = X.tocsr() * scale
            starts, columns = X.indptr.astype(np.uintp), X.indices.astype(np.uint32)
            values, squares = X.data, squared_norms(X)
        else:
            starts, columns, values, squares = tile.compress(np.ascontiguousarray(X), centre, scale)
        own = -squares / 2 if degree < 0 else np.full(len(squares), coef0 / 2)
        return cls(tile.Table(starts, columns, values, own, X.shape[1], degree), squares)

    def astype(self, dtype: Any) -> "Packed":
        values, own = self.table.values.astype(dtype), self.table.own.astype(dtype)
        return Packed(self.table._replace(values=values, own=own), self.squares)

    @property
    def terms(self) -> Array:
        return np.diff(self.table.starts)

    @property
    def panel(self) -> Array:
        if not hasattr(self.local, "panel"):
            self.local.panel = tile.new_panel(self.table)
        return self.local.panel

    def _spans(self, count: int, against: float) -> list[tuple[int, int]]:
        """`count` rows to be laid on panels, in jobs. Each meets `against` rows of this matrix."""
        each = max(against, 1) * self.cost
        work = min(max(JOB_WORK[0], count * each / 8), JOB_WORK[1])
        height = (int(work / each) // 64 + 1) * 64
        return [(first, min(first + height, count)) for first in range(0, count, height)]

    def tile(self, rows: Array, other: "Packed", columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)), self.table.own.dtype)
        tile.fill(out, 0, self.table, rows, other.table, columns, other.panel)
        return out

    def gram(self, rows: Array, out: Array, known: int) -> None:
        def strip(span: tuple[int, int]) -> None:
            first, end = known + span[0], known + span[1]
            tile.fill(out, first, self.table, rows[:end], self.table, rows[first:end], self.panel)
            tile.mirror(out, first, end, True)

        for_each(strip, self._spans(len(rows) - known, len(rows))[::-1])

    def grams(self, rows: Array) -> Array:
        out = np.empty((*rows.shape, rows.shape[1]))
        tile.fill_stack(out, self.table, rows, self.panel)
        return out

    def products(self, rows: Array, other: "Packed", columns: Array, weights: Array) -> Array:
        """K @ weights, but |K| @ weights in a second column."""
        out = np.zeros((len(rows), weights.shape[1]))
        weights = np.ascontiguousarray(weights, self.table.own.dtype)

        def band(some: slice, span: tuple[int, int]) -> None:
            own = slice(*span)
            sources = other.table, columns[some], weights[some]
            tile.add_products(out[own], self.table, rows[own], *sources, self.panel)

        for first in range(0, len(columns), COLUMNS):
            spans = other._spans(len(rows), min(len(columns) - first, COLUMNS))
            for_each(partial(band, slice(first, first + COLUMNS)), spans)
        return out


def own_passes(points: Points) -> tuple[Array, tile.Table, Array, int]:
    """What compiled code needs to do passes by itself: each point's row of a table, a panel, and
    the number of kernel values from which it should not. For other kernels that is 0."""
    if isinstance(points, DotPoints) and points.source.packs and not len(points.far):
        packed = points.source.packed(points.dtype)
        work = 2 * JOB_WORK[0] if allowed_threads() > 1 else JOB_WORK[1] / 16
        return points.rows, packed.table, packed.panel, int(work / packed.cost)
    unused = Packed.of(np.empty((0, 0)), np.empty(0), 1.0, 0, 0.0).astype(points.dtype)
    return np.arange(len(points)), unused.table, unused.panel, 0
