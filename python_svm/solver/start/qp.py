"""A starting point from cvxopt, on the whole dual."""

from collections.abc import Callable

import cvxopt
import numpy as np

from ..base import Array
from ..cholesky import ridged_cholesky, solve_factored
from ..problem import Problem

# cvxopt stops on either gap test. These leave refinement a handful of steps.
OPTIONS = {"show_progress": False, "abstol": 1e-9, "reltol": 1e-8, "feastol": 1e-7, "maxiters": 60}


def qp_start(problem: Problem) -> Array:
    """Solve in x = beta / width, with the objective scaled so that a unit slack is about 1."""
    size = len(problem)
    width = float((problem.hi - problem.lo).mean())
    unit = float(np.abs(problem.p).mean() or width * problem.diagonal.mean() or 1.0)
    P = problem.at(np.arange(size)).gram() * (width / unit)
    A = problem.indicators().T
    G = cvxopt.spmatrix([-1.0] * size + [1.0] * size, range(2 * size), [*range(size)] * 2)
    result = cvxopt.solvers.coneqp(
        cvxopt.matrix(P),
        cvxopt.matrix(-problem.p / unit),
        G,
        cvxopt.matrix(np.concatenate([-problem.lo, problem.hi]) / width),
        A=cvxopt.matrix(A),
        b=cvxopt.matrix(problem.totals / width),
        kktsolver=lambda scaling: _kkt_solver(P, A, np.asarray(scaling["di"]).ravel()),
        options=OPTIONS,
    )
    return problem.round_to_bounds(np.asarray(result["x"]).ravel() * width)


def _kkt_solver(P: Array, A: Array, inverse_scale: Array) -> Callable[..., None]:
    """Factorise P + G' W^-2 G in SciPy, whose BLAS is newer than the one in cvxopt's wheel."""
    size = len(P)
    barrier = inverse_scale**2
    matrix = P.copy()
    matrix.flat[:: size + 1] += barrier[:size] + barrier[size:]
    factor, _ = ridged_cholesky(matrix)
    towards_sums = solve_factored(factor, A).T
    schur, _ = ridged_cholesky(A @ towards_sums)

    def solve(*vectors: cvxopt.matrix) -> None:
        x, y, z = (np.asarray(vector).ravel() for vector in vectors)
        weighted = barrier * z
        step = solve_factored(factor, x - weighted[:size] + weighted[size:])
        y[:] = solve_factored(schur, A @ step - y)
        x[:] = step - towards_sums @ y
        z[:] = inverse_scale * (np.concatenate([-x, x]) - z)

    return solve
