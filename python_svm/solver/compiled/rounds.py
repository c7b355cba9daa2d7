"""The rounds of the working-set method. They can be left for a large pass, and then resumed.

Each round solves the problem on a block (the free variables and a sample of violators), then
updates the other residuals. Variables far from the margin are set aside until the end.
"""

from typing import NamedTuple

import numpy as np

from ..base import GOLDEN, Array
from .compiling import compiled, inlined
from .smo import STEPS_PER_VARIABLE, solve_block
from .tile import Table, add_products, fill, mirror

# Each block is solved to this share of the violation outside it.
BLOCK_SHARE = 0.13
# Violators that enter in a round: at least this many. The block costs their number squared, and
# the update rows times moved variables, so the number is a share of that product's root.
MIN_ENTERING = 384
ENTERING_SHARE = 0.3
# The weight of earlier rounds in the averaged slack, and of present violations in the draw.
MEMORY = 0.6
PRESENT_SHARE = 0.2
# Violators that would rise need others that would fall, so the rarer kind is drawn up to this
# many times as readily.
MAX_BOOST = 20.0
# Unless an early round takes this many SMO steps a variable, the rounds go on to a share of their
# tolerance. That settles near-copies, which Newton steps would put on their bounds one at a time.
SLOW_STEPS = 4
FINE_SHARE = 0.025
# SMO steps in a round times its variables (about half a second).
MAX_BLOCK_WORK = 2 * 10**9

# What comes next. `resume` returns at DONE and PAUSE, and at a pass that is left to its caller.
DONE, PAUSE, GRAM, PRODUCT, CHOOSE, SOLVE, RESTORE = range(7)
_COUNTS = "next rounds shown active size kept moved first batches slow stopping"
Counts = np.dtype([*((name, np.intp) for name in _COUNTS.split()), ("worst", float)])


class Search(NamedTuple):
    """Names in quotes are fields of the one record in `counts`."""

    # By variable. `row` is its row of the table. `state` has columns for the residual, the side
    # (as `Problem.sides`), the last slack, and the slack averaged over recent rounds.
    lo: Array
    hi: Array
    group: Array
    row: Array
    beta: Array
    state: Array
    offsets: Array
    # First the "active" variables outside the block, whose residuals still lack `change`. From the
    # far end, the "batches" set aside: where each starts, and the beta that its residuals suit.
    outer: Array
    change: Array
    batch_starts: Array
    batch_betas: Array
    # The block's "size" variables, of which the first "kept" are in its matrix already.
    members: Array
    # The "moved" variables, and by how much.
    moved: Array
    steps: Array
    # The violations of the rounds that are still to be "shown".
    log: Array
    # Each active variable's violation (or less than 0, its depth), and its weight in the draw.
    scores: Array
    work: Array
    counts: Array


@compiled
def resume(s: Search, gram: Array, tolerance: float, table: Table, panel: Array, cells: int) -> int:
    """Work until DONE, or a PAUSE, or a pass of `cells` kernel values or more: GRAM, for the
    block's new rows, or PRODUCT, for the `change` from "first" on."""
    c = s.counts[0]
    while c.next != DONE:
        goal = tolerance if c.slow else FINE_SHARE * tolerance
        if c.next == CHOOSE:
            if c.shown == len(s.log):
                return PAUSE
            c.next = _choose(s, gram, goal)
        elif c.next == GRAM:
            c.next = SOLVE
            if c.size * (c.size - c.kept) >= cells or c.size + 64 > len(gram):
                return GRAM
            rows = _at(s.row, s.members[: c.size])
            fill(gram, c.kept, table, rows, table, rows[c.kept :], panel)
            mirror(gram, c.kept, c.size, c.size > 0)
        else:
            if c.next == SOLVE:
                steps = _solve(s, gram, max(BLOCK_SHARE * c.worst, goal / 2))
                c.slow |= steps > SLOW_STEPS * c.size and FINE_SHARE * c.worst > tolerance
            else:
                _restore(s)
            if (c.active - c.first + c.size) * c.moved >= cells:
                return PRODUCT
            rows, columns = _at(s.row, s.outer[c.first : c.active]), _at(s.row, s.moved[: c.moved])
            add_products(s.change[c.first :], table, rows, table, columns, s.steps, panel)
    return DONE


