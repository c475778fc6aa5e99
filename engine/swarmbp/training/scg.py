"""Scaled conjugate gradient."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarmbp.base import Floats, Limits
from swarmbp.training.base import Epochs, Trainer
from swarmbp.training.objective import Objective

_MOST_DAMPING = 1e100


@dataclass(frozen=True)
class SCG(Trainer):
    """Møller (1993): conjugate directions, with the step set by a damped curvature estimate.

    The curvature is a finite difference of gradients over a distance of `sigma`, which float32
    cannot resolve, so this trainer works in float64. `damping` is Møller's λ.
    """

    sigma: Annotated[float, Limits(gt=0, le=1)] = 5e-5
    damping: Annotated[float, Limits(gt=0, le=1e6)] = 5e-7
    min_gradient: Annotated[float, Limits(ge=0)] = 1e-6

    def descend(
        self, objective: Objective, weights: Floats, epochs: int, rng: np.random.Generator
    ) -> Epochs:
        weights = weights.astype(np.float64)
        loss, gradient = objective.loss_and_gradient(weights)
        direction, damping, curvature, moved = -gradient, self.damping, 0.0, True
        for epoch in range(1, epochs + 1):
            if np.linalg.norm(gradient) <= self.min_gradient or damping > _MOST_DAMPING:
                return
            slope, length2 = -np.vdot(direction, gradient), np.vdot(direction, direction)
            if slope == 0:
                return
            if moved:
                probe = self.sigma / np.sqrt(length2)
                nearby = objective.loss_and_gradient(weights + probe * direction)[1]
                curvature = float(np.vdot(direction, nearby - gradient)) / probe
            delta = curvature + damping * length2
            if delta <= 0:
                damping = 2 * (damping - delta / length2)
                delta = curvature + damping * length2
            tried = weights + slope / delta * direction
            tried_loss, tried_gradient = objective.loss_and_gradient(tried)
            agreement = 2 * delta * (loss - tried_loss) / slope**2
            moved = bool(agreement >= 0)
            if moved:
                beta = tried_gradient @ (tried_gradient - gradient) / slope
                direction = (beta if epoch % len(weights) else 0) * direction - tried_gradient
                weights, loss, gradient = tried, tried_loss, tried_gradient
            if agreement >= 0.75:
                damping /= 4
            elif agreement < 0.25:
                damping += delta * (1 - agreement) / length2
            yield weights, loss
