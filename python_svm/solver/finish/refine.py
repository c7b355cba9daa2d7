"""From a point near the optimum to the optimum, on the true kernel in float64.

An active-set method runs on the variables near the margin. A pass over all the data then either
confirms the result or supplies the next candidates.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..base import EPS, ERROR_NOISE, MAX_STEPS, Array, Settings, smallest
from ..budget import factor_rows, stored_rows
from ..certificate import PROMISED_VIOLATION, ZERO_NOISE, Evaluation, promise
from ..evaluator import Evaluator, rough_points
from ..problem import Problem
from .iterative import IterativeSteps
from .newton import BATCH, NewtonSteps

# Variables at a bound that join the free ones. Up to eight times as many violators do too.
SPARE = 64
# Beyond this many steps, the methods for flat problems are quicker.
PATIENCE = 30
# A variable this near a bound, as a share of the largest, may be there but for rounding. The
# first reach covers an ill-conditioned block, and the second what is left of it.
SNAP_REACHES = (1e-6, 1e-9)
# Steps below this share of the largest variable are past what parity can see.
NEGLIGIBLE_STEP = 1e-12
# Beyond this many variables, and four per feature, a linear kernel's block is not worth forming.
LINEAR_FACTOR_ROWS = 1500


@dataclass(frozen=True)
class Refined:
    evaluation: Evaluation
    converged: bool
    evaluator: Evaluator
    # The last candidates, and their steps.
    candidates: Array
    face: "_ActiveSet"

    def curvature(self, variables: Array) -> float:
        """About the least curvature among these variables, if that is cheap to tell; else 0."""
        moving = variables[self.candidates]
        cheap = moving.sum() == variables.sum() <= self.face.factor_rows
        return self.face.newton.curvature(moving) if cheap else 0.0


def refine(
    problem: Problem,
    beta: Array,
    residual: Array,
    settings: Settings,
    patience: float = PATIENCE,
    may_give_up: bool = False,
) -> Refined:
    """`residual` may be approximate: it only picks the first candidates."""
    beta = problem.balance(beta, residual)
    slack = problem.slack(beta, residual)
    candidates = _candidates(problem, beta, slack, 0)
    settled = beta.copy()
    settled[candidates] = 0
    evaluator = Evaluator(problem, settled, rough_points(problem, beta, slack, candidates))
    state, steps = None, min(patience, MAX_STEPS + len(problem))
    while True:
        part = problem.restrict(candidates, beta)
        if len(part) <= stored_rows(settings.cache_size):
            part = replace(part, points=problem.at(candidates).stored(), point=np.arange(len(part)))
        if state is None:
            start, noise = evaluator.on_candidates(part, candidates, beta)
        else:
            start, noise = state.residual[candidates], state.noise
        face = _ActiveSet(part, beta[candidates], start, noise, settings, steps)
        if may_give_up and face.is_hopeless():
            face.steps = 0
        else:
            face.solve()
        beta, steps = beta.copy(), face.steps - 1
        beta[candidates] = face.beta
        state = evaluator(beta, (candidates, part))
        settings.progress.show("refining", state.violation)
        # What the candidates' own violation has gained since they were solved is rounding.
        own = problem.violation(beta, state.slack)[candidates].max() if steps >= 0 else 0.0
        limit = promise(state.floor, problem.margin(state.offsets))
        converged = state.violation <= min(max(state.accepted, own), limit)
        if converged or steps <= 0:
            return Refined(state, converged, evaluator, candidates, face)
        del face, part
        candidates = _candidates(problem, beta, state.slack, state.accepted)


def _candidates(problem: Problem, beta: Array, slack: Array, tolerance: float) -> Array:
    """The free variables, the worst violators, and the others nearest to violating."""
    free = problem.free(beta)
    violation = problem.violation(beta, slack)
    distance = np.where(free, -np.inf, np.where(violation > 0, -violation, np.abs(slack)))
    violators = int((violation[~free] > tolerance).sum())
    chosen = np.zeros(len(problem), dtype=bool)
    chosen[smallest(distance, free.sum() + SPARE + min(violators, 8 * SPARE))] = True
    chosen[problem.worst_pair(beta, slack, violation.argmax())] = True
    return np.flatnonzero(chosen)


class _ActiveSet:
    """The exact solution in the candidates, with the other variables held."""

    def __init__(
        self,
        problem: Problem,
        beta: Array,
        residual: Array,
        noise: float,
        settings: Settings,
        steps: float,
    ) -> None:
        self.problem, self.beta, self.residual = problem, beta, residual
        self.noise, self.progress, self.steps = noise, settings.progress, steps
        self.factor_rows = factor_rows(settings.cache_size)
        if problem.points.features is not None:
            useful = max(LINEAR_FACTOR_ROWS, 4 * problem.points.features.shape[1])
            self.factor_rows = min(self.factor_rows, useful)
        self.newton = NewtonSteps(problem)
        self.iterative: IterativeSteps | None = None

    def is_hopeless(self) -> bool:
        free = self.problem.free(self.beta)
        slack = self.problem.slack(self.beta, self.residual)
        return free.sum() <= self.factor_rows and self.newton.overshoots(free, self.beta, slack)

    def solve(self) -> None:
        unit = self.problem.unit(self.beta, self.residual)
        self._descend(min(self.noise, PROMISED_VIOLATION * unit / 10))
        # A snapped variable that belongs off its bound then violates clearly, and is freed again.
        for reach, noises in zip(SNAP_REACHES, (ERROR_NOISE, ZERO_NOISE / 4), strict=True):
            if self._snap(reach):
                slack = self.problem.slack(self.beta, self.residual)
                self._step(self.problem.free(self.beta), slack)
                self._descend(noises * self.noise)

    def _descend(self, tolerance: float) -> None:
        problem = self.problem
        stuck, length, before = False, np.inf, np.inf
        while self.steps > 0:
            slack, free = problem.slack(self.beta, self.residual), problem.free(self.beta)
            violation = problem.violation(self.beta, slack)
            on_face = violation[free].max(initial=0)
            entering = ~free & (violation > max(tolerance, on_face / 2))
            self.progress.show("refining", violation.max())
            # An ill-conditioned block hides errors in beta behind small residuals, so stepping
            # goes on for as long as the steps shrink.
            polished = length <= NEGLIGIBLE_STEP * np.abs(self.beta).max() or length > 0.8 * before
            moving = free | entering
            if stuck and entering.any():
                # Many entering at once can all be turned back. The worst pair cannot be.
                moving = free.copy()
                moving[problem.worst_pair(self.beta, slack, (violation * entering).argmax())] = True
            if (on_face <= tolerance and not entering.any() and polished) or not moving.any():
                return
            before, (length, gained) = length, self._step(moving, slack)
            stuck = not gained and bool((problem.free(self.beta) == free).all())

    def _step(self, moving: Array, slack: Array) -> tuple[float, bool]:
        """The step's length, and whether it gained."""
        change = self._stepper(int(moving.sum())).step(moving, self.beta, slack)
        # Each batch of variables that is turned back has cost as much as a step.
        entering = moving & ~self.problem.free(self.beta)
        self.steps -= 1 + np.count_nonzero(change[entering] == 0) // BATCH
        return np.abs(change).max(), self._move(change, slack)

    def _stepper(self, size: int) -> NewtonSteps | IterativeSteps:
        if size <= self.factor_rows:
            return self.newton
        self.iterative = self.iterative or IterativeSteps(self.problem, self.factor_rows)
        return self.iterative

    def _move(self, change: Array, slack: Array) -> bool:
        """Apply `change`. True if the objective fell by more than rounding could explain.

        The residual follows the change itself rather than the rounded beta, so it resolves
        violations far below the rounding floor.
        """
        stepped = self.problem.moved(self.beta, change)
        self.beta = self.problem.balance(stepped, self.residual)
        if np.abs(self.beta - stepped).sum() > EPS * np.abs(stepped).sum():
            change = change + (self.beta - stepped)
        shift = self.problem.times(change)
        self.residual = self.residual - shift
        return bool(change @ (slack - shift / 2) > self.noise * np.abs(change).sum())

    def _snap(self, reach: float) -> bool:
        """Put variables within rounding of a bound on it. False if there were none."""
        problem, beta = self.problem, self.beta
        snapped = snap(beta, problem.lo, problem.hi, problem.least_scale, reach)
        absorbed = problem.sums(problem.free(snapped)) > 0
        missing = np.abs(problem.totals - problem.sums(snapped))
        allowed = absorbed | (missing <= problem.sum_rounding(beta))
        snapped = np.where(allowed[problem.group], snapped, beta)
        if (snapped == beta).all():
            return False
        self._move(snapped - beta, np.zeros(len(beta)))
        return True


def snap(beta: Array, lo: Array, hi: Array, scale: float, reach: float = SNAP_REACHES[-1]) -> Array:
    """Move variables onto a bound that is within rounding, for the largest of them or `scale`."""
    near = reach * np.minimum(max(np.abs(beta).max(), scale), hi - lo)
    return np.where(beta - lo <= near, lo, np.where(hi - beta <= near, hi, beta))
