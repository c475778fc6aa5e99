"""Adam."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits, Share, even_slices
from swarmbp.training.base import Epochs, Trainer
from swarmbp.training.objective import Objective

_EPSILON = 1e-8


@dataclass(frozen=True)
class Adam(Trainer):
    """Kingma and Ba (2015): w ← w − rate·m̂ / (√v̂ + ε), from running moments of the gradient.

    `batch` = 0 takes all rows at each step; else runs of neighbouring rows, in a new order every
    epoch. The rate falls linearly towards zero over the last `cooldown` share of the epochs. An
    epoch's loss is the mean of those met before its steps.
    """

    rate: Annotated[float, Limits(gt=0)] = 0.02
    beta1: Annotated[float, Limits(ge=0, lt=1)] = 0.9
    beta2: Annotated[float, Limits(ge=0, lt=1)] = 0.999
    batch: Annotated[int, Limits(ge=0)] = 0
    cooldown: Share = 0.0

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, rng: np.random.Generator
    ) -> Epochs:
        rows = len(objective.rows)
        batches = even_slices(rows, self.batch or rows)
        split = len(batches) > 1
        weights = weights.copy()
        first, second, step = np.zeros((3, len(weights)), weights.dtype)
        steps = 0
        for epoch in range(epochs):
            left = 1 - epoch / epochs
            rate = self.rate * left / self.cooldown if left < self.cooldown else self.rate
            rng.shuffle(batches)
            total = 0.0
            for batch in batches:
                loss, gradient = objective.loss_and_gradient(weights, batch if split else None)
                total += loss
                steps += 1
                # The moments are kept without their (1 − β) factors, which go into the scalars.
                first *= self.beta1
                first += gradient
                second *= self.beta2
                second += np.square(gradient, out=gradient)
                root = ((1 - self.beta2) / (1 - self.beta2**steps)) ** 0.5
                np.sqrt(second, out=step)
                step += _EPSILON / root
                np.divide(first, step, out=step)
                step *= rate * (1 - self.beta1) / (1 - self.beta1**steps) / root
                weights -= step
            yield weights, total / len(batches)
