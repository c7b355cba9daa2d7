"""What every solver file shares: array types, the error, and an even sequence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .progress import Progress

Array = NDArray[Any]
# A dense array or a SciPy CSR array.
Matrix = Any
# A number, or an array of them: one for each problem of a stack.
Stacked = Any

EPS = float(np.finfo(float).eps)
GOLDEN = (5**0.5 - 1) / 2
# What is left of a sum below this share of its terms is rounding.
ROUNDING = 1e-14
# Errors reach this many times the noise in a sum, since kernel values are rounded too.
ERROR_NOISE = 4.0
# No iteration runs longer, whatever rounding does. The certificate judges where it ends.
MAX_STEPS = 500
# Violators that are drawn into a step.
ENTERING = 200


class ConvergenceError(RuntimeError):
    """The problem is valid, but its optimum could not be certified."""


@dataclass(frozen=True)
class Settings:
    solver: str
    cache_size: float
    progress: Progress


def first_nonzero(value: Stacked, *others: Stacked) -> Stacked:
    """`value or other or ...`, for each problem of a stack."""
    for other in others:
        value = np.where(value, value, other) if np.ndim(value) else value or other
    return value


def scatter(count: int) -> Array:
    """Numbers spread evenly over [0, 1): multiples of the golden ratio."""
    return (np.arange(1, count + 1) * GOLDEN) % 1.0


def probe(count: int) -> Array:
    """A vector with no pattern, so that no direction that data can produce is orthogonal to it."""
    return np.sqrt(scatter(count)) - 2 / 3


def smallest(values: Array, count: int) -> Array:
    """The positions of the `count` smallest values, ascending by position."""
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(np.argpartition(values, count)[:count])


def draw(weight: Array, count: int, turn: float) -> Array:
    """About `count` positions, drawn in proportion to their weight, always with the heaviest.

    The very worst violators are near-copies of each other, so a draw gains more than a ranking.
    """
    violators = (weight > 0).nonzero()[0]
    if len(violators) <= count:
        return violators
    weight = weight[violators]
    total = weight.cumsum()
    drawn = np.zeros(len(violators), dtype=bool)
    drawn[total.searchsorted((np.arange(count) + turn) * (total[-1] / count))] = True
    drawn[weight.argmax()] = True
    return violators[drawn]
