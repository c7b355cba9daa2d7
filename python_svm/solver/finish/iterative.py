"""Steps on a face too large to factorise: conjugate gradients, then a projected search."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from ..base import EPS, MAX_STEPS, Array, scatter, smallest
from ..budget import LARGE_RANK
from ..cholesky import ridged_cholesky
from ..problem import Problem

# Each call shrinks the residual by this factor; the caller repeats it.
REDUCTION = 1e-4
# A proximal ridge, as a share of the diagonal: rounding then cannot run away along flat directions.
RIDGE = 1e-9


class IterativeSteps:
    def __init__(self, problem: Problem, factor_rows: int) -> None:
        self.problem = problem
        # Nystrom's approximation preconditions the steps. It and a scaled copy take the room of
        # one dense factor.
        rank = min(LARGE_RANK, max(factor_rows**2 // (2 * len(problem)), 32))
        landmarks = problem.at(smallest(scatter(len(problem)), rank))
        typical = problem.diagonal.mean() or 1.0
        self.ridge = RIDGE * typical
        factor, _ = ridged_cholesky(landmarks.gram() + self.ridge * np.eye(len(landmarks)))
        columns = problem.at(np.arange(len(problem))).against(landmarks)
        self.low_rank = solve_triangular(factor, columns.T, lower=True, overwrite_b=True).T
        explained = np.einsum("ij,ij->i", self.low_rank, self.low_rank)
        self.remainder = np.maximum(problem.diagonal - explained, 0) + self.ridge

    def step(self, moving: Array, beta: Array, slack: Array) -> Array:
        """A change in the `moving` variables that lowers the objective."""
        variables = np.flatnonzero(moving)
        face = self.problem.restrict(variables, beta)
        start, slack = beta[variables], slack[variables]
        room = replace(face, lo=face.lo - start, hi=face.hi - start, totals=0 * face.totals)
        direction = self._conjugate_gradients(face, variables, slack)
        step = np.zeros(len(beta))
        for share in 0.5 ** np.arange(-np.log2(EPS)):
            change = project(room, share * direction)
            if change @ slack > change @ self.problem.curved(variables, change) / 2:
                step[variables] = change
                break
        return step

    def _conjugate_gradients(self, face: Problem, variables: Array, slack: Array) -> Array:
        precondition = _Preconditioner(self.low_rank[variables], self.remainder[variables], face)
        step = search = np.zeros(len(face))
        residual, previous, first = slack, np.inf, 0.0
        for _ in range(MAX_STEPS):
            residual, scaled = precondition(residual)
            size = float(residual @ scaled)
            first = first or size
            if size <= REDUCTION**2 * first:
                break
            search, previous = scaled + (size / previous) * search, size
            curved = self.problem.curved(variables, search) + self.ridge * search
            if not search @ curved > 0:
                return step if step.any() else search
            length = size / (search @ curved)
            step, residual = step + length * search, residual - length * curved
            # A step that crosses the whole box has met a flat direction.
            if (np.abs(step) > face.hi - face.lo).any():
                break
        return step


class _Preconditioner:
    """The inverse of D + L L' (by Woodbury's identity) on the directions that keep the sums."""

    def __init__(self, low_rank: Array, remainder: Array, face: Problem) -> None:
        self.root = np.sqrt(remainder)
        scaled = low_rank / self.root[:, None]
        factor, _ = ridged_cholesky(scaled.T @ scaled + np.eye(scaled.shape[1]))
        self.basis = solve_triangular(factor, scaled.T, lower=True, overwrite_b=True)
        self.sums = face.indicators()[:, np.unique(face.group)]
        self.towards_sums = np.column_stack([self._invert(column) for column in self.sums.T])
        self.schur = np.linalg.inv(self.sums.T @ self.towards_sums)

    def _invert(self, vector: Array) -> Array:
        vector = vector / self.root
        return (vector - (self.basis @ vector) @ self.basis) / self.root

    def __call__(self, residual: Array) -> tuple[Array, Array]:
        """The residual less its offsets, and its preconditioned form."""
        residual = residual - self.sums @ (self.schur @ (residual @ self.towards_sums))
        scaled = self._invert(residual)
        return residual, scaled - self.towards_sums @ (self.schur @ (scaled @ self.sums))


def project(problem: Problem, target: Array) -> Array:
    """The feasible point nearest to `target`: each group shifted, then clipped."""
    beta = target.copy()
    for g, total in enumerate(problem.totals):
        members = problem.group == g
        values, lo, hi = target[members], problem.lo[members], problem.hi[members]
        if not len(values):
            continue
        reach = 2 * (np.abs(values).sum() + abs(total))
        low, high = -reach, reach
        for _ in range(100):
            shift = (low + high) / 2
            if np.clip(values + shift, lo, hi).sum() < total:
                low = shift
            else:
                high = shift
        beta[members] = np.clip(values + shift, lo, hi)
    return beta
