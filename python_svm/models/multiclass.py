"""One-vs-one: the pairs of classes, their vote, and the coupling of their probabilities."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform
from scipy.special import expit

from ..solver.base import Array, Matrix

# Over this many classes, votes are quicker to count through a sparse matrix.
SPARSE_CLASSES = 40


def class_pairs(count: int) -> list[tuple[int, int]]:
    """(0, 1), (0, 2), ... (1, 2), ... In each pair f > 0 means the second."""
    return list(combinations(range(count), 2))


@lru_cache(maxsize=8)
def pair_signs(count: int) -> Matrix:
    """Pairs by classes: -1 for the pair's first class, 1 for its second. Sparse for many."""
    classes = np.column_stack(np.triu_indices(count, 1)).ravel()
    values, starts = np.tile([-1.0, 1.0], len(classes) // 2), np.arange(0, len(classes) + 1, 2)
    signs = sparse.csr_array((values, classes, starts))
    return signs if count > SPARSE_CLASSES else signs.toarray()


def tie_order(params: Mapping[str, object], count: int) -> Array | None:
    """Without `break_ties`, tied votes go to the earliest class."""
    return None if params["break_ties"] or count == 2 else np.arange(count)


def pair_numbers(count: int) -> Array:
    """Classes by classes: the machine that tells them apart."""
    return squareform(np.arange(count * (count - 1) // 2))


def pair_order(order: Array) -> tuple[Array, Array]:
    """Each pair's machine, and the sign of its f, once class order[c] is called c."""
    first, second = (order[side] for side in np.triu_indices(len(order), 1))
    return pair_numbers(len(order))[first, second], np.sign(second - first)


def class_scores(
    pairwise: Array, count: int, tie_order: Array | None = None, at_zero: str = "earlier_class"
) -> Array:
    """Each class's votes, plus a tie-break that is too small to outweigh a vote.

    The tie-break rises with the class's summed decision values. With `tie_order`, as an imported
    model has, it falls with the class's place in that order instead. `at_zero` says who gets a
    pair's vote at f = 0: "earlier_class", "last_in_tie_order" or "no_vote".
    """
    signs = pair_signs(count)
    votes = (pairwise > 0).astype(float) @ signs + np.arange(count)[::-1]
    if tie_order is not None:
        place, zero = np.argsort(tie_order), (pairwise == 0).astype(float)
        if at_zero == "no_vote":
            votes -= zero @ (signs < 0)
        elif at_zero == "last_in_tie_order":
            votes += (zero * (signs @ place > 0)) @ signs
        return votes - place / (3 * count)
    sums = pairwise @ signs
    return votes + sums / (3 * (np.abs(sums) + 1))


def couple(log_odds: Array, count: int) -> Array:
    """Class probabilities from each pair's log-odds for its first class (Wu, Lin and Weng, 2004).

    With r_ij = P(i | i or j), p minimises the sum of (r_ji p_i - r_ij p_j)^2 = p'Qp and sums to
    1. So p is proportional to the solution of (Q + 11')p = 1, which is positive definite.
    """
    if count == 2:
        return expit(log_odds * [1, -1])
    first, second = np.triu_indices(count, 1)
    r = np.zeros((len(log_odds), count, count))
    r[:, first, second], r[:, second, first] = expit(log_odds), expit(-log_odds)
    system = 1 - r * r.transpose(0, 2, 1)
    system[:, range(count), range(count)] += (r**2).sum(axis=1)
    p = np.maximum(np.linalg.solve(system, np.ones(count)), 0)
    return p / p.sum(axis=1, keepdims=True)
