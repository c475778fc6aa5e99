"""Whether a study can run as asked, on its data and within the stated limits."""

from swarmbp.network import Network
from swarmbp.training.lm import LM
from swarmstudy import limits
from swarmstudy.data.dataset import Dataset, Schema
from swarmstudy.data.encoder import MOST_RAMPS
from swarmstudy.data.splits import SplitSpec
from swarmstudy.errors import UserError, about, unknown
from swarmstudy.execution.metrics import METRICS, metrics_for
from swarmstudy.methods.method import Method
from swarmstudy.methods.overrides import refuse_unused, unused_in_regression, unused_on
from swarmstudy.planning.grid import GridPoint, count_fits, count_points
from swarmstudy.planning.study_file import Study


def check_size(study: Study) -> None:
    _, splits = study.splitting()
    if (points := sum(map(count_points, study.methods))) > limits.GRID_POINTS:
        raise UserError(f"The grids have {points:,} points; the limit is {limits.GRID_POINTS:,}.")
    if (trials := points * len(study.data) * splits * study.seeds) > limits.TRIALS:
        raise UserError(f"The study has {trials:,} trials; the limit is {limits.TRIALS:,}.")
    fits = sum(map(count_fits, study.methods)) * len(study.data) * (splits + 1)
    if (total := trials + fits) > limits.TRIALS:
        raise UserError(f"The study has {total:,} trials and fits; the limit is {limits.TRIALS:,}.")


def check_tasks(metric: str | None, points: list[GridPoint], schemas: list[Schema]) -> None:
    tasks = {schema.task for schema in schemas}
    if metric and METRICS[metric].task not in tasks:
        raise unknown(f"metric for {min(tasks)}", metric, metrics_for(min(tasks)))
    for point, probe in ((each, probe) for each in points for probe in each.probes):
        with about(f"Method '{point.table.title}'"):
            refuse_unused(unused_on(probe.overrides, schemas))
        if "classification" not in tasks and (keys := unused_in_regression(probe.overrides)):
            setting = f"'{keys[0]}' = {probe.overrides[keys[0]]!r}"
            raise UserError(f"Method '{point.table.title}': regression would ignore {setting}.")


def check_estimator_of(method: Method, schema: Schema) -> None:
    if method.estimator or method.params:
        from swarmstudy.planning.estimator_checks import check_estimator  # imports scikit-learn

        check_estimator(method, schema)


def check_method(what: str, method: Method, data: Dataset, spec: SplitSpec) -> None:
    recipe, schema = method.recipe, data.schema
    if method.validates and not spec.validation:
        raise UserError(f"{what} needs validation rows, but 'split.validation' is 0.")
    if method.learner == "naive" and schema.window is None:
        raise UserError(f"{what} repeats a series' last value, so the data needs 'lags'.")
    with about(what):
        check_estimator_of(method, schema)
    plain = schema.measured + sum(len(column.categories or ()) for column in schema.features)
    ramps = min(MOST_RAMPS, schema.measured * method.preprocessing.ramps)
    inputs = (method.preprocessing.components or plain) + ramps
    hidden = recipe.hidden if method.learner in ("network", "sklearn-mlp") else ()
    weights = Network((inputs, *hidden, schema.outputs)).length
    cells = len(data.truth) * (plain + ramps + schema.outputs)
    genes = weights * recipe.search.population if recipe.search.sets_weights else 0
    sizes = [
        (cells, limits.ENCODED_CELLS, "encoded cells (rows × inputs and outputs)"),
        (weights * recipe.committee, limits.WEIGHTS, "weights ('hidden', 'committee')"),
        (genes, limits.POPULATION_GENES, "genes ('search.population' × weights)"),
    ]
    if isinstance(recipe.train.trainer, LM):
        sizes.append((weights, limits.LM_WEIGHTS, "weights ('hidden') for the trainer 'lm'"))
    for size, limit, unit in sizes:
        if size > limit:
            raise UserError(f"{what} has {size:,} {unit}; the limit is {limit:,}.")
