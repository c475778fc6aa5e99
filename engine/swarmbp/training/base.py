"""What a trainer must be."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from swarmbp.base import Floats, Unused
from swarmbp.training.objective import Objective

# Yields the weights and the loss after each epoch, and returns early once it has converged.
Epochs = Iterator[tuple[Floats, float]]


class Trainer(ABC):
    """A frozen dataclass of parameters; all changing state lives in the generator."""

    needs_squared_error: ClassVar[bool] = False

    @abstractmethod
    def descend(
        self, objective: Objective, weights: Floats, epochs: int, rng: np.random.Generator
    ) -> Epochs: ...

    def unused(self) -> Unused:
        yield from ()
