"""Another library's model in neutral terms, and its restatement in this library's conventions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..models.encoding import WIDE_COLUMNS, Encoding
from ..models.estimators import ESTIMATORS
from ..models.expansion import Expansion
from ..models.inputs import check_matrix
from ..models.kernel_types import kernel_type
from ..models.multiclass import pair_numbers, pair_order
from ..models.parameters import check_parameters
from ..models.scaling import Scaling
from ..selection.calibration import with_sigmoids
from ..solver.base import Array, Matrix
from ..solver.kernel.kernels import Kernel
from ..solver.kernel.rows import take_rows
from .writing import SOURCE_FIELDS, SOURCE_LISTS

OURS = "svm-parity"
# A coefficient this near its bound, relatively, is on it: sources multiply and print their bounds.
BOUND_ROUNDING = 1e-12
# At the usual solver tolerance of 1e-3, a row with y f below this is surely inside the margin.
INSIDE_MARGIN = 0.99


@dataclass
class Foreign:
    """LIBSVM's layout: classes in the source's order, and f > 0 for the first of each pair."""

    model_type: str
    params: dict[str, Any]
    kernel: Kernel
    shape: tuple[int, int]
    rows: Array
    vectors: Matrix
    coef: Array
    bias: Array
    source: dict[str, Any]
    classes: Array | None = None
    # Each class's number of support vectors, which are stored class by class.
    counts: Array | None = None
    scaling: Scaling | None = None
    encoding: Encoding | None = None
    # Whether tied votes go to the larger summed decision value, which is this library's rule.
    breaks_ties: bool = False
    # The method, a and b: a pair's first class has probability 1 / (1 + exp(a f + b)).
    sigmoids: tuple[str | None, Array, Array] | None = None


def restate(foreign: Foreign) -> Any:
    """The estimator that predicts what `foreign` does."""
    kernel, vectors = foreign.kernel, foreign.vectors
    model = ESTIMATORS[foreign.model_type](
        kernel=kernel.name,
        gamma=kernel.gamma,
        degree=kernel.degree,
        coef0=kernel.coef0,
        standardize=foreign.scaling is not None,
    ).set_params(**foreign.params)
    check_parameters(foreign.model_type, model.get_params())
    own, coef, bias = np.zeros(len(foreign.rows), dtype=np.intp), foreign.coef, foreign.bias
    if foreign.classes is not None:
        model.classes_, place = np.unique(foreign.classes, return_inverse=True)
        own, coef, bias = _sort_classes(foreign, place)
        if not foreign.breaks_ties:
            model.tie_order_, model.at_zero_, model.break_ties = place, "last_in_tie_order", False
    elif model.kind.target == "none":
        model.at_zero_ = "outside"
    turn = np.argsort(foreign.rows)
    own, coef = own[turn], np.ascontiguousarray(coef[:, turn])
    if not kernel_type(kernel.name).precomputed:
        vectors = take_rows(_held(vectors), turn)
    w = _weights(own, coef, vectors) if kernel.name == "linear" else None
    rows = foreign.rows[turn].astype(np.intp)
    model.expansion_ = Expansion(kernel, foreign.scaling, rows, vectors, own, coef, bias, w)
    model.shape_fit_, model.encoding_, model.certificate_ = foreign.shape, foreign.encoding, None
    model.source_ = new_source(foreign.source)
    model.expansion_.at_bound = (_infer_costs if "C" in unrecorded(model) else _at_bound)(model)
    if foreign.sigmoids is None:
        return model
    method, a, b = foreign.sigmoids
    if method != "one_vs_rest":
        number, sign = pair_order(np.argsort(place))
        a, b = a[number], 0.0 - sign * b[number]
    return with_sigmoids(model, method, a, b)


def new_source(known: dict[str, Any]) -> dict[str, Any]:
    return dict.fromkeys(SOURCE_FIELDS) | {name: [] for name in SOURCE_LISTS} | known


def _held(vectors: Matrix) -> Matrix:
    if not sparse.issparse(vectors):
        return np.asarray(vectors, dtype=float)
    if vectors.shape[1] <= WIDE_COLUMNS:
        return vectors.toarray()
    return check_matrix(vectors) if vectors.shape[0] else sparse.csr_array(vectors)


def opponents(own: Array, count: int) -> Array:
    """For each cell of the coefficient layout, the class that it is against."""
    slots = np.arange(count - 1)[:, None]
    return slots + (slots >= own)


def machine_numbers(own: Array, count: int) -> Array:
    """For each cell of the coefficient layout, the pair that it belongs to."""
    return pair_numbers(count)[opponents(own, count), own]


def _sort_classes(foreign: Foreign, place: Array) -> tuple[Array, Array, Array]:
    """Support classes, coefficients and biases once source class c has moved to place[c]."""
    assert foreign.counts is not None
    count, columns = len(place), np.arange(len(foreign.rows))
    own = np.repeat(np.arange(count), foreign.counts)
    other = opponents(own, count)
    coef = np.empty(foreign.coef.shape)
    kept_order = (own < other) == (place[own] < place[other])
    slots = place[other] - (place[other] > place[own])
    coef[slots, columns] = np.where(kept_order, -foreign.coef, foreign.coef) + 0.0
    number, sign = pair_order(np.argsort(place))
    return place[own], coef, 0.0 - sign * foreign.bias[number]


def _weights(own: Array, coef: Array, vectors: Matrix) -> Array:
    count = len(coef) + 1
    by_machine = np.zeros((count * (count - 1) // 2, len(own)))
    by_machine[machine_numbers(own, count), np.arange(len(own))] = coef
    return np.ascontiguousarray((vectors.T @ by_machine.T).T)


def class_costs(model: Any) -> Array:
    """The bound on each class's alphas, for a model with C and no "balanced" weights."""
    weights = getattr(model, "class_weight", None) or {}
    labels = model.classes_.tolist() if hasattr(model, "classes_") else [None]
    return (model.C or np.inf) * np.array([weights.get(label, 1.0) for label in labels])


