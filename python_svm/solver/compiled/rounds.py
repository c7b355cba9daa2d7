"""The passes of a working-set round that touch every variable, or every cell of its block."""

import numpy as np

from ..base import Array
from .compiling import compiled

# The weight of present violations in the draw, beside that of the averaged ones.
PRESENT_SHARE = 0.2


@compiled
def survey(
    outer: Array, change: Array, offsets: Array, group: Array, state: Array, memory: float
) -> tuple[Array, float, float, int, float]:
    """Take `change` off these variables' residuals, and weigh them for the draw.

    Each variable's row of `state` holds its residual, side, last slack and averaged slack.
    Returns rows for the depth on the right side of the margin, the weight and the side; then the
    worst violation, the largest change in a slack, the violators and the weight that would rise.
    """
    found = np.empty((3, len(outer)))
    worst = drift = rising = 0.0
    violators = 0
    for k in range(len(outer)):
        v = np.uintp(outer[k])
        residual, side = state[v, 0] - change[k], state[v, 1]
        slack = residual - offsets[np.uintp(group[v])]
        average = slack + memory * (state[v, 3] - slack)
        drift = max(drift, abs(slack - state[v, 2]))
        state[v, 0], state[v, 2], state[v, 3] = residual, slack, average
        excess, usual = (slack * side, average * side) if side else (abs(slack), abs(average))
        weight = PRESENT_SHARE * max(excess, 0.0) + max(usual, 0.0)
        found[0, k], found[1, k], found[2, k] = excess, weight, side
        worst, violators = max(worst, excess), violators + (excess > 0)
        rising += weight * (side > 0)
    return found, worst, drift, violators, rising


@compiled
def move_within(gram: Array, sources: Array, holes: Array, size: int) -> None:
    """Move some rows and columns of a symmetric matrix into holes among its first `size`."""
    for k in range(len(holes)):
        for j in range(np.uintp(sources[-1] + 1)):
            gram[np.uintp(holes[k]), j] = gram[np.uintp(sources[k]), j]
    for i in range(np.uintp(size)):
        for k in range(len(holes)):
            gram[i, np.uintp(holes[k])] = gram[i, np.uintp(sources[k])]
