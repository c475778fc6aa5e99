"""A study -> its data and the trials that it consists of. Every check on the input ends here."""

import hashlib
import json
import math
import platform
from collections import Counter
from dataclasses import asdict, dataclass
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import swarmbp
from swarmstudy import __version__, limits, plugin_search
from swarmstudy.config import MethodTable, Study
from swarmstudy.data.assemble import Reading, read_dataset
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.options import DataOptions
from swarmstudy.data.splits import Design, make_split
from swarmstudy.errors import UserError, printable, unknown
from swarmstudy.feasibility import check_feasible
from swarmstudy.manifest import DatasetEntry, Manifest, Variant, axis_text
from swarmstudy.method import Method
from swarmstudy.metrics import METRICS
from swarmstudy.plugins import Plugin
from swarmstudy.resolve import classification_only, combine, flatten, resolve
from swarmstudy.trial import Cell

_MOST_POINTS = 1500


@dataclass(frozen=True)
class Plan:
    """`cells` are keyed by id and `datasets` by digest. `fanout` is None for automatic."""

    manifest: Manifest
    cells: dict[str, Cell]
    datasets: dict[str, Dataset]
    fanout: int | None
    readings: list[str]


def make_plan(study: Study, name: str, folder: Path) -> Plan:
    """Paths in the study are relative to `folder`."""
    design, splits = _design(study)
    _check_size(study, splits)
    method_names = _unique("method", [table.name or table.use for table in study.methods])
    if study.baseline is not None and printable(study.baseline) not in method_names:
        raise unknown("baseline", str(study.baseline), method_names)
    captured: dict[str, Plugin] = {}
    grids = [_grid(table, folder, captured) for table in study.methods]
    data_names = _unique("dataset", [dataset_name(options) for options in study.data])
    readings = [read_dataset(options, folder) for options in study.data]
    _check_tasks(study, readings)
    for data_name, reading in zip(data_names, readings, strict=True):
        _check_splits(data_name, reading.data, study, design, splits)
    cells: dict[str, Cell] = {}
    variants = []
    for table, method_name, grid in zip(study.methods, method_names, grids, strict=True):
        for axes, method in grid:
            ids = []
            for data_name, reading in zip(data_names, readings, strict=True):
                check_feasible(f"'{method_name}' on '{data_name}'", method, reading.data, design)
                cell = make_cell(method, reading.data, design, study.root_seed)
                ids.append(cells.setdefault(cell.id, cell).id)
            label = ", ".join(f"{key}={axis_text(value)}" for key, value in axes.items())
            variants.append(
                Variant(
                    method=method_name,
                    variant=label,
                    preset=table.use,
                    axes=axes,
                    settings=method.settings,
                    cells=ids,
                )
            )
    manifest = Manifest(
        name=name,
        engine_revision=swarmbp.REVISION,
        versions=versions(),
        root_seed=study.root_seed,
        splits=splits,
        seeds=study.seeds,
        design=design,
        baseline=study.baseline or method_names[0],
        datasets=[
            _entry(*each, study) for each in zip(data_names, study.data, readings, strict=True)
        ],
        variants=variants,
    )
    return Plan(
        manifest,
        cells,
        {reading.data.digest: reading.data for reading in readings},
        None if study.fanout == "auto" else study.fanout,
        [
            reading.describe(data_name)
            for data_name, reading in zip(data_names, readings, strict=True)
        ],
    )


def make_cell(method: Method, data: Dataset, design: Design, root_seed: int) -> Cell:
    # Line endings are no part of a plug-in's meaning, and git changes them on Windows.
    files = method.plugin.files if method.plugin else ()
    sources = [
        (name, hashlib.sha256(b"\n".join(code.splitlines())).hexdigest()) for name, code in files
    ]
    identity = [swarmbp.REVISION, data.digest, method.settings, sources, asdict(design), root_seed]
    if method.plugin:
        identity.append(plugin_search.REVISION)
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return Cell(digest[:32], data.digest, method, design, root_seed)


def dataset_name(options: DataOptions) -> str:
    return options.name or options.builtin or Path((options.path or ["data"])[0]).stem