def largest_alphas(model: Any) -> Array:
    """Of each class."""
    alpha, own = np.abs(model.expansion_.coef), model.expansion_.support_class
    count = len(getattr(model, "classes_", [0]))
    return np.array([alpha[:, own == c].max(initial=0) for c in range(count)])


def _at_bound(model: Any) -> Array:
    alpha, own = np.abs(model.expansion_.coef), model.expansion_.support_class
    if model.model_type != "nu_svc":
        bound = class_costs(model)[own] if "C" in model.kind.parameters else 1.0
        return np.abs(alpha / bound - 1) <= BOUND_ROUNDING
    # Each pair has its own bound, 1 / margin, which shows as a repeated largest alpha.
    machine = machine_numbers(own, len(model.classes_))
    largest = np.zeros(len(model.intercept_))
    np.maximum.at(largest, machine, alpha)
    top = alpha == largest[machine]
    return top & (np.bincount(machine[top], minlength=len(largest)) > 1)[machine]


def _infer_costs(model: Any) -> Array:
    """Set C and the class weights from the largest alphas, and return which are at their bound.

    A bound that no alpha reaches does not affect the optimum, so any larger value serves.
    """
    alpha, own = np.abs(model.expansion_.coef), model.expansion_.support_class
    caps = largest_alphas(model)
    count, top = len(caps), alpha == caps[own]
    reached = np.bincount(own, top.sum(axis=0), count) > 1
    if model.kind.target == "classes" and not model.expansion_.precomputed:
        machine = machine_numbers(own, count)
        for slot, column in np.argwhere(top & ~reached[own]):
            f = model.expansion_.evaluate(model.expansion_.vectors[[column]], np.ravel)
            margin = np.sign(model.expansion_.coef[slot, column]) * f[machine[slot, column]]
            reached[own[column]] = margin < INSIDE_MARGIN
    model.C = float(caps[reached].min() if reached.any() else caps.max()) or 1.0
    weights = np.maximum(caps / model.C, 1.0)
    if (weights != 1).any():
        model.class_weight = dict(zip(model.classes_.tolist(), weights.tolist(), strict=True))
    return top & reached[own]


def unrecorded(model: Any) -> list[str]:
    """What the model's source did not record, so that the model holds an inferred value."""
    return model.source_["unrecorded"] if model.source_ else []
