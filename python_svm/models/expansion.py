"""A fitted decision function: f(x) = sum of coef_i k(x_i, x) + bias, for every machine."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ..solver.base import Array, Matrix
from ..solver.certificate import PROMISED_FLOORS, PROMISED_VIOLATION
from ..solver.kernel.kernels import Kernel
from ..solver.kernel.points import LARGE_CELLS, Points, StoredPoints
from ..solver.threads import own_threads
from .kernel_types import kernel_type
from .multiclass import pair_numbers
from .scaling import Scaling

# Rows are predicted in batches of about this many cells, so working memory is bounded.
BATCH_CELLS = 2**21
# Below this many kernel values, taking over the threads costs more than it gains.
SMALL_BATCH = 2**15


def zero_band(rounding_floor: float) -> float:
    """Decision values this near 0 are 0 but for rounding, which must not pick their label."""
    return min(PROMISED_FLOORS * rounding_floor, PROMISED_VIOLATION)


@dataclass
class Expansion:
    """Support rows ascend, f > 0 means a pair's later class, and columns are the kernel's. The
    estimators restate this in scikit-learn's terms."""

    kernel: Kernel
    scaling: Scaling | None
    # Positions in the training data, and those rows once encoded and scaled.
    support: Array
    vectors: Matrix
    # Each support vector's class (all 0 without classes), and LIBSVM's layout of coefficients.
    support_class: Array
    coef: Array
    bias: Array
    # Machines by features. A linear model predicts from this alone.
    w: Array | None = None
    zero_band: float = 0.0
    # Which cells of `coef` are at their bound.
    at_bound: Array = field(default_factory=lambda: np.empty((0, 0), dtype=bool))
    _terms: list[tuple[Points, Array, Array]] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._terms = []
        if self.w is not None or not len(self.support):
            return
        if self.precomputed:
            points: Points = StoredPoints(np.empty((0, 0)), self.support)
        else:
            points = self.kernel.points(self.vectors)
        if len(self.bias) == 1:
            self._terms = [(points, self.coef[0], np.array(0))]
            return
        # A class's support vectors meet each new row once, for all of that class's pairs.
        for c, machines in enumerate(pair_numbers(len(self.coef) + 1)):
            own = np.flatnonzero(self.support_class == c)
            self._terms.append((points.take(own), self.coef[:, own].T, np.delete(machines, c)))

    @property
    def precomputed(self) -> bool:
        return kernel_type(self.kernel.name).precomputed

    @property
    def by_class(self) -> Array:
        """The support vectors' positions, class by class."""
        return np.argsort(self.support_class, kind="stable")

    def signed(self, values: Array) -> Array:
        """To or from scikit-learn's sign: over two classes, f > 0 means a pair's earlier one."""
        return 0.0 - values if len(self.bias) > 1 else values

    def unscaled(self) -> tuple[Array | None, Array]:
        """w and the bias, for columns that are not standardised."""
        if self.w is None or self.scaling is None:
            return self.w, self.bias
        w = self.w / self.scaling.scale
        return w, self.bias - w @ self.scaling.center

    def evaluate(
        self,
        X: Matrix,
        finish: Callable[[Array], Array],
        compiled: bool = False,
        signs_only: bool = False,
    ) -> Array:
        """finish(decision values, rows by machines), batch by batch. With `compiled`, even a small
        batch may load the compiler. With `signs_only`, only the values' signs need be exact."""
        count = X.shape[0]
        cells = count * max(len(self.support), 1)
        if cells <= SMALL_BATCH:
            return finish(self._values(X, 0))
        values = self._signs if signs_only and cells >= LARGE_CELLS else self._values
        cells = LARGE_CELLS if compiled else cells
        stays_sparse = sparse.issparse(X) and sparse.issparse(self.vectors)
        width = X.nnz // count + 1 if stays_sparse else X.shape[1]
        step = max(BATCH_CELLS // (width + len(self.bias)), 256)
        with own_threads():
            return np.concatenate(
                [finish(values(X[i : i + step], cells)) for i in range(0, count, step)]
            )

    def _signs(self, X: Matrix, cells: int) -> Array:
        """Values from float32, where a bound on its error proves their sign."""
        if len(self._terms) != 1:
            return self._values(X, cells)
        points, coef, _ = self._terms[0]
        found = points.like(self.kernel_input(X)).rough_product(points, coef)
        if found is None:
            return self._values(X, cells)
        values = found[0][:, None] + self.bias
        if len(rows := np.flatnonzero(~(np.abs(values[:, 0]) > found[2] + self.zero_band))):
            values[rows] = self._values(X[rows], cells)
        return values

    def kernel_input(self, X: Matrix) -> Matrix:
        """Encoded rows as the kernel sees them."""
        if sparse.issparse(X) != sparse.issparse(self.vectors):
            X = X.toarray() if sparse.issparse(X) else sparse.csr_array(X)
        return X if self.scaling is None else self.scaling.apply(X)

    def _values(self, X: Matrix, cells: int) -> Array:
        X = self.kernel_input(X)
        # Stored by columns, which the classes add to.
        values = np.zeros((len(self.bias), X.shape[0])).T if self.w is None else X @ self.w.T
        if self._terms:
            new = self._terms[0][0].like(X).for_cells(cells)
            for points, coef, machines in self._terms:
                values.T[machines] += new.product(points, coef).T
        values += self.bias
        if not np.isfinite(values).all():
            raise ValueError(
                "The decision values overflow: `X` lies too far from the training data."
            )
        values[np.abs(values) <= self.zero_band] = 0
        return values