def versions() -> dict[str, str]:
    packages = ("numpy", "scipy", "scikit-learn", "pandas", "pyarrow", "ray")
    found = {d.name: d.version for name in packages for d in metadata.distributions(name=name)}
    system = {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
    return {"swarmstudy": __version__} | found | system


def _design(study: Study) -> tuple[Design, int]:
    table, given = study.split, study.split.model_fields_set
    if idle := given & ({"test"} if table.kind == "kfold" else {"folds", "repeats"}):
        raise UserError(f"'split.{min(idle)}' has no effect when 'split.kind' is '{table.kind}'.")
    test, splits = table.test, study.splits
    if table.kind == "kfold":
        test, splits = 1 / table.folds, table.folds * table.repeats
        if "splits" in study.model_fields_set and study.splits != splits:
            raise UserError("With k folds, set 'split.folds' and 'split.repeats', not 'splits'.")
    elif table.kind == "ordered" and "splits" not in study.model_fields_set:
        splits = 1
    if round(test + table.validation, 12) > 0.95:
        raise UserError("'split.test' and 'split.validation' must add up to 0.95 at most.")
    kind = "random" if table.kind == "group" else table.kind
    return Design(kind, test, table.validation, table.folds), splits


def _check_size(study: Study, splits: int) -> None:
    points = 0
    for table in study.methods:
        for key, values in flatten(table.grid).items():
            if not isinstance(values, list) or not values:
                raise UserError(f"The grid axis '{key}' must be a list of one or more values.")
        points += math.prod(map(len, flatten(table.grid).values()))
    if points > limits.GRID_POINTS:
        raise UserError(f"The grids have {points:,} points; the limit is {limits.GRID_POINTS:,}.")
    if (trials := points * len(study.data) * splits * study.seeds) > limits.TRIALS:
        raise UserError(f"The study has {trials:,} trials; the limit is {limits.TRIALS:,}.")


def _unique(what: str, names: list[str]) -> list[str]:
    names = [printable(name) for name in names]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise UserError(f"{count} {what}s are called '{name}'. Give each a 'name' of its own.")
    return names


def _grid(
    table: MethodTable, folder: Path, captured: dict[str, Plugin]
) -> list[tuple[dict[str, Any], Method]]:
    try:
        fixed, axes = flatten(table.model_extra or {}), flatten(table.grid)
        combine(fixed, axes, "both a value and a grid axis")
        points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        resolved = [resolve(table.use, fixed | point, folder, captured) for point in points]
        for key, values in axes.items():
            if any(value in values[:at] for at, value in enumerate(values)):
                raise UserError(f"The grid axis '{key}' lists a value twice.")
        for key, reason in resolved[0][1].items():
            if all(key in idle for _, idle in resolved):
                raise UserError(f"'{key}' would be ignored, as {reason}. Remove it.")
    except UserError as error:
        raise UserError(f"Method '{table.name or table.use}': {error}") from None
    return [(point, method) for point, (method, _) in zip(points, resolved, strict=True)]


def _check_tasks(study: Study, readings: list[Reading]) -> None:
    tasks = {reading.data.schema.task for reading in readings}
    if study.metric and not any(study.metric in METRICS[task] for task in tasks):
        raise unknown(f"metric for {min(tasks)}", study.metric, METRICS[min(tasks)])
    for table in study.methods if "classification" not in tasks else []:
        given = list(flatten(table.model_extra or {}).items())
        given += [(key, value) for key, axis in flatten(table.grid).items() for value in axis]
        for key, value in given:
            if classification_only({key: value}):
                raise UserError(
                    f"Method '{table.name or table.use}': regression would ignore '{key}'"
                    f" = {value!r}."
                )


def _check_splits(name: str, data: Dataset, study: Study, design: Design, splits: int) -> None:
    try:
        if study.split.kind == "group" and data.groups is None:
            raise UserError("splitting by group needs 'group', the column that names the groups.")
        if design.kind == "ordered" and data.groups is not None:
            raise UserError("'group' cannot be combined with ordered splits.")
        if data.fixed_test and (
            design.kind == "kfold" or (design.kind == "ordered" and splits > 1)
        ):
            raise UserError(f"'test_path' fixes the test rows, which {design.kind} splits vary.")
        for number in range({"random": 1, "kfold": design.folds, "ordered": splits}[design.kind]):
            make_split(data, design, study.root_seed, number)
    except UserError as error:
        raise UserError(f"Dataset '{name}': {error}") from None


def _entry(name: str, options: DataOptions, reading: Reading, study: Study) -> DatasetEntry:
    data, schema = reading.data, reading.data.schema
    points = []
    if schema.labels and [column.categories for column in schema.features] == [None, None]:
        rows = np.random.default_rng(0).permutation(len(data.truth))[:_MOST_POINTS]
        sample = zip(data.features[rows].tolist(), data.truth[rows].tolist(), strict=True)
        points = [(x, y, label) for (x, y), label in sample if not math.isnan(x + y)]
    metrics = METRICS[schema.task]
    return DatasetEntry(
        name=name,
        digest=data.digest,
        metric=study.metric if study.metric and study.metric in metrics else metrics[0],
        options={
            key: list(map(printable, value)) if key.endswith("path") else value
            for key, value in options.model_dump(exclude_defaults=True).items()
        },
        facts=reading.facts(),
        columns=schema,
        points=points,
    )
