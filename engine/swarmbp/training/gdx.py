"""Gradient descent with momentum and an adaptive rate."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats, setting
from swarmbp.training.base import Epochs
from swarmbp.training.objective import Objective


@dataclass(frozen=True)
class GDX:
    """step ← momentum·step − (1 − momentum)·rate·gradient.

    A step that lowers the loss raises the rate. One that raises it by more than `max_rise` is
    undone, with its momentum, and lowers the rate. With `rate_down` = 1 no step is undone, since
    the same step would only be tried again: with `rate_up` = 1 as well, that is plain BP.
    """

    rate: float = setting(0.01, gt=0)
    momentum: float = setting(0.9, ge=0, lt=1)
    rate_up: float = setting(1.05, ge=1, le=10)
    rate_down: float = setting(0.7, gt=0, le=1)
    max_rise: float = setting(1.04, ge=1)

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
