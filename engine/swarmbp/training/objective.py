"""The training losses of a stack of networks and their derivatives, on all rows or on batches."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from swarmbp.base import Floats, Integers, even_slices
from swarmbp.network import Network, activation_backward
from swarmbp.rows import Rows
from swarmbp.training.passes import Loss, Pass

_CHUNK_FLOATS = 100_000
_JACOBIAN_FLOATS = 2_000_000


class Chunk(NamedTuple):
    """Rows for one pass. `shares` (members, rows) say what each counts in its member's mean."""

    inputs: Floats
    targets: Floats
    shares: Floats


class Objective:
    """For each member: its mean loss + its decay / (2 × its rows) × Σ weights², biases aside.

    Weights are (members, length), and the arithmetic has their precision. `mse` is also a mean
    over outputs. `own_rows` give the positions that each member learns from, if not all. Its inputs
    are multiplied by its `scales` (members, inputs + 1). `class_weights` (classes,) weigh each
    class's rows, and `smoothing` moves that share of every one-hot target evenly onto all classes.
    """

    def __init__(
        self,
        network: Network,
        rows: Rows,
        loss: Loss,
        decays: Sequence[float],
        *,
        scales: Floats | None = None,
        own_rows: Sequence[Integers] | None = None,
        class_weights: Floats | None = None,
        smoothing: float = 0.0,
    ) -> None:
        if smoothing:
            targets = rows.targets * (1 - smoothing) + smoothing / len(rows.targets)
            rows = Rows(rows.inputs, targets, rows.labels)
        self.network, self.rows, self.kind, self.own_rows = network, rows, loss, own_rows
        self.counts = np.array([len(own) for own in own_rows or ()] or [len(rows)] * len(decays))
        self._row_weights = np.ones(len(rows), np.float32)
        if class_weights is not None:
            self._row_weights = class_weights[rows.labels]
        # Scaling the first layer's weights scales the inputs without copying them.
        self._gains: Floats | None = None
        if scales is not None:
            self._gains = np.ones((len(decays), network.length), np.float32)
            network.layers(self._gains)[0][:] = scales[:, :, None]
        self._penalty: Floats | None = None
        if any(decays):
            self._penalty = np.zeros((len(decays), network.length), np.float32)
            for layer in network.layers(self._penalty):
                layer[:, :-1] = (np.array(decays) / self.counts)[:, None, None]
        self._chunk_rows = max(256, _CHUNK_FLOATS // sum(network.sizes[1:]))
        self._passes: dict[tuple[int, np.dtype[Any]], Pass] = {}

    def batches(
        self, size: int, count: int, streams: Sequence[np.random.Generator]
    ) -> Iterator[list[Chunk]]:
        """So many batches, of each member's rows in a random order that it renews as it needs."""
        if size >= len(self.rows):
            yield from [self._all_rows] * count
            return
        own_rows = self.own_rows or [np.arange(len(self.rows))] * len(streams)
        orders = np.array(
            [_shuffled(own, size * count, rng) for own, rng in zip(own_rows, streams, strict=True)]
        )
        parts = even_slices(size, self._chunk_rows)
        for start in range(0, size * count, size):
            batch = orders[:, start : start + size]
            yield [self._gathered(batch[:, part], size) for part in parts]

    def loss(self, weights: Floats) -> Floats:
        """(members,)"""
        layers = self.network.layers(self._with_gains(weights))
        losses = np.zeros(len(weights))
        for chunk in self._all_rows:
            losses += self._forward(layers, chunk)[0]
        if self._penalty is not None:
            losses += np.vecdot(self._penalty * weights, weights) / 2
        return losses

    def loss_and_gradient(
        self, weights: Floats, batch: list[Chunk] | None = None
    ) -> tuple[Floats, Floats]:
        """New losses (members,) and gradients (members, length), on all rows or on a batch."""
        layers = self.network.layers(self._with_gains(weights))
        losses = np.zeros(len(weights))
        if self._penalty is None:
            gradient = np.zeros_like(weights)
        else:
            gradient = self._penalty * weights
            losses += np.vecdot(gradient, weights) / 2
        for chunk in batch or self._all_rows:
            chunk_losses, work = self._forward(layers, chunk)
            losses += chunk_losses
            work.deltas[-1] *= chunk.shares[:, None]
            work.backward(layers)
            work.sum_gradient()
            if self._gains is not None:
                work.gradient *= self._gains
            gradient += work.gradient
        return losses, gradient

    def gauss_newton(self, weights: Floats) -> Floats:
        """The Gauss-Newton curvature (length, length) of one member's `mse`; J is never whole."""
        network, layers = self.network, self.network.layers(self._with_gains(weights))
        curvature = np.zeros((network.length, network.length))
        most_rows = min(len(self.rows), max(1, _JACOBIAN_FLOATS // network.length))
        buffer = np.empty((most_rows, network.length))
        for chunk in self._chunked(most_rows):
            work = self._forward(layers, chunk)[1]
            jacobian = buffer[: chunk.shares.shape[1]]
            for output in range(network.sizes[-1]):
                seed = work.deltas[-1]
                seed[:] = 0
                seed[:, output] = np.sqrt(chunk.shares, dtype=np.float64)
                activation_backward(network.output, work.outputs, seed, work.scratch[-1])
                work.backward(layers)
                blocks = network.layers(jacobian)
                for signal, delta, block in zip(work.signals, work.deltas, blocks, strict=True):
                    by_row = signal.reshape(-1, len(block)).T
                    np.multiply(by_row[:, :, None], delta[0].T[:, None, :], out=block)
                curvature += jacobian.T @ jacobian
        curvature *= 2 / network.sizes[-1]
        if self._gains is not None:
            curvature *= np.outer(self._gains, self._gains)
        if self._penalty is not None:
            curvature[np.diag_indices_from(curvature)] += self._penalty[0]
        return curvature

    @cached_property
    def _all_rows(self) -> list[Chunk]:
        return list(self._chunked(self._chunk_rows))

    def _chunked(self, most_rows: int) -> Iterator[Chunk]:
        """Every member passes over every row; those that are not its own count for nothing."""
        shares = self._row_weights[None] / np.float32(len(self.rows))
        if self.own_rows:
            shares = np.zeros((len(self.own_rows), len(self.rows)), np.float32)
            for member, own in enumerate(self.own_rows):
                shares[member, own] = self._row_weights[own] / len(own)
        for part in even_slices(len(self.rows), most_rows):
            rows = self.rows[part].packed()
            yield Chunk(rows.inputs, rows.targets, shares[:, part])

    def _gathered(self, positions: Integers, batch_size: int) -> Chunk:
        """`positions` are (members, rows), or (1, rows) if all members take the same."""
        by_row = self.rows.inputs.mT
        if by_row.ndim == 2:
            inputs = by_row[positions]
        else:
            inputs = by_row[np.arange(len(by_row))[:, None], positions]
        targets = self.rows.targets.take(positions, axis=1).swapaxes(0, 1)
        return Chunk(inputs.mT, targets, self._row_weights[positions] / batch_size)

    def _with_gains(self, weights: Floats) -> Floats:
        return weights if self._gains is None else weights * self._gains

    def _forward(self, layers: list[Floats], chunk: Chunk) -> tuple[Floats, Pass]:
        """The chunk's part of each member's mean loss, and its buffers."""
        key = (chunk.shares.shape[1], layers[0].dtype)
        if key not in self._passes:
            self._passes[key] = Pass(self.network, len(self.counts), *key)
        work = self._passes[key]
        losses = work.forward(layers, chunk.inputs, chunk.targets, self.kind)
        losses *= chunk.shares
        return np.add.reduce(losses, 1), work


def _shuffled(rows: Integers, count: int, rng: np.random.Generator) -> Integers:
    passes = -(-count // len(rows))
    return np.concatenate([rng.permutation(rows) for _ in range(passes)])[:count]
