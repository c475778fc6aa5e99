"""Trained networks that answer together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swarmbp.base import Floats, even_slices
from swarmbp.network import Network

_CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Committee:
    """Each member is a network and its flat float32 weights. One network is a committee of one.

    A member counts as often as it has `votes`; without any, once.
    """

    members: tuple[tuple[Network, Floats], ...]
    votes: tuple[int, ...] | None = None

    @property
    def sizes(self) -> list[tuple[int, ...]]:
        return [network.sizes for network, _ in self.members]

    @property
    def weights(self) -> NDArray[np.float32]:
        return np.concatenate([weights for _, weights in self.members], dtype=np.float32)

    @property
    def counts(self) -> tuple[int, ...]:
        return self.votes or (1,) * len(self.members)

    def outputs(self, inputs: Floats) -> Floats:
        """Inputs (features, rows) -> the members' mean outputs (rows, outputs).

        In float64, so that a row's answer does not depend on the rows beside it.
        """
        precise = [(network, weights.astype(np.float64)) for network, weights in self.members]
        total = np.zeros((self.members[0][0].sizes[-1], inputs.shape[1]))
        for part in even_slices(inputs.shape[1], _CHUNK_ROWS):
            chunk = np.ones((len(inputs) + 1, part.stop - part.start), order="F")
            chunk[:-1] = inputs[:, part]
            for (network, weights), count in zip(precise, self.counts, strict=True):
                total[:, part] += count * network.outputs(weights, chunk)
        total /= sum(self.counts)
        return total.T