@compiled
def _at(values: Array, places: Array) -> Array:
    found = np.empty(len(places), values.dtype)
    for k in range(len(places)):
        found[k] = values[np.uintp(places[k])]
    return found


@inlined
def _excess(slack: float, side: float) -> float:
    return slack * side if side else abs(slack)


@compiled
def _choose(s: Search, gram: Array, tolerance: float) -> int:
    """Start a round, unless the active variables have settled."""
    c, state = s.counts[0], s.state
    for g in range(len(s.offsets) if c.rounds else 0):
        _centre(s, g)
    # The answer swings from round to round, so the violators of the moment all lie on one side.
    # Those of the slack averaged over recent rounds lie on both, and tend to stay.
    memory = MEMORY if c.rounds >= 2 else 0.0
    worst = drift = rising = falling = 0.0
    violators = 0
    for k in range(np.uintp(c.active)):
        v = np.uintp(s.outer[k])
        residual, side = state[v, 0] - s.change[k, 0], state[v, 1]
        slack = residual - s.offsets[np.uintp(s.group[v])]
        average = slack + memory * (state[v, 3] - slack)
        excess, drift = _excess(slack, side), max(drift, abs(slack - state[v, 2]))
        state[v, 0], state[v, 2], state[v, 3], s.change[k, 0] = residual, slack, average, 0
        weight = PRESENT_SHARE * max(excess, 0.0) + max(_excess(average, side), 0.0)
        s.scores[k, 0], s.scores[k, 1] = excess, weight
        worst, violators = max(worst, excess), violators + (excess > 0)
        rising, falling = rising + weight * (side > 0), falling + weight * (side <= 0)
    for v in s.members[: c.size]:
        state[v, 2] = state[v, 3] = state[v, 0] - s.offsets[s.group[v]]
        worst = max(worst, _excess(state[v, 2], state[v, 1]))
    s.log[c.shown], c.worst, c.shown = worst, worst, c.shown + 1
    if worst <= tolerance or c.stopping:
        return RESTORE if c.batches else DONE
    count = int(ENTERING_SHARE * ((c.active + c.size) * c.moved) ** 0.5)
    count = min(max(MIN_ENTERING, count), len(s.members) // 2 - 2)
    # Shrinking: a slack beyond its largest recent change is unlikely to come back to 0.
    reach = min(worst, drift) if c.rounds else np.inf
    entering = _draw(s, count, violators, rising, falling, reach)
    _admit(s, gram, entering)
    return GRAM


@inlined
def _centre(s: Search, g: int) -> None:
    """Set a group's offset so that every violator has a partner: a free variable in the block, or
    else a violator on the other side."""
    c, total, free, low, high = s.counts[0], 0.0, 0, -np.inf, np.inf
    for v in s.members[: c.size]:
        if s.group[v] == g and s.state[v, 1] == 0:
            total, free = total + s.state[v, 0], free + 1
    if free:
        s.offsets[g] = total / free
        return
    for k in range(-c.size, c.active):
        v = s.members[~k] if k < 0 else s.outer[k]
        residual, side = s.state[v, 0] - (0 if k < 0 else s.change[k, 0]), s.state[v, 1]
        if s.group[v] == g and side >= 0:
            low = max(low, residual)
        if s.group[v] == g and side <= 0:
            high = min(high, residual)
    if low > -np.inf or high < np.inf:
        s.offsets[g] = low if high == np.inf else high if low == -np.inf else (low + high) / 2


@inlined
def _draw(
    s: Search, count: int, violators: int, rising: float, falling: float, reach: float
) -> int:
    """Move about `count` violators from `outer` to `moved`, drawn as `base.draw` does, and set
    aside those deeper than `reach` if they are many. Returns how many were drawn."""
    c, far, few = s.counts[0], 0, violators <= count // 2
    for k in range(np.uintp(c.active)):
        far += s.scores[k, 0] < -reach
    shrinks = far > (c.active + c.size) // 8 and c.batches < len(s.batch_betas)
    up = rising / (rising + falling)
    boosts = 1 - up + 1 / MAX_BOOST, up + 1 / MAX_BOOST
    spacing = (boosts[0] * rising + boosts[1] * falling) / count
    ahead, drawn, active, aside = (c.rounds + 1) * GOLDEN % 1 * spacing, 0, 0, 0
    has_worst = False
    for k in range(np.uintp(c.active)):
        v, excess = s.outer[k], s.scores[k, 0]
        ahead -= s.scores[k, 1] * (boosts[0] if s.state[np.uintp(v), 1] > 0 else boosts[1])
        is_worst = excess == c.worst and not has_worst
        if (excess > 0 if few else ahead < 0 or is_worst) and drawn <= count:
            s.moved[drawn], drawn, has_worst = v, drawn + 1, has_worst or is_worst
            ahead %= spacing
        elif shrinks and excess < -reach:
            s.moved[-1 - aside], aside = v, aside + 1
        else:
            s.outer[np.uintp(active)], active = v, active + 1
    c.active = active
    if shrinks:
        start = s.batch_starts[c.batches] - aside
        for k in range(aside):
            s.outer[start + k] = s.moved[-1 - k]
        for v in range(len(s.beta)):
            s.batch_betas[c.batches, v] = s.beta[v]
        s.batch_starts[c.batches + 1], c.batches = start, c.batches + 1
    return drawn


@inlined
def _admit(s: Search, gram: Array, entering: int) -> None:
    """Add the drawn variables to the block. The last members fill the places of those that leave:
    the ones at rest on a bound, or if the block is full, the half that violates least."""
    c, least, room = s.counts[0], 0.0, len(s.members) - entering
    excess = s.scores[: c.size, 0]
    for k in range(c.size):
        excess[k] = _excess(s.state[s.members[k], 2], s.state[s.members[k], 1])
    while True:
        kept = 0
        for k in range(c.size):
            kept += excess[k] >= least
        if kept <= (room // 2 if least else room):
            break
        least = max(1.2 * least, 1e-4 * c.worst)
    holes, last = np.empty((c.size, 2), np.uintp), c.size
    count = 0
    for k in range(c.size):
        if excess[k] < least:
            s.outer[c.active], c.active = s.members[k], c.active + 1
            if k < kept:
                last -= 1
                while excess[last] < least:
                    last -= 1
                s.members[k], holes[count, 0], holes[count, 1] = s.members[last], k, last
                count += 1
    for k in range(count):
        for j in range(np.uintp(c.size)):
            gram[holes[k, 0], j] = gram[holes[k, 1], j]
    for i in range(np.uintp(kept)):
        for k in range(count):
            gram[i, holes[k, 0]] = gram[i, holes[k, 1]]
    for k in range(entering):
        s.members[kept + k] = s.moved[k]
    c.kept, c.size = kept, kept + entering


@compiled
def _solve(s: Search, gram: Array, tolerance: float) -> int:
    c = s.counts[0]
    members = s.members[: c.size]
    lo, hi, beta = _at(s.lo, members), _at(s.hi, members), _at(s.beta, members)
    group, slack = _at(s.group, members), np.empty(c.size)
    for k, v in enumerate(members):
        slack[k] = s.state[v, 0] - s.offsets[group[k]]
    patience = STEPS_PER_VARIABLE * c.size
    budget = min(patience, MAX_BLOCK_WORK // c.size)
    steps = solve_block(gram, slack, beta, lo, hi, group, tolerance, budget, s.work)
    c.stopping |= steps == patience
    c.moved = 0
    for k, v in enumerate(members):
        s.state[v, 0] = slack[k] + s.offsets[group[k]]
        s.state[v, 1] = (beta[k] < hi[k]) - (beta[k] > lo[k])
        s.moved[c.moved], s.steps[c.moved, 0] = v, beta[k] - s.beta[v]
        c.moved, s.beta[v] = c.moved + (beta[k] != s.beta[v]), beta[k]
    c.first, c.rounds, c.next = 0, c.rounds + 1, CHOOSE
    return steps


@compiled
def _restore(s: Search) -> None:
    """Bring back the last batch that was set aside."""
    c = s.counts[0]
    c.batches, c.first, c.moved = c.batches - 1, c.active, 0
    for k in range(s.batch_starts[c.batches + 1], s.batch_starts[c.batches]):
        s.outer[c.active], c.active = s.outer[k], c.active + 1
    for v, then in enumerate(s.batch_betas[c.batches]):
        if s.beta[v] != then:
            s.moved[c.moved], s.steps[c.moved, 0], c.moved = v, s.beta[v] - then, c.moved + 1
    c.next = RESTORE if c.batches else CHOOSE
