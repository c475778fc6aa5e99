"""Differential evolution."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Limits, Share
from swarmbp.search.base import Algorithm, Proposals, Space


@dataclass(frozen=True)
class DE(Algorithm):
    """DE/rand/1/bin (Storn and Price, 1997).

    For each member x, three other members give a + weight·(b − c). The challenger takes each gene
    from that with probability `crossover_rate`, one at least, and replaces x unless it is worse.
    """

    weight: Annotated[float, Limits(gt=0, le=2)] = 0.5
    crossover_rate: Share = 0.9

    def search(self, space: Space, rng: np.random.Generator) -> Proposals:
        members = space.start(rng)
        scores = yield members
        size, genes = members.shape
        own = np.arange(size)
        offsets = np.tile(own[1:], (size, 1))
        for _ in range(space.generations):
            a, b, c = members[(own + rng.permuted(offsets, axis=1)[:, :3].T) % size]
            crossed = rng.random(members.shape, np.float32) < self.crossover_rate
            crossed[own, rng.integers(genes, size=size)] = True
            challengers = space.clamp(np.where(crossed, a + self.weight * (b - c), members))
            challenger_scores = yield challengers
            won = challenger_scores <= scores
            members[won], scores[won] = challengers[won], challenger_scores[won]
