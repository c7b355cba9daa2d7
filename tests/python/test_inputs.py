"""Frames are matched by name, and bad input gets an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pytest import approx
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from python_svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, audit, load_model, save_model
from python_svm.models.duplicates import distinct_rows
from tests.python.datasets import INDEX, MODELS, WAVE_X, WAVE_Y

X, Y = WAVE_X, WAVE_Y
FRAME = pd.DataFrame(X, columns=["height", "width"]).assign(
    colour=pd.Categorical.from_codes(INDEX % 3, ["red", "green", "blue"]), ripe=INDEX % 4 == 0
)


@pytest.fixture
def model(solver):
    return SVC(solver=solver).fit(FRAME, Y)


def test_columns_are_matched_by_name(model):
    assert_array_equal(model.decision_function(FRAME.iloc[:, ::-1]), model.decision_function(FRAME))
    with pytest.raises(ValueError, match="width"):
        model.predict(FRAME.drop(columns="width"))


@pytest.mark.parametrize(
    "recode",
    [
        lambda colour: colour.cat.reorder_categories(["blue", "red", "green"]),
        lambda colour: colour.cat.remove_unused_categories(),
        lambda colour: colour.cat.add_categories("amber"),
        lambda colour: colour.astype(str),
    ],
    ids=["reordered", "dropped", "unused", "text"],
)
def test_levels_are_matched_by_name(model, recode):
    rows = FRAME[FRAME["colour"] != "green"]
    recoded = rows.assign(colour=recode(rows["colour"]))
    assert_array_equal(model.decision_function(recoded), model.decision_function(rows))


def test_an_unseen_level_is_named(model):
    with pytest.raises(ValueError, match="'colour'.*'mauve', first in row 17"):
        model.predict(FRAME.assign(colour=np.where(INDEX > 17, "mauve", "red")))


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_a_declared_level_is_known_and_changes_nothing_else(gamma, standardize):
    rows = FRAME["colour"] != "green"
    model = SVC(gamma=gamma, standardize=standardize)
    without = clone(model).fit(FRAME[rows].astype({"colour": str}), Y[rows])
    indicators = pd.get_dummies(FRAME).to_numpy(dtype=float)
    by_hand = clone(model).set_params(gamma=without.gamma_).fit(indicators[rows], Y[rows])
    for given in ((FRAME[rows], Y[rows]), (FRAME, Y, 1.0 * rows)):
        f = model.fit(*given).decision_function(FRAME)
        assert f[rows] == approx(without.decision_function(FRAME[rows]), abs=1e-9)
        assert f == approx(by_hand.decision_function(indicators), abs=1e-9)


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (["a/b", "a-b"], ["a.b", "a.b.1"]),
        (["a/b", "c"], ["a-b", "c"]),
        (["a/b", "a.b"], ["a.b", "c"]),
    ],
)
def test_a_mended_name_is_never_guessed(trained, given):
    for names, others in ((trained, given), (given, trained)):
        with pytest.raises(ValueError, match="missing"):
            SVC().fit(pd.DataFrame(X, columns=names), Y).predict(pd.DataFrame(X, columns=others))


def test_other_text_is_not_a_logical(model):
    with pytest.raises(ValueError, match="'ripe' must be numeric"):
        model.predict(FRAME.assign(ripe=["True", "maybe"] * 30))


@pytest.mark.parametrize(
    "items",
    [
        ["ab", "cd"],
        ["01", "10"],
        pd.Series(["ab", "cd"]),
        [{1}, {2}],
        [[1], [1, 2]],
        [["a"], ["b"]],
    ],
)
def test_a_function_kernel_on_objects_points_to_precomputed(items):
    with pytest.raises(ValueError, match='kernel="precomputed"'):
        SVC(kernel=lambda a, b: np.eye(2)).fit(items, [0, 1])


def test_every_level_gets_its_own_indicator(solver):
    indicators = pd.get_dummies(FRAME).to_numpy(dtype=float)
    by_hand = SVC(gamma=0.5, solver=solver).fit(indicators, Y)
    assert SVC(gamma=0.5, solver=solver).fit(FRAME, Y).alpha_ == approx(by_hand.alpha_, abs=1e-8)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
def test_a_non_finite_cell_is_named_by_row_and_column(value, container, solver):
    bad = X.copy()
    bad[17, 1] = value
    with pytest.raises(ValueError, match=r"row 17\b.*column .?1\b"):
        SVC(solver=solver).fit(container(bad), Y)
    with pytest.raises(ValueError, match=r"row 17\b.*column .?1\b"):
        SVC(solver=solver).fit(container(X), Y).predict(container(bad))


@pytest.mark.parametrize(
    ("column", "dtype"),
    [("width", "Float64"), ("colour", "category"), ("colour", "string"), ("ripe", "boolean")],
)
def test_a_missing_cell_of_a_frame_is_named_by_row_and_column(column, dtype):
    bad = FRAME.astype({column: dtype})
    bad.loc[17, column] = None
    with pytest.raises(ValueError, match=rf"row 17\b.*{column}"):
        SVC().fit(bad, Y)


BAD_DATA = {
    "no rows": (X[:0], Y[:0], None, "0 sample|no rows|empty|at least one row"),
    "no columns": (X[:, :0], Y, None, "0 feature|no columns|empty|at least one"),
    "one dimension": (X[:, 0], Y, None, "2D|two-dimensional|Reshape"),
    "short y": (X, Y[:59], None, "60.*59|59.*60"),
    "one class": (X, np.ones(60), None, "class"),
    "one weighted class": (X, Y, 1.0 * (Y > 0), "class"),
    "missing label": (X, np.where(INDEX == 5, np.nan, Y), None, "NaN|missing"),
    "missing text label": (X, np.array([None, "a", "b"] * 20), None, "`y`.*row 0"),
    "continuous labels": (X, X[:, 0], None, "continuous"),
    "short weights": (X, Y, np.ones(59), "sample_weight"),
    "negative weight": (X, Y, np.where(INDEX == 5, -1, 1), "sample_weight"),
    "missing weight": (X, Y, np.where(INDEX == 5, np.nan, 1), "sample_weight"),
    "zero weights": (X, Y, np.zeros(60), "weight"),
}


@pytest.mark.parametrize("name", BAD_DATA)
def test_bad_data(name, solver):
    features, labels, weights, message = BAD_DATA[name]
    with pytest.raises(ValueError, match=message):
        SVC(solver=solver).fit(features, labels, sample_weight=weights)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_non_finite_regression_target(value):
    with pytest.raises(ValueError, match="NaN|inf|finite"):
        SVR().fit(X, np.where(INDEX == 5, value, Y))


@pytest.mark.parametrize(
    ("estimator", "name", "value"),
    [
        *[(SVC, "C", value) for value in (0, -1, np.nan)],
        *[(SVC, "gamma", value) for value in (-1, np.inf, np.nan, "wide")],
        *[(SVC, "degree", value) for value in (-1, 2.5)],
        *[(NuSVC, "nu", value) for value in (0, 1.5)],
        (SVC, "coef0", np.nan),
        (SVC, "kernel", "radial"),
        (SVC, "solver", "smo"),
        (SVC, "cache_size", 0),
        (SVC, "indefinite", "ignore"),
        (SVC, "decision_function_shape", "both"),
        (SVC, "class_weight", "inverse"),
        (SVC, "class_weight", {1: -2}),
        (SVR, "epsilon", -0.1),
        (NuSVR, "nu", -0.5),
        (OneClassSVM, "nu", 2),
    ],
)
def test_a_bad_parameter_is_named(estimator, name, value):
    with pytest.raises(ValueError, match=f"`{name}`"):
        estimator(**{"kernel": "poly", name: value}).fit(X, Y)


@pytest.mark.parametrize(("name", "value"), [("C", "1"), ("C", [1, 2]), ("standardize", "yes")])
def test_a_parameter_of_the_wrong_type_is_named(name, value):
    with pytest.raises(ValueError, match=f"`{name}`"):
        SVC(**{name: value}).fit(X, Y)


@pytest.mark.parametrize(("name", "ours"), [("cost", "C"), ("sigma", "gamma")])
def test_another_librarys_argument_is_refused(name, ours):
    with pytest.raises(TypeError, match=name):
        SVC(**{name: 5})
    with pytest.raises(ValueError, match=f"'{ours}'"):
        SVC().set_params(**{name: 5})


def test_an_infeasible_nu_gives_the_largest_feasible_one(solver):
    y = INDEX <= 12
    with pytest.raises(ValueError, match=r"infeasible.*0\.4\b"):
        NuSVC(nu=0.5, solver=solver).fit(X, y)
    assert NuSVC(nu=0.4, gamma=20, solver=solver).fit(X, y).alpha_[y].all()


@pytest.mark.parametrize(
    ("X_or_gram", "kernel", "message"),
    [
        (X, "precomputed", "square"),
        (np.eye(60) + np.eye(60, k=1) / 4, "precomputed", "symmetric"),
        (X, lambda a, b: a, "kernel"),
        (X, lambda a, b: np.full((len(a), len(b)), np.nan), "finite"),
    ],
    ids=["oblong", "asymmetric", "wrong shape", "not finite"],
)
def test_a_bad_kernel_matrix(X_or_gram, kernel, message, solver):
    with pytest.raises(ValueError, match=message):
        SVC(kernel=kernel, solver=solver).fit(X_or_gram, Y)


@pytest.mark.parametrize("type", MODELS)
def test_a_wrong_column_count_at_predict(type):
    with pytest.raises(ValueError, match="3.*2|2.*3"):
        MODELS[type]().fit(X, Y).predict(np.ones((4, 3)))


def test_predict_before_fit():
    with pytest.raises(NotFittedError):
        SVC().predict(X)


def test_a_problem_too_large_for_the_dense_solver_names_the_other():
    index = np.arange(300_000)
    with pytest.raises(ValueError, match="working_set"):
        SVC(solver="qp").fit(np.c_[np.sin(index), np.cos(index)], index % 2)


def test_only_a_linear_model_has_weights():
    with pytest.raises(AttributeError, match="linear"):
        _ = SVC().fit(X, Y).coef_


def test_column_names_must_differ_as_text():
    with pytest.raises(ValueError, match="'1' is repeated"):
        SVC().fit(pd.DataFrame(X, columns=[1, "1"]), Y)


@pytest.mark.parametrize("name", ["X", "y", "sample_weight"])
def test_a_masked_value_is_missing(name):
    given = {"X": X, "y": Y, "sample_weight": np.ones(len(Y))}
    given[name] = np.ma.array(given[name])
    assert_array_equal(SVC().fit(**given).alpha_, SVC().fit(X, Y).alpha_)
    given[name][3] = np.ma.masked
    with pytest.raises(ValueError, match=f"`{name}` must be finite and complete; row 3"):
        SVC().fit(**given)


def test_weights_that_would_overflow_are_refused():
    with pytest.raises(ValueError, match="`sample_weight` must be at most"):
        SVC().fit(X, Y, np.full(len(Y), 1e308))


def test_a_numeric_level_matches_in_either_spelling():
    short = FRAME.assign(colour=np.array(["1e+05", "2e+05", "250000"])[INDEX % 3])
    full = FRAME.assign(colour=pd.Categorical.from_codes(INDEX % 3, [100000, 200000, 250000]))
    for training in (short, full):
        model = SVC().fit(training, Y)
        assert_array_equal(model.decision_function(short), model.decision_function(full))


def test_set_params_does_not_change_what_was_fitted(tmp_path):
    model = SVC().fit(X, Y).set_params(C=50)
    save_model(model, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").C == 1
    assert audit(model, X, Y).optimal
    assert model.fit(X, Y).fitted_parameters()["C"] == 50


@pytest.mark.parametrize("count", [0, 1, 300])
def test_distinct_rows_are_in_dictionary_order(count):
    X = np.random.default_rng(0).choice([-1.5, -0.0, 0.0, 2.0], size=(count, 4))
    kinds, expected = np.unique(X + 0.0, axis=0, return_inverse=True)
    for form in (np.asarray, sparse.csr_array):
        first, position = distinct_rows(form(X))
        assert np.array_equal(X[first], kinds) and np.array_equal(position, expected)
