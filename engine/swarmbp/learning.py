"""Train one candidate as a recipe says."""

import numpy as np

from swarmbp.base import Floats
from swarmbp.genome import Candidate
from swarmbp.initial import initial_weights
from swarmbp.recipe import Recipe
from swarmbp.rows import Rows
from swarmbp.training.loop import Stopping, train
from swarmbp.training.objective import Objective


def learn(
    recipe: Recipe,
    candidate: Candidate,
    rows: Rows,
    ramps: int,
    epochs: int,
    rng: np.random.Generator,
    validation: Rows | None = None,
) -> tuple[Floats, Floats]:
    """Weights (length,) with the ramp scale folded in, and the loss of each epoch."""
    network, training = candidate.network, recipe.train
    weights = candidate.weights
    if weights is None:
        weights = initial_weights(network, recipe.init, rng)
    gains = ramp_gains(candidate, ramps)
    losses: Floats = np.empty(0)
    if epochs:
        loss, shares, smoothing = recipe.loss(network.output), None, 0.0
        if rows.labels is not None:
            smoothing = training.smoothing
            if training.class_weights == "balanced":
                counts = np.bincount(rows.labels, minlength=len(rows.targets))
                shares = (len(rows) / np.count_nonzero(counts) / counts.clip(1)).astype(np.float32)
        objective = Objective(network, rows, loss, candidate.decay, shares, smoothing, gains)
        watched = None
        if validation is not None:
            watched = Objective(network, validation, loss, 0, shares, smoothing, gains)
        stopping = Stopping(epochs, training.goal, training.patience, watched)
        weights, losses = train(training.trainer, objective, weights, stopping, rng)
    return weights if gains is None else weights * gains, losses


def ramp_gains(candidate: Candidate, ramps: int) -> Floats | None:
    """A factor for each weight (length,): the ramp scale on those that leave a ramp input."""
    if not ramps:
        return None
    gains = np.ones(candidate.network.length, np.float32)
    candidate.network.layers(gains)[0][-1 - ramps : -1] = candidate.ramp_scale
    return gains
