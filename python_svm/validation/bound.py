"""How far two models' decision values can differ, on inputs that nobody has tried.

With d the difference of the coefficients, over the support vectors of both, Cauchy and Schwarz give

    |f_A(x) - f_B(x)| <= sqrt(d'K d) sqrt(k(x, x)) + |b_A - b_B|.

To that are added the cost of restating B in A's kernel and scaling, which may differ in their last
digits, and the worst rounding of both predictions (Higham, Accuracy and Stability, chapter 3).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, sparse

from ..exchange.foreign import machine_numbers
from ..exchange.writing import machine_of
from ..models.base import BaseSVM
from ..models.duplicates import distinct_rows, nearest_rows
from ..models.encoding import level_text
from ..models.expansion import Expansion
from ..models.multiclass import pair_order
from ..models.scaling import Scaling
from ..selection.calibration import CalibratedSVC
from ..solver.base import EPS, Array, Matrix
from ..solver.kernel.functions import centre_of
from ..solver.kernel.kernels import Kernel
from ..solver.kernel.points import Points
from ..solver.kernel.radial import FAR_EXPONENT
from ..solver.kernel.rows import squared_norms, take_rows
from ..solver.threads import own_threads

# Settings this near, relatively, are one kernel: some of LIBSVM's files keep six digits of them.
SAME_KERNEL = 1e-5
# The roundings in a kernel value besides one per column: scaling, centring, gamma and `exp`.
OTHER_ROUNDINGS = 8


@dataclass(frozen=True)
class Bound:
    """No decision value differs by more than `value` on an input within `radius`.

    The radius limits the input's length once A has encoded and scaled it, and is infinite for RBF.
    For a precomputed or function kernel it limits the input's kernel values instead.
    """

    value: float
    radius: float
    limits_kernel_values: bool = False

    def __str__(self) -> str:
        inputs = f" of length up to {self.radius:.3g}, as the kernel sees it"
        if self.limits_kernel_values:
            inputs = f" whose kernel values lie within {self.radius:.3g} of 0"
        return (
            f"On any input{inputs if self.radius < np.inf else ''}, tested or not, the decision "
            f"values differ by at most {self.value:.3g}."
        )


def decision_bound(
    a: BaseSVM | CalibratedSVC,
    b: BaseSVM | CalibratedSVC,
    X: ArrayLike | None = None,
    order: Array | None = None,
) -> Bound | None:
    """The bound for the worst pair of classes; None unless the models share a convex kernel.

    The radius covers the support vectors and the rows `X`, which a precomputed kernel needs.
    `order` gives B's position of each of A's classes, if their names do not.
    """
    first, second = machine_of(a), machine_of(b)
    if order is None:
        names_a, names_b = (
            [level_text(label) for label in np.asarray(getattr(svm, "classes_", [])).tolist()]
            for svm in (first, second)
        )
        if set(names_a) != set(names_b):
            return None
        order = np.array([names_b.index(name) for name in names_a], dtype=np.intp)
    columns = {tuple(svm.encoding_.feature_names) for svm in (first, second) if svm.encoding_}
    codings = [(e.steps or e.contrasts) if e else None for e in (first.encoding_, second.encoding_)]
    widths = {svm.expansion_.vectors.shape[1] or svm.n_features_in_ for svm in (first, second)}
    if len(columns) > 1 or len(widths) > 1 or (any(codings) and codings[0] != codings[1]):
        return None
    rows = None if X is None else first.encode(X)
    return expansion_bound(first.expansion_, second.expansion_, rows, order)


def expansion_bound(
    a: Expansion, b: Expansion, X: Matrix | None = None, order: Array | None = None
) -> Bound | None:
    """As `decision_bound`, for two expansions of the same columns and classes, and encoded rows."""
    opaque = a.precomputed or callable(a.kernel.name)
    if a.kernel.name != b.kernel.name or not (opaque or (a.kernel.convex and b.kernel.convex)):
        return None
    if order is None or len(order) < 2:
        order = np.arange(len(a.coef) + 1)
    number, sign = pair_order(order)
    with own_threads():
        radius, (ratio, shift) = _radius(a, X), change_of_scale(a, b)
        bias = sign * b.bias[number]
        if a.w is not None and b.w is not None:
            w = sign[:, None] * b.w[number]
            sizes = radius * (_lengths(a.w) + _lengths(w * ratio)) + np.abs(w) @ np.abs(shift)
            apart = radius * _lengths(a.w - w * ratio) + _rounding(w) * sizes
            bias = bias + w @ shift
        elif not len(a.support) + len(b.support):
            apart = np.zeros(len(bias))
        elif terms := (_opaque_terms if opaque else _convex_terms)(a, b, radius):
            apart = _distances(a, b, order, terms)
        else:
            return None
    apart += np.abs(a.bias - bias) + EPS * (np.abs(a.bias) + np.abs(bias))
    value = float(apart.max() + max(a.zero_band, b.zero_band))
    return Bound(value, radius, opaque) if np.isfinite(value) else None


def _lengths(rows: Matrix) -> Array:
    return np.sqrt(squared_norms(rows))


def _rounding(rows: Matrix) -> float:
    """The relative error of an inner product with one of these rows."""
    return EPS * (rows.shape[1] + OTHER_ROUNDINGS)


def _radius(a: Expansion, X: Matrix | None) -> float:
    if a.kernel.name == "rbf":
        return np.inf
    if a.precomputed:
        return np.nan if X is None else float(abs(X).max())
    parts = [a.vectors] if X is None else [a.vectors, a.kernel_input(X)]
    sizes = [
        a.kernel.points(rows).diagonal() if callable(a.kernel.name) else _lengths(rows)
        for rows in parts
        if rows.shape[0]
    ]
    return float(max((np.abs(size).max() for size in sizes), default=1))


def change_of_scale(a: Expansion, b: Expansion) -> tuple[Array, Array]:
    """(ratio, shift): B's kernel sees ratio * t + shift where A's sees t."""
    width = a.vectors.shape[1]
    own, other = (side.scaling or Scaling(np.zeros(width), np.ones(width)) for side in (a, b))
    return own.scale / other.scale, (own.center - other.center) / other.scale


def _distances(a: Expansion, b: Expansion, order: Array, terms: "_Terms") -> Array:
    """For each machine, the largest computed value of f_A - f_B without the biases."""
    number, sign = pair_order(order)
    theirs = np.argsort(number)[machine_numbers(b.support_class, len(order))]
    machine = np.hstack([machine_numbers(a.support_class, len(order)), theirs])
    coef, apart = np.hstack([a.coef, -sign[theirs] * b.coef]), np.zeros(len(number))
    for pair, (slots, columns) in ndimage.value_indices(machine).items():
        apart[pair] = terms.distance(columns, coef[slots, columns])
    return apart


@dataclass(frozen=True)
class _Terms:
    """The functions k(u, .) of A's support vectors and then B's, on the inputs within the radius.

    Each is at most `size`, and is computed within `error` of that of row `position` of `points`.
    """

    position: Array
    size: Array
    error: Array
    # None where nothing is known of the kernel.
    points: Points | None = None
    # The largest sqrt(k(x, x)), and the relative error of a kernel value among `points`.
    reach: float = 1.0
    rounding: float = 0.0

    def distance(self, columns: Array, coef: Array) -> float:
        """The largest computed sum of these terms."""
        rows, place = np.unique(self.position[columns], return_inverse=True)
        change, summing = np.bincount(place, coef), EPS / 2 * (len(coef) + np.bincount(place).max())
        norm = np.abs(change).sum()
        if self.points is not None:
            shared = self.points.take(rows)
            ceiling = np.abs(change) @ np.sqrt(shared.diagonal())
            square = max(change @ shared.product(shared, change), 0)
            norm = np.sqrt(square + (self.rounding + 2 * summing) * ceiling**2)
        return self.reach * norm + np.abs(coef) @ (self.error + summing * self.size)[columns]


def _stack(first: Matrix, second: Matrix) -> Matrix:
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")
    return np.vstack([first, second])


def _opaque_terms(a: Expansion, b: Expansion, radius: float) -> _Terms | None:
    """Only equal rows can be merged, and f is a sum of values that lie within the radius."""
    ratio, shift = change_of_scale(a, b)
    if (ratio != 1).any() or shift.any():
        return None
    position = np.concatenate([a.support, b.support])
    if callable(a.kernel.name):
        position = distinct_rows(_stack(a.vectors, b.vectors))[1]
    return _Terms(position, np.full(len(position), radius), np.zeros(len(position)), reach=radius)


def _convex_terms(a: Expansion, b: Expansion, radius: float) -> _Terms | None:
    """B's support vectors are restated for A's kernel, and moved onto A's where they match."""
    own, other, (ratio, shift) = a.kernel, b.kernel, change_of_scale(a, b)
    stretch = np.abs(ratio**2 * other.gamma / own.gamma - 1).max()
    radial, offset = own.name == "rbf", abs(own.coef0 - other.coef0)
    same_power = own.degree == other.degree and offset <= SAME_KERNEL * own.coef0
    if stretch > SAME_KERNEL or not (radial or same_power):
        return None
    move = Scaling(shift, ratio) if radial else Scaling(0 * shift, own.gamma / other.gamma / ratio)
    vectors, count = _stack(a.vectors, move.apply(b.vectors)), len(a.support)
    position = _merge(vectors, count)
    of_b, drift = np.arange(len(position)) >= count, _lengths(vectors - vectors[position])
    if (move.scale != 1).any() or move.center.any():
        restating = _lengths(vectors) + np.linalg.norm(move.center / move.scale)
        drift += of_b * OTHER_ROUNDINGS * EPS * restating
    if radial:
        # exp(-gamma t^2) has a slope below sqrt(gamma) in t, and below 1 / 2 in log(gamma).
        error = np.concatenate([_radial_rounding(s.kernel, s.vectors, s.scaling) for s in (a, b)])
        error += np.sqrt(own.gamma) * drift + of_b * stretch / 2
        rounding = _radial_rounding(own, vectors).max()
        return _Terms(position, np.ones(len(position)), error, own.points(vectors), 1.0, rounding)
    moved = own.gamma * radius * drift
    moved[count:] += other.gamma * np.linalg.norm(shift) * _lengths(b.vectors) + offset
    base = own.gamma * radius * _lengths(vectors) + own.coef0 + moved
    error = own.degree * base ** max(own.degree - 1, 0) * (moved + _rounding(vectors) * base)
    reach = np.float64(own.gamma * radius**2 + own.coef0) ** (own.degree / 2)
    rounding = own.degree * _rounding(vectors)
    return _Terms(position, base**own.degree, error, own.points(vectors), reach, rounding)


def _merge(vectors: Matrix, count: int) -> Array:
    """For each vector, one of the first `count` that it all but equals, or else itself."""
    own = distinct_rows(vectors[:count])[0]
    near, position = nearest_rows(vectors, take_rows(vectors, own)), np.arange(vectors.shape[0])
    position[near >= 0] = own[near[near >= 0]]
    return position


def _radial_rounding(kernel: Kernel, rows: Matrix, scaling: Scaling | None = None) -> Array:
    """The worst error of each row's RBF value with any input.

    A row with gamma |u - centre|^2 = h, against an input at gamma |x - u|^2 = t^2, sums terms of
    size (2 sqrt(h) + t)^2 in its exponent. That times exp(-t^2) is at most 4 h + 1.
    """
    centred = rows if sparse.issparse(rows) else rows - centre_of(rows)
    error = _rounding(rows) * (
        1 + 4 * np.minimum(kernel.gamma * squared_norms(centred), FAR_EXPONENT)
    )
    return error if scaling is None else error + EPS * np.sqrt(kernel.gamma) * _lengths(rows)
