"""A particle swarm whose worst members are bred."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Limits, Share
from swarmbp.search.base import Algorithm, Proposals, Space, blend
from swarmbp.search.swarm import Swarm


@dataclass(frozen=True)
class GAPSO(Algorithm):
    """In generation g of G:

    1. Every particle moves, with inertia falling linearly in g / G and one r1 and r2 a particle.
       Velocity is limited to a share of each gene's range, and position to the bounds.
    2. The worst by own-best fitness are paired in rank order. A pair is crossed with probability
       `crossover_rate`, and gets normal noise on every gene with probability `mutation_rate`.
       Velocities and own bests stay. With `mutated_genes`, the noise is on so many, on average.
    3. All are evaluated.
    """

    c1: Annotated[float, Limits(ge=0, le=10)] = 1.6
    c2: Annotated[float, Limits(ge=0, le=10)] = 1.6
    inertia_start: Annotated[float, Limits(ge=0, le=2)] = 0.9
    inertia_end: Annotated[float, Limits(ge=0, le=2)] = 0.4
    velocity_share: Annotated[float, Limits(gt=0, le=1)] = 0.2
    bred_share: Share = 0.3
    crossover_rate: Share = 0.85
    mutation_rate: Share = 0.08
    mutation_scale: Annotated[float, Limits(ge=0, le=100)] = 0.1
    mutated_genes: Annotated[float, Limits(gt=0)] | None = None

    def search(self, space: Space, rng: np.random.Generator) -> Proposals:
        positions = space.start(rng)
        speed_limit = self.velocity_share * (space.upper - space.lower)
        swarm = Swarm(positions, np.zeros_like(positions), speed_limit)
        swarm.remember((yield positions))
        inertias = np.linspace(self.inertia_start, self.inertia_end, space.generations + 1)
        for inertia in inertias[1:].tolist():
            r1, r2 = rng.random((2, space.population, 1), np.float32)
            swarm.move(inertia, self.c1 * r1, self.c2 * r2)
            space.clamp(positions)
            self._breed_worst(swarm, space, rng)
            swarm.remember((yield positions))

    def _breed_worst(self, swarm: Swarm, space: Space, rng: np.random.Generator) -> None:
        count = int(self.bred_share * space.population + 0.5)
        pairs = count // 2
        worst = swarm.own_scores.argsort(kind="stable")[space.population - count :][: 2 * pairs]
        children = swarm.positions.take(worst, axis=0)
        blend(children, self.crossover_rate, rng)
        if len(mutated := (rng.random(pairs) < self.mutation_rate).repeat(2).nonzero()[0]):
            noise = rng.standard_normal((len(mutated), children.shape[1]), np.float32)
            if self.mutated_genes:
                noise *= rng.random(noise.shape, np.float32) < self.mutated_genes / noise.shape[1]
            children[mutated] += self.mutation_scale * noise
        swarm.positions[worst] = space.clamp(children)
