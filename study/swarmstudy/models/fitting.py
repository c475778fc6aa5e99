"""Train one final model on all of a dataset's rows."""

from pathlib import Path

import numpy as np

from swarmbp.base import Integers
from swarmbp.training.loop import DivergedError
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.splits import SplitSpec, make_split
from swarmstudy.errors import UserError, last_line
from swarmstudy.execution.prepared import prepare
from swarmstudy.execution.threads import one_thread
from swarmstudy.execution.trial import learner_of, trial_seed
from swarmstudy.methods.overrides import refuse_unused, unused_in_regression, unused_on
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.presets import Settings
from swarmstudy.methods.resolve import resolve
from swarmstudy.models.model import Model
from swarmstudy.planning.design import with_copies_together
from swarmstudy.planning.feasibility import check_method


def fit_model(
    data: Dataset,
    copies: Integers | None,
    preset: str | None,
    overrides: Settings,
    seed: int,
    folder: Path | None = None,
    captured: dict[str, Plugin] | None = None,
) -> Model:
    """Validation rows are set aside only for a method that uses them.

    Plug-ins that are not `captured` are looked for in `folder`, by default the working one.
    """
    method, unused = resolve(preset, overrides, folder or Path.cwd(), dict(captured or {}))
    if data.schema.labels is None:
        unused |= dict.fromkeys(unused_in_regression(overrides), "the task is regression")
    refuse_unused(unused | unused_on(overrides, [data.schema]))
    name = f"'{preset or method.learner}'"
    validation = SplitSpec.validation if method.validates else 0
    spec = SplitSpec("ordered" if data.schema.window else "random", 0, validation)
    data, method = with_copies_together(data, copies), method.on(data.schema)
    check_method(name, method, data, spec)
    learn = learner_of(method)
    with one_thread(), np.errstate(all="ignore"):
        prepared = prepare(data, make_split(data, spec, seed, 0), method.preprocessing)
        try:
            [(learnt, _)] = learn(prepared.problem, [trial_seed(seed, 0, 0)])
        except (DivergedError, ValueError) as error:
            raise UserError(f"{name}: {last_line(error).removesuffix('.')}.") from None
    return Model(data.schema, method.settings, prepared.encoder, learnt)
