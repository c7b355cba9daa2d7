"""Find a model's support vectors among rows of data.

Row numbers alone will not do: LIBSVM's file has none, and other libraries count only the rows
that they kept.
"""

import numpy as np

from ..models.duplicates import are_same_rows, distinct_rows, nearest_rows
from ..models.expansion import Expansion
from ..solver.base import Array, Matrix
from ..solver.kernel.rows import take_rows


def is_in_place(expansion: Expansion, Z: Matrix) -> bool:
    """Whether each support vector is the row of Z that its number says."""
    rows = expansion.support
    if rows.max(initial=0) >= Z.shape[0] or expansion.precomputed:
        return False
    return bool(are_same_rows(take_rows(Z, rows), expansion.vectors).all())


def find_support(expansion: Expansion, Z: Matrix, target: Array | None, classes: bool) -> Array:
    """Each support vector's row of Z, or -1. `target` tells equal rows apart."""
    rows, vectors = expansion.support, expansion.vectors
    if expansion.precomputed or not len(rows):
        return np.where(rows < Z.shape[0], rows, -1)
    if is_in_place(expansion, Z):
        labelled = classes and target is not None
        if not labelled or np.array_equal(np.asarray(target)[rows], expansion.support_class):
            return rows
    first, group = distinct_rows(Z)
    found = nearest_rows(vectors, take_rows(Z, first))
    if target is None:
        return np.where(found < 0, -1, first[found])
    if classes:
        count = len(expansion.coef) + 1
        group = np.where(target < 0, -2, group * count + target)
        found = np.where(found < 0, -1, found * count + expansion.support_class)
    return _share_out(found, expansion.coef[0], group, target)


def _share_out(found: Array, coef: Array, group: Array, target: Array) -> Array:
    """Give each vector its own row of its group: the largest coefficients, the largest targets."""
    order = np.lexsort((target, group))
    turn = np.lexsort((coef, found))
    groups, wanted = group[order], found[turn]
    first, last = np.searchsorted(groups, wanted), np.searchsorted(groups, wanted, "right")
    start, end = np.searchsorted(wanted, wanted), np.searchsorted(wanted, wanted, "right")
    index = np.arange(len(turn))
    place = np.where(coef[turn] < 0, first + index - start, last - (end - index))
    rows = np.full(len(turn), -1)
    present = last > first
    rows[turn[present]] = order[np.clip(place, first, last - 1)[present]]
    return rows
