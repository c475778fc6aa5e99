"""A grid point with a sweep, on one dataset -> what execution needs to run it."""

from dataclasses import replace
from pathlib import Path

from swarmstudy.data.dataset import Dataset
from swarmstudy.data.inner_folds import FOLDS, inner_fold
from swarmstudy.errors import UserError
from swarmstudy.execution.identity import configuration_id, sweep_id
from swarmstudy.execution.sweep.run import SweptMethod
from swarmstudy.execution.trial import Configuration
from swarmstudy.methods.method import PARAMS
from swarmstudy.methods.plugins import Plugin
from swarmstudy.methods.resolve import resolve
from swarmstudy.methods.sweep import Sweep
from swarmstudy.planning.feasibility import check_estimator_of
from swarmstudy.planning.grid import GridPoint
from swarmstudy.planning.sweep_table import sampler_algorithm, with_whole_numbers


def settled(point: GridPoint, data: Dataset, captured: dict[str, Plugin]) -> GridPoint:
    """With each range known to be of whole numbers or not, which an estimator's class decides."""

    def takes(key: str, fraction: float) -> bool:
        for probe in point.probes:
            if key not in probe.unused:
                overrides = probe.overrides | {key: fraction}
                try:
                    method, _ = resolve(point.table.use, overrides, Path(), captured)
                    check_estimator_of(method, data.schema)
                except UserError:
                    return False
                if not key.startswith(PARAMS):
                    return True
                from swarmstudy.planning.estimator_checks import is_measure  # imports scikit-learn

                return is_measure(key, method, data.schema)
        return True

    return replace(point, sweep=with_whole_numbers(point.sweep, takes)) if point.sweep else point


def swept_method(
    point: GridPoint,
    sweep: Sweep,
    base: Configuration,
    data: Dataset,
    metric: str,
    folder: Path,
    captured: dict[str, Plugin],
) -> SweptMethod:
    """`base` is the configuration of any one probe."""
    methods = [probe.method.on(data.schema) for probe in point.probes]
    ids = [configuration_id(method, data, base.split_spec, base.root_seed) for method in methods]
    algorithm = sampler_algorithm(sweep.sampler, folder, captured)
    id_ = sweep_id(sweep, captured.get(sweep.sampler), metric, ids)
    configuration = replace(base, id=id_, swept=True)
    return SweptMethod(
        configuration, methods, point.table.use, point.overrides, captured, sweep, algorithm, metric
    )


def check_inner_folds(point: GridPoint, base: Configuration, data: Dataset, splits: int) -> None:
    """On the first split, and on the last, which in time order has the fewest rows."""
    validates = any(probe.method.validates for probe in point.probes)
    try:
        for split in {0, splits - 1}:
            for fold in range(FOLDS):
                inner_fold(data, base.split_spec, base.root_seed, split, fold, validates)
    except UserError:
        units = "rows" if data.groups is None else "groups"
        raise UserError(f"a split leaves too few {units} for a sweep's inner folds.") from None
