"""Gradient descent with momentum and an adaptive rate."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits, Unused
from swarmbp.training.base import Epoch, Epochs, Streams, Trainer
from swarmbp.training.objective import Objective


@dataclass(frozen=True)
class GDX(Trainer):
    """step ← momentum·step − (1 − momentum)·rate·gradient.

    A step that lowers the loss raises the rate. One that raises it by more than `max_rise` is
    undone, with its momentum, and lowers the rate. With `rate_down` = 1 no step is undone, since
    the same step would only be tried again: with `rate_up` = 1 as well, that is plain BP.
    """

    rate: Annotated[float, Limits(gt=0)] = 0.01
    momentum: Annotated[float, Limits(ge=0, lt=1)] = 0.9
    rate_up: Annotated[float, Limits(ge=1, le=10)] = 1.05
    rate_down: Annotated[float, Limits(gt=0, le=1)] = 0.7
    max_rise: Annotated[float, Limits(ge=1)] = 1.04

    def unused(self) -> Unused:
        if self.rate_down == 1:
            yield "train.max_rise", "train.rate_down is 1"

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, streams: Streams
    ) -> Epochs:
        rates, step = np.full(len(weights), self.rate, float), np.zeros_like(weights)
        losses, gradient = objective.loss_and_gradient(weights)
        for _ in range(epochs):
            pull = ((1 - self.momentum) * rates).astype(weights.dtype)[:, None]
            step = self.momentum * step - pull * gradient
            tried = weights + step
            tried_losses, tried_gradient = objective.loss_and_gradient(tried)
            rates[tried_losses < losses] *= self.rate_up
            if self.rate_down < 1 and (undone := ~(tried_losses <= self.max_rise * losses)).any():
                rates[undone] *= self.rate_down
                step[undone], tried[undone] = 0, weights[undone]
                tried_losses[undone], tried_gradient[undone] = losses[undone], gradient[undone]
            weights, losses, gradient = tried, tried_losses, tried_gradient
            yield Epoch(weights, losses)
