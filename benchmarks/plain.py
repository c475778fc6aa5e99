"""The article's fitness as people write it: one individual at a time, in float64."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from swarmbp.rows import Rows


def plain_fitness(sizes: tuple[int, ...], rows: Rows) -> Callable[[np.ndarray], float]:
    features = np.ascontiguousarray(rows.inputs[:-1].T, np.float64)
    targets = np.ascontiguousarray(rows.targets.T, np.float64)

    def fitness(weights: np.ndarray) -> float:
        signal, at = features, 0
        for depth, (inputs, units) in enumerate(pairwise(sizes)):
            matrix = weights[at : at + inputs * units].reshape(inputs, units)
            at += (inputs + 1) * units
            signal = (np.tanh(signal) if depth else signal) @ matrix + weights[at - units : at]
        outputs = np.exp(signal - signal.max(1, keepdims=True))
        outputs /= outputs.sum(1, keepdims=True)
        return (outputs.argmax(1) != rows.labels).mean() + 0.1 * ((outputs - targets) ** 2).mean()

    return fitness
