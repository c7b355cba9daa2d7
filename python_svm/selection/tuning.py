"""Cross-validated grid search. Cells that differ only in C, nu or epsilon share one path."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..models.base import BaseSVM
from ..models.estimators import Classifier, Regressor
from ..models.inputs import Table
from ..models.kernel_types import kernel_type
from ..models.parallel import run_all
from ..models.parameters import check_choice, check_parameters
from ..models.training import Sample, check_sample
from ..solver.base import Array
from ..solver.threads import own_threads
from .folds import OwnFolds, Splitter, fold_splits
from .metrics import METRICS, best_cell, tally_score
from .paths import PATH_PARAMETERS, KernelStore, path_tallies


@dataclass(frozen=True)
class Tuning:
    """The outcome of `tune`."""

    # A row per cell: its parameters, its score over all held-out rows, and that of each fold.
    table: pd.DataFrame
    grid: dict[str, list[Any]]
    # The name of the table's score column.
    metric: str
    best_index: int
    best_params: dict[str, Any]
    best_score: float
    # Refitted to all rows.
    best_model: BaseSVM

    def __repr__(self) -> str:
        return (
            f"Best of {len(self.table)} cells: {describe_cell(self.best_params)}, with "
            f"{self.metric} {self.best_score:.4g}"
        )


def tune(
    estimator: Classifier | Regressor,
    X: Table,
    y: ArrayLike,
    grid: Mapping[str, Any],
    folds: int | OwnFolds | Splitter = 5,
    n_jobs: int | None = None,
    sample_weight: ArrayLike | None = None,
    metric: str | None = None,
) -> Tuning:
    """Score every combination of parameters by cross-validation, and refit the best.

    Parameters
    ----------
    estimator : SVC, NuSVC, SVR or NuSVR
        Gives the parameters that are not tuned. It is not changed. Its class weights count in the
        accuracy, also where `grid` tries several others for the fits.
    grid : dict
        The values to try for each parameter. The last varies fastest in the table, and a tie goes
        to the earliest row.
    folds : int, a label per row, (train, test) pairs of positions, or a scikit-learn splitter
        A number gives stratified folds that depend on the rows' values alone.
    n_jobs : int or None
        joblib workers. None uses the active joblib back end, or else the threads allowed to BLAS.
    sample_weight
        Weighs both the fits and the scores.
    metric : str or None
        "accuracy" (the default), "balanced_accuracy" or "roc_auc" for classes; "rmse" (the
        default) or "mae" for regression.

    Examples
    --------
    >>> from python_svm import SVC
    >>> X, y = [[x] for x in range(30)], [10 <= x < 20 for x in range(30)]
    >>> tuning = tune(SVC(), X, y, {"kernel": ["linear", "rbf"], "C": [10]})
    >>> tuning.best_params, tuning.best_model.predict([[15]]).tolist()
    ({'kernel': 'rbf', 'C': 10}, [True])
    """
    if not isinstance(estimator, Classifier | Regressor):
        raise TypeError(
            "`estimator` must be python_svm's SVC, NuSVC, SVR or NuSVR; got "
            f"{type(estimator).__module__}.{type(estimator).__name__}. "
            "scikit-learn's GridSearchCV tunes pipelines and other estimators."
        )
    model_type, fixed = estimator.model_type, estimator.get_params(deep=False)
    metrics = METRICS[estimator.kind.target]
    metric = next(iter(metrics)) if metric is None else metric
    check_choice("metric", metric, metrics)
    grid = _check_grid(grid, fixed, type(estimator).__name__)
    cells = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    if fixed["solver"] == "auto":  # So many fits repay loading the compiled code.
        fixed["solver"] = "working_set"
    steps = [(check_parameters(model_type, fixed | cell), describe_cell(cell)) for cell in cells]

    def sample_under(class_weight: Any) -> Sample:
        params = steps[0][0] | {"class_weight": class_weight}
        return check_sample(model_type, params, X, y, sample_weight)

    with own_threads():
        # Scores can be compared only under one set of class weights.
        judge = fixed if len(grid.get("class_weight", ())) > 1 else steps[0][0]
        scored = sample_under(judge.get("class_weight"))
        splits = fold_splits(scored, folds.split(X, y) if isinstance(folds, Splitter) else folds)
        paths, tasks, store = _paths(grid), [], KernelStore()
        for path in paths:
            sample = scored
            if "class_weight" in grid:
                sample = _reweighted(scored, sample_under(cells[path[0]]["class_weight"]))
            own = [steps[k] for k in path]
            tasks += [(own, sample, rows, scored.cost[rows[1]], metric, store) for rows in splits]
        results = run_all(path_tallies, tasks, n_jobs, threads=True)
    by_cell = np.reshape(results, (len(paths), len(splits), *results[0].shape)).swapaxes(1, 2)
    scores = _scores(metric, np.concatenate(by_cell)[np.argsort(paths.ravel())])
    best = best_cell(metric, scores[metric].to_numpy(), scored)
    table = pd.concat([pd.DataFrame(cells), scores], axis=1)
    model = clone(estimator).set_params(**cells[best]).fit(X, y, sample_weight)
    return Tuning(table, grid, metric, best, cells[best], float(scores[metric][best]), model)


def describe_value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else getattr(value, "__name__", str(value))


def describe_cell(cell: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {describe_value(value)}" for name, value in cell.items())


def _check_grid(grid: Any, known: dict[str, Any], owner: str) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping) or not grid:
        raise ValueError(f"`grid` must be a dict of values by parameter; got {grid!r}.")
    checked = {}
    for name, given in grid.items():
        if name not in known:
            raise ValueError(f"`grid` must name parameters of {owner}; got {name!r}.")
        single = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
        values = [given] if single else list(given)
        if not values:
            raise ValueError(f"`grid` must have at least one value of `{name}`.")
        checked[name] = [v.item() if isinstance(v, np.generic) else v for v in values]
    kernels = checked.get("kernel", [])
    if len(kernels) > 1 and any(kernel_type(kernel).precomputed for kernel in kernels):
        raise ValueError('`grid` must not mix "precomputed" with kernels that need features.')
    return checked


def _paths(grid: dict[str, list[Any]]) -> Array:
    """A row for each path: the cells that differ only in C, nu or epsilon."""
    shape = [len(values) for values in grid.values()]
    along = [axis for axis, name in enumerate(grid) if name in PATH_PARAMETERS]
    cells = np.moveaxis(np.arange(prod(shape)).reshape(shape), along, range(-len(along), 0))
    return cells.reshape(-1, prod(shape[axis] for axis in along))


def _reweighted(scored: Sample, other: Sample) -> Sample:
    if not np.array_equal(other.rows, scored.rows):
        raise ValueError("`grid` must not change which classes have a positive weight.")
    return replace(scored, cost=other.cost)


def _scores(metric: str, tallies: Array) -> pd.DataFrame:
    """From tallies, cells by folds: the score over all folds, then that of each."""
    scores = [[tally_score(metric, tally) for tally in (own.sum(axis=0), *own)] for own in tallies]
    return pd.DataFrame(scores, columns=[metric, *(f"fold_{k}" for k in range(1, len(scores[0])))])
