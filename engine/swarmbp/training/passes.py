"""One forward and backward pass of a stack of networks, in reused buffers."""

from typing import Any, Literal

import numpy as np

from swarmbp.base import Floats
from swarmbp.network import Network, activate, activation_backward

Loss = Literal["cross-entropy", "mse"]

# Smaller probabilities would become subnormal in the backward pass, where CPUs crawl.
_LEAST_LOGIT = -40


class Pass:
    """Every buffer is (members, units, rows), and every member gets its own matrix products."""

    def __init__(self, network: Network, members: int, rows: int, dtype: np.dtype[Any]) -> None:
        self.network = network
        hidden = [np.ones((members, units + 1, rows), dtype) for units in network.sizes[1:-1]]
        self.signals: list[Floats] = [np.empty(0), *hidden]
        self.hidden = [signal[:, :-1] for signal in hidden]
        self.outputs = np.empty((members, network.sizes[-1], rows), dtype)
        self.deltas = [np.empty((members, units, rows), dtype) for units in network.sizes[1:]]
        self.scratch = [np.empty_like(delta) for delta in self.deltas]
        self.gradient = np.empty((members, network.length), dtype)
        self._parts = network.layers(self.gradient)

    def forward(self, layers: list[Floats], inputs: Floats, targets: Floats, loss: Loss) -> Floats:
        """Each row's loss (members, rows). Its derivative by the logits is the last delta."""
        self.signals[0] = inputs.astype(self.outputs.dtype, copy=False)
        self.network.forward(layers, self.signals, self.outputs)
        outputs, delta, scratch = self.outputs, self.deltas[-1], self.scratch[-1]
        output, count = self.network.output, self.network.sizes[-1]
        if loss == "mse":
            activate(output, outputs, axis=1)
            np.subtract(outputs, targets, out=delta)
            losses = np.add.reduce(np.square(delta, out=scratch), 1) / count
            delta *= 2 / count
            activation_backward(output, outputs, delta, scratch)
        elif output == "softmax":
            outputs -= np.maximum.reduce(outputs, 1, keepdims=True)
            expected = np.add.reduce(np.multiply(outputs, targets, out=scratch), 1)
            np.exp(outputs.clip(_LEAST_LOGIT, 0, out=outputs), out=outputs)
            total = np.add.reduce(outputs, 1)
            outputs /= total[:, None]
            losses = np.log(total) - expected
            np.subtract(outputs, targets, out=delta)
        else:
            losses = (np.logaddexp(0, outputs) - outputs * targets).sum(1)
            activate(output, outputs)
            np.subtract(outputs, targets, out=delta)
        return np.asarray(losses)

    def backward(self, layers: list[Floats]) -> None:
        """Fill the other deltas from the last."""
        for depth in reversed(range(len(self.hidden))):
            delta, activated = self.deltas[depth], self.hidden[depth]
            if self.network.sizes[depth + 2] == 1:  # matmul is slow at outer products
                np.multiply(layers[depth + 1][:, :-1], self.deltas[depth + 1], out=delta)
            else:
                np.matmul(layers[depth + 1][:, :-1], self.deltas[depth + 1], out=delta)
            activation_backward(self.network.activation, activated, delta, self.scratch[depth])

    def sum_gradient(self) -> None:
        for signal, delta, part in zip(self.signals, self.deltas, self._parts, strict=True):
            np.matmul(signal, delta.mT, out=part)
