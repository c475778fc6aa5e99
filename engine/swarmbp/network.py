"""A feed-forward network's shape, its flat weight vector, and its forward pass."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from swarmbp.base import Floats

Activation = Literal["tanh", "sigmoid", "relu"]
Output = Literal["softmax", "sigmoid", "linear"]
Kind = Activation | Output


@dataclass(frozen=True)
class Network:
    """`sizes` runs from inputs to outputs.

    The flat vector is W1, b1, W2, b2, ..., each W stored row by row as (inputs, units). A layer
    is therefore one (inputs + 1, units) matrix whose last row is the bias.
    """

    sizes: tuple[int, ...]
    activation: Activation = "tanh"
    output: Output = "softmax"

    @cached_property
    def layer_lengths(self) -> tuple[int, ...]:
        return tuple((inputs + 1) * units for inputs, units in pairwise(self.sizes))

    @cached_property
    def length(self) -> int:
        return sum(self.layer_lengths)

    def layers(self, weights: Floats) -> list[Floats]:
        """Views (..., inputs + 1, units) into flat `weights` (..., length)."""
        views, start = [], 0
        for length, units in zip(self.layer_lengths, self.sizes[1:], strict=True):
            flat = weights[..., start : start + length]
            views.append(flat.reshape(*weights.shape[:-1], -1, units))
            start += length
        return views

    def forward(self, layers: list[Floats], signals: list[Floats], logits: Floats) -> None:
        """Fill the hidden `signals` and the `logits` (..., outputs, rows) from the first signal.

        Every signal (..., units + 1, rows) ends in a line of ones, which meets the biases.
        """
        for layer, signal, following in zip(layers, signals, signals[1:], strict=False):
            activate(self.activation, np.matmul(layer.mT, signal, out=following[..., :-1, :]))
        np.matmul(layers[-1].mT, signals[-1], out=logits)

    def logits(self, weights: Floats, inputs: Floats) -> Floats:
        """Weights (..., length) and inputs (features + 1, rows) -> (..., outputs, rows)."""
        members, rows = weights.shape[:-1], inputs.shape[-1]
        hidden = [np.ones((*members, units + 1, rows), weights.dtype) for units in self.sizes[1:-1]]
        logits = np.empty((*members, self.sizes[-1], rows), weights.dtype)
        self.forward(self.layers(weights), [inputs, *hidden], logits)
        return logits

    def outputs(self, weights: Floats, inputs: Floats) -> Floats:
        """The logits after the output's activation."""
        activate(self.output, outputs := self.logits(weights, inputs), axis=-2)
        return outputs


def activate(kind: Kind, signal: Floats, axis: int = 0) -> None:
    """Apply an activation in place; `axis` runs over units."""
    if kind == "tanh":
        np.tanh(signal, out=signal)
    elif kind == "relu":
        signal.clip(0, np.inf, out=signal)  # several times faster than maximum with a scalar
    elif kind == "sigmoid":  # through tanh, which cannot overflow
        signal *= 0.5
        np.tanh(signal, out=signal)
        signal *= 0.5
        signal += 0.5
    elif kind == "softmax":
        signal -= signal.max(axis, keepdims=True)
        np.exp(signal, out=signal)
        signal /= signal.sum(axis, keepdims=True)


def activation_backward(kind: Kind, activated: Floats, delta: Floats, scratch: Floats) -> None:
    """Carry `delta` (..., units, rows) back through an activation, in place, from its outputs."""
    if kind == "tanh":
        np.square(activated, out=scratch)
        delta *= np.subtract(1, scratch, out=scratch)
    elif kind == "relu":
        delta *= activated > 0
    elif kind == "sigmoid":
        delta *= activated
        delta *= np.subtract(1, activated, out=scratch)
    elif kind == "softmax":
        delta -= np.multiply(delta, activated, out=scratch).sum(-2, keepdims=True)
        delta *= activated
