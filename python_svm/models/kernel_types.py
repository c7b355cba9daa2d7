"""What the models need to know of each kernel. The solver has the formulas."""

from dataclasses import dataclass

import numpy as np

from ..solver.base import Array, Matrix
from ..solver.kernel.rows import take_rows


@dataclass(frozen=True)
class KernelType:
    # The parameters that its formula reads.
    settings: tuple[str, ...] = ()
    # Whether X holds kernel values, with a column per training row, in place of features.
    precomputed: bool = False

    def columns(self, X: Matrix, rows: Array) -> Matrix:
        """X as a model of only these training rows takes it."""
        return X[:, rows] if self.precomputed else X

    def vectors(self, X: Matrix, rows: Array) -> Matrix:
        """What a model keeps of its support rows, beside their numbers."""
        return np.empty((0, 0)) if self.precomputed else take_rows(X, rows)


KERNEL_TYPES = {
    "linear": KernelType(),
    "poly": KernelType(("gamma", "degree", "coef0")),
    "rbf": KernelType(("gamma",)),
    "sigmoid": KernelType(("gamma", "coef0")),
    "precomputed": KernelType(precomputed=True),
}


def kernel_type(kernel: object) -> KernelType:
    """A function has features and no settings."""
    return KERNEL_TYPES.get(kernel, KernelType()) if isinstance(kernel, str) else KernelType()
