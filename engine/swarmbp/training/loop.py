"""The one loop that drives every trainer, with the stopping rules."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.training.base import Streams, Trainer
from swarmbp.training.objective import Objective


class DivergedError(ArithmeticError):
    """Training left the range of finite numbers."""


@dataclass(frozen=True)
class Stopping:
    """Stop after `epochs`, at a loss of `goal`, or after `patience` validation failures."""

    epochs: int
    goal: float = 0.0
    patience: int = 0
    validation: Objective | None = None


def train(
    trainer: Trainer, objective: Objective, weights: Floats, stopping: Stopping, streams: Streams
) -> tuple[Floats, list[Floats]]:
    """The trained float32 weights (members, length), and each member's loss in the epochs it ran.

    Each member stops by itself, and one that diverges ends as NaN. A validation failure is an epoch
    whose validation loss is above the best so far. With validation stopping, the weights at that
    best are returned.
    """
    members, validation = len(weights), stopping.validation
    kept, running = weights.astype(np.float32), np.ones(members, bool)
    epochs_run, failures = np.zeros((2, members), int)
    history = []
    with np.errstate(all="ignore"):
        best_losses = validation.loss(weights) if validation else np.zeros(members)
        for epoch in trainer.descend(objective, weights, stopping.epochs, streams):
            history.append(epoch.losses)
            running &= np.logical_not(epoch.converged)
            epochs_run += running
            improved = running
            if validation:
                validation_losses = validation.loss(epoch.weights)
                improved = running & (validation_losses < best_losses)
                failures = np.where(improved, 0, failures + (validation_losses > best_losses))
                best_losses[improved] = validation_losses[improved]
            np.copyto(kept, epoch.weights, where=improved[:, None])
            running &= np.isfinite(epoch.losses) & (epoch.losses > stopping.goal)
            if validation:
                running &= failures < stopping.patience
            if not running.any():
                break
    by_member = np.reshape(history, (-1, members)).T
    curves = [losses[:count] for losses, count in zip(by_member, epochs_run, strict=True)]
    kept[[not np.isfinite(curve).all() for curve in curves]] = np.nan
    return kept, curves


def check_finite(trainer: Trainer, weights: Floats, losses: Floats) -> None:
    """Of one member."""
    advice = "; lower the rate" if hasattr(trainer, "rate") else ""
    if not np.isfinite(losses).all():
        raise DivergedError(f"training diverged at epoch {len(losses)}{advice}")
    if not np.isfinite(weights).all():
        raise DivergedError(f"training diverged: some weights are not finite{advice}")
