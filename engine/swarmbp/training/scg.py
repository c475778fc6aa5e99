"""Scaled conjugate gradient."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits
from swarmbp.training.base import Epoch, Epochs, Streams, Trainer
from swarmbp.training.objective import Objective

_MOST_DAMPING = 1e100


@dataclass(frozen=True)
class SCG(Trainer):
    """Møller (1993): conjugate directions, with the step set by a damped curvature estimate.

    The curvature is a finite difference of gradients. For that the weights move by `sigma` each,
    as a root mean square: float32 could not resolve so short a move of the whole vector.
    `damping` is Møller's λ.
    """

    sigma: Annotated[float, Limits(gt=0, le=1)] = 5e-5
    damping: Annotated[float, Limits(gt=0, le=1e6)] = 5e-7
    min_gradient: Annotated[float, Limits(ge=0)] = 1e-6

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, streams: Streams
    ) -> Epochs:
        def column(values: Floats) -> Floats:
            return values.astype(weights.dtype)[:, None]

        members, length = weights.shape
        losses, gradient = objective.loss_and_gradient(weights)
        direction, damping = -gradient, np.full(members, self.damping, float)
        for epoch in range(1, epochs + 1):
            slope, length2 = -_dot(direction, gradient), _dot(direction, direction)
            flat = (_dot(gradient, gradient) <= self.min_gradient**2) | (slope == 0)
            converged = flat | (damping > _MOST_DAMPING)
            probe = self.sigma * np.sqrt(length / length2)
            nearby = objective.loss_and_gradient(weights + column(probe) * direction)[1]
            curvature = _dot(direction, nearby - gradient) / probe
            indefinite = curvature + damping * length2 <= 0
            damping = np.where(indefinite, -2 * curvature / length2, damping)
            delta = curvature + damping * length2
            tried = weights + column(slope / delta) * direction
            tried_losses, tried_gradient = objective.loss_and_gradient(tried)
            agreement = 2 * delta * (losses - tried_losses) / slope**2
            beta = _dot(tried_gradient, tried_gradient - gradient) / slope
            turned = (column(beta) if epoch % length else 0) * direction - tried_gradient
            if (stays := ~(agreement >= 0)).any():
                tried[stays], tried_losses[stays] = weights[stays], losses[stays]
                turned[stays], tried_gradient[stays] = direction[stays], gradient[stays]
            weights, losses, gradient, direction = tried, tried_losses, tried_gradient, turned
            damping[agreement >= 0.75] /= 4
            damping += np.where(agreement < 0.25, delta * (1 - agreement) / length2, 0)
            yield Epoch(weights, losses, converged)


def _dot(first: Floats, second: Floats) -> Floats:
    """Of each member's two vectors."""
    return np.asarray(np.vecdot(first, second), np.float64)
