"""Random starting weights."""

from typing import Literal

import numpy as np

from swarmbp.base import Floats
from swarmbp.network import Network

Initialisation = Literal["glorot", "nguyen-widrow", "uniform"]


def initial_weights(network: Network, kind: Initialisation, rng: np.random.Generator) -> Floats:
    """A flat vector (length,).

    uniform: everything within ±1.
    glorot: weights within ±√(6 / (inputs + units)), biases zero.
    nguyen-widrow: each hidden unit's weights have length β = 0.7 · units^(1 / inputs) and its
    bias lies within ±β; the output layer lies within ±0.5.
    """
    weights = rng.uniform(-1, 1, network.length).astype(np.float32)
    layers = network.layers(weights)
    for layer in layers:
        inputs, units = layer.shape[0] - 1, layer.shape[1]
        if kind == "glorot":
            layer[:-1] *= (6 / (inputs + units)) ** 0.5
            layer[-1] = 0
        elif kind == "nguyen-widrow" and layer is layers[-1]:
            layer *= 0.5
        elif kind == "nguyen-widrow":
            layer[:-1] /= np.linalg.norm(layer[:-1], axis=0)
            layer *= 0.7 * units ** (1 / inputs)
    return weights
