"""The working set, with its kernel matrix kept from one round to the next."""

import numpy as np

from ..base import Array
from ..compiled.lanes import aligned_zeros
from ..compiled.rounds import move_within
from ..compiled.smo import padded
from ..problem import Problem


class BlockCache:
    def __init__(self, problem: Problem, capacity: int) -> None:
        self.problem, self.capacity = problem, capacity
        self.variables = np.empty(0, dtype=np.intp)
        self.gram = np.empty((0, 0), problem.points.dtype)

    def update(self, stays: Array, entering: Array) -> None:
        kept = np.count_nonzero(stays)
        holes, sources = (~stays[:kept]).nonzero()[0], kept + stays[kept:].nonzero()[0]
        move_within(self.gram, sources, holes, kept)
        self.variables[holes] = self.variables[sources]
        self.variables = np.concatenate([self.variables[:kept], entering])
        size, known = len(self.variables), self.gram[:kept, :kept]
        if padded(size) > len(self.gram):
            # Room to grow. A row length of 16 (mod 32) keeps columns off the same cache lines.
            side = padded(min(2 * size, self.capacity, len(self.problem))) + 16
            self.gram = aligned_zeros(side * side, known.dtype).reshape(side, side)
            self.gram[:kept, :kept] = known
        self.problem.at(self.variables).gram(self.gram, kept)
