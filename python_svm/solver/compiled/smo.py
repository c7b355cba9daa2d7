"""Second-order SMO on a block whose kernel matrix is at hand."""

from typing import Any

import numpy as np

from ..base import Array
from .compiling import compiled, inlined
from .lanes import BYTES, aligned, best_lane, beyond, filled, lanes_of, larger, load_half, store

# Curvature below this share of a diagonal entry is rounding.
FLAT = 1e-7
# A block that needs more steps than this is ill-conditioned, and better left to Newton steps.
STEPS_PER_VARIABLE = 100


def padded(count: int) -> int:
    """A length that whole lanes of either precision fill."""
    return count + -count % (BYTES // 4)


def workspace(size: int, dtype: Any) -> Array:
    """Rows for the residual, the diagonal, a scan's scores, and two barriers for each group."""
    return aligned(7 * padded(size), dtype).reshape(7, -1)


@inlined
def _best(scores: Array, lanes: Any) -> tuple[float, int]:
    """The largest score and its place, given the largest in each lane."""
    best, place = best_lane(lanes)
    while scores[place] < best:
        place += lanes_of(scores) // 2
    return best, place


@compiled
def solve_block(
    gram: Array,
    slack: Array,
    beta: Array,
    lo: Array,
    hi: Array,
    group: Array,
    tolerance: float,
    max_steps: int,
    work: Array,
) -> int:
    """Improve `beta` and `slack` in place until no pair is `tolerance` apart; count the steps.

    Each row of `gram` must have room for one more set of lanes, which is cleared.
    """
    size, width, lanes = len(beta), work.shape[1], lanes_of(work) // 2
    residual, diagonal, scores = work[0], work[1], work[2]
    # A barrier is 0 where a variable of its group can rise (row 3 + g) or fall (5 + g).
    for k in range(min(size + lanes, width)):
        for row in range(3, 7):
            work[row, k] = np.inf
    groups = 1
    for k in range(size):
        diagonal[k], residual[k] = gram[k, k], slack[k]
        store(gram, k * gram.shape[1] + size, filled(load_half(scores, 0), 0))
        work[3 + group[k], k] = 0 if beta[k] < hi[k] else np.inf
        work[5 + group[k], k] = 0 if beta[k] > lo[k] else np.inf
        groups = max(groups, group[k] + 1)
    i = j = idle = g = steps = 0
    step, stride = 0.0, gram.shape[1]
    while True:
        g = g + 1 if g + 1 < groups else 0
        # Apply the last step, and find the largest residual among variables that can rise.
        best = filled(load_half(scores, 0), -np.inf)
        for k in range(0, size, lanes):
            now = load_half(residual, k) - step * (
                load_half(gram, i * stride + k) - load_half(gram, j * stride + k)
            )
            score = now - load_half(work, (3 + g) * width + k)
            store(residual, k, now)
            store(scores, k, score)
            best = larger(score, best)
        top, i = _best(scores, best)
        # Its partner gains most, among those that can fall.
        best, own, flat = filled(best, 0), diagonal[i], FLAT * diagonal[i] + 1e-30
        for k in range(0, size, lanes):
            gap = beyond(
                top - load_half(residual, k) - load_half(work, (5 + g) * width + k), tolerance
            )
            curvature = load_half(diagonal, k) + own - 2 * load_half(gram, i * stride + k)
            score = gap * gap / larger(curvature, flat)
            store(scores, k, score)
            best = larger(score, best)
        gain, j = _best(scores, best)
        step, idle = 0.0, 0 if gain > 0 else idle + 1
        if idle == groups or steps == max_steps:
            break
        steps += 1
        if idle:
            continue
        bend = max(own + diagonal[j] - 2 * gram[i, j], flat)
        rise, fall = hi[i] - beta[i], beta[j] - lo[j]
        step = min((top - residual[j]) / bend, rise, fall)
        beta[i] = hi[i] if step == rise else beta[i] + step
        beta[j] = lo[j] if step == fall else beta[j] - step
        work[3 + g, i], work[5 + g, i] = 0 if beta[i] < hi[i] else np.inf, 0
        work[3 + g, j], work[5 + g, j] = 0, 0 if beta[j] > lo[j] else np.inf
    for k in range(size):
        slack[k] = residual[k]
    return steps


@compiled
def solve_blocks(
    grams: Array,
    slack: Array,
    beta: Array,
    lo: Array,
    hi: Array,
    group: Array,
    tolerance: Array,
    work: Array,
) -> None:
    """`solve_block` on each of a stack."""
    count, size = beta.shape
    gram, steps = np.empty((size, work.shape[1] + lanes_of(work))), STEPS_PER_VARIABLE * size
    for m in range(count):
        for i in range(size):
            for j in range(size):
                gram[i, j] = grams[m, i, j]
        solve_block(gram, slack[m], beta[m], lo[m], hi[m], group[m], tolerance[m], steps, work)
