"""The five public estimators."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin

from ..solver.base import Array
from .base import BaseSVM
from .inputs import Table
from .multiclass import class_scores


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, BaseSVM):
    class_weight: str | Mapping[Any, float] | None = None
    decision_function_shape: str = "ovr"
    n_jobs: int | None = None
    break_ties: bool = True
    random_state: int | np.random.RandomState | None = None
    probability: bool = False

    at_zero_ = "earlier_class"

    def pairwise_decision(self, X: Table) -> Array:
        """Rows by pairs of classes (0, 1), (0, 2), ...

        As in scikit-learn, positive means a pair's earlier class, unless there are only two.
        """
        return self._evaluate(X, self._fitted.signed)

    def decision_function(self, X: Table) -> Array:
        """For two classes, f: positive means the later. For more, see `decision_function_shape`."""
        if len(self._fitted.bias) == 1:
            return self._evaluate(X)
        if self.decision_function_shape == "ovo":
            return self.pairwise_decision(X)
        return self._evaluate(X, self._scores)

    def predict(self, X: Table) -> Array:
        """The class with most votes; among tied ones, see `break_ties`."""
        winners = self._predict(X)
        return self.classes_[winners]

    def _scores(self, pairwise: Array) -> Array:
        return class_scores(pairwise, len(self.classes_))

    def _labels(self, pairwise: Array) -> Array:
        if pairwise.shape[1] == 1 and self.tie_order_ is None:
            return (pairwise[:, 0] > 0).astype(np.intp)
        scores = class_scores(pairwise, len(self.classes_), self.tie_order_, self.at_zero_)
        return scores.argmax(axis=1)


class Regressor(RegressorMixin, BaseSVM):
    def predict(self, X: Table) -> Array:
        """Predictions in the units of `y`, which is never scaled."""
        return self._evaluate(X)


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(Classifier):
    """Support vector classification, one-vs-one beyond two classes.

    Parameters
    ----------
    C : float or None
        The cost of a margin error. A large C approaches the hard margin; `inf` or None is it.
    {common}
    {classifier}

    Examples
    --------
    >>> model = SVC(kernel="linear").fit([[-2], [-1], [1], [2]], ["a", "a", "b", "b"])
    >>> model.predict([[3]]).tolist(), model.support_.tolist()
    (['b'], [1, 2])
    """

    model_type = "svc"
    C: float | None = 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(Classifier):
    """Support vector classification with nu in place of C.

    Parameters
    ----------
    nu : float
        An upper bound on the share of margin errors, and a lower one on that of support vectors.
    {common}
    {classifier}

    Examples
    --------
    >>> NuSVC().fit([[-2], [-1], [1], [2]], [0, 0, 1, 1]).predict([[1.5]]).tolist()
    [1]
    """

    model_type = "nu_svc"
    nu: float = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(Regressor):
    """Support vector regression.

    Parameters
    ----------
    C : float
        The cost of an error.
    epsilon : float
        Errors up to this size, in the units of y, cost nothing.
    {common}

    Examples
    --------
    >>> model = SVR(kernel="linear", C=10, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(6).tolist()
    [7.0]
    """

    model_type = "svr"
    C: float = 1.0
    epsilon: float = 0.1


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(Regressor):
    """Support vector regression with nu in place of epsilon.

    Parameters
    ----------
    nu : float
        An upper bound on the share of errors, and a lower one on that of support vectors.
    C : float
        The cost of an error.
    {common}

    Examples
    --------
    >>> NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(6).tolist()
    [[2.0]]
    """

    model_type = "nu_svr"
    nu: float = 0.5
    C: float = 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, BaseSVM):
    """Novelty detection: a boundary around the bulk of the rows.

    Parameters
    ----------
    nu : float
        An upper bound on the share of outliers, and a lower one on that of support vectors.
    {common}

    Examples
    --------
    >>> OneClassSVM(nu=0.2).fit([[0], [1], [2], [3]]).predict([[0], [9]]).tolist()
    [1, -1]
    """

    model_type = "one_class"
    at_zero_ = "inside"
    nu: float = 0.5

    @property
    def offset_(self) -> Array:
        return -self.intercept_

    def decision_function(self, X: Table) -> Array:
        """Positive inside the boundary, negative outside."""
        return self._evaluate(X)

    def score_samples(self, X: Table) -> Array:
        """The decision value before the offset is taken off."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Table) -> Array:
        """1 inside or on the boundary, -1 outside."""
        return 2 * self._predict(X) - 1

    def _labels(self, f: Array) -> Array:
        return (f[:, 0] >= 0 if self.at_zero_ == "inside" else f[:, 0] > 0).astype(np.intp)


ESTIMATORS: dict[str, Any] = {m.model_type: m for m in (SVC, NuSVC, SVR, NuSVR, OneClassSVM)}
