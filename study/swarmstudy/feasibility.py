"""Whether a method can run on a dataset, within the stated limits."""

from swarmbp.network import Network
from swarmstudy import limits
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.encoder import MOST_RAMPS
from swarmstudy.data.splits import Design
from swarmstudy.errors import UserError
from swarmstudy.method import Method


def check_feasible(what: str, method: Method, data: Dataset, design: Design) -> None:
    settings, schema = method.settings, data.schema
    if method.validates and not design.validation:
        raise UserError(f"{what} needs validation rows, but 'split.validation' is 0.")
    measured = sum(column.categories is None for column in schema.features)
    inputs = sum(len(column.categories or "1") for column in schema.features)
    inputs += min(MOST_RAMPS, measured * settings.get("ramps", 0))
    outputs = len(schema.labels or schema.targets)
    weights = Network((inputs, *settings.get("hidden", ()), outputs)).length
    population = (
        settings["search.population"] if "weights" in settings.get("search.genes", ()) else 0
    )
    sizes = [
        (
            len(data.truth) * (inputs + outputs),
            limits.ENCODED_CELLS,
            "encoded cells (rows × inputs and outputs)",
        ),
        (weights * settings.get("committee", 1), limits.WEIGHTS, "weights ('hidden', 'committee')"),
        (weights * population, limits.POPULATION_GENES, "genes ('search.population' × weights)"),
    ]
    if settings.get("train.trainer") == "lm":
        sizes.append((weights, limits.LM_WEIGHTS, "weights ('hidden') for the trainer 'lm'"))
    for size, limit, unit in sizes:
        if size > limit:
            raise UserError(f"{what} has {size:,} {unit}; the limit is {limit:,}.")
