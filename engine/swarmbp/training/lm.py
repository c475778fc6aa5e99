"""Levenberg-Marquardt."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits
from swarmbp.training.base import Epoch, Epochs, Streams, Trainer
from swarmbp.training.objective import Objective

_LEAST_MU = 1e-20


@dataclass(frozen=True)
class LM(Trainer):
    """Solve (JᵀJ + μI)·step = −Jᵀe; raise μ until the step lowers the loss, then lower μ."""

    needs_squared_error = True
    stacks = False  # its time goes into large matrices, where stacking gains nothing

    mu: Annotated[float, Limits(gt=0)] = 1e-3
    mu_down: Annotated[float, Limits(gt=0, lt=1)] = 0.1
    mu_up: Annotated[float, Limits(ge=1.1)] = 10.0
    mu_max: Annotated[float, Limits(gt=0)] = 1e10
    min_gradient: Annotated[float, Limits(ge=0)] = 1e-7

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, streams: Streams
    ) -> Epochs:
        weights, mu = weights.astype(np.float64), self.mu
        # The objective is a mean; μ is on the scale of half the summed squares.
        to_sum = objective.counts[0] * len(objective.rows.targets) / 2
        identity = np.eye(objective.network.length)
        for _ in range(epochs):
            loss, (gradient,) = objective.loss_and_gradient(weights)
            if np.linalg.norm(gradient) <= self.min_gradient:
                return
            curvature = objective.gauss_newton(weights)
            while True:
                if mu > self.mu_max:
                    return
                try:
                    tried = weights - np.linalg.solve(curvature + mu / to_sum * identity, gradient)
                except np.linalg.LinAlgError:
                    tried = weights
                tried_loss = objective.loss(tried)
                if tried_loss < loss:
                    break
                mu *= self.mu_up
            weights, mu = tried, max(mu * self.mu_down, _LEAST_MU)
            yield Epoch(weights, tried_loss)
