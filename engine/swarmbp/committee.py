"""Trained networks that answer together."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats, even_slices
from swarmbp.network import Network

_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Committee:
    """Each member is a network and its flat float32 weights. One network is a committee of one."""

    members: tuple[tuple[Network, Floats], ...]

    def outputs(self, inputs: Floats) -> Floats:
        """Inputs (features, rows) -> the members' mean outputs (rows, outputs), in float64."""
        total = np.zeros((self.members[0][0].sizes[-1], inputs.shape[1]))
        for part in even_slices(inputs.shape[1], _CHUNK_ROWS):
            chunk = inputs[:, part].astype(np.float64)
            for network, weights in self.members:
                total[:, part] += network.outputs(weights.astype(np.float64), chunk)
        total /= len(self.members)
        return total.T
