"""The one loop that drives every trainer, with the stopping rules."""

import math
from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.training.base import Trainer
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
    trainer: Trainer,
    objective: Objective,
    weights: Floats,
    stopping: Stopping,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The trained float32 weights (length,), and the loss of each epoch run.

    A validation failure is an epoch whose validation loss is above the best so far. With
    validation stopping, the weights at that best are returned.
    """
    validation = stopping.validation
    best, best_loss = weights, validation.loss(weights) if validation else math.inf
    losses: list[float] = []
    failures = 0
    advice = "; lower the rate" if hasattr(trainer, "rate") else ""
    with np.errstate(all="ignore"):
        for latest, loss in trainer.descend(objective, weights, stopping.epochs, rng):
            losses.append(loss)
            if not math.isfinite(loss):
                raise DivergedError(f"training diverged at epoch {len(losses)}{advice}")
            if validation is None:
                best = latest
            elif (validation_loss := validation.loss(latest)) < best_loss:
                best, best_loss, failures = latest.copy(), validation_loss, 0
            elif validation_loss > best_loss:
                failures += 1
            if loss <= stopping.goal or (failures and failures >= stopping.patience):
                break
        best = best.astype(np.float32)
    if not np.isfinite(best).all():
        raise DivergedError(f"training diverged: some weights are not finite{advice}")
    return best, np.array(losses)
