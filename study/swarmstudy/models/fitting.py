"""Train one final model on all of a dataset's rows."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from swarmbp import pipeline
from swarmbp.base import Integers
from swarmbp.training.loop import DivergedError
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import SplitSpec, make_split
from swarmstudy.errors import UserError
from swarmstudy.execution.trial import no_change, prepare, trial_seed
from swarmstudy.methods.overrides import refuse_unused, unused_in_regression, unused_on
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.resolve import resolve
from swarmstudy.models.model import Model
from swarmstudy.planning.design import with_copies_together
from swarmstudy.planning.feasibility import check_method


def fit_model(
    data: Dataset, copies: Integers | None, preset: str, overrides: Settings, seed: int
) -> Model:
    """Validation rows are set aside only for a method that uses them."""
    method, unused = resolve(preset, overrides, Path.cwd(), {})
    if data.schema.labels is None:
        unused |= dict.fromkeys(unused_in_regression(overrides), "the task is regression")
    refuse_unused(unused | unused_on(overrides, [data.schema]))
    if method.learner not in ("network", "naive"):
        raise UserError(
            f"'{preset}' is scikit-learn's model, for comparison only; it cannot be saved."
        )
    validation = SplitSpec.validation if method.validates else 0
    spec = SplitSpec("ordered" if data.schema.window else "random", 0, validation)
    data, method = with_copies_together(data, copies), method.on(data.schema)
    check_method(f"'{preset}'", method, data, spec)
    with threadpool_limits(1):
        prepared = prepare(data, make_split(data, spec, seed, 0), method.preprocessing)
    if method.learner == "naive":
        committee = no_change(prepared.problem.known)
        return Model(data.schema, method.settings, prepared.encoder, committee)
    try:
        with threadpool_limits(1), np.errstate(all="ignore"):
            fitted = pipeline.fit(method.recipe, prepared.problem, trial_seed(seed, 0, 0))
    except DivergedError as error:
        raise UserError(f"'{preset}': {error}.") from None
    return Model(data.schema, method.settings, prepared.encoder, fitted.committee)
