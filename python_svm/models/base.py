"""What the five estimators share: fitting, reading new rows, and the fitted attributes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags

from ..solver.base import Array, Matrix
from ..solver.threads import own_threads
from .encoding import Encoding
from .expansion import Expansion
from .fitting import fit_machines
from .formulations import MODEL_TYPES, ModelType
from .inputs import Table, check_matrix, check_raw_table, check_table
from .kernel_types import kernel_type
from .multiclass import tie_order
from .parameters import check_parameters
from .training import check_sample, prepare

COMMON_PARAMETERS = """kernel : str or function
        "rbf", "linear", "poly", "sigmoid", "precomputed", or a function of two matrices.
    gamma : float, "scale" or "auto"
        "scale" is 1 / (features * variance of all cells), "auto" is 1 / features.
    degree, coef0
        Of (gamma x.z + coef0)^degree and tanh(gamma x.z + coef0).
    standardize : bool
        Centre each column and divide by its n - 1 standard deviation, also at predict.
    solver : "auto", "qp" or "working_set"
        How the start is found. It never changes the answer.
    cache_size : float
        Megabytes for stored kernel values and factorisations.
    indefinite : "refuse" or "repair"
        What to do with a kernel matrix that has a negative eigenvalue.
    tol : float or None
        A KKT violation above this is an error. The fit never stops short of the optimum.
    max_iter : int
        More solver steps than this, in any one machine, is an error; -1 is no limit.
    shrinking : bool
        Has no effect: scikit-learn's heuristic for speed does not change the optimum.
    verbose : bool or int
        Print each solver step to standard error."""
CLASSIFIER_PARAMETERS = """class_weight : None, "balanced" or a dict by class
        Multiplies the rows' weights. A class of weight 0 is left out of the model.
    decision_function_shape : "ovr" or "ovo"
        With over two classes: a score per class, or a decision value per pair.
    n_jobs : int or None
        joblib workers for the pairs of classes.
    break_ties : bool
        Tied votes go to the larger summed decision value; if False, to the earliest class.
    random_state : int, RandomState or None
        Has no effect: nothing is random.
    probability : bool
        Must be False. `CalibratedSVC` gives probabilities."""


@dataclass(kw_only=True, eq=False, repr=False)
class CommonParameters:
    """Estimators are dataclasses, so each lists only the parameters that it adds to these."""

    kernel: str | Callable[[Matrix, Matrix], ArrayLike] = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    standardize: bool = False
    solver: str = "auto"
    cache_size: float = 1000
    indefinite: str = "refuse"
    tol: float | None = None
    max_iter: int = -1
    shrinking: bool = True
    verbose: bool | int = False


class BaseSVM(CommonParameters, BaseEstimator):
    """Fitted state is `expansion_`, `encoding_`, `certificate_`, `shape_fit_` and `params_` (and
    a classifier's `classes_`). The rest derives from those, but for a fit's own record:
    `n_iter_`, `fit_status_` and `class_weight_`."""

    model_type: ClassVar[str]
    expansion_: Expansion
    encoding_: Encoding | None
    certificate_: Bunch
    shape_fit_: tuple[int, int]
    classes_: Array
    # An imported or loaded model sets these: its order of preference among tied classes, its
    # label at f = 0, what is known of its origin, and the levels of an R factor target.
    tie_order_: Array | None = None
    at_zero_: str
    source_: dict[str, Any] | None = None
    factor_levels_: list[str] | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = (cls.__doc__ or "").replace("{common}", COMMON_PARAMETERS)
        cls.__doc__ = cls.__doc__.replace("{classifier}", CLASSIFIER_PARAMETERS)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = kernel_type(self.kernel).precomputed
        return tags

    def fit(
        self, X: Table, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Solve to the certified optimum. A weight of 2 equals a repeated row, 0 a deleted one."""
        params = check_parameters(self.model_type, self.get_params(deep=False))
        with own_threads():
            sample = check_sample(self.model_type, params, X, y, sample_weight)
            fit = fit_machines(params, prepare(params, sample))
        self.expansion_, self.certificate_, self.fit_status_ = fit.expansion, fit.certificate, 0
        self.n_iter_ = fit.steps.item() if sample.classes is None else fit.steps
        self.encoding_, self.shape_fit_, self.params_ = sample.encoding, sample.given, params
        for name in ("tie_order_", "at_zero_", "source_", "factor_levels_"):
            if name in vars(self):
                delattr(self, name)
        if sample.classes is not None:
            self.classes_, self.class_weight_ = sample.classes, sample.class_weight
            self.tie_order_ = tie_order(params, len(sample.classes))
        return self

    @property
    def kind(self) -> ModelType:
        return MODEL_TYPES[self.model_type]

    @property
    def _fitted(self) -> Expansion:
        if "expansion_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call `fit` first.")
        return self.expansion_

    def fitted_parameters(self) -> dict[str, Any]:
        """The checked parameters of the last fit, which a later `set_params` does not change."""
        return check_parameters(self.model_type, vars(self).get("params_") or self.get_params())

    def encode(self, X: Table) -> Matrix:
        """New rows as numbers, in the training columns' order, before any standardisation."""
        expected, encoding = self.n_features_in_, self.encoding_
        if encoding is not None and encoding.steps:
            return encoding.encode(check_raw_table(X))
        table = check_table(X)
        if isinstance(table, pd.DataFrame):
            if encoding is not None:
                return encoding.encode(table)
            table = check_matrix(table)
        if table.shape[1] != expected:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{expected} features as input."
            )
        if encoding is not None and encoding.categorical:
            raise ValueError("`X` must be a data frame, as the model has categorical columns.")
        return table

    def _evaluate(self, X: Table, finish: Callable[[Array], Array] = np.ravel) -> Array:
        return self._fitted.evaluate(self.encode(X), finish)

    def _predict(self, X: Table) -> Array:
        return self._fitted.evaluate(self.encode(X), self._labels, signs_only=True)

    def _labels(self, f: Array) -> Array:
        """What the model makes of decision values: a class's position, or inside or not."""
        return np.zeros(len(f), dtype=np.intp)

    @property
    def n_features_in_(self) -> int:
        return self.shape_fit_[1] if self._fitted else 0

    @property
    def feature_names_in_(self) -> Array:
        if self.encoding_ is None or self.encoding_.by_position:
            raise AttributeError("The model was fitted without column names.")
        return np.array(self.encoding_.names, dtype=object)

    @property
    def support_(self) -> Array:
        """The training rows with a non-zero coefficient: class by class, ascending in each."""
        return self._fitted.support[self._fitted.by_class]

    @property
    def support_vectors_(self) -> Matrix:
        """Those rows as the kernel sees them: encoded, and standardised if asked."""
        vectors = self._fitted.vectors
        return vectors[self._fitted.by_class] if vectors.shape[0] else vectors

    @property
    def n_support_(self) -> Array:
        """The number of support vectors in each class."""
        return np.bincount(
            self._fitted.support_class, minlength=len(getattr(self, "classes_", [0]))
        )

    @property
    def dual_coef_(self) -> Array:
        """Signed coefficients, a column per support vector."""
        return self._fitted.signed(self._fitted.coef[:, self._fitted.by_class])

    @property
    def at_bound_(self) -> Array:
        """Which cells of `dual_coef_` are at their bound."""
        return self._fitted.at_bound[:, self._fitted.by_class]

    @property
    def intercept_(self) -> Array:
        """The bias of each machine. A linear one's goes with `coef_`."""
        return self._fitted.signed(self._fitted.unscaled()[1])

    @property
    def gamma_(self) -> float:
        return self._fitted.kernel.gamma

    @property
    def alpha_(self) -> Array:
        """|coefficient| for every training row; with k > 2 classes, k - 1 rows of them."""
        alpha = np.zeros((len(self.dual_coef_), self.shape_fit_[0]))
        alpha[:, self.support_] = np.abs(self.dual_coef_)
        return alpha[0] if len(alpha) == 1 else alpha

    @property
    def coef_(self) -> Array:
        """w of each machine, for the encoded columns before any standardisation."""
        w = self._fitted.unscaled()[0]
        if w is None:
            raise AttributeError("`coef_` exists only for a linear kernel.")
        return self._fitted.signed(w)
