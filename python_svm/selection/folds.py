"""Stratified folds that depend on the rows' values alone, and the user's own folds."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..models.duplicates import distinct_rows
from ..models.inputs import Table, class_factors
from ..models.kernel_types import kernel_type
from ..models.training import Sample, Space, prepare
from ..solver.base import Array, Matrix, scatter
from ..solver.kernel.rows import take_rows

# A fold's training rows and its test rows.
Split = tuple[Array, Array]
OwnFolds = ArrayLike | Iterable[tuple[ArrayLike, ArrayLike]]


@runtime_checkable
class Splitter(Protocol):
    """scikit-learn's cross-validators."""

    def get_n_splits(self) -> int: ...
    def split(self, X: Table, y: ArrayLike) -> Iterable[Split]: ...


def held_out_rows(sample: Sample, folds: Any) -> list[Array]:
    """The rows that each fold holds out. With few distinct rows there are fewer folds.

    Distinct points are sorted by target and dealt to the folds in turn. Rows with equal features
    stay together, so a weight of 2 equals a repeated row and no row is tested on its own copy.
    """
    if not isinstance(folds, Integral) or int(folds) < 2:
        raise ValueError(f"`folds` must be a whole number, 2 or more; got {folds!r}.")
    point = distinct_rows(sample.X)[1]
    count = int(point.max()) + 1
    lowest, highest = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(lowest, point, sample.target)
    np.maximum.at(highest, point, sample.target)
    # Dealing in sorted order would follow the period of grid-valued columns.
    turn = np.argsort(np.lexsort((scatter(count), highest, lowest)))
    fold = (turn % int(folds))[point]
    # A class within one fold could not be learnt without it, so its points are never held out.
    strata = np.zeros(len(fold)) if sample.classes is None else sample.target
    confined = [s for s in np.unique(strata) if np.ptp(fold[strata == s]) == 0]
    tested = ~np.isin(point, point[np.isin(strata, confined)])
    return [np.flatnonzero(tested & (fold == f)) for f in np.unique(fold[tested])]


def fold_splits(sample: Sample, folds: int | OwnFolds) -> list[Split]:
    """Positions in the sample, from a number of folds, each row's fold, or (train, test) pairs."""
    count = sample.given[0]
    if isinstance(folds, str) or not isinstance(folds, Iterable):
        held_out = held_out_rows(sample, folds)
        if len(held_out) < 2:
            raise ValueError(
                "Tuning needs more distinct rows: fewer than two folds can be held out."
            )
        return [(np.delete(np.arange(len(sample.rows)), rows), rows) for rows in held_out]
    # A categorical keeps the order of its levels, as R's factor does.
    given = pd.Series(folds if getattr(folds, "ndim", None) == 1 else list(folds))
    pairs = given.tolist()
    if all(map(np.isscalar, given.dropna())):
        fold = pd.factorize(given, sort=True)[0]
        if len(fold) != count or (fold < 0).any():
            raise ValueError(
                f"`folds` must name a fold for each of the {count} rows; got {sum(fold >= 0)}."
            )
        pairs = [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]
    return [_check_split(sample, pair, number) for number, pair in enumerate(pairs, 1)]


def _check_split(sample: Sample, pair: Iterable[ArrayLike], number: int) -> Split:
    count = sample.given[0]
    parts = [np.asarray(part) for part in pair] if isinstance(pair, Iterable) else []
    if len(parts) != 2 or not all(
        rows.ndim == 1 and rows.dtype != bool and np.isin(rows, np.arange(count)).all()
        for rows in parts
    ):
        raise ValueError(
            f"Fold {number} must be a (train, test) pair of row positions from 0 to {count - 1}."
        )
    if np.isin(parts[1], parts[0]).any():
        raise ValueError(f"Fold {number} must not test a row that it trains on.")
    train, test = (np.searchsorted(sample.rows, rows[np.isin(rows, sample.rows)]) for rows in parts)
    if not len(train) or not len(test):
        raise ValueError(f"Fold {number} must have training and test rows of positive weight.")
    if sample.classes is not None and len(lost := np.delete(sample.classes, sample.target[train])):
        raise ValueError(f"Fold {number} must train on every class; it lacks {lost.tolist()}.")
    return train, test


def prepare_fold(
    params: dict[str, Any], sample: Sample, held_out: Array, kept: Array | None = None
) -> tuple[Space, Matrix]:
    """The kept rows (by default, all others) ready to fit, and the held-out ones as their model
    takes them."""
    if kept is None:
        kept = np.delete(np.arange(len(sample.target)), held_out)
    X = kernel_type(params["kernel"]).columns(sample.X, kept)
    target, weight, cost = sample.target[kept], sample.weight[kept], sample.cost[kept]
    if sample.classes is not None and params["class_weight"] == "balanced":
        cost = weight * class_factors("balanced", sample.classes, target, weight)[target]
    rows = np.arange(len(kept))
    rest = replace(sample, X=take_rows(X, kept), target=target, weight=weight, cost=cost, rows=rows)
    return prepare(params, rest), take_rows(X, held_out)
