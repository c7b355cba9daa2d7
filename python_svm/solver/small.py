"""Small problems, a stack at a time, where the interpreter would cost more than the arithmetic.

A start only has to tell which variables are at a bound. One linear system then gives the others,
so the answer does not depend on the start, even in its last digit. Whatever is not clearly the
only optimum is left to the general finish.
"""

import sys

import numpy as np

from .base import EPS, Array, probe
from .certificate import PROMISED_VIOLATION, Evaluation, assess
from .finish.flat import first_ridge
from .finish.optimum import CLEAR_RIDGES, ESTIMATE_SAFETY, Optimum, on_margin
from .finish.refine import SNAP_REACHES
from .problem import Problem, sums_scale


def small_grams(stack: Problem) -> Array:
    """Each problem's kernel matrix, by variable."""
    rows = len(stack.points) // len(stack.p)
    K = stack.points.grams(stack.point[:, :rows])
    return K if len(stack) == rows else np.tile(K, (1, 2, 2))


def smo_is_loaded() -> bool:
    return f"{__package__}.compiled.smo" in sys.modules


def by_smo(stack: Problem, K: Array, beta: Array | None, tolerance: float) -> Array:
    """Each problem's variables, improved until no pair is `tolerance` margins apart."""
    from .compiled.smo import solve_blocks, workspace

    if beta is None:
        box = stack.lo + stack.hi
        room = np.where(stack.totals == 0, 1, stack.sums(box))
        beta = box * stack.by_group(stack.totals / room)
    residual = stack.p - (K @ beta[..., None])[..., 0]
    limits = tolerance * stack.unit(beta, residual)
    work = workspace(len(stack), float)
    solve_blocks(K, residual, beta, stack.lo, stack.hi, stack.group, limits, work)
    return beta


def on_face(stack: Problem, K: Array, start: Array) -> tuple[Array, Optimum]:
    """Which problems have one optimum, with the same variables at a bound as `start`; and those."""
    free = stack.free(start)
    beta, curvature = start * ~free, np.zeros(len(start))
    wanted = np.concatenate(
        [stack.p - (K @ beta[..., None])[..., 0], stack.totals - stack.sums(beta)], axis=1
    )
    # Systems of about one size are solved together, in a size that each one's own count decides.
    sizes = np.minimum(-(-free.sum(axis=1) // 8) * 8, len(stack))
    with np.errstate(all="ignore"):  # A singular system fails the checks.
        for size in set(sizes.tolist()):
            some = (sizes == size).nonzero()[0][:, None]
            order = np.argsort(~free[some[:, 0]], axis=1, kind="stable")[:, :size]
            values, curvature[some[:, 0]] = _solve(stack, K, free, wanted, some, order)
            beta[some, order] += values
        totals = np.abs(K) if not stack.points.nonnegative else K
        residual = stack.p - (K @ beta[..., None])[..., 0]
        floor = EPS * (totals @ np.abs(beta)[..., None]).max(axis=(1, 2))
        state = assess(stack, beta, residual, stack.offsets(beta, residual), floor)
        regular = _is_regular(stack, state, free, curvature)
    if not regular.all():
        stack, curvature = stack.select(regular), curvature[regular]
        state = Evaluation(*(values[regular] for values in vars(state).values()))
    return regular, Optimum(stack, state, curvature, True)


def _solve(
    stack: Problem, K: Array, free: Array, wanted: Array, some: Array, order: Array
) -> tuple[Array, Array]:
    """The values of the variables in `order`, and about the least curvature among the free ones.

    The system is [K A'; A 0]. A huge diagonal entry takes a row out of it.
    """
    size, groups, live = order.shape[1], stack.groups, free[some, order]
    scale = sums_scale(stack.diagonal[some[:, 0]])[:, None]
    sums = (stack.group[some, order, None] == np.arange(groups)) * (live * scale)[..., None]
    system = np.zeros((len(some), size + groups, size + groups))
    system[:, :size, :size] = K[some, order].swapaxes(1, 2)[np.arange(len(some))[:, None], order]
    system[:, :size, size:], system[:, size:, :size] = sums, sums.swapaxes(1, 2)
    used = np.concatenate([live, sums.any(axis=1)], axis=1)
    np.einsum("mii->mi", system)[:] += np.where(used, 0, scale / EPS**4)
    # The second column follows inverse iteration, while the first is solved and then refined.
    sides, root = np.zeros((*used.shape, 2)), live / np.sqrt(stack.weight[some, order])
    sides[:, :size, 0] = wanted[some, order]
    sides[:, size:, 0] = scale * wanted[some[:, 0], -groups:]
    solution, vector = np.zeros(used.shape), live * probe(size)
    target = sides[..., 0].copy()
    for _ in range(2):
        sides[:, :size, 1] = root * vector / (_length(vector)[:, None] + 1e-300)
        try:
            found = np.linalg.solve(system, sides)
        except np.linalg.LinAlgError:
            return 0 * root, np.zeros(len(some))
        solution, vector = solution + used * found[..., 0], root * found[:, :size, 1]
        sides[..., 0] = used * (target - (system @ solution[..., None])[..., 0])
    return solution[:, :size], 1 / _length(vector)


def _length(vectors: Array) -> Array:
    return np.sqrt((vectors**2).sum(axis=1))


def _is_regular(stack: Problem, state: Evaluation, free: Array, curvature: Array) -> Array:
    clear, beta = CLEAR_RIDGES * first_ridge(stack), state.beta
    largest = np.maximum(np.abs(beta).max(axis=1), stack.least_scale)[:, None]
    depth = np.minimum(beta - stack.lo, stack.hi - beta)
    inside = depth > SNAP_REACHES[0] * np.minimum(largest, stack.hi - stack.lo)
    margin = stack.margin(state.offsets)
    return (
        ((inside == free) & (on_margin(stack, state, clear) == free)).all(axis=1)
        & (curvature >= ESTIMATE_SAFETY * clear)
        & (state.violation <= np.minimum(state.accepted, PROMISED_VIOLATION * margin))
        & (stack.infeasibility(beta) <= stack.sum_rounding(beta))
        & (state.floor < PROMISED_VIOLATION * margin)
        & beta.any(axis=1)
    )
