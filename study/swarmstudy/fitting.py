"""Train one final model on all of a dataset's rows."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from swarmbp import pipeline
from swarmbp.training.loop import DivergedError
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import Design, make_split
from swarmstudy.errors import UserError
from swarmstudy.feasibility import check_feasible
from swarmstudy.model import Model
from swarmstudy.presets import Settings
from swarmstudy.resolve import classification_only, resolve
from swarmstudy.trial import prepare, trial_seed


def fit_model(data: Dataset, preset: str, overrides: Settings, seed: int) -> Model:
    """Validation rows are set aside only for a method that uses them."""
    method, idle = resolve(preset, overrides, Path.cwd(), {})
    if data.schema.labels is None:
        idle |= dict.fromkeys(classification_only(overrides), "the task is regression")
    for key, reason in idle.items():
        raise UserError(f"'{key}' would be ignored, as {reason}. Remove it.")
    if method.frame().learner != "network":
        raise UserError(
            f"'{preset}' is scikit-learn's model, for comparison only; it cannot be saved."
        )
    design = Design(test=0, validation=Design.validation if method.validates else 0)
    check_feasible(f"'{preset}'", method, data, design)
    prepared = prepare(data, make_split(data, design, seed, 0), method.frame())
    try:
        with threadpool_limits(1), np.errstate(all="ignore"):
            fitted = pipeline.fit(method.recipe(), prepared.problem, trial_seed(seed, 0, 0))
    except DivergedError as error:
        raise UserError(f"'{preset}': {error}.") from None
    return Model(data.schema, method.settings, prepared.encoder, fitted.committee)
