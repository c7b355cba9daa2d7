"""Factors are those of the matrix, however they were reached."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from python_svm.solver.cholesky import RIDGES, ridged_cholesky, solve_factored, try_cholesky
from python_svm.solver.threads import own_threads

ROOT = np.random.default_rng(0).normal(size=(30, 40))


def squared(factor):
    return np.tril(factor) @ np.tril(factor).T


@pytest.mark.parametrize("known", [1, 20, 29])
def test_an_extended_factor_is_that_of_the_larger_matrix(known):
    matrix = ROOT @ ROOT.T
    room = np.zeros((33, 33))
    room[:30, :30] = np.tril(matrix)
    assert try_cholesky(room[:known, :known]) and try_cholesky(room[:30, :30], known)
    assert_allclose(squared(room[:30, :30]), matrix, atol=1e-12)
    assert_allclose(solve_factored(room[:30, :30], matrix[:3]), np.eye(3, 30), atol=1e-12)
    assert_allclose(solve_factored(room[:30, :30], matrix[0]), np.eye(30)[0], atol=1e-12)


def test_an_indefinite_extension_has_no_factor():
    assert not try_cholesky(np.array([[1.0, 2.0], [2.0, 1.0]]), 1)


def test_failed_attempts_do_not_spoil_the_matrix():
    matrix = ROOT[:, :5] @ ROOT[:, :5].T - 1e-11 * np.eye(30)
    factor, ridge = ridged_cholesky(matrix.copy())
    assert ridge > RIDGES[0]
    assert_allclose(squared(factor), matrix + np.diag(ridge * matrix.diagonal()), atol=1e-13)


@pytest.mark.parametrize("known", [0, 100])
def test_a_factor_made_in_blocks_on_two_threads(known):
    root = np.random.default_rng(0).normal(size=(700, 900)) / 30
    matrix, room = root @ root.T, np.zeros((710, 710))
    room[:700, :700] = matrix
    with threadpool_limits(2), own_threads():
        assert not known or try_cholesky(room[:known, :known])
        assert try_cholesky(room[:700, :700], known)
        assert not try_cholesky(matrix - 0.5 * np.diag(np.arange(700) == 699))
    assert_allclose(np.tril(room[:700, :700]), np.linalg.cholesky(matrix), atol=1e-13)
