"""Gradient descent with momentum and an adaptive rate."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits, Unused
from swarmbp.training.base import Epochs, Trainer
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
        self, objective: Objective, weights: Floats, epochs: int, rng: np.random.Generator
    ) -> Epochs:
        rate, step = self.rate, np.zeros_like(weights)
        loss, gradient = objective.loss_and_gradient(weights)
        for _ in range(epochs):
            step = self.momentum * step - (1 - self.momentum) * rate * gradient
            tried_loss, tried_gradient = objective.loss_and_gradient(weights + step)
            if self.rate_down < 1 and not tried_loss <= self.max_rise * loss:
                rate, step = rate * self.rate_down, np.zeros_like(weights)
            else:
                rate *= self.rate_up if tried_loss < loss else 1
                weights, loss, gradient = weights + step, tried_loss, tried_gradient
            yield weights, loss
