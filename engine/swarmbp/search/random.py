"""Random search: the control that spends the same evaluations and learns nothing from them."""

from dataclasses import dataclass

import numpy as np

from swarmbp.search.base import Algorithm, Proposals, Space


@dataclass(frozen=True)
class RandomSearch(Algorithm):
    """After the first, every generation is a fresh uniform draw."""

    def search(self, space: Space, rng: np.random.Generator) -> Proposals:
        yield space.start(rng)
        for _ in range(space.generations):
            yield space.sample(rng)
