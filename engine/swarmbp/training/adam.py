"""Adam."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits, Share
from swarmbp.training.base import Epoch, Epochs, Streams, Trainer
from swarmbp.training.objective import Objective

_EPSILON = 1e-8


@dataclass(frozen=True)
class Adam(Trainer):
    """Kingma and Ba (2015): w ← w − rate·m̂ / (√v̂ + ε), from running moments of the gradient.

    `batch` = 0 takes all rows at each step; else each member's rows are shuffled every epoch. An
    epoch has `min_steps` at least, and so passes over a small table more than once. The rate falls
    linearly towards zero over the last `cooldown` share of the steps. An epoch's loss is the mean
    of those met before its steps.

    Adam gives every weight a step size of its own, which helps most if the inputs are unrelated:
    `decorrelate` asks for that.
    """

    rate: Annotated[float, Limits(gt=0)] = 0.02
    beta1: Annotated[float, Limits(ge=0, lt=1)] = 0.9
    beta2: Annotated[float, Limits(ge=0, lt=1)] = 0.999
    batch: Annotated[int, Limits(ge=0)] = 0
    cooldown: Share = 0.0
    min_steps: Annotated[int, Limits(ge=1, le=1000)] = 1
    decorrelate: bool = False

    @property
    def wants_decorrelated_inputs(self) -> bool:
        return self.decorrelate

    def rows_a_step(self, rows: int) -> int:
        return min(rows, self.batch or rows)

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, streams: Streams
    ) -> Epochs:
        size = self.rows_a_step(len(objective.rows))
        steps_an_epoch = max(self.min_steps, -(-len(objective.rows) // size))
        weights = weights.copy()
        first, second, step = np.zeros((3, *weights.shape), weights.dtype)
        steps = 0
        for _ in range(epochs):
            total = np.zeros(len(weights))
            for batch in objective.batches(size, steps_an_epoch, streams):
                losses, gradient = objective.loss_and_gradient(weights, batch)
                total += losses
                left = 1 - steps / (epochs * steps_an_epoch)
                rate = self.rate * left / self.cooldown if left < self.cooldown else self.rate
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
            yield Epoch(weights, total / steps_an_epoch)
