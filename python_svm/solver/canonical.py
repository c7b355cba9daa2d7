"""Among equal optima, the one with the least sum of beta^2 / weight.

All optima share K beta and the sums, and differ only on the margin. With z = beta / sqrt(weight)
there and B an orthonormal basis of what they share, the answer is the point of the box with
B'z fixed that is nearest to 0.
"""

import numpy as np
from scipy.linalg import lapack, qr, svd

from .base import EPS, Array, probe
from .budget import MAX_FACTOR_ROWS
from .problem import Problem
from .refine import SNAP, Refined, snap

# Slack within this many units of rounding noise is zero.
MARGIN_NOISE = 64.0
# Singular values of the features below this share of the largest are zero.
FEATURE_RANK = 1e-11
# Kernel pivots below this, times the square root of the block's size, are rounding.
PIVOT_RANK = 16 * EPS
# Curvature below this, in the orthonormal basis, is none.
FLAT = 1e-11
MAX_STEPS = 500


def canonical(problem: Problem, refined: Refined) -> tuple[Array, bool | None]:
    """The canonical optimum, and whether it is the only one (None if too large to tell)."""
    state = refined.evaluation
    reach = max(MARGIN_NOISE * state.noise, 2 * state.violation)
    on_margin = problem.free(state.beta) | (np.abs(state.slack) <= reach)
    margin = np.flatnonzero(on_margin)
    if on_margin[refined.regular].sum() == len(margin):
        return state.beta, True
    face = problem.restrict(margin, state.beta)
    features = problem.points.features
    if features is not None and features.shape[1] < max(len(face), 64):
        shared = _feature_span(np.column_stack([features[face.point], face.indicators()]))
    elif len(face) <= MAX_FACTOR_ROWS:
        if _only_twins_can_move(face):
            return state.beta, True
        shared = _kernel_span(problem.gram_with_sums(margin))
    else:
        distinct = len(np.unique(face.point)) == len(face)
        return state.beta, True if problem.points.definite and distinct else None
    if shared.shape[1] == len(face):
        return state.beta, True
    beta = state.beta.copy()
    beta[margin], unique = _least_norm(face, shared, beta[margin])
    return beta, unique


def _only_twins_can_move(face: Problem) -> bool:
    """Whether the only freedom is between two variables on one point, whose sum alone counts."""
    distinct = np.unique(face.point)
    if len(distinct) == len(face) or not face.diagonal.all():
        return False
    return _kernel_span(face.points.take(distinct).gram()).shape[1] == len(distinct)


def _feature_span(features: Array) -> Array:
    lengths = np.linalg.norm(features, axis=0)
    left, values, _ = svd(features / np.where(lengths > 0, lengths, 1), full_matrices=False)
    return left[:, values > FEATURE_RANK * values[0]]


def _kernel_span(matrix: Array) -> Array:
    root = np.sqrt(matrix.diagonal())
    matrix /= root[:, None] * root
    tolerance = PIVOT_RANK * np.sqrt(len(matrix))
    factor, order, rank, _ = lapack.dpstrf(matrix.T, tol=tolerance, lower=True, overwrite_a=True)
    return np.tril(factor[:, :rank])[np.argsort(order)] * root[:, None]


def _least_norm(face: Problem, shared: Array, beta: Array) -> tuple[Array, bool]:
    root = np.sqrt(face.weight)
    basis = qr(shared * root[:, None], mode="economic")[0]
    start, lo, hi = beta / root, face.lo / root, face.hi / root
    size = max(np.abs(start).max(), face.least_scale / root.max()) or (hi - lo).max()
    best = snap(_nearest(basis, start, lo, hi, np.zeros(len(start))), lo, hi, size)
    while True:
        # Snapping and the last step leave a trace in B'z, which the free variables take back.
        # That may bring another of them onto its bound.
        free = (best > lo) & (best < hi)
        trace, _, rank, _ = np.linalg.lstsq(basis[free].T, (start - best) @ basis, rcond=FLAT**0.5)
        best[free] += trace
        best = snap(best, lo, hi, size)
        if ((best > lo) & (best < hi)).sum() == free.sum():
            break
    # If any move is open, a nudge with no pattern finds it, one way or the other.
    nudge = probe(len(best)) * size
    unique = rank == free.sum() and all(
        np.abs(_nearest(basis, best, lo, hi, best + push) - best).max() <= 100 * SNAP * size
        for push in (nudge, -nudge)
    )
    inside = np.clip(best * root, face.lo, face.hi)
    return np.where(best <= lo, face.lo, np.where(best >= hi, face.hi, inside)), bool(unique)


def _nearest(basis: Array, start: Array, lo: Array, hi: Array, target: Array) -> Array:
    """The z in the box with B'z = B'start nearest to `target`.

    It is clip(target + B y) for the right y, found by Newton steps with an exact line search.
    """
    unclipped = target + basis @ ((start - target) @ basis)
    tolerance = 8 * EPS * (np.linalg.norm(start) + np.linalg.norm(target))
    for _ in range(MAX_STEPS):
        z = np.clip(unclipped, lo, hi)
        missing = (start - z) @ basis
        if np.linalg.norm(missing) <= tolerance:
            break
        inside = basis[(unclipped >= lo) & (unclipped <= hi)]
        curvature, axes = np.linalg.eigh(inside.T @ inside)
        along = missing @ axes
        # Rounding in a flat direction would be blown up into a long step.
        along[(curvature < FLAT) & (np.abs(along) <= tolerance)] = 0
        step = along / np.maximum(curvature, FLAT)
        direction = basis @ (axes @ step)
        wanted = along @ step
        length = _line_search(unclipped, direction, lo, hi, wanted) if wanted > 0 else 0.0
        if length == 0:
            break
        unclipped = unclipped + length * direction
    return np.clip(unclipped, lo, hi)


def _line_search(origin: Array, direction: Array, lo: Array, hi: Array, wanted: float) -> float:
    """The least t <= 1 at which direction . (clip(origin + t direction) - clip(origin)) is
    `wanted`, or all but rounding of it. That sum rises with t, in straight pieces."""
    base = np.clip(origin, lo, hi)

    def reached(length: float) -> float:
        return float(direction @ (np.clip(origin + length * direction, lo, hi) - base))

    goal = min(reached(1.0), wanted) * (1 - 1e-9)
    low, high = 0.0, 1.0
    while goal > 0 and high - low > 1e-10 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if reached(middle) < goal else (low, middle)
    return high if goal > 0 else 0.0
