"""What a trainer must be."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from swarmbp.base import Floats, Unused
from swarmbp.training.objective import Objective


class Epoch(NamedTuple):
    """Weights (members, length) and losses (members,) after an epoch.

    Members that had `converged` (members,) before it are done: whatever follows is ignored.
    """

    weights: Floats
    losses: Floats
    converged: np.ndarray | bool = False


Epochs = Iterator[Epoch]
# One for each member, or a single one from which all draw the same numbers.
Streams = Sequence[np.random.Generator]


class Trainer(ABC):
    """A frozen dataclass of parameters; all changing state lives in the generator.

    Unless it `stacks`, it is given one member at a time.
    """

    needs_squared_error: ClassVar[bool] = False
    stacks: ClassVar[bool] = True

    @abstractmethod
    def descend(
        self, objective: Objective, weights: Floats, epochs: int, streams: Streams
    ) -> Epochs: ...

    @property
    def wants_decorrelated_inputs(self) -> bool:
        return False

    def rows_a_step(self, rows: int) -> int:
        return rows

    def unused(self) -> Unused:
        yield from ()
