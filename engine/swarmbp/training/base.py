"""What a trainer must be."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from swarmbp.base import Floats
from swarmbp.training.objective import Objective

# Yields the weights and the loss after each epoch, and returns early once it has converged.
Epochs = Iterator[tuple[Floats, float]]


class Trainer(Protocol):
    """A frozen dataclass of parameters; all changing state lives in the generator."""

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, rng: np.random.Generator
    ) -> Epochs: ...
