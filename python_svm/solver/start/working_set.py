"""A starting point that never holds the whole kernel matrix.

Each round solves the problem on a working set (the free variables and a sample of violators),
then updates the other residuals. Variables far from the margin are set aside until the end.
"""

from dataclasses import replace

import numpy as np

from ..base import MAX_STEPS, Array, draw, scatter, smallest
from ..budget import factor_rows
from ..compiled.rounds import survey
from ..compiled.smo import STEPS_PER_VARIABLE, solve_block, workspace
from ..problem import Problem, sides
from ..progress import Progress
from .cache import BlockCache

# The violation, in units of the margin, at which Newton steps become the faster way on.
TOLERANCE = 2e-3
# Each block is solved to this share of the violation outside it.
BLOCK_SHARE = 0.13
# Violators that enter in a round: at least this many. The block costs their number squared, and
# the update rows times moved variables, so the number is a share of that product's root.
MIN_ENTERING = 384
ENTERING_SHARE = 0.3
# The weight of earlier rounds in the averaged slack.
MEMORY = 0.6
# Violators that would rise need others that would fall, so the rarer kind is drawn up to this
# many times as readily.
MAX_BOOST = 20.0
# SMO steps in a round times its variables (about half a second).
MAX_BLOCK_WORK = 10**9
# float32 serves while a bound times a kernel value is at most this many margins.
SINGLE_LIMIT = 2e3


def working_set_start(
    problem: Problem, beta: Array, cache_size: float, progress: Progress
) -> tuple[Array, Array]:
    """A point near the optimum, and its approximate residual."""
    heaviest = ((problem.hi - problem.lo) * problem.diagonal).mean()
    if heaviest <= SINGLE_LIMIT * (np.abs(problem.p).mean() or heaviest):
        problem = replace(problem, points=problem.points.single())
    search = _Search(problem, beta.copy(), factor_rows(cache_size))
    for turn in scatter(MAX_STEPS + len(problem) // 16):
        worst = search.advance(turn)
        progress.show("working set", worst)
        if search.stalled or (search.settled and not search.restore()):
            break
    search.restore()
    search.residual[search.outer] -= search.change
    return search.beta, search.residual.copy()


class _Search:
    """`outer` lists the active variables outside the block, whose residuals still lack `change`."""

    def __init__(self, problem: Problem, beta: Array, capacity: int) -> None:
        self.problem, self.beta = problem, beta
        self.state = np.zeros((len(problem), 4))
        self.residual, self.side = self.state[:, 0], self.state[:, 1]
        self.residual[:], self.side[:] = problem.residual(beta), problem.sides(beta)
        self.offsets = problem.offsets(beta, self.residual)
        self.cache = BlockCache(problem, capacity)
        # Variables set aside, each batch with the beta at which its residuals were last right.
        self.aside: list[tuple[Array, Array]] = []
        self.outer = np.arange(len(problem))
        self.change = np.zeros(len(self.outer))
        # How far the block's variables violate, or less than 0 how far they are from it.
        self.inner = np.empty(0)
        self.settled = self.stalled = False
        self.rounds = self.moved = 0
        self.unit = problem.unit(beta, self.residual)

    def advance(self, turn: float) -> float:
        """Run one round, unless the active variables have settled. Returns their violation."""
        # The answer swings from round to round, so the violators of the moment all lie on one
        # side. Those of the slack averaged over recent rounds lie on both, and tend to stay.
        memory = MEMORY if self.rounds >= 2 else 0.0
        (excess, weight, side), worst, drift, violators, rising = survey(
            self.outer, self.change, self.offsets, self.problem.group, self.state, memory
        )
        worst = max(worst, self.inner.max(initial=0))
        if not self.problem.has_targets:
            self.unit = self.problem.unit(self.beta, self.residual)
        self.settled = worst <= TOLERANCE * self.unit
        if self.settled:
            self.change[:] = 0
            return worst
        count = int(ENTERING_SHARE * ((len(excess) + len(self.inner)) * self.moved) ** 0.5)
        count = min(max(MIN_ENTERING, count), self.cache.capacity // 2 - 2)
        if violators > count // 2:
            up = rising / weight.sum()
            weight *= side * (0.5 - up) + (0.5 + 1 / MAX_BOOST)
        drawn = draw(weight if violators > count // 2 else excess, count, turn)
        stays = np.ones(len(excess), dtype=bool)
        stays[drawn] = False
        # Shrinking: a slack beyond its largest recent change is unlikely to come back to 0.
        reach = min(worst, drift) if self.rounds else np.inf
        far = (excess < -reach) & stays
        if np.count_nonzero(far) > (len(far) + len(self.inner)) // 8:
            self.aside.append((self.outer[far], self.beta.copy()))
            stays ^= far
        self.outer = np.concatenate([self.outer[stays], self._admit(self.outer[drawn])])
        self._solve(max(BLOCK_SHARE * worst, TOLERANCE * self.unit / 2))
        self.rounds += 1
        return worst

    def _slack(self, variables: Array) -> Array:
        group = self.problem.group[variables] if len(self.offsets) > 1 else 0
        return self.residual[variables] - self.offsets[group]

    def _admit(self, entering: Array) -> Array:
        """Add to the block. Returns the variables that left it."""
        stays = self.inner >= 0
        room = self.cache.capacity - len(entering)
        if np.count_nonzero(stays) > room:
            stays[:] = False
            stays[smallest(-self.inner, room // 2)] = True
        left = self.cache.variables[~stays]
        self.cache.update(stays, entering)
        self.state[left, 2:] = self._slack(left)[:, None]
        return left

    def _solve(self, tolerance: float) -> None:
        problem, members, gram = self.problem, self.cache.variables, self.cache.gram
        lo, hi, group = problem.lo[members], problem.hi[members], problem.group[members]
        before, slack = self.beta[members], self._slack(members)
        beta, work = before.copy(), workspace(len(members), gram.dtype)
        patience = STEPS_PER_VARIABLE * len(members)
        budget = min(patience, MAX_BLOCK_WORK // len(members))
        steps = solve_block(gram, slack, beta, lo, hi, group, tolerance, budget, work)
        self.stalled = steps == patience
        side, residual = sides(beta, lo, hi), slack + self.offsets[group]
        self.beta[members], self.side[members], self.residual[members] = beta, side, residual
        moved = (beta != before).nonzero()[0]
        self.moved = len(moved)
        self.change = problem.product(self.outer, members[moved], (beta - before)[moved])
        for g in range(len(self.offsets)):
            free = residual[(side == 0) & (group == g)]
            self.offsets[g] = free.sum() / len(free) if len(free) else self._middle(g)
        slack = residual - self.offsets[group]
        self.inner = np.where(side, slack * side, np.abs(slack))

    def _middle(self, g: int) -> float:
        """With no free variable, the offset at which every violator has one on the other side."""
        members = self.cache.variables
        active = np.concatenate([members, self.outer])
        residual = np.concatenate([self.residual[members], self.residual[self.outer] - self.change])
        part = self.problem.restrict(active, self.beta)
        return part.middles(self.beta[active], residual)[g]

    def restore(self) -> bool:
        """Bring back the variables set aside. False if none came back."""
        batches, self.aside = self.aside, []
        for variables, then in batches:
            moved = np.flatnonzero(self.beta != then)
            change = self.problem.product(variables, moved, self.beta[moved] - then[moved])
            self.outer = np.concatenate([self.outer, variables])
            self.change = np.concatenate([self.change, change])
        return bool(batches)
