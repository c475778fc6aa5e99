"""One network's training loss and its derivatives, over chunks of rows in reused buffers."""

from typing import Any, Literal

import numpy as np

from swarmbp.base import Floats, even_slices
from swarmbp.network import Network, activate, activation_backward
from swarmbp.rows import Rows

Loss = Literal["cross-entropy", "mse"]

_CHUNK_FLOATS = 100_000
_JACOBIAN_FLOATS = 2_000_000
# Smaller probabilities would become subnormal in the backward pass, where CPUs crawl.
_LEAST_LOGIT = -40


class Objective:
    """The mean loss over rows + decay / (2 × rows) × the sum of squared weights, biases aside.

    `mse` is also a mean over outputs. `class_weights` (classes,) weigh each class's rows, and
    `smoothing` moves that share of every one-hot target evenly onto all classes. The network runs
    on `gains` (length,) × weights, which scales inputs without copying them. The arithmetic has
    the precision of the weights passed in.
    """

    def __init__(
        self,
        network: Network,
        rows: Rows,
        loss: Loss,
        decay: float = 0.0,
        class_weights: Floats | None = None,
        smoothing: float = 0.0,
        gains: Floats | None = None,
    ) -> None:
        if smoothing:
            targets = rows.targets * (1 - smoothing) + smoothing / len(rows.targets)
            rows = Rows(rows.inputs, targets, rows.labels)
        self.network, self.rows, self.kind = network, rows, loss
        self.class_weights, self.gains = class_weights, gains
        self.penalty: Floats | None = None
        if decay:
            self.penalty = np.full(network.length, decay / len(rows), np.float32)
            for layer in network.layers(self.penalty):
                layer[-1] = 0
        self._chunk_rows = max(256, _CHUNK_FLOATS // sum(network.sizes[1:]))
        self._chunks = self._chunked(rows)
        self._passes: dict[tuple[int, np.dtype[Any]], _Pass] = {}

    def loss(self, weights: Floats) -> float:
        layers = self.network.layers(self._with_gains(weights))
        total = sum(self._forward(layers, chunk)[0] for chunk in self._chunks)
        decay = 0.0 if self.penalty is None else float(self.penalty * weights @ weights) / 2
        return total / len(self.rows) + decay

    def loss_and_gradient(
        self, weights: Floats, batch: slice | None = None
    ) -> tuple[float, Floats]:
        """The loss and a new gradient (length,), on all rows or on a `batch` of them."""
        chunks, count = self._chunks, len(self.rows)
        if batch is not None:
            count = batch.stop - batch.start
            chunks = self._chunked(self.rows[batch])
        layers = self.network.layers(self._with_gains(weights))
        total, gradient = 0.0, np.zeros_like(weights)
        for chunk in chunks:
            loss, work = self._forward(layers, chunk)
            total += loss
            work.backward(layers)
            for signal, delta, part in zip(work.signals, work.deltas, work.parts, strict=True):
                np.matmul(signal, delta.T, out=part)
            gradient += work.gradient
        gradient = self._with_gains(gradient)
        gradient *= 1 / count
        if self.penalty is None:
            return total / count, gradient
        pull = self.penalty * weights
        gradient += pull
        return total / count + float(pull @ weights) / 2, gradient

    def gauss_newton(self, weights: Floats) -> Floats:
        """The Gauss-Newton curvature (length, length) of `mse`; J is never held whole."""
        network, layers = self.network, self.network.layers(self._with_gains(weights))
        curvature = np.zeros((network.length, network.length))
        most_rows = min(len(self.rows), max(1, _JACOBIAN_FLOATS // network.length))
        buffer = np.empty((most_rows, network.length))
        for part in even_slices(len(self.rows), most_rows):
            chunk = self.rows[part]
            work = self._forward(layers, chunk)[1]
            jacobian = buffer[: len(chunk)]
            for output in range(network.sizes[-1]):
                seed = work.deltas[-1]
                seed[:] = 0
                seed[output] = 1 if (share := self._shares(chunk)) is None else np.sqrt(share)
                activation_backward(network.output, work.outputs, seed, work.scratch[-1])
                work.backward(layers)
                blocks = network.layers(jacobian)
                for signal, delta, block in zip(work.signals, work.deltas, blocks, strict=True):
                    np.multiply(signal.T[:, :, None], delta.T[:, None, :], out=block)
                curvature += jacobian.T @ jacobian
        curvature *= 2 / self.rows.targets.size
        if self.gains is not None:
            curvature *= np.outer(self.gains, self.gains)
        if self.penalty is not None:
            curvature[np.diag_indices_from(curvature)] += self.penalty
        return curvature

    def _with_gains(self, weights: Floats) -> Floats:
        return weights if self.gains is None else weights * self.gains

    def _chunked(self, rows: Rows) -> list[Rows]:
        return [rows[part] for part in even_slices(len(rows), self._chunk_rows)]

    def _shares(self, chunk: Rows) -> Floats | None:
        return None if self.class_weights is None else self.class_weights[chunk.labels]

    def _forward(self, layers: list[Floats], chunk: Rows) -> tuple[float, "_Pass"]:
        """The chunk's summed loss, and its buffers with the output layer's delta filled in."""
        key = (len(chunk), layers[0].dtype)
        if key not in self._passes:
            self._passes[key] = _Pass(self.network, *key)
        work = self._passes[key]
        work.signals[0] = chunk.inputs.astype(layers[0].dtype, copy=False)
        self.network.forward(layers, work.signals, work.outputs)
        outputs, delta, scratch = work.outputs, work.deltas[-1], work.scratch[-1]
        targets, output = chunk.targets, self.network.output
        if self.kind == "mse":
            activate(output, outputs)
            np.subtract(outputs, targets, out=delta)
            losses = np.square(delta, out=scratch).sum(0) / len(targets)
            delta *= 2 / len(targets)
            activation_backward(output, outputs, delta, scratch)
        elif output == "softmax":
            outputs -= np.maximum.reduce(outputs, 0)
            expected = np.add.reduce(np.multiply(outputs, targets, out=scratch), 0)
            np.exp(outputs.clip(_LEAST_LOGIT, 0, out=outputs), out=outputs)
            total = np.add.reduce(outputs, 0)
            outputs /= total
            losses = np.log(total) - expected
            np.subtract(outputs, targets, out=delta)
        else:
            losses = (np.logaddexp(0, outputs) - outputs * targets).sum(0)
            activate(output, outputs)
            np.subtract(outputs, targets, out=delta)
        if (shares := self._shares(chunk)) is not None:
            losses *= shares
            delta *= shares
        return float(np.add.reduce(losses)), work


class _Pass:
    """Buffers for one forward and backward pass over so many rows, each (units, rows)."""

    def __init__(self, network: Network, rows: int, dtype: np.dtype[Any]) -> None:
        self.activation = network.activation
        hidden = [np.ones((units + 1, rows), dtype) for units in network.sizes[1:-1]]
        self.signals: list[Floats] = [np.empty(0), *hidden]
        self.hidden = [signal[:-1] for signal in hidden]
        self.outputs = np.empty((network.sizes[-1], rows), dtype)
        self.deltas = [np.empty((units, rows), dtype) for units in network.sizes[1:]]
        self.scratch = [np.empty_like(delta) for delta in self.deltas]
        self.gradient = np.empty(network.length, dtype)
        self.parts = network.layers(self.gradient)

    def backward(self, layers: list[Floats]) -> None:
        for depth in reversed(range(len(self.hidden))):
            delta = self.deltas[depth]
            np.matmul(layers[depth + 1][:-1], self.deltas[depth + 1], out=delta)
            activation_backward(self.activation, self.hidden[depth], delta, self.scratch[depth])
