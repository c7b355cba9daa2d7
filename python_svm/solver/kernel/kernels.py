"""The kernels by name, and those whose rows are kept as given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ..base import Array, Matrix
from .functions import DotPoints
from .points import Points, StoredPoints
from .radial import RadialPoints
from .rows import inner, squared_norms, take_rows

# The linear kernel takes its rounding floor over this many of the longest rows, so that it
# never forms K. Leaving rows out can only make the promise stricter.
FLOOR_ROWS = 256


@dataclass(frozen=True)
class Kernel:
    """A kernel's name (or function of two matrices) and its parameters."""

    name: str | Callable[[Matrix, Matrix], Matrix]
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def convex(self) -> bool:
        """Whether every matrix of this kernel is positive semidefinite."""
        return self.name in ("linear", "rbf") or (self.name == "poly" and self.coef0 >= 0)

    def points(self, X: Matrix) -> Points:
        if callable(self.name):
            return FunctionPoints(self.name, X)
        if self.name == "precomputed":
            return StoredPoints.of(X)
        if self.name == "linear":
            return LinearPoints(X)
        return (RadialPoints if self.name == "rbf" else DotPoints).of(self, X)


class RawPoints(Points):
    """Points that keep their rows as given."""

    X: Matrix

    def __len__(self) -> int:
        return self.X.shape[0]

    def take(self, rows: Array | slice) -> Points:
        return self.like(take_rows(self.X, rows))


class LinearPoints(RawPoints):
    """x . z. Products go through w = Z' weights, which is both faster and more exact."""

    def __init__(self, X: Matrix) -> None:
        self.X = X
        self.features = None if sparse.issparse(X) else X

    def like(self, X: Matrix) -> Points:
        return LinearPoints(X)

    def tile(self, other: "LinearPoints") -> Array:
        return inner(self.X, other.X)

    def diagonal(self) -> Array:
        return squared_norms(self.X)

    def stored(self) -> Points:
        return self if self.X.shape[1] < len(self) else super().stored()

    def product(self, other: "LinearPoints", weights: Array) -> Array:
        return self.X @ (other.X.T @ weights)

    def product_and_size(self, other: Self, weights: Array, sizes: Array) -> Array:
        result = np.zeros((len(self), 2))
        result[:, 0] = self.product(other, weights)
        longest = np.argsort(self.diagonal())[-FLOOR_ROWS:]
        totals = Points.product_and_size(self.take(longest), other, weights, sizes)
        result[longest, 1] = totals[:, 1]
        return result


class FunctionPoints(RawPoints):
    """The user's function of two matrices."""

    thread_safe = False

    def __init__(self, function: Callable[[Matrix, Matrix], Matrix], X: Matrix) -> None:
        self.function, self.X = function, X

    def like(self, X: Matrix) -> Points:
        return FunctionPoints(self.function, X)

    def tile(self, other: "FunctionPoints") -> Array:
        values = self.function(self.X, other.X)
        values = np.array(values.toarray() if sparse.issparse(values) else values, dtype=float)
        if values.shape != (len(self), len(other)):
            raise ValueError(
                f"The `kernel` function must return a {len(self)} x {len(other)} matrix, one value "
                f"per pair of rows; got shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise ValueError("The `kernel` function must return finite values; got NaN or Inf.")
        return values
