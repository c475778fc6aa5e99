"""A real-coded genetic algorithm."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Limits, Share
from swarmbp.search.base import Algorithm, Proposals, Space, blend


@dataclass(frozen=True)
class GA(Algorithm):
    """Tournament selection, arithmetic crossover, normal mutation and elitism.

    Each gene mutates with probability `mutation_rate`, by `mutation_scale` × its range. After
    evaluation the best `elites` of the old population replace the worst children.
    """

    tournament: Annotated[int, Limits(ge=1, le=100)] = 3
    elites: Annotated[int, Limits(ge=0, le=1000)] = 2
    crossover_rate: Share = 0.85
    mutation_rate: Share = 0.08
    mutation_scale: Annotated[float, Limits(ge=0, le=100)] = 0.1

    def search(self, space: Space, rng: np.random.Generator) -> Proposals:
        size = space.population
        elites = min(self.elites, size - 1)
        spread = self.mutation_scale * (space.upper - space.lower)
        parents = space.start(rng)
        scores = yield parents
        for _ in range(space.generations):
            entrants = rng.integers(size, size=(size, self.tournament))
            children = parents[entrants[np.arange(size), scores[entrants].argmin(1)]]
            blend(children[: size - size % 2], self.crossover_rate, rng)
            members, genes = (rng.random(children.shape, np.float32) < self.mutation_rate).nonzero()
            children[members, genes] += spread[genes] * rng.standard_normal(len(genes), np.float32)
            child_scores = yield space.clamp(children)
            best = scores.argsort(kind="stable")[:elites]
            worst = child_scores.argsort(kind="stable")[size - elites :]
            children[worst], child_scores[worst] = parents[best], scores[best]
            parents, scores = children, child_scores
