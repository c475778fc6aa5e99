"""Trained networks that answer together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swarmbp.base import Floats, even_slices
from swarmbp.network import Network

_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Committee:
    """Each member is a network and its flat float32 weights. One network is a committee of one."""

    members: tuple[tuple[Network, Floats], ...]

    @property
    def sizes(self) -> list[tuple[int, ...]]:
        return [network.sizes for network, _ in self.members]

    @property
    def weights(self) -> NDArray[np.float32]:
        return np.concatenate([weights for _, weights in self.members], dtype=np.float32)

    def outputs(self, inputs: Floats) -> Floats:
        """Inputs (features, rows) -> the members' mean outputs (rows, outputs), in float64."""
        total = np.zeros((self.members[0][0].sizes[-1], inputs.shape[1]))
        for part in even_slices(inputs.shape[1], _CHUNK_ROWS):
            chunk = inputs[:, part].astype(np.float64)
            for network, weights in self.members:
                total[:, part] += network.outputs(weights.astype(np.float64), chunk)
        total /= len(self.members)
        return total.T
