"""An optimiser of your own: the grey wolf optimiser (Mirjalili et al., 2014)."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class GreyWolf:
    leaders: int = 3  # every field is a key under `search`, and can be a grid axis

    def search(self, space, rng):
        wolves = space.sample(rng)  # (population, genes), within the bounds
        scores = yield wolves  # one score a wolf; lower is better
        best, best_scores = wolves[:0], scores[:0]
        for generation in range(space.generations):
            pool, pool_scores = np.vstack([best, wolves]), np.hstack([best_scores, scores])
            top = pool_scores.argsort(kind="stable")[: self.leaders]
            best, best_scores = pool[top], pool_scores[top]

            a = 2 * (1 - generation / space.generations)
            r1, r2 = rng.random((2, len(best), *wolves.shape))  # draw only from `rng`
            distance = np.abs(2 * r2 * best[:, None] - wolves)
            wolves = (best[:, None] - a * (2 * r1 - 1) * distance).mean(0)
            scores = yield space.clamp(wolves)
