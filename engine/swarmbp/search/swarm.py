"""The state and the move that particle swarms share."""

import numpy as np

from swarmbp.base import Floats


class Swarm:
    """Positions, velocities and own bests, each (members, genes)."""

    def __init__(self, positions: Floats, velocities: Floats, speed_limit: Floats) -> None:
        self.positions, self.velocities = positions, velocities
        self.own_best = positions.copy()
        self.own_scores = np.full(len(positions), np.inf)
        self._leader, self._leading_score = 0, np.inf
        self._fastest = np.tile(speed_limit, (len(positions), 1))  # twice as fast as broadcasting
        self._slowest = -self._fastest
        self._pull = np.empty_like(positions)

    def remember(self, scores: Floats) -> None:
        """Update the own bests and the swarm's best; a tie keeps the older one."""
        improved = (scores < self.own_scores).nonzero()[0]
        self.own_best[improved] = self.positions.take(improved, axis=0)
        np.minimum(self.own_scores, scores, out=self.own_scores)
        best = int(scores.argmin())
        if scores[best] < self._leading_score:
            self._leader, self._leading_score = best, scores[best]

    def move(self, inertia: float, own_pull: Floats, swarm_pull: Floats) -> None:
        """v ← inertia·v + own_pull·(own best − x) + swarm_pull·(swarm best − x); x ← x + v."""
        velocities, pull = self.velocities, self._pull
        velocities *= inertia
        for goal, strength in (self.own_best, own_pull), (self.own_best[self._leader], swarm_pull):
            np.subtract(goal, self.positions, out=pull)
            pull *= strength
            velocities += pull
        np.maximum(velocities, self._slowest, out=velocities)
        self.positions += np.minimum(velocities, self._fastest, out=velocities)
